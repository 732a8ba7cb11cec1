"""Answers every request that one page makes in the browser."""

import asyncio
from base64 import b64encode
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from time import monotonic
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.async_api import Browser, CDPSession, Error, Page, Route
from playwright.async_api import Request as BrowserRequest
from scrapy import Request
from scrapy.http import Response

from watcher.content.formats import decode
from watcher.download.browser.resources import Resources, is_own
from watcher.download.context import META_KEY, Context, context_of, merged_cookies
from watcher.download.failures import is_down
from watcher.records import Source
from watcher.urls import host_of, key_without_route, page_key, resolve, site_of

MAX_REQUESTS = 1000
MAX_RELOADS = 5
MAX_EMPTY_LIST_BYTES = 1000
REPEATS_THAT_MAKE_POLLING = 3
QUIET_SECONDS = 0.3
FOLLOWING_SECONDS = 5

_ESSENTIAL = frozenset(("script", "xhr", "fetch"))
_SHARED = frozenset(("script", "stylesheet"))
_ANSWERED = _ESSENTIAL | _SHARED | {"document"}
_SEEN = frozenset(("image", "font"))
"""Only a screenshot needs these."""
NOT_SENT = frozenset(("host", "cookie", "user-agent", "accept-encoding", "content-length"))
NOT_RETURNED = frozenset(("content-encoding", "content-length", "transfer-encoding", "location"))


class Redirects:
    """Tells the browser where a redirect led, so that relative addresses resolve against that.

    watcher has followed each hop by then, through the address guard. The browser is redirected
    once, to the last address, and gets the response that is waiting for it. Playwright's routes
    never see the request that follows a redirect, so it is answered over the DevTools protocol.
    """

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
        key, page, done = _url_key(response.url), route.request.frame.page, asyncio.Event()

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
            if not (waiting := self._waiting.get(_url_key(request["url"]))):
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


