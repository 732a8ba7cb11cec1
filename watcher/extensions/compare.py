from __future__ import annotations

import logging
from typing import Self

from scrapy import signals as scrapy_signals
from scrapy.crawler import Crawler

from watcher import signals
from watcher.report.text import summary_line
from watcher.spiders.watch import WatchSpider

logger = logging.getLogger(__name__)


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
        if reason != "finished" or not spider.completed:
            spider.run.cancel()
        try:
            summary = await spider.in_thread(spider.run.finish)
        finally:
            spider.release()
        self._crawler.stats.set_value("watcher/changes", len(summary.changes))
        logger.info(summary_line(summary), extra={"spider": spider})
        self._crawler.signals.send_catch_log(signals.run_finished, summary=summary)
