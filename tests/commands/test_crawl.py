import json

import pytest

from tests.faults.planted import crash_last_pipeline, prelude
from tests.support.site import page


def test_scrapy_crawl_creates_exports_and_exits_as_watcher_run_does(site, watcher):
    site.fill("/a", "/b")
    site["/"] = page("Home", to=["/a", "/b", "/broken"])
    config = json.dumps({"id": "w", "url": site.url()})
    assert watcher.crawl("-a", f"config={config}", "-O", "pages.jsonl").code == 0
    exported = [json.loads(line) for line in (watcher.folder / "pages.jsonl").open()]
    assert sorted(item["title"] for item in exported) == ["Home", "Page /a", "Page /b"]
    assert "All about" not in json.dumps(exported)

    quiet = watcher.crawl("-a", f"url={site.url()}", "-a", "quiet=1", "-a", "max_pages=2")
    assert (quiet.code, quiet.out, quiet.err) == (0, "", "")
    assert watcher("show", "w", "--json").json["last_run"]["summary"]["pages_ok"] == 2

    site["/a"] = page("=1+1")
    changed = watcher.crawl(
        "-a", "id=w", "-a", "fail_on_change=1", "-a", "feed_dir=out", "-O", "p.csv"
    )
    assert changed.code == 1
    assert len(json.loads((watcher.folder / "out" / "changes.json").read_text())) == 1
    assert ",'=1+1," in (watcher.folder / "p.csv").read_text()

    site.routes.clear()
    assert watcher.crawl("-a", "id=w").code == 3


@pytest.mark.parametrize(
    "argument", ["id=nope", "url=nothing", "config={", "fail_on_change=maybe", "max_pages=3"]
)
def test_a_mistake_gets_one_sentence_and_exit_2(watcher, argument):
    done = watcher.crawl("-a", argument)
    assert (done.code, len(done.err.splitlines())) == (2, 1)


@pytest.mark.slow
def test_a_fault_in_a_pipeline_exits_3(site, watcher):
    site["/"] = page("Home")
    fault = prelude(crash_last_pipeline)
    assert watcher.crawl("-a", f"url={site.url()}", prelude=fault).code == 3
