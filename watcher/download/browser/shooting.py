"""A visit that ends with a screenshot."""

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic

from playwright.async_api import Page

from watcher.download.browser import screenshot
from watcher.download.browser.steps import locate
from watcher.download.browser.traffic import QUIET_SECONDS
from watcher.download.browser.visit import TICK_SECONDS, Visit
from watcher.download.context import Refused
from watcher.records import Outcome

LOADING_SECONDS = 10
"""For the pictures that scrolling asked for."""
SHOOTING_SECONDS = 20


class ScreenshotVisit(Visit):
    """Gives a PNG. Where the element is not shown it gives the HTML, which may be a login page."""

    async def _open(self, page: Page) -> None:
        await page.context.add_init_script(screenshot.INIT_SCRIPT)
        await super()._open(page)

    async def _read(self, new_page: Callable[[], Awaitable[Page]]) -> bytes:
        html, context = await super()._read(new_page), self._context
        assert self._page and context.shot
        self._timeout += LOADING_SECONDS + SHOOTING_SECONDS
        page, (kind, _, selector) = self._page, (context.shot.selector or "").partition("=")
        matches = locate(page, selector) if kind == "css" else page.locator(f"xpath={selector}")
        ignored = [locate(page, each) for each in context.shot.ignored]
        taken = await screenshot.shoot(
            page, matches if selector else None, ignored, context.secrets(), self._settle
        )
        if taken is None:
            return html
        png, pictures = taken
        for url, (is_picture, failure) in self._traffic.unloaded.items():
            if context.shot.is_compared and (not is_picture or url in pictures):
                raise Refused(Outcome.FAILED, failure)
        return png

    async def _settle(self) -> None:
        began = monotonic()
        while (waited := monotonic() - began) < LOADING_SECONDS:
            if waited > TICK_SECONDS and self._traffic.idle_seconds >= QUIET_SECONDS:
                return
            await asyncio.sleep(TICK_SECONDS)
