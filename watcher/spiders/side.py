"""The spider for one side of `watcher compare`."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import Any, Self

import msgspec
from scrapy.crawler import Crawler

from watcher.config.trust import Trust, hosts_in
from watcher.discovery.scope import folder_url
from watcher.download.folder import Folder
from watcher.download.guard import AddressGuard
from watcher.middlewares.sides import Side, SideMiddleware
from watcher.records import Fetch
from watcher.run.containers import BrowserTries
from watcher.run.crawl import SiteCrawl
from watcher.spiders.watch import WatchSpider
from watcher.urls import page_key


class SideSpider(WatchSpider):
    side: Side

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.side = msgspec.convert(kwargs["_side"], Side)
        spider.run.is_temporary = True
        spider.run.policy = replace(spider.run.policy, merges_copies=False)
        own = Trust(tuple(hosts_in(spider.side.url or "")))
        spider.guard = AddressGuard(spider.run.watch.trust | own)
        # After rendering, so that the browser gets the page under its shared address.
        crawler.settings["DOWNLOADER_MIDDLEWARES_BASE"][SideMiddleware] = 570
        return spider

    async def _site_waves(self, site: SiteCrawl, tries: BrowserTries) -> AsyncIterator[list[Fetch]]:
        """Files come last, when links have shown under which address each is known."""
        async for wave in super()._site_waves(site, tries):
            yield wave
        if files := list(self._unread_files(site)):
            site.frontier.add_sitemap(files, new=not site.is_baseline)
            async for wave in super()._site_waves(site, tries):
                yield wave

    def _unread_files(self, site: SiteCrawl) -> Iterator[str]:
        """Those of either side, since a site may have a page that nothing links to."""
        root = folder_url(self.side.shared)
        for folder in filter(None, (self.side.folder, self.side.other_folder)):
            for url in (root + path for path in Folder(folder).pages()):
                bare = site.results.get(page_key(url.removesuffix(".html")))
                if not (bare and bare.capture):
                    yield url
