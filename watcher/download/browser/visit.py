"""One page in the browser, and when it may be called finished."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic

from playwright.async_api import Error, Page
from scrapy import Request
from scrapy.http import Response

from watcher.content.html.shell import is_unfilled
from watcher.download.browser import Navigated, scripts
from watcher.download.browser.redirects import Redirects
from watcher.download.browser.resources import Resources
from watcher.download.browser.traffic import QUIET_SECONDS, Traffic
from watcher.download.context import Refused, context_of
from watcher.records import Outcome
from watcher.urls import route_of

TICK_SECONDS = 0.05
RESTLESS_SECONDS = 3
"""How long a page that never stops moving is given."""
EMPTY_SECONDS = 5
"""How long a quiet page that shows nothing is given."""
POLLING_SECONDS = 5
"""How long a page may go on asking, with nothing to show for it, before that is polling."""
STUCK_SECONDS = 3
CLOSING_SECONDS = 5
MOST_TURNS = 100
MOST_SOURCES = 50


class Visit:
    def __init__(
        self,
        page: Request,
        served: Response,
        resources: Resources,
        redirects: Redirects,
        timeout: float,
        patience: float,
    ) -> None:
        """`patience` is the time added for each request that the watch's own pace holds up."""
        self.url = page.url.partition("#")[0] + route_of(context_of(page).url)
        self._wait_for = context_of(page).wait_for
        self._redirects = redirects
        self._traffic = Traffic(page, served, resources, redirects, self._allow_for_a_turn)
        self._timeout, self._patience, self._turns = timeout, patience, 0
        self._began = monotonic()
        self._found_at: float | None = None
        self._page: Page | None = None
        self._has_crashed = False

    @property
    def built_from(self) -> tuple[str, ...]:
        return tuple(sorted(self._traffic.built_from)[:MOST_SOURCES])

    @property
    def _deadline(self) -> float:
        return self._began + self._timeout + self._patience * min(self._turns, MOST_TURNS)

    def _allow_for_a_turn(self) -> None:
        self._turns += 1

    def _crashed(self, _: Page) -> None:
        self._has_crashed = True

    async def read(self, new_page: Callable[[], Awaitable[Page]]) -> bytes:
        """The finished page. A script that never yields blocks every call, hence the watchdog."""
        reading = asyncio.ensure_future(self._read(new_page))
        try:
            while not reading.done():
                left = self._deadline + STUCK_SECONDS - monotonic()
                if left <= 0:
                    raise self._late("the page's scripts did not finish")
                await asyncio.wait([reading], timeout=left)
            return reading.result()
        finally:
            reading.cancel()
            self._traffic.close()
            if self._page:
                with suppress(Exception):
                    await asyncio.wait_for(self._page.context.close(), CLOSING_SECONDS)

    async def _open(self, page: Page) -> None:
        page.on("crash", self._crashed)
        await self._redirects.attach(page)
        await page.route("**/*", self._traffic.answer)
        await page.context.route("**/*", lambda popup: popup.abort())
        await page.context.add_init_script(scripts.WATCH)
        self._began = monotonic()
        # The page's own script may interrupt this, by going to another page.
        with suppress(Error):
            await page.goto(self.url, wait_until="commit", timeout=0)

    async def _read(self, new_page: Callable[[], Awaitable[Page]]) -> bytes:
        page = self._page = await new_page()
        await self._open(page)
        while True:
            try:
                body = await self._finished_body(page)
            except Error:
                if page.is_closed() or self._has_crashed:
                    raise
                # Most likely the page is reloading itself.
                if monotonic() >= self._deadline:
                    raise self._late("the page could not be read") from None
                body = None
            if self._traffic.left_for:
                raise Navigated(self._traffic.left_for)
            if self._traffic.failure:
                raise Refused(Outcome.FAILED, self._traffic.failure)
            if body is not None:
                if denial := self._traffic.denial:
                    raise Refused(Outcome.FAILED, denial)
                return body
            await asyncio.sleep(TICK_SECONDS)

    async def _finished_body(self, page: Page) -> bytes | None:
        """The page, unless it is worth waiting longer."""
        is_late = monotonic() >= self._deadline
        if not page.url.startswith("http"):
            raise Refused(Outcome.FAILED, "the page's script leaves for something that is no page")
        if self._wait_for and self._found_at is None:
            if not await self._has(page, self._wait_for):
                if is_late:
                    raise self._late(f"wait_for {self._wait_for!r} did not appear")
                return None
            self._found_at = monotonic()
        quiet: float | None = await page.evaluate(scripts.QUIET_SECONDS)
        if is_late:
            self._check_nothing_is_missing(is_parsed=quiet is not None)
        elif quiet is None or not self._is_settled(quiet):
            return None
        body: bytes = (await page.evaluate(scripts.SERIALIZE)).encode(errors="replace")
        if self._found_at is None and is_unfilled(body):
            if not is_late and self._traffic.idle_seconds < EMPTY_SECONDS:
                return None
            if self._traffic.minor_failure:
                raise Refused(Outcome.FAILED, f"{self._traffic.minor_failure}, and it stayed empty")
        return body

    @staticmethod
    async def _has(page: Page, selector: str) -> bool:
        try:
            return await page.locator(f"css={selector}").count() > 0
        except Error as error:
            if "selector" not in error.message:
                raise
            reason = f"the browser does not understand wait_for {selector!r}; write plain CSS"
            raise Refused(Outcome.FAILED, reason) from None

    def _is_settled(self, quiet: float) -> bool:
        if self._found_at is not None and monotonic() - self._found_at >= RESTLESS_SECONDS:
            return True
        if min(quiet, self._traffic.seconds_of_repeats) >= POLLING_SECONDS:
            return True
        idle = self._traffic.idle_seconds
        return min(idle, quiet) >= QUIET_SECONDS or idle >= RESTLESS_SECONDS

    def _check_nothing_is_missing(self, *, is_parsed: bool) -> None:
        traffic = self._traffic
        # Whether one of its requests is under way at this instant must not decide.
        if traffic.repeated and traffic.idle_seconds < QUIET_SECONDS and self._found_at is None:
            raise Refused(
                Outcome.FAILED,
                f"the page asks for {traffic.repeated} again and again; set wait_for,"
                " or raise timeout",
            )
        missing = next(filter(None, traffic.awaited.values()), None)
        if missing and self._found_at is None:
            raise self._late(f"the page's request for {missing} was not answered")
        if not is_parsed:
            raise self._late("the page did not load")

    def _late(self, what: str) -> Refused:
        return Refused(Outcome.FAILED, f"{what} within {self._timeout:g} s (see timeout)")
