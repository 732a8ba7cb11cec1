"""Tags, selections and renaming, in the pages and the REST API."""

from urllib.parse import urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

import watcher as api
from tests.support.commands import wait_until
from tests.support.receivers import set_fee
from tests.support.web import TOKEN
from watcher.store import runs
from watcher.store.database import Store
from watcher.web.pages.listing import WATCHES_PER_PAGE


@pytest.fixture(autouse=True)
def _three_watches(watcher, site):
    set_fee(site, 40)
    for name, tags in {"a": ["Vendors", "<b>&"], "b": ["vendors"], "c": []}.items():
        watcher.create(site.url(), id=name, tags=tags)


def texts(response, selector):
    return [node.text().strip() for node in LexborHTMLParser(response.text).css(selector)]


def having(name):
    return [watch.id for watch in api.list_watches() if watch.settings.get(name)]


def test_the_list_shows_tags_and_is_filtered(client):
    assert texts(client.get("/watch"), "[aria-label=Tags] a") == ["All 3", "<b>& 1", "Vendors 2"]
    assert texts(client.get("/watch?tag=VENDORS"), ".watch h2") == ["a", "b"]
    assert texts(client.get("/watch?q=vend+%3CB"), ".watch .tag") == ["Vendors", "<b>&"]
    assert texts(client.get("/watch?tag=gone"), ".empty h2") == ["No watch matches"]


def test_select_all_covers_every_page_of_the_filter(client, watcher, site):
    for number in range(WATCHES_PER_PAGE):
        watcher.create(site.url(), id=f"v{number}", tags=["vendors"])
    form = LexborHTMLParser(client.get("/watch?tag=vendors").text).css_first("#selection")
    data = {"id": [form.css_first("input").attributes["value"], "a"], "action": "pause"}
    done = client.post(form.attributes["action"], data=data, follow_redirects=True)
    assert texts(done, "[role=status]") == [f"Paused {WATCHES_PER_PAGE + 2} watches."]
    assert done.request.args["tag"] == "vendors"
    assert set(having("id")) - set(having("paused")) == {"c"}
    client.post("/watches", data=data | {"action": "resume"})
    assert having("paused") == []


def test_only_the_selection_is_run(client):
    assert client.post("/watches", data={"action": "run"}).location == "/watch?done=none"
    done = client.post("/watches", data={"id": "c", "action": "run"})
    assert done.location == "/watch?done=started-1"
    wait_until(lambda: not client.get("/api/watch/c").json["running"])
    assert [watch.pages for watch in api.list_watches()] == [0, 0, 1]


def test_a_refused_edit_keeps_what_was_typed(client):
    data = {"id": "a c", "action": "edit", "confirmed": "true", "add_tags": "eu"}
    refused = client.post("/watches", data=data | {"schedule": "sometimes"})
    assert (refused.status_code, 'value="eu"' in refused.text) == (400, True)
    assert api.list_watches(tags=["eu"]) == []
    client.post("/watches", data=data | {"schedule": "1w", "remove_tags": "VENDORS"})
    assert [watch.tags for watch in api.list_watches()] == [["<b>&", "eu"], ["vendors"], ["eu"]]
    assert having("schedule") == ["a", "c"]


def test_delete_asks_first_and_waits_for_runs(client, watcher):
    data = {"id": ["a", "b"], "action": "delete"}
    assert texts(client.post("/watches", data=data), "h1") == ["Delete 2 watches?"]
    with Store(watcher.db) as store, runs.locked(store, "b"):
        assert client.post("/watches", data=data | {"confirmed": "true"}).status_code == 409
    assert having("id") == ["a", "b", "c"]
    client.post("/watches", data=data | {"confirmed": "true"})
    assert having("id") == ["c"]


def test_the_rest_api_works_by_tag_or_by_id(client):
    assert [each["id"] for each in client.get("/api/watch?tag=vendors").json] == ["a", "b"]
    edited = client.patch("/api/watch?id=b&id=c&add_tag=eu", json={"paused": True}).json
    assert [each["tags"] for each in edited] == [["vendors", "eu"], ["eu"]]
    started = client.post("/api/run?tag=vendors")
    assert (started.status_code, started.json) == (202, {"started": ["a"]})
    wait_until(lambda: not client.get("/api/watch/a").json["running"])
    assert api.get_watch("a").pages == 1
    assert client.delete("/api/watch?tag=eu").json == {"deleted": ["b", "c"]}


@pytest.mark.parametrize(
    ("method", "query", "body", "status"),
    [
        ("DELETE", "", None, 400),
        ("DELETE", "tag=", None, 400),
        ("DELETE", "tag=vendors&tag=gone", None, 404),
        ("PATCH", "tag=vendors", {"ca_bundle": "ca.pem"}, 400),
        ("PATCH", "tag=vendors", {"headers": {"X-Key": "${HOME}"}}, 400),
    ],
)
def test_a_selection_gives_a_visitor_no_more_rights(client, method, query, body, status):
    before = api.list_watches()
    assert client.open(f"/api/watch?{query}", method=method, json=body).status_code == status
    assert api.list_watches() == before


def test_a_feed_address_outlives_a_rename(client, make_client, watcher, site):
    def feed_of(watch_id):
        return urlsplit(client.get(f"/api/watch/{watch_id}").json["feed_url"])

    old, reader = feed_of("a"), make_client(token=TOKEN)
    assert client.post("/api/watch/a/rename", json={"id": "b"}).status_code == 409
    assert client.post("/api/watch/a/rename", json={"name": "x"}).status_code == 400
    assert client.post("/api/watch/a/rename", json={"id": "acme"}).json["id"] == "acme"
    watcher.create(site.url(), id="a")
    assert feed_of("acme").query == old.query != feed_of("a").query
    for address, title in ((old, "acme"), (feed_of("acme"), "acme"), (feed_of("a"), "a")):
        assert f"<title>{title}</title>" in reader.get(address.geturl()).text
    assert reader.get(f"/api/watch/b/feed.xml?{old.query}").status_code == 401


@pytest.mark.slow
def test_a_selection_and_a_rename_by_keyboard(serve, tab, check_accessibility):
    tab.goto(f"{serve('--no-scheduler')}/watch?token={TOKEN}")
    assert tab.get_by_role("button", name="Pause").is_disabled()
    tab.get_by_label("Select all").press("Space")
    tab.get_by_role("link", name="b", exact=True).press("x")
    assert tab.inner_text("output") == "2 selected"
    check_accessibility()
    tab.get_by_role("button", name="Edit…").press("Enter")
    tab.get_by_label("Add tags").fill("EU")
    check_accessibility()
    tab.get_by_label("Add tags").press("Enter")
    tab.get_by_role("link", name="EU 2").press("Enter")
    tab.get_by_label("Select all 2").press("Space")
    tab.get_by_role("button", name="Delete…").press("Enter")
    tab.get_by_text("Delete 2 watches?").wait_for()
    check_accessibility()
    tab.get_by_role("button", name="Delete for good").press("Enter")
    tab.get_by_role("link", name="Show all").press("Enter")

    tab.get_by_role("link", name="b", exact=True).press("Enter")
    tab.get_by_role("link", name="Settings").press("Enter")
    tab.get_by_role("link", name="Rename this watch…").press("Enter")
    tab.get_by_label("New name").fill("acme")
    check_accessibility()
    tab.get_by_label("New name").press("Enter")
    tab.wait_for_url("**/watch/acme/settings*")
    assert having("id") == ["acme"]
