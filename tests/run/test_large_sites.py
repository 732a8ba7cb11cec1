"""A very large site's records are kept on disk, which must change no result."""

import re

import pytest

from tests.support.commands import Watcher
from tests.support.site import page, redirect

ON_DISK = "import watcher.verdicts.loader as loader; loader.PAGES_IN_MEMORY = 3"
SMALL_BUFFERS = "import watcher.store.spool as spool; spool.BYTES_IN_MEMORY = 2000"
NAMES = ["fees", "exams", "library", "hostel", "sports", "canteen", "buses", "grants", "alumni"]
TIME_OR_ID = re.compile(r"\d{4}-\d\d-\d\dT[\d:]+(Z|\+00:00)|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")


def publish(site, day):
    paths = [f"/{name}" for name in NAMES]
    site["/"] = page("Home", to=[*paths, "/copy", *["/news"] * (day > 0)])
    banner = "<p>The campus is closed on Friday for the convocation.</p>" * (day > 1)
    for name in NAMES:
        fee = 40 + day * len(name) * (name < "g")
        text = f"<p>The {name} office charges {fee} rupees for each {name} form.</p>"
        site[f"/{name}"] = page(name.title(), text + banner)
    site["/copy"] = site["/fees"].replace("<head>", '<head><link rel="canonical" href="/fees">')
    site["/news"] = page("News")
    if day > 0:
        site["/sports"], site["/hostel"] = 404, 500
        site["/library"], site["/books"] = redirect("/books", 301), site["/library"]
    if day == 3:
        for name in NAMES:
            site[f"/{name}"] = 404


def outcome(watcher, prelude):
    done = watcher("run", "w", "--json", prelude=prelude)
    files = ("changes.json", "pages.jsonl", "digest.md", "feed.json", "summary.json")
    texts = [done.out, *((watcher.feeds / name).read_text() for name in files)]
    counts = [
        watcher.query(f"SELECT count(*) FROM {table}")
        for table in ("versions", "captures", "checks", "readings")
    ]
    return [TIME_OR_ID.sub("", text) for text in texts], counts


@pytest.mark.slow
def test_records_on_disk_give_the_same_results(site, watcher, tmp_path):
    (tmp_path / "other").mkdir()
    other = Watcher(tmp_path / "other")
    for each in (watcher, other):
        each.create(site.url("/"), stability_checks=1)
    told = ""
    for day in (0, 1, 2, 3, 2):
        publish(site, day)
        expected = outcome(watcher, "")
        assert outcome(other, f"{ON_DISK}\n{SMALL_BUFFERS}") == expected
        told += expected[0][0]
    for kind in ("added", "changed", "removed", "moved", "sitewide"):
        assert f'"kind": "{kind}"' in told
