"""A run's browser, from the first page that needs it to the end of the run."""

from __future__ import annotations

import asyncio
from contextlib import suppress
from typing import Any
from uuid import uuid4

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler  # type: ignore[import-untyped]

from watcher.download.browser.chromium import ChromiumProvider
from watcher.download.browser.outcomes import BrowserTrouble, Navigated
from watcher.download.browser.redirects import Redirects
from watcher.download.browser.resources import Resources
from watcher.download.browser.visit import Visit
from watcher.download.context import BUILT_FROM_KEY, Refused

MOST_TABS = 4
CRASHES_BEFORE_GIVING_UP = 3
CLOSING_SECONDS = 5

_CRASHED = "the browser crashed; give it more memory, or lower concurrency"


class _Handler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    """scrapy-playwright's handler, started on demand and not with the engine."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.browser_provider_cls = ChromiumProvider
        self.config.max_pages_per_context = 1
        self.config.target_closed_max_retries = 0
        self._user_agent = crawler.settings["USER_AGENT"]

    async def start(self) -> None:
        await self._maybe_future_from_coro(self._launch())
        await self._maybe_future_from_coro(self._maybe_launch_browser())

    async def show(self, visit: Visit) -> bytes:
        body: bytes = await self._maybe_future_from_coro(self._show(visit))
        return body

    async def _show(self, visit: Visit) -> bytes:
        # A context for each page, so that what one page stores cannot alter the next.
        name = uuid4().hex
        meta = {
            "playwright_context": name,
            "playwright_context_kwargs": {
                "user_agent": self._user_agent,
                "service_workers": "block",
                "accept_downloads": False,
                "bypass_csp": True,
                "reduced_motion": "reduce",
            },
            "playwright_include_page": True,
            "playwright_page_init_callback": visit.prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
        }
        try:
            return await visit.read(self._download_request(Request(visit.url, meta=meta)))
        finally:
            if wrapper := self.context_wrappers.get(name):
                with suppress(Exception):
                    await asyncio.wait_for(wrapper.context.close(), CLOSING_SECONDS)


class Browser:
    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider
        self._settings = spider.run.settings
        self._resources = Resources(crawler, self._settings)
        self._redirects = Redirects()
        self._handler = _Handler(crawler)
        self._starting = asyncio.ensure_future(self._start())
        self._tabs = asyncio.Semaphore(min(self._settings.concurrency, MOST_TABS))
        self._crashes = 0

    async def _start(self) -> str | None:
        """Returns why there is no browser."""
        try:
            await self._handler.start()
        except BrowserTrouble as trouble:
            return str(trouble)
        except Exception:
            return "Playwright does not start; try `pip install --force-reinstall playwright`"
        return None

    async def render(self, request: Request, served: Response) -> bytes:
        if trouble := await asyncio.shield(self._starting):
            raise BrowserTrouble(trouble)
        async with self._tabs:
            if self._crashes >= CRASHES_BEFORE_GIVING_UP:
                raise BrowserTrouble(_CRASHED)
            patience = self._resources.begin_page(request)
            visit = Visit(
                request, served, self._resources, self._redirects, self._settings.timeout, patience
            )
            try:
                body = await self._handler.show(visit)
            except (Refused, Navigated):
                raise
            except Exception as error:
                # Playwright raises a bare Exception when its driver is gone.
                self._crashes += 1
                raise BrowserTrouble(_CRASHED) from error
            self._crashes = 0
            request.meta[BUILT_FROM_KEY] = visit.built_from
            return body

    async def close(self) -> None:
        await self._starting
        # Should this fail, the driver ends the browser when this process's pipe to it closes.
        with suppress(Exception):
            await asyncio.wait_for(self._handler.close(), CLOSING_SECONDS)
