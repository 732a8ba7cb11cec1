import logging
from typing import Self

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from watcher import signals
from watcher.records import StoppedBy
from watcher.report.text import summary_line
from watcher.run.finish import finish
from watcher.spiders.watch import WatchSpider

logger = logging.getLogger(__name__)

# A run that Scrapy's CloseSpider ends at a limit counts, as one that ends at ours does.
_LIMITS = {
    "closespider_timeout": StoppedBy.MAX_SECONDS,
    "closespider_timeout_no_item": StoppedBy.MAX_SECONDS,
    "closespider_pagecount": StoppedBy.MAX_PAGES,
    "closespider_pagecount_no_item": StoppedBy.MAX_PAGES,
    "closespider_itemcount": StoppedBy.MAX_PAGES,
}


class CompareOnClose:
    """Compares with the baseline when the spider closes, then writes the changes and the feeds."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self.spider_opened, scrapy_signals.spider_opened)
        crawler.signals.connect(self.spider_closed, scrapy_signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def spider_opened(self, spider: WatchSpider) -> None:
        self._crawler.signals.send_catch_log(signals.run_began, run=spider.run)

    async def spider_closed(self, spider: WatchSpider, reason: str) -> None:
        run, send = spider.run, self._crawler.signals.send_catch_log_async
        if reason in _LIMITS and not spider.completed:
            spider.settle()
            run.stopped_by, run.closed_by = run.stopped_by or _LIMITS[reason], reason.upper()
        elif not spider.completed:
            run.cancel()
        try:
            summary = await spider.in_thread(finish, run)
        finally:
            spider.release()
        self._crawler.stats.set_value("watcher/changes", len(summary.changes))
        logger.info(summary_line(summary), extra={"spider": spider})
        for change in summary.changes:
            await send(signals.change_recorded, change=change, spider=spider)
        await send(signals.run_finished, summary=summary)
