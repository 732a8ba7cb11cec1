"""A run's Chromium, from the first page that needs it to the end of the run."""

import asyncio
import os
import shutil
from contextlib import suppress
from itertools import product
from typing import TYPE_CHECKING

from playwright.async_api import Browser, Error, Page, Playwright, async_playwright
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from watcher.download.background import in_background
from watcher.download.browser import (
    OR_DO_WITHOUT,
    BrowserError,
    Navigated,
    NoBrowserError,
    browsers_on_path,
)
from watcher.download.browser.resources import Resources
from watcher.download.browser.traffic import Redirects
from watcher.download.browser.visit import CLOSING_SECONDS, Visit
from watcher.download.context import BUILT_FROM_KEY, EMPTY_LIST_KEY, Refused

if TYPE_CHECKING:
    from watcher.download.browser.login import BrowserState
    from watcher.download.login.session import Session

LAUNCH_MILLISECONDS = 30_000
MAX_TABS = 4
CRASHES_BEFORE_GIVING_UP = 3

_ARGUMENTS = (
    # Numeric addresses go through the resolver too, so whatever is not intercepted fails.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
    "--blink-settings=imageAnimationPolicy=2",  # An animated picture keeps its first frame.
)
_ADVICE = (
    "put Chromium or Chrome on PATH, or run `playwright install --with-deps chromium` "
    "in watcher's virtual environment"
)
_CRASHED = "the browser crashed; give it more memory, or lower concurrency"
_NO_DRIVER = "Playwright does not start; try `pip install --force-reinstall playwright`"


class Chromium:
    """It has no network of its own. Its private methods run in the background loop."""

    def __init__(self, crawler: Crawler) -> None:
        self._settings = crawler.settings
        self._resources = Resources(crawler)
        self._redirects = Redirects()
        concurrency = self._settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._tabs = asyncio.Semaphore(min(concurrency, MAX_TABS))
        self._crashes = 0
        self._playwright: Playwright | None = None
        self._state: BrowserState | None = None
        self._launching = asyncio.Lock()
        self._starting = asyncio.wrap_future(in_background(self._start()))

    async def render(self, request: Request, served: Response) -> bytes:
        if problem := await asyncio.shield(self._starting):
            raise NoBrowserError(problem)
        async with self._tabs:
            if self._crashes >= CRASHES_BEFORE_GIVING_UP:
                raise BrowserError(_CRASHED)
            request_delay = self._resources.begin_page(request)
            timeout = self._settings.getfloat("DOWNLOAD_TIMEOUT")
            visit = Visit(request, served, self._resources, self._redirects, timeout, request_delay)
            try:
                body = await asyncio.wrap_future(in_background(visit.read(self._new_page)))
            except (Refused, Navigated):
                raise
            except Exception as error:
                # Playwright raises a bare Exception when its driver is gone.
                self._crashes += 1
                raise BrowserError(_CRASHED) from error
            self._crashes = 0
            request.meta[BUILT_FROM_KEY] = visit.built_from
            request.meta[EMPTY_LIST_KEY] = visit.got_empty_list
            return body

    async def log_in(self, session: "Session") -> tuple[Response, list[tuple[str, str]]]:
        """The page that is shown in the end, and the cookies that scripts have set."""
        from watcher.download.browser.login import BrowserLogin

        if problem := await asyncio.shield(self._starting):
            raise NoBrowserError(problem)
        self._state, timeout = None, self._settings.getfloat("DOWNLOAD_TIMEOUT")
        login = BrowserLogin(session, self._resources, self._redirects, timeout)
        shown = await asyncio.wrap_future(in_background(login.run(self._new_page)))
        self._state = login.state
        return shown, list(login.state.script_cookies())

    async def close(self) -> None:
        await self._starting
        # Should this fail, the driver ends the browser when this process's pipe to it closes.
        if self._playwright:
            with suppress(Exception):
                stopping = asyncio.wrap_future(in_background(self._playwright.stop()))
                await asyncio.wait_for(stopping, CLOSING_SECONDS)

    async def _start(self) -> str | None:
        """Returns why there is no browser."""
        try:
            self._playwright = await async_playwright().start()
            self._browser = await _launch(self._playwright)
        except BrowserError as error:
            return str(error)
        except Exception:
            return _NO_DRIVER
        return None

    async def _new_page(self) -> Page:
        async with self._launching:
            if self._playwright and not self._browser.is_connected():
                self._browser = await _launch(self._playwright)
        # The page gets a context of its own, so that what it stores cannot alter the next.
        page = await self._browser.new_page(
            user_agent=self._settings["USER_AGENT"],
            service_workers="block",
            accept_downloads=False,
            bypass_csp=True,
            reduced_motion="reduce",
        )
        if self._state:
            await self._state.restore(page)
        return page


async def _launch(playwright: Playwright) -> Browser:
    """Playwright's own Chromium, else one on PATH; sandboxed where the system allows it."""
    on_path = browsers_on_path()
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for program, sandbox in product([None, *on_path], [False] if is_root else [True, False]):
        with suppress(Error):
            return await playwright.chromium.launch(
                executable_path=program,
                args=_ARGUMENTS,
                chromium_sandbox=sandbox,
                timeout=LAUNCH_MILLISECONDS,
                handle_sigint=False,
            )
    is_found = on_path or shutil.which(playwright.chromium.executable_path)
    cause = "the browser does not start" if is_found else "no browser was found"
    raise BrowserError(f"{cause}; {_ADVICE}{OR_DO_WITHOUT}")
