import asyncio
from dataclasses import replace
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from watcher.discovery.robots import Robots
from watcher.download.context import (
    MAY_SHARE_KEY,
    META_KEY,
    REDIRECTED_TO_KEY,
    BadRedirect,
    Context,
    Refused,
    context_of,
)
from watcher.download.failures import failure_of
from watcher.download.pace import pace_of
from watcher.noise.walls import is_wall_address
from watcher.records import Cause, Failure, Outcome
from watcher.urls import origin_of, site_of

MAX_CRAWL_DELAY_SECONDS = 300


class RobotsMiddleware:
    """RFC 9309: a robots.txt that is missing allows all, and one that is down allows nothing."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._obey = crawler.settings.getbool("ROBOTSTXT_OBEY")
        self._pace = pace_of(crawler.spider)
        self._by_origin: dict[str, asyncio.Future[Robots | Refused]] = {}

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        if not self._obey or request.meta.get("dont_obey_robotstxt"):
            return
        robots = await self.robots_for(request.url, context_of(request))
        if isinstance(robots, Refused):
            raise robots.copy()
        if not robots.allows(request.url):
            self._crawler.stats.inc_value("robotstxt/forbidden")
            if REDIRECTED_TO_KEY in request.meta and is_wall_address(request.url):
                # Many sites bar their login page. The remedy is a login, and not to disobey.
                reason = "redirects to a login page or robot check, which robots.txt bars"
                raise Refused(Outcome.BARRED, reason, cause=Cause.LOGIN_PAGE)
            raise Refused(Outcome.BARRED, "barred by robots.txt", cause=Cause.ROBOTS_TXT)

    async def robots_for(self, url: str, context: Context) -> Robots | Refused:
        origin = origin_of(url)
        if origin not in self._by_origin:
            self._by_origin[origin] = asyncio.ensure_future(self._fetch(origin, context))
        pending = self._by_origin[origin]
        return pending.result() if pending.done() else await asyncio.shield(pending)

    async def _fetch(self, origin: str, context: Context) -> Robots | Refused:
        context = replace(context, may_follow=lambda _: True, is_page=False, must_render=None)
        meta = {META_KEY: context, MAY_SHARE_KEY: True, "dont_obey_robotstxt": True}
        request = Request(f"{origin}/robots.txt", meta=meta)
        try:
            response = await self._crawler.engine.download_async(request)
        except BadRedirect:
            return Robots.allow_all()
        except Refused as refused:
            return refused
        except Exception as error:
            return Refused.of(failure_of(error))
        if response.status >= 500 or response.status == 429:
            reason = f"robots.txt answers HTTP {response.status}"
            return Refused(Outcome.FAILED, reason, cause=Failure.of_status(response.status).cause)
        if response.status >= 300:
            return Robots.allow_all()
        robots = Robots.parse(response.body, response.url)
        if self._obey and robots.crawl_delay:
            delay = min(robots.crawl_delay, MAX_CRAWL_DELAY_SECONDS)
            self._pace.set_crawl_delay(site_of(origin), delay)
        return robots
