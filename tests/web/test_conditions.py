import pytest

from tests.support.web import BEARER
from watcher import get_watch

TYPED = 'Below €199,99, back in stock or drops by 10 %\ncontains salt and pepper and lacks "a, b"'
TABLES = [
    {"below": "199.99 EUR", "back_in_stock": True},
    {"drops_by": "10%"},
    {"contains": ["salt and pepper"], "lacks": ["a, b"]},
]


def settings(watcher):
    return get_watch("w", db=watcher.db).settings


def test_conditions_are_set_in_each_form_and_by_the_rest_api(site, watcher, client):
    watcher.create(site.url())
    assert client.post("/watch/w/settings", data={"when": TYPED}).status_code == 303
    assert settings(watcher)["when"] == TABLES
    assert "199.99 EUR and back in stock\ndrops by 10%" in client.get("/watch/w/settings").text
    for typed, message in [
        ("cheap", "is no condition"),
        ("below", "needs a value"),
        ("below 5 and above 9", "could never hold"),
    ]:
        refused = client.post("/watch/w/settings", data={"when": typed})
        assert message in refused.text.partition('id="when-error"')[2]

    receiver = {"service": "other", "url": site.url("/hook"), "when": "above 1.2990"}
    assert client.post("/watch/w/alerts", data=receiver).status_code == 303
    assert "When above 1.2990" in client.get("/watch/w/alerts").text
    assert client.post("/watch/w/alerts", data=receiver | {"when": "above 2"}).status_code == 303
    target = {"url": site.url(), "selector": ".price", "when": '{"below": 50}'}
    assert client.post("/watch/w/target", data=target).status_code == 303
    assert settings(watcher)["targets"][0]["when"] == [{"below": 50}]
    assert settings(watcher)["notify"][0]["when"] == [{"above": 1.299}]

    assert client.patch("/api/watch/w", json={"when": {"below": 1}}).status_code == 400
    edited = client.patch("/api/watch/w", json={"when": {"below": 40}})
    assert edited.json["settings"]["when"] == [{"below": 40}]


@pytest.mark.slow
def test_the_field_works_on_a_phone(site, watcher, serve, tab, check_accessibility):
    watcher.create(site.url())
    tab.set_viewport_size({"width": 375, "height": 800})
    tab.set_extra_http_headers(BEARER)
    tab.goto(f"{serve()}/watch/w/settings")
    tab.get_by_label("Notify only when").focus()
    tab.keyboard.type("below 200\nback in stock")
    tab.get_by_label("Notify only about").press("Enter")
    tab.wait_for_url("**done=saved")
    assert settings(watcher)["when"] == [{"below": 200}, {"back_in_stock": True}]
    check_accessibility()


def test_a_receiver_shows_the_filters_that_it_has_from_the_watch(site, watcher, client):
    receivers = [site.url("/all"), {"url": site.url("/own"), "match": ["mug"]}]
    watcher.create(site.url(), when={"below": 200}, match=["kettle"], notify=receivers)
    shown = client.get("/watch/w/alerts").text
    assert shown.count("When below 200 (from Settings)") == 2
    assert shown.count("Mentioning kettle (from Settings)") == shown.count("Mentioning mug<") == 1
