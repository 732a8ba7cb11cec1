"""Taking the screenshots of a run's versions. One that fails is tried again by the next run."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from watcher.download.context import META_KEY, Shot
from watcher.download.pace import pace_of
from watcher.errors import WatcherError
from watcher.middlewares.rendering import RenderingMiddleware
from watcher.records import Cause, Failure
from watcher.run.crawl import SiteCrawl
from watcher.run.run import Run
from watcher.run.screenshots import Wanted, record_browser, wanted_screenshots
from watcher.spiders.requests import page_context, result_of
from watcher.store import screenshots
from watcher.utils import count

AT_ONCE = 4


class Screenshots:
    def __init__(self, crawler: Crawler, run: Run, site: SiteCrawl | None) -> None:
        self._crawler, self._run, self._site = crawler, run, site
        self._failed: list[tuple[str, Failure]] = []
        self._missing_browser: Failure | None = None

    async def take_all(self, in_thread: Callable[..., Awaitable[Any]]) -> list[str]:
        """Returns warnings."""
        try:
            wanted, warnings = await in_thread(wanted_screenshots, self._run, self._site)
            waiting = iter(wanted)
            await asyncio.gather(*(self._work(waiting) for _ in range(AT_ONCE)))
            await in_thread(record_browser, self._run, self._missing_browser)
        except WatcherError as error:
            return [f"Screenshots could not be taken: {error}"]
        if not self._failed:
            return list(warnings)
        (url, failure), missed = self._failed[0], len(self._failed) + len(list(waiting))
        said = f"{count(missed, 'screenshot')} could not be taken ({url}: {failure.reason})."
        return [*warnings, f"{said} The next run tries again."]

    async def _work(self, waiting: Iterator[Wanted]) -> None:
        run = self._run
        while not self._missing_browser and (wanted := next(waiting, None)):
            try:
                png = await self._png(wanted)
            except Exception as error:
                png = result_of(wanted.fetch, error).why_unread
            if isinstance(png, bytes):
                screenshots.add(run.store, run.watch.id, wanted.version, png)
                continue
            self._failed.append((wanted.fetch.url, png))
            run.add_to_log("warning", f"No screenshot: {png.reason}.", wanted.fetch.url)
            if png.cause is Cause.NO_BROWSER:
                self._missing_browser = png
            if pace_of(self._crawler.spider).halted:
                return

    async def _png(self, wanted: Wanted) -> bytes | Failure:
        """A page as served is shown from its stored bytes, so it is not asked for again."""
        shown, context = wanted.shown, page_context(self._run, wanted.fetch)
        shot = Shot(is_compared=False, is_stored=not shown.rendered)
        context = replace(context, shot=shot, must_render=lambda _: True)
        answer: Request | Response
        if shown.rendered:
            if self._site and not wanted.fetch.for_target:
                context = replace(
                    context, may_follow=partial(self._site.scope.may_follow, wanted.fetch)
                )
            jar = wanted.fetch if wanted.fetch.has_steps else None
            request = Request(wanted.fetch.url, meta={META_KEY: context, "cookiejar": jar})
            answer = await self._crawler.engine.download_async(request)
        else:
            request = Request(shown.url, meta={META_KEY: replace(context, wait_for=None)})
            headers, body = {"Content-Type": shown.content_type}, self._run.documents.body(shown)
            rendering = self._crawler.get_downloader_middleware(RenderingMiddleware)
            assert rendering
            answer = await rendering.process_response(
                request, Response(shown.url, headers=headers, body=body)
            )
        assert isinstance(answer, Response)
        return answer.body if answer.status == 200 else Failure.of_status(answer.status)
