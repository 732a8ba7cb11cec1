from __future__ import annotations

from typing import Self, cast

from scrapy.crawler import Crawler

from watcher.spiders.watch import WatchSpider


class RunPipeline:
    """A pipeline that works for the spider's run."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.run = cast(WatchSpider, crawler.spider).run
        self.reader = self.run.state.reader

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
