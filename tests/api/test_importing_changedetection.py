"""An imported watch never tells less than it did in changedetection.io."""

import json

import pytest

from tests.importing.samples import zipped
from tests.support.shop import product_page
from tests.support.site import page
from watcher import list_watches
from watcher.api.importing import import_file

FIRST, SECOND, LISTED = (f"http://{name}.example.edu:3128" for name in ("one", "two", "listed"))
PROXIES = [
    {"proxy_name": "", "proxy_url": ""},
    {"proxy_name": "one", "proxy_url": FIRST},
    {"proxy_name": "4g", "proxy_url": SECOND},
]


@pytest.fixture
def imported(tmp_path):
    def run(watch, files=None, **settings):
        members = {
            "changedetection.json": {"settings": settings},
            "a/watch.json": {"title": "w", "url": "https://example.edu/a?b=1", **watch},
        }
        (tmp_path / "backup.zip").write_bytes(zipped(members | (files or {})))
        (outcome,) = import_file(tmp_path / "backup.zip")
        return list_watches()[0].settings, " ".join(outcome.not_carried)

    return run


@pytest.mark.slow
def test_a_change_beside_the_trigger_text_is_sent(imported, site, make_site, watcher):
    hook = make_site()
    hook["/"] = "thanks"
    _, notes = imported({"url": site.url(), "trigger_text": ["stock"]})
    assert "trigger_text" in notes and "every change is told" in notes
    watcher.edit(notify=[hook.url()])
    for price in (40, 45):
        site["/"] = page("Shop", f"<p>Restocked today.</p><p>A kettle costs {price} crowns.</p>")
        watcher.run()
    assert b"45 crowns" in hook.hits[0].body


@pytest.mark.parametrize(
    ("own", "shared", "expected"),
    [
        (None, None, FIRST),
        (None, "ui-04g", SECOND),
        ("ui-04g", "ui-0one", SECOND),
        ("ui-0deleted", "ui-04g", SECOND),
        ("no-proxy", "ui-04g", None),
        (None, "no-proxy", None),
    ],
)
def test_the_proxy_is_the_one_that_was_used(imported, own, shared, expected):
    settings, notes = imported({"proxy": own}, requests={"proxy": shared, "extra_proxies": PROXIES})
    assert (settings.get("proxy"), notes) == (expected, "")


@pytest.mark.parametrize("filters", [[], ["#slots"]])
def test_browser_steps_are_carried_up_to_one_with_no_equal(imported, filters):
    given = [
        ("Goto site", "", ""),
        ("Click element if exists", "#accept", ""),
        ("Enter text in field", "#postcode", "LS1"),
        ("Wait for seconds", "", "3"),
        ("Click element containing text", "", 'Find "all"'),
        ("Press Enter", None, None),
        ("Execute JS", "", "more()"),
        ("Click element", "#next", ""),
    ]
    steps = [dict(zip(("operation", "selector", "optional_value"), s, strict=True)) for s in given]
    settings, notes = imported({"browser_steps": steps, "include_filters": filters})
    assert (settings["targets"][0] if filters else settings)["steps"] == [
        {"click": "#accept", "repeat": 1},
        {"fill": "#postcode", "value": "(hidden)"},
        {"click": r':contains("Find \"all\"")'},
        {"press": "Enter"},
    ]
    assert notes == "browser_steps from step 7 on: watcher has no such step."


def test_the_proxies_in_proxies_json_come_first(imported):
    files = {"proxies.json": {"mine": {"label": "Mine", "url": LISTED}}}
    assert imported({}, files, requests={"extra_proxies": PROXIES})[0]["proxy"] == LISTED


@pytest.mark.parametrize(
    "requests",
    [
        {"proxy": "mine", "extra_proxies": PROXIES},
        {"extra_proxies": [{"proxy_name": "a", "proxy_url": "socks5://example.edu"}]},
    ],
)
def test_a_watch_whose_proxy_is_lost_is_paused(imported, requests):
    settings, notes = imported({}, requests=requests)
    assert settings["paused"] and "paused" in notes


def test_what_a_lost_filter_selected_is_still_watched(imported, site, watcher):
    filters = ["h1", "xpath://p[matches(., 'kettle')]"]
    assert "whole page" in imported({"url": site.url(), "include_filters": filters})[1]
    for price in (40, 45):
        site["/"] = page("Shop", f"<p>A kettle costs {price} crowns.</p>")
        ran = watcher.run()
    assert "45 crowns" in json.dumps(ran["changes"])


