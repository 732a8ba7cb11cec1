from scrapy.crawler import Crawler

from watcher import signals
from watcher.errors import WatcherError
from watcher.items import PageItem
from watcher.pipelines import RunPipeline
from watcher.spiders.watch import NotAPage

_SHOWN = ("url", "key", "title", "h1", "meta_description", "error")


class StorePipeline(RunPipeline):
    """Writes the capture and gives the run the result. Only one item for each page goes on."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._send = crawler.signals.send_catch_log
        self._passed_on: set[str] = set()

    def process_item(self, item: PageItem) -> PageItem:
        fetch, result, writer = item.fetch, item.result, self.run.writer
        if result is None or (result.capture and not (result.outline or fetch.for_target)):
            raise WatcherError(
                "watcher's pipelines did not all run, or not in their order; "
                "give them their usual numbers in ITEM_PIPELINES."
            )
        if result.capture and item.to_store and result.capture != fetch.known:
            writer.add(result.capture, item.to_store)
        if result.capture and result.outline and item.parsed:
            writer.add_reading(self.run.documents.key(result.capture), result.outline, item.parsed)
        self.run.record(fetch, result)
        self.stats.inc_value(f"watcher/fetch/{result.outcome}")
        self._send(signals.page_fetched, data=self.run.page_event_data(fetch, result))
        if item.key in self._passed_on or not self.run.is_page(fetch, result):
            raise NotAPage("Not a page, or one that was passed on already")
        self._passed_on.add(fetch.key if fetch.key == item.key else item.key)  # One copy of it.
        if result.capture is None:
            item.error, item.body_hash = result.reason, None
        shown = self.run.documents.redactor.record({name: getattr(item, name) for name in _SHOWN})
        vars(item).update(shown)
        return item
