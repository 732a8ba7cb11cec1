"""A form that was open while the watch was edited elsewhere changes only what was typed."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.web import TOKEN
from tests.web.test_pages import filled, read, texts
from watcher.api.watches import fetch_settings

URL = "https://example.edu/"
SETTINGS = "/watch/w/settings"
FEE = {"url": URL, "selector": ".fee", "label": "Fee"}
FIRST, SECOND = "https://hooks.example/first", "https://hooks.example/second"


def opened(client, path):
    return filled(read(client.get(path)))


def linked(client, path, selector, number=0):
    return read(client.get(path)).css(selector)[number].attributes["href"]


def save_again(client, path, refused, **typed):
    action = refused.css_first("form:has([name=shown])").attributes.get("action") or path
    assert client.post(action, data=filled(refused) | typed).status_code == 303


def test_other_edits_survive_in_every_kind_of_field(client, watcher):
    watcher.create(URL, noise_patterns=["old"], wait_for="#a,\n#b", delay=2)
    form = opened(client, SETTINGS)
    watcher.edit(noise_patterns=["rule"], noise=False, order_matters=True, render="never")
    watcher.edit(headers={"X-Key": "s3cret-key"}, delay=None, schedule="2h")
    before = fetch_settings("w")
    assert client.post(SETTINGS, data=form | {"retries": "4"}).status_code == 303
    assert fetch_settings("w") == before | {"retries": 4}

    # A browser drops the line breaks of a one-line field.
    client.post(SETTINGS, data=opened(client, SETTINGS) | {"wait_for": "#a,#b"})
    assert fetch_settings("w")["wait_for"] == "#a,\n#b"


def test_lists_and_headers_are_merged_line_by_line(client, watcher):
    watcher.create(URL, noise_patterns=["a", "b", "c"], headers={"X-Key": "old-secret"})
    form = opened(client, SETTINGS)
    watcher.edit(noise_patterns=["a", "c", "d"], headers={"X-Key": "new-secret", "Accept": "a/b"})
    typed = {"noise_patterns": "b\r\nc\r\ne", "headers": form["headers"] + "\r\nX-More: 1"}
    assert client.post(SETTINGS, data=form | typed).status_code == 303
    saved = fetch_settings("w")
    assert saved["noise_patterns"] == ["c", "d", "e"]
    assert saved["headers"] == {"X-Key": "new-secret", "Accept": "a/b", "X-More": "1"}


@pytest.mark.parametrize(
    ("name", "old", "other", "typed", "said", "settled"),
    [
        ("max_pages", 5, 6, "7", "“Most pages in a run” was changed to “6”", 7),
        ("noise_patterns", ["a"], ["<b>"], "a+", "changed to “<b>”", ["<b>", "a+"]),
        ("headers", {}, {"Accept": "a/b"}, "accept: c/d", "“Accept: a/b”", {"accept": "c/d"}),
    ],
)
def test_a_clash_is_told_and_keeps_what_was_typed(
    client, watcher, name, old, other, typed, said, settled
):
    watcher.create(URL, **{name: old})
    form = opened(client, SETTINGS) | {name: typed, "retries": "4"}
    watcher.edit(**{name: other, "delay": 3})
    before = fetch_settings("w")
    refused = read(client.post(SETTINGS, data=form), 409)
    assert said in texts(refused, "[role=alert]")[0]
    assert fetch_settings("w") == before
    save_again(client, SETTINGS, refused)
    assert fetch_settings("w") == before | {name: settled, "retries": 4}


def test_the_same_edit_twice_is_no_clash(client, watcher):
    watcher.create(URL)
    form = opened(client, SETTINGS) | {"retries": "4", "noise_patterns": "a"}
    assert [client.post(SETTINGS, data=form).status_code for _ in range(2)] == [303, 303]
    assert fetch_settings("w")["noise_patterns"] == ["a"]


def test_a_form_that_comes_back_with_a_mistake_erases_nothing_either(client, watcher):
    watcher.create(URL)
    form = opened(client, SETTINGS)
    watcher.edit(noise_patterns=["a"])
    refused = read(client.post(SETTINGS, data=form | {"retries": "many", "delay": "3"}), 400)
    watcher.edit(ignore_selectors=[".b"])
    before = fetch_settings("w")
    save_again(client, SETTINGS, refused, retries="4")
    assert fetch_settings("w") == before | {"retries": 4, "delay": 3}
    assert client.post(SETTINGS, data=form | {"shown": "[1"}).status_code == 400


def test_forms_that_are_saved_at_the_same_moment_all_count(make_client, watcher):
    watcher.create(URL)
    form = opened(make_client(), SETTINGS)

    def save(job):
        client, number = job
        client.post(SETTINGS, data=form | {"noise_patterns": f"rule{number}"})
        client.post("/watch/w/target", data={"url": URL, "selector": f".n{number}"})
        client.post("/watch/w/alerts", data={"url": f"{FIRST}{number}"})

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(save, [(make_client(), number) for number in range(6)]))
    saved = fetch_settings("w")
    assert [len(saved[name]) for name in ("noise_patterns", "targets", "notify")] == [6, 6, 6]


def test_a_target_keeps_other_edits_and_tells_of_a_clash(client, watcher):
    watcher.create(URL, targets=[FEE])
    path = linked(client, "/watch/w/targets", "h2 a")
    form = opened(client, path)
    other = {"url": URL, "selector": "h1"}
    watcher.edit(targets=[other, FEE | {"selector": ".cost", "wait_for": ".cost"}])

    refused = read(client.post(path, data=form | {"selector": ".price"}), 409)
    assert "“Value or selector” was changed to “.cost”" in texts(refused, "[role=alert]")[0]
    save_again(client, path, refused)
    assert client.post(path, data=form | {"label": "Rent"}).status_code == 303
    edited = {"url": URL, "selector": ".price", "label": "Rent", "wait_for": ".cost"}
    assert fetch_settings("w")["targets"] == [other, edited]


def test_a_target_that_was_removed_is_offered_as_a_new_one(client, watcher):
    watcher.create(URL, targets=[FEE])
    path = linked(client, "/watch/w/targets", "h2 a")
    form = opened(client, path)
    watcher.edit(targets=None)
    refused = read(client.post(path, data=form | {"label": "Rent"}), 409)
    assert "targets" not in fetch_settings("w")
    save_again(client, path, refused)
    assert fetch_settings("w")["targets"] == [FEE | {"label": "Rent"}]


def test_a_receiver_keeps_other_edits_wherever_it_has_moved(client, watcher):
    watcher.create(URL, notify=[FIRST, {"url": SECOND, "kinds": ["removed", "added"]}])
    path = linked(client, "/watch/w/alerts", ".rows a", 1)
    form = opened(client, path) | {"kinds": ["added", "removed"]}
    edited = {"url": SECOND, "kinds": ["changed"], "match": ["exam"]}
    watcher.edit(notify=[edited, FIRST])
    assert client.post(path, data=form | {"url_patterns": "/fees"}).status_code == 303
    assert fetch_settings("w")["notify"] == [edited | {"url_patterns": ["/fees"]}, FIRST]

    refused = read(client.post(path, data=form | {"match": "fee, rent"}), 409)
    assert "changed to “exam”" in texts(refused, "[role=alert]")[0]
    save_again(client, path, refused)
    assert fetch_settings("w")["notify"][0]["match"] == ["fee", "rent"]

    watcher.edit(notify=[FIRST])
    refused = read(client.post(path, data=form | {"match": "hall"}), 409)
    assert (filled(refused)["match"], fetch_settings("w")["notify"]) == ("hall", [FIRST])
    save_again(client, path, refused, url=SECOND)
    assert fetch_settings("w")["notify"][1]["match"] == ["hall"]


@pytest.mark.slow
@pytest.mark.parametrize("tab", ["no cache", "cache"], indirect=True)
def test_two_tabs_and_the_back_button(serve, watcher, tab):
    def save(tab, label, text):
        tab.get_by_label(label, exact=True).fill(text)
        with tab.expect_navigation():
            tab.get_by_role("button", name="Save the settings").click()
        return tab.locator("main > .notice, [role=alert]").first.inner_text()

    rules = "Ignore text that matches"
    watcher.create(URL)
    address = serve("--no-scheduler") + SETTINGS
    tab.goto(f"{address}?token={TOKEN}")
    other = tab.context.new_page()
    other.goto(address)
    assert save(other, rules, "first") == "Saved."
    assert save(tab, "Retries", "4") == "Saved."
    assert fetch_settings("w")["noise_patterns"] == ["first"]

    assert "“Retries” was changed to “4”" in save(other, "Retries", "5")
    assert other.get_by_label("Retries").input_value() == "5"

    # Back must not restore this typing into a form that knows of the later rule.
    tab.goto(address)
    assert save(tab, rules, "first\nsecond") == "Saved."
    watcher.edit(noise_patterns=["first", "second", "third"])
    tab.go_back(wait_until="commit")
    tab.wait_for_function("!location.search && document.readyState === 'complete'")
    assert save(tab, "Requests at once", "3") == "Saved."
    saved = fetch_settings("w")
    assert (saved["noise_patterns"], saved["retries"]) == (["first", "second", "third"], 4)
