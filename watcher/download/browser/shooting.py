"""Ends a visit with the screenshot that its request asks for."""

import asyncio
from functools import partial
from time import monotonic

from playwright.async_api import Page

from watcher.download.browser import screenshot
from watcher.download.browser.steps import Steps, locate
from watcher.download.browser.traffic import QUIET_SECONDS, Traffic
from watcher.download.context import Context, Refused
from watcher.records import Outcome

LOADING_SECONDS = 10
"""For the pictures that scrolling asked for."""
SHOOTING_SECONDS = LOADING_SECONDS + 20
_TICK_SECONDS = 0.1


async def png_of(
    page: Page, context: Context, traffic: Traffic, steps: Steps | None
) -> bytes | None:
    """None if the element is not shown."""
    assert context.shot
    kind, _, selector = (context.shot.selector or "").partition("=")
    matches = locate(page, selector) if kind == "css" else page.locator(f"xpath={selector}")
    ignored = [locate(page, each) for each in context.shot.ignored]
    secrets = await steps.before_screenshot() if steps else context.secrets()
    taken = await screenshot.shoot(
        page, matches if selector else None, ignored, secrets, partial(_settle, traffic)
    )
    if taken is None:
        return None
    png, pictures = taken
    for url, (is_picture, failure) in traffic.unloaded.items():
        if context.shot.is_compared and (not is_picture or url in pictures):
            raise Refused(Outcome.FAILED, failure)
    return png


async def _settle(traffic: Traffic) -> None:
    deadline = monotonic() + LOADING_SECONDS
    await asyncio.sleep(_TICK_SECONDS)
    while traffic.idle_seconds < QUIET_SECONDS and monotonic() < deadline:
        await asyncio.sleep(_TICK_SECONDS)