class Traffic:
    def __init__(
        self, page: Request, served: Response, resources: Resources, redirects: Redirects
    ) -> None:
        self.delayed_requests = 0
        """How many requests had to wait for a turn at the page's host."""
        self.navigated_to: str | None = None
        self.failure: str | None = None
        """A script or data request of the page's own site that failed."""
        self.minor_failure: str | None = None
        """Any other request that failed. It matters only if the page stays empty."""
        self.built_from: set[str] = set()
        self.got_empty_list = False
        self.unloaded: dict[str, tuple[bool, str]] = {}
        """The styles and pictures that an outage holds up: whether it is a picture, and why."""
        self._denied: dict[str, str] = {}
        self.awaited: dict[Route, str | None] = {}
        """The requests under way, each with its name if the page cannot do without it."""
        self.repeated: str | None = None
        """The path that the last awaited request went to, if it had been answered often before."""
        self._last_activity = self._last_new_path = monotonic()
        self._to_new_paths: set[Route] = set()
        self._answered: Counter[str] = Counter()
        self._paused: Counter[str] = Counter()
        self._url, self._context = page.url, context_of(page)
        self._cookie_jar = page.meta.get("cookiejar")
        self._types = _ANSWERED | _SEEN if self._context.shot else _ANSWERED
        self._served: Response | None = served
        self._resources, self._redirects = resources, redirects
        self._asked: Counter[tuple[str, bytes | None]] = Counter()
        self._server_cookies: set[str] = set()
        self._downloads: set[asyncio.Future[Response | str]] = set()
        self._reloads = 0
        self._closed = False
        self.step_began = 0.0
        """When the last step acted. From the first on, the page may go to another address."""

    @property
    def idle_seconds(self) -> float:
        return 0 if self.awaited else monotonic() - self._last_activity

    @property
    def seconds_of_repeats(self) -> float:
        """How long the page has asked for nothing but more from paths that it knows."""
        return 0 if self._to_new_paths else monotonic() - self._last_new_path

    @property
    def denial(self) -> str | None:
        """A 401 or 403 from a path that the page was built from before, if no retry succeeded."""
        lost = (name for name in self._context.built_from if name not in self.built_from)
        return next((self._denied[name] for name in lost if name in self._denied), None)

    def begin_step(self) -> None:
        """What a step asks for is waited for, however often the page has asked for it before."""
        self.step_began = self._last_activity = self._last_new_path = monotonic()
        self._reloads = self.delayed_requests = 0
        for earlier in (self.awaited, self._asked, self._answered, self._paused):
            earlier.clear()

    def close(self) -> None:
        self._closed = True
        for download in self._downloads:
            download.cancel()

    async def answer(self, route: Route) -> None:
        # The page may close, or withdraw the request, at any moment.
        with suppress(Error):
            asked = route.request
            url = resolve("", asked.url)
            is_main = asked.is_navigation_request() and asked.frame.parent_frame is None
            if is_main and self._served:
                served, self._served = self._served, None
                await self._open(route, served)
            elif url is None or _type_of(asked) not in self._types or self._closed:
                await route.abort()
            elif is_main and not self.step_began and page_key(url) != key_without_route(self._url):
                self.navigated_to = url
                await route.fulfill(status=204)
            elif is_main and self._reloads >= MAX_RELOADS:
                self.failure = "the page keeps reloading itself"
                await route.fulfill(status=204)
            elif self._asked.total() >= MAX_REQUESTS:
                self.failure = f"the page makes more than {MAX_REQUESTS} requests"
                await route.abort()
            else:
                await self._relay(route, url, is_main)

    async def _open(self, route: Route, served: Response) -> None:
        headers = self._headers_of(served)
        text, _ = decode(Source(served.body, served.url, headers.get("content-type", "")))
        kept = {name: value for name, value in headers.items() if name == "set-cookie"}
        if self._context.steps and text != served.body.decode(errors="replace"):
            # A form is sent in the encoding of its page.
            own_type = headers.get("content-type", "text/html")
            await route.fulfill(headers=kept, content_type=own_type, body=served.body)
        else:
            await route.fulfill(headers=kept, content_type="text/html; charset=utf-8", body=text)
        # The time that the browser took to open the page is not time in which the page was idle.
        self._last_activity = self._last_new_path = monotonic()

    async def _relay(self, route: Route, url: str, is_main: bool) -> None:
        asked = route.request
        own, builds = is_own(self._url, url), is_main or _type_of(asked) in _ESSENTIAL
        # Queries may hold secrets, and have no place in a report.
        name = f"{host_of(url)}{urlsplit(url).path}"
        key = (page_key(url), asked.post_data_buffer)
        self._asked[key] += 1
        self._reloads += is_main
        is_repeat = not is_main and self._answered[name] >= REPEATS_THAT_MAKE_POLLING
        # Data that comes in parts is asked for without a pause; a poll waits for its timer.
        has_paused = is_repeat and self.idle_seconds >= QUIET_SECONDS
        self._paused[name] += has_paused
        repeats = max(self._asked[key], self._paused[name] if has_paused else 0)
        if is_main or repeats <= REPEATS_THAT_MAKE_POLLING:
            self.awaited[route] = name if own and builds else None
            self.repeated = name if is_repeat and own and builds else None
            if not is_repeat:
                self._to_new_paths.add(route)
            if site_of(url) == site_of(self._url):
                self.delayed_requests += 1
        try:
            answer = await self._download_noting_outage(asked, url, name)
            if builds:
                self._note(name, answer, own or is_main)
            if _type_of(asked) in ("xhr", "fetch") and not isinstance(answer, str):
                self.got_empty_list |= _is_empty_list(
                    answer, may_be_blank=own and asked.method == "GET"
                )
            if is_main and self.step_began and (fault := _why_no_page(answer)):
                self.failure = f"it leads to {name}: {fault}"
                await route.fulfill(status=204)
            elif isinstance(answer, str):
                await route.abort()
            elif is_redirected(url, answer) and (self.step_began or not is_main):
                await self._redirects.lead(route, answer, self._headers_of(answer))
            else:
                headers = self._headers_of(answer)
                await route.fulfill(status=answer.status, headers=headers, body=answer.body)
        finally:
            self._answered[name] += 1
            if route in self.awaited:
                del self.awaited[route]
                self._last_activity = monotonic()
            if route in self._to_new_paths:
                self._to_new_paths.remove(route)
                self._last_new_path = monotonic()

    async def _download_noting_outage(
        self, asked: BrowserRequest, url: str, name: str
    ) -> Response | str:
        is_picture = _type_of(asked) == "image"
        if is_picture or (_type_of(asked) in ("stylesheet", "font") and is_own(self._url, url)):
            self.unloaded[asked.url] = is_picture, f"the page's request for {name} failed"
        answer = await self._download(asked, url)
        if not _is_outage(answer):
            self.unloaded.pop(asked.url, None)
        return answer

    async def _download(self, asked: BrowserRequest, url: str) -> Response | str:
        headers = await asked.all_headers()
        context = self._context_for(url, headers, is_navigation=asked.is_navigation_request())
        request = Request(
            url,
            method=asked.method,
            headers={
                name: value
                for name, value in headers.items()
                if name not in NOT_SENT and not name.startswith((":", "sec-ch-"))
            },
            body=asked.post_data_buffer,
            meta={META_KEY: context, "cookiejar": self._cookie_jar},
        )
        if self._closed:
            return "the page is closed"
        shared = _type_of(asked) in _SHARED | _SEEN
        download = asyncio.ensure_future(self._resources.get(self._url, request, shared=shared))
        self._downloads.add(download)
        await asyncio.wait([download])
        self._downloads.discard(download)
        return "the page is closed" if download.cancelled() else download.result()

    def _context_for(self, url: str, sent: dict[str, str], *, is_navigation: bool) -> Context:
        """The watch's secrets, with the cookies that scripts set; the server's are in the jar."""
        page = self._context
        home = site_of(page.url)
        # Another site's frame must not read this one with the watch's credentials.
        asker = resolve("", sent.get("origin") or sent.get("referer") or self._url)
        if asker is None or site_of(asker) != home or site_of(url) != home:
            may_read = is_navigation or (asker is not None and is_own(page.url, asker))
            return Context(
                page.url,
                {},
                page.proxy,
                gets_cookies=lambda to: may_read or not is_own(page.url, to),
            )
        headers = {name.lower(): value for name, value in page.headers.items()}
        pairs = sent.get("cookie", "").split("; ")
        cookies = [pair for pair in pairs if pair.partition("=")[0] not in self._server_cookies]
        if cookie := merged_cookies(
            headers.get("cookie", "").encode(), "; ".join(cookies).encode()
        ):
            headers["cookie"] = cookie.decode()
        return Context(page.url, headers, page.proxy, fill_url=page.fill_url)

    def _headers_of(self, response: Response) -> dict[str, str]:
        headers = {}
        for raw_name, raw_values in response.headers.items():
            name = raw_name.decode("latin-1").lower()
            values = [value.decode("latin-1") for value in raw_values]
            if name == "set-cookie":
                self._server_cookies.update(value.partition("=")[0].strip() for value in values)
            if name not in NOT_RETURNED:
                headers[name] = ("\n" if name == "set-cookie" else ", ").join(values)
        return headers

    def _note(self, name: str, answer: Response | str, own: bool) -> None:
        if isinstance(answer, str):
            reason = answer
        elif answer.status >= 400:
            reason = f"HTTP {answer.status}"
        else:
            if own:
                self.built_from.add(name)
            return
        failure = f"the page's request for {name} failed: {reason}"
        if not isinstance(answer, str) and answer.status in (401, 403):
            self._denied[name] = failure
        if own and _is_outage(answer):
            self.failure = self.failure or failure
        else:
            self.minor_failure = self.minor_failure or failure


