"""What a release stored must open, whole, in every later one. Never regenerate a fixture."""

import json
import lzma
from pathlib import Path

import pytest

from tests.store import second_release
from tests.store.first_release import serve
from watcher.config.parse import parse_settings, settings_to_dict
from watcher.config.schema import Settings
from watcher.discovery.targets import request_digest, watched_values
from watcher.store.migrations import MIGRATIONS
from watcher.urls import page_key
from watcher.utils import digest

FIXTURES = Path(__file__).with_name("fixtures")


def restore(watcher, name):
    watcher.db.parent.mkdir()
    watcher.db.write_bytes(lzma.decompress((FIXTURES / f"{name}.db.xz").read_bytes()))


def test_a_store_of_the_second_format_opens_whole_and_carries_on(site, hook, watcher):
    restore(watcher, "format2")
    stored = watcher("changes", "--json").json
    assert [(change["kind"], change["review_note"]) for change in stored] == [
        *[("changed", "Told the bursar")] * 3,
        ("removed", None),
    ]
    assert watcher("verify").code == 0
    assert len(watcher("search", "40 crowns", "--json").json["hits"]) == 1
    assert "The fee is **40** crowns." in watcher("history", "w", "/fees", "1").out
    assert "+ Visitors: 1003" in watcher("explain", "w").out
    values = watcher("values", "w", "/kettle", "--format", "json").json
    assert [each["value"] for each in values if each["name"] == "price"] == [249, 199]

    watcher.env |= {"http_proxy": site.origin, "no_proxy": "127.0.0.1", "HOOK": hook.url()}
    second_release.serve(site, 4)
    ran = watcher.run()
    assert sorted(ran.told) == [("changed", "/fees"), ("changed", "/fees"), ("changed", "/kettle")]
    assert ran["warnings"] == []
    assert watcher("digest", "send", "weekly").code == 0
    *waited, digest = (json.loads(hit.body) for hit in hook.hits)
    assert [message["run"] for message in waited] == [2, 3, 4]
    assert len(digest["changes"]) == 7


def test_a_store_of_the_first_format_opens_whole_and_carries_on(site, watcher):
    restore(watcher, "format1")
    stored = watcher("changes", "--json").json
    assert [change["kind"] for change in stored] == ["changed", "changed", "removed"]
    assert all("40 → 45" in change["headline"] for change in stored[:2])
    assert watcher("verify").code == 0
    assert len(watcher("search", "40 crowns", "--json").json["hits"]) == 1
    assert "The fee is **40** crowns." in watcher("history", "w", "/fees", "1").out

    watcher.env["http_proxy"] = site.origin
    serve(site, 4)
    ran = watcher.run()
    assert (ran.told, ran["warnings"]) == ([("changed", "/fees")] * 2, [])
    assert all("45" in change["sections"][0]["before"] for change in ran["changes"])


def test_an_outage_that_the_first_format_told_is_not_told_again(site, watcher):
    restore(watcher, "format1")
    watcher.query(
        "UPDATE page_states SET status = 'failed', error = 'HTTP 500', memory = json_set(memory,"
        " '$.failures', 4, '$.told_unreachable', json('true')) WHERE url LIKE '%/fees'"
    )
    assert watcher("status", "--json").json[0]["health"] == "degraded"

    watcher.env["http_proxy"] = site.origin
    serve(site, 3)
    site["http://college.test/fees"] = 500
    assert watcher.run().told == []
    serve(site, 3)
    assert watcher.run().told == [("recovered", "/fees")]


@pytest.mark.parametrize(
    "story",
    [
        "UPDATE changes SET kind = 'added' WHERE run = 2 AND event IS NULL",
        "UPDATE runs SET summary = json_set(summary, '$.baseline', json('true')) WHERE run = 2",
    ],
    ids=["the page came back", "the watch was reset"],
)
def test_replay_knows_the_baselines_of_the_first_format(watcher, story):
    restore(watcher, "format1")
    watcher.query(story)
    watcher.query("DELETE FROM changes WHERE kind = 'changed' AND event IS NULL")
    assert watcher("replay", "w", "--json").json["alerts"] == []


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("http://www.Example.edu:80/a/index.html?b=2&a=1&utm_source=x", "example.edu/a?a=1&b=2"),
        ("https://example.edu:8443/caf%c3%a9/;jsessionid=A1", "example.edu:8443/caf%C3%A9"),
        ("https://example.edu/?q=a+b&ref=y", "example.edu/?q=a%20b"),
        ("https://example.edu/a.pdf?v=17", "example.edu/a.pdf"),
    ],
)
def test_keys_are_stored_so_another_spelling_needs_a_migration(url, key):
    assert page_key(url) == key


def test_requests_and_target_ids_are_stored_so_their_digests_stay():
    settings = parse_settings({"targets": [{"url": "https://example.edu/", "selector": ".fee"}]})
    (value,) = watched_values(settings)
    assert (request_digest(settings), value.request, value.id) == (
        "e10808d43975dc40",
        "3f6950154936c9f4",
        "b8170d9080c3",
    )


def test_a_new_setting_or_default_needs_a_migration():
    defaults = settings_to_dict(Settings(), defaults=True)
    assert (len(MIGRATIONS), digest(defaults)) == (2, "07287a9877d47270")