def test_tags_apply_as_they_did(imported):
    tags = {
        "glob": {"url_match_pattern": "a?b", "ignore_text": ["fee"]},
        "part": {"url_match_pattern": "EXAMPLE", "subtractive_selectors": ["nav"]},
        "later": {"url_match_pattern": "*.edu/*", "notification_urls": ["json://example.edu/b"]},
        "own": {"notification_urls": ["json://example.edu/a"], "title": "own"},
    }
    imported({"tags": ["own"]}, application={"tags": tags})
    settings = list_watches()[0].settings
    assert (settings["ignore_selectors"], settings.get("noise_patterns")) == (["nav"], None)
    assert settings["tags"] == ["own"]


def test_a_user_agent_that_the_user_chose_is_sent(imported, site, watcher):
    site["/"] = page("Shop")
    imported({"url": site.url()}, requests={"default_ua": {"html_requests": "Mine/1"}})
    watcher.run()
    assert site.asked_for("/")[0].headers["user-agent"] == "Mine/1"


def test_options_with_no_equal_are_named(imported):
    watch = {"fetch_backend": "extra_browser_far", "conditions": [{"field": "word_count"}]}
    application = {
        "webdriver_delay": 9,
        "empty_pages_are_a_change": True,
        "ignore_whitespace": False,
        "render_anchor_tag_content": True,
        "history_snapshot_max_length": 5,
    }
    _, notes = imported({**watch, "include_filters": ["main"]}, application=application)
    assert [name for name in (*watch, *application) if f"{name}:" not in notes] == []


RESTOCK = {"processor": "restock_diff", "include_filters": ["h1"]}
BACK = {"back_in_stock": True}
FOLLOW = {"follow_price_changes": True, "in_stock_processing": "off"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, [BACK, {"drops_by": 0.01}, {"rises_by": 0.01}]),
        ({"in_stock_processing": "in_stock_only", "price_change_min": 5}, [BACK]),
        (
            {**FOLLOW, "price_change_min": 200, "price_change_max": 1.299},
            [{"below": 200}, {"above": 1.299}],
        ),
        (
            {**FOLLOW, "price_change_threshold_percent": 5},
            [{"drops_by": "5%"}, {"rises_by": "5%"}],
        ),
        (
            {**FOLLOW, "price_change_min": "200", "price_change_threshold_percent": 2.125},
            [{"below": 200, "drops_by": "2.1250%"}],
        ),
    ],
)
def test_restock_settings_become_conditions(imported, given, expected):
    settings, notes = imported(RESTOCK, {"a/restock_diff.json": {"restock_diff": given}})
    assert (settings["when"], settings.get("targets"), notes) == (expected, None, "")


@pytest.mark.slow
def test_a_restock_watch_sends_what_it_sent(imported, site, hook, watcher):
    given = {**FOLLOW, "in_stock_processing": "all_changes", "price_change_min": 200}
    imported({**RESTOCK, "url": site.url(), "restock_settings": given})
    watcher.edit(notify=[hook.url()])
    for price, in_stock in ((249, True), (229, True), (229, False), (229, True), (199, True)):
        site["/"] = product_page("Kettle", price, in_stock=in_stock, shown=False)
        watcher.run()
    changes = [change for hit in hook.hits for change in json.loads(hit.body)["changes"]]
    sent = [fact["after"] for change in changes for fact in change["facts"]]
    assert sent == ["out_of_stock", "in_stock", 199]


def test_a_tag_overrides_the_restock_settings(imported):
    shared = {**FOLLOW, "price_change_max": 9}
    tags = {"t": {"overrides_watch": True, "processor_config_restock_diff": shared}}
    watch = {**RESTOCK, "tags": ["t"], "restock_settings": FOLLOW}
    assert imported(watch, application={"tags": tags})[0]["when"] == [{"above": 9}]


def test_a_bad_price_limit_is_named_and_every_change_is_told(imported):
    settings, notes = imported({**RESTOCK, "restock_settings": {**FOLLOW, "price_change_min": "x"}})
    assert "price_change_min is not a number" in notes and not settings.get("when")


def test_json_filters_reach_a_page_s_data(imported, site, watcher):
    filters = ["json:$.@graph[0].offers.price"]
    watch = {"url": site.url(), "include_filters": filters, "track_ldjson_price_data": "accepted"}
    assert imported(watch)[1] == ""
    for price in (40, 45):
        data = json.dumps({"@graph": [{"offers": {"price": price, "priceCurrency": "EUR"}}]})
        site["/"] = page(
            "Shop", f'<p>A kettle.</p><script type="application/ld+json">{data}</script>'
        )
        ran = watcher.run()
    assert [change["facts"] for change in ran["changes"]] == [
        [{"product": "w 1", "name": "price", "before": 40, "after": 45, "unit": "EUR"}],
        [],
    ]
