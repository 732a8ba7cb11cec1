"""Tells the browser where a redirect led, so that relative addresses resolve against that.

watcher has followed each hop by then, through the address guard. The browser is redirected once,
to the last address, and gets the response that is waiting for it. Playwright's routes never see
the request that follows a redirect, so this one is answered over the DevTools protocol.
"""

import asyncio
from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from playwright.async_api import Browser, CDPSession, Error, Page, Route
from playwright.async_api import Request as BrowserRequest
from scrapy.http import Response

from watcher.urls import resolve

FOLLOWING_SECONDS = 5


class Redirects:
    def __init__(self) -> None:
        self._browser: Browser | None = None
        self._attaching = asyncio.Lock()
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._waiting: dict[str, tuple[Response, dict[str, str], asyncio.Event]] = {}

    async def attach(self, page: Page) -> None:
        async with self._attaching:
            # Another site's frame runs apart from its page, but not from the browser.
            browser = page.context.browser
            if browser and browser is not self._browser:
                await self._listen(await browser.new_browser_cdp_session(), {"urlPattern": "*"})
                self._browser = browser
        # Playwright would hold a worker's redirected script for ever. This session is asked first.
        await self._listen(await page.context.new_cdp_session(page), {"resourceType": "Other"})

    async def _listen(self, session: CDPSession, pattern: dict[str, str]) -> None:
        session.on("Fetch.requestPaused", partial(self._answer, session))
        await session.send("Fetch.enable", {"patterns": [pattern]})

    async def lead(self, route: Route, response: Response, headers: dict[str, str]) -> None:
        key, page, done = _key(response.url), route.request.frame.page, asyncio.Event()

        def on_failed(request: BrowserRequest) -> None:
            # A script may tell the browser not to follow redirects.
            if route.request in (request, request.redirected_from):
                done.set()

        # One at a time for an address, so that no page gets another's response.
        async with self._turns[key]:
            self._waiting[key] = response, headers, done
            page.on("requestfailed", on_failed)
            try:
                await route.fulfill(status=HTTPStatus.SEE_OTHER, headers={"location": response.url})
                with suppress(TimeoutError):
                    await asyncio.wait_for(done.wait(), FOLLOWING_SECONDS)
            finally:
                del self._waiting[key]
                page.remove_listener("requestfailed", on_failed)

    async def _answer(self, session: CDPSession, event: dict[str, Any]) -> None:
        request, reply = event["request"], {"requestId": event["requestId"]}
        # The page may close, or withdraw the request, at any moment.
        with suppress(Error):
            if not (waiting := self._waiting.get(_key(request["url"]))):
                await session.send("Fetch.continueRequest", reply)
                return
            response, headers, done = waiting
            if origin := request["headers"].get("Origin"):
                # As Playwright does for the requests that are not redirected.
                allowed = {"access-control-allow-origin": origin}
                headers = {**allowed, "access-control-allow-credentials": "true", **headers}
            reply["responseCode"] = response.status
            reply["responsePhrase"] = "Relayed"  # Chromium knows none for an unusual status.
            reply["responseHeaders"] = [
                {"name": name, "value": value}
                for name, values in headers.items()
                for value in values.split("\n")
            ]
            reply["body"] = b64encode(response.body).decode()
            await session.send("Fetch.fulfillRequest", reply)
            done.set()


def is_redirected(url: str, response: Response) -> bool:
    return _key(url) != _key(response.url)


def _key(url: str) -> str:
    """Scrapy and Chromium escape different characters."""
    return unquote((resolve("", url) or url).partition("#")[0])
