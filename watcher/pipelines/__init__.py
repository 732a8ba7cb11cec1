"""What happens to each reply: canonicalize, extract, sections, store."""

from typing import Self, cast

from scrapy.crawler import Crawler

from watcher.spiders.watch import WatchSpider


class RunPipeline:
    """A pipeline that works for the spider's run."""

    def __init__(self, crawler: Crawler) -> None:
        self.stats = crawler.stats
        self.run = cast(WatchSpider, crawler.spider).run

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)
