"""A user's pipelines, extensions and settings, as in any Scrapy project."""

import json

import pytest

from tests.support.commands import path_of
from tests.support.site import page

COMPONENTS = """
import json
from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem
from watcher.signals import change_recorded

def note(value):
    with open("seen.jsonl", "a") as file:
        print(json.dumps(value), file=file)

class Annotate:
    def process_item(self, item):
        item.annotations["blocks"] = len(item.document.blocks) if item.document else None
        return item

class Write:
    def process_item(self, item):
        note(ItemAdapter(item).asdict())
        return {"url": item.url, "title": item.title}

class Drop:
    def process_item(self, item):
        if item.url.endswith("/a"):
            raise DropItem("not today")
        return item

class EditBlock:
    def process_item(self, item):
        item.document.blocks[-1].text = "Something else."
        return item

class ReplaceDocument:
    def process_item(self, item):
        item.document = None
        return item

class ReturnNothing:
    def process_item(self, item):
        pass

class Listen:
    @classmethod
    def from_crawler(cls, crawler):
        listener = cls()
        crawler.signals.connect(listener.recorded, change_recorded)
        return listener

    def recorded(self, change, spider):
        note([spider.name, change.kind, change.url, change.cursor])
"""


@pytest.fixture
def project(site, watcher):
    (watcher.folder / "mine.py").write_text(COMPONENTS)
    site.fill("/a", "/b")
    prelude = f"import sys; sys.path.insert(0, {str(watcher.folder)!r})"

    def crawl(*arguments, **settings):
        flags = [
            each
            for name, value in settings.items()
            for each in ("-s", f"{name}={json.dumps(value)}")
        ]
        return watcher.crawl("-a", "id=w", *arguments, *flags, prelude=prelude)

    crawl.prelude = prelude
    crawl.seen = lambda: [json.loads(line) for line in (watcher.folder / "seen.jsonl").open()]
    return crawl


def test_pipelines_observe_and_annotate_beside_ours(site, watcher, project):
    watcher.create(site.url())
    done = project("-O", "out.jsonl", ITEM_PIPELINES={"mine.Annotate": 250, "mine.Write": 800})
    assert done.code == 0, done.err
    seen = {path_of(item["url"]): item for item in project.seen()}
    assert (seen["/a"]["title"], seen["/a"]["annotations"]) == ("Page /a", {"blocks": 2})
    assert len((watcher.folder / "out.jsonl").read_text().splitlines()) == 3
    assert watcher.run()["unchanged"] == 3


def test_a_page_that_differs_in_noise_alone_has_its_document_too(site, watcher, project):
    watcher.baseline(site.url())
    site["/a"] = site["/a"].replace("</body>", "<!-- 1 --></body>")
    watcher.run()
    site["/a"] = site["/a"].replace("<!-- 1 -->", "<!-- 2 -->")
    assert project(ITEM_PIPELINES={"mine.Annotate": 250, "mine.Write": 800}).code == 0
    blocks = {path_of(item["url"]): item["annotations"]["blocks"] for item in project.seen()}
    assert blocks == {"/": None, "/a": 2, "/b": None}
    assert watcher.query("SELECT count(base) FROM readings") == [(1,)]


@pytest.mark.parametrize("order", [50, 150, 250, 350, 800])
def test_a_dropped_page_is_unverified_and_its_edit_is_told_later(site, watcher, project, order):
    watcher.baseline(site.url())
    site["/a"] = page("Page /a", "<p>New words.</p>")
    done = project(ITEM_PIPELINES={"mine.Drop": order})
    assert (done.code, "max_pages" in done.out, "no changes" in done.out) == (0, False, True)
    row = watcher.pages()["/a"]
    assert (row["status"], row["error"]) == ("unverified", "dropped by a pipeline")
    assert watcher.run().told == [("changed", "/a")]


@pytest.mark.parametrize("pipeline", ["mine.EditBlock", "mine.ReplaceDocument"])
def test_a_pipeline_cannot_poison_a_later_comparison(site, watcher, project, pipeline):
    watcher.create(site.url())
    assert project(ITEM_PIPELINES={pipeline: 250}).code == 3
    assert watcher.run()["baseline"]
    site["/a"] += "<!-- again -->"
    assert watcher.run().told == []


def test_a_fault_in_a_users_pipeline_is_not_called_ours(site, watcher, project):
    watcher.create(site.url())
    done = project(ITEM_PIPELINES={"mine.ReturnNothing": 350})
    assert (done.code, "An item pipeline failed" in done.err) == (3, True)
    assert "Traceback" in watcher("log", "w").out


def test_watcher_run_honours_the_settings_module_and_its_extension_hears_each_change(
    site, watcher, project
):
    (watcher.folder / "my_settings.py").write_text('EXTENSIONS = {"mine.Listen": 100}')
    watcher.baseline(site.url())
    site["/a"], site["/b"] = page("Page /a", "<p>New words.</p>"), 404
    watcher.env["SCRAPY_SETTINGS_MODULE"] = "my_settings"
    changes = watcher.run(prelude=project.prelude)["changes"]
    assert project.seen() == [["watch", c["kind"], c["url"], c["cursor"]] for c in changes]
    assert len(changes) == 2

    done = watcher("run", "w")
    assert done.code == 2 and "SCRAPY_SETTINGS_MODULE" in done.err


@pytest.mark.parametrize("limit", ["CLOSESPIDER_PAGECOUNT", "CLOSESPIDER_ITEMCOUNT"])
@pytest.mark.slow
def test_a_run_that_closespider_ends_counts(site, watcher, project, limit):
    site.fill(*(f"/{a}{b}" for a in "abcdefgh" for b in "abcdefgh"))
    watcher.baseline(site.url(), concurrency=1)
    site["/aa"] = page("Page /aa", "<p>New words.</p>")
    done = project(**{limit: 8})
    summary = json.loads((watcher.feeds / "summary.json").read_text())
    assert (done.code, summary["stopped_by"], summary["changed"]) == (0, "max_pages", 1)
    assert summary["unverified"] > 40 and limit in summary["warnings"][0]
    assert watcher.run().told == []


def test_closespider_is_named_when_it_ends_a_run_at_the_start_page(site, watcher, project):
    watcher.baseline(site.url())
    assert "CLOSESPIDER_ITEMCOUNT ended the run" in project(CLOSESPIDER_ITEMCOUNT=1).out
