"""Fetching a site's sitemaps. They are no pages, so they skip the pipelines and the cap."""

import asyncio
from time import monotonic

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from watcher.discovery.robots import Robots
from watcher.download.context import META_KEY, BadRedirect, Context, Refused
from watcher.download.failures import failure_of
from watcher.middlewares.robots import RobotsMiddleware
from watcher.records import Outcome
from watcher.run.crawl import SiteCrawl
from watcher.run.run import Run
from watcher.run.sitemaps import SitemapFile, SitemapWalk, uses_sitemaps
from watcher.spiders.requests import plain_context
from watcher.store import addresses

SHARE_OF_MAX_SECONDS = 1 / 3


async def read_sitemaps(crawler: Crawler, run: Run, site: SiteCrawl) -> None:
    walk = run.sitemaps
    middleware = crawler.get_downloader_middleware(RobotsMiddleware)
    if walk is None or middleware is None or not uses_sitemaps(run.settings):
        return

    def context(url: str) -> Context:
        return plain_context(run, url, site.scope.headers_for(url))

    home = site.scope.home or site.scope.start_url
    robots = await middleware.robots_for(home, context(home))
    if not isinstance(robots, Robots) and crawler.settings.getbool("ROBOTSTXT_OBEY"):
        return
    declared = robots.sitemaps if isinstance(robots, Robots) else ()
    walk.begin(declared, addresses.load_passed_over(run.store, run.watch.id))
    # Sitemaps are read early, for the new addresses in them, but must leave time for the pages.
    limit = run.settings.max_seconds
    deadline = monotonic() + limit * SHARE_OF_MAX_SECONDS if limit else None
    while files := walk.next_files(run.settings.concurrency):
        requests = [Request(file.url, meta={META_KEY: context(file.url)}) for file in files]
        downloads = [
            asyncio.gather(crawler.engine.download_async(request), return_exceptions=True)
            for request in requests
        ]
        _, late = await asyncio.wait(downloads, timeout=deadline and deadline - monotonic())
        for file, download in zip(files, downloads, strict=True):
            if download not in late:
                _take(walk, file, download.result()[0])
        if late:
            run.warnings.append(
                "Some sitemaps were not read, to leave time for the pages; raise max_seconds."
            )
            return


def _take(walk: SitemapWalk, file: SitemapFile, answer: Response | BaseException) -> None:
    if isinstance(answer, Response):
        if answer.status == 200:
            walk.read(file, answer.body, answer.url)
        else:
            walk.failed(file, f"HTTP {answer.status}", absent=answer.status < 500)
    elif not isinstance(answer, Refused):
        walk.failed(file, failure_of(answer).reason, absent=False)
    elif answer.outcome is not Outcome.NOT_REACHED:
        absent = answer.outcome is Outcome.BARRED or isinstance(answer, BadRedirect)
        walk.failed(file, failure_of(answer).reason, absent=absent)
