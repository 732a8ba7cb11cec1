from __future__ import annotations

from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from watcher import signals
from watcher.items import FetchedPage, PageItem
from watcher.pipelines.base import RunPipeline
from watcher.records import FetchResult


class StorePipeline(RunPipeline):
    """Stores the capture, tells the run of it, and passes on a tidy item, once for each page."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._passed_on: set[str] = set()

    def process_item(self, item: PageItem) -> FetchedPage:
        if item.fresh:
            self.reader.keep_capture(item.fresh)
        if item.document:
            self.reader.keep_reading(*item.look.read, item.document)
        look = self.run.record(item.fetch, item.look)
        self.crawler.stats.inc_value(f"watcher/fetch/{look.outcome}")
        self.crawler.signals.send_catch_log(
            signals.page_fetched, run=self.run, fetch=item.fetch, look=look
        )
        key = item.key if look.capture or item.fetch.for_target else item.fetch.key
        if key in self._passed_on or not self.run.is_page(item.fetch, look):
            raise DropItem("Not a page, or one that was passed on already")
        self._passed_on.add(key)
        return self.reader.redactor.record(_tidy(item, key, look))


def _tidy(item: PageItem, key: str, look: FetchResult) -> FetchedPage:
    capture, outline = look.capture, look.outline
    if capture is None:
        return FetchedPage(item.fetch.url, key, item.status, error=look.reason)
    if outline is None:
        return FetchedPage(capture.url, key, item.status, body_hash=capture.body_hash)
    return FetchedPage(
        capture.url,
        key,
        item.status,
        title=outline.title,
        h1=outline.h1,
        meta_description=outline.description,
        body_hash=capture.body_hash,
        content_hash=outline.content_hash,
    )