def _why_no_page(answer: Response | str) -> str | None:
    if isinstance(answer, str):
        return answer
    if answer.status >= 400:
        return f"HTTP {answer.status}"
    kind = (answer.headers.get("Content-Type") or b"html").lower()
    is_file = (answer.headers.get("Content-Disposition") or b"").lower().startswith(b"attachment")
    is_shown = any(word in kind for word in (b"html", b"json", b"text/plain"))
    return None if is_shown and not is_file else "a download, which steps cannot read"


def _is_outage(answer: Response | str) -> bool:
    return isinstance(answer, str) or is_down(answer.status)


def _is_empty_list(answer: Response, *, may_be_blank: bool) -> bool:
    """A counter of visits gets a blank answer too, but it posts, or is another site's."""
    if answer.status >= 300 or len(answer.body) > MAX_EMPTY_LIST_BYTES:
        return False
    body = b"".join(answer.body.split())
    return b"[]" in body or (may_be_blank and body in (b"", b"{}"))


def _type_of(request: BrowserRequest) -> str:
    """Chromium calls a worker's importScripts() "other", as it does icons and prefetches."""
    headers = request.headers
    is_prefetch = "purpose" in headers or "sec-purpose" in headers
    if request.resource_type == "other" and headers.get("accept", "*/*") == "*/*":
        return "script" if request.method == "GET" and not is_prefetch else "other"
    return request.resource_type


def is_redirected(url: str, response: Response) -> bool:
    return _url_key(url) != _url_key(response.url)


def _url_key(url: str) -> str:
    """Scrapy and Chromium escape different characters."""
    return unquote((resolve("", url) or url).partition("#")[0])
