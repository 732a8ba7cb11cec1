"""Opens one page in the browser, and waits until it has finished loading."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from time import monotonic

from playwright.async_api import Error, Page, Route
from scrapy import Request
from scrapy.http import Response

from watcher.content.html.shell import is_unfilled
from watcher.download.browser import Navigated, screenshot
from watcher.download.browser.resources import Resources
from watcher.download.browser.shooting import SHOOTING_SECONDS, png_of
from watcher.download.browser.steps import Steps, locate
from watcher.download.browser.traffic import QUIET_SECONDS, Redirects, Traffic
from watcher.download.context import Refused, StepFailed, context_of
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
MAX_DELAYED_REQUESTS = 100
MAX_SOURCES = 50

# Before the page's own scripts: notes changes and short timers, and takes away direct sockets.
INIT_SCRIPT = """(() => {
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"])
    delete window[name];
  const now = performance.now.bind(performance), timers = new Set();
  let changed = now(), depth = 0;
  const observer = new MutationObserver(() => { changed = now(); });
  const observe = node =>
    observer.observe(node, {subtree: true, childList: true, characterData: true});
  observe(document);
  const {attachShadow} = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    observe(root);
    return root;
  };
  const {setTimeout, clearTimeout} = window;
  window.setTimeout = (work, delay, ...rest) => {
    // A timer that keeps setting itself is a clock, and is not waited for.
    if (typeof work !== "function" || delay > 2000 || depth > 2)
      return setTimeout(work, delay, ...rest);
    const level = depth + 1, id = setTimeout(() => {
      timers.delete(id);
      depth = level;
      try { work.apply(window, rest); } finally { depth = 0; }
    }, delay);
    timers.add(id);
    return id;
  };
  window.clearTimeout = id => { timers.delete(id); clearTimeout(id); };
  Object.defineProperty(window, "__watcherQuietSeconds", {
    value: () => document.readyState === "loading" ? null
      : timers.size ? 0 : (now() - changed) / 1000,
  });
})()"""

QUIET_SECONDS_SCRIPT = "window.__watcherQuietSeconds()"

# The page as it is shown: shadow trees in place, and nothing meant for browsers without scripts.
SERIALIZE_SCRIPT = """(() => {
  const inert = document.implementation.createHTMLDocument("");
  const copy = node => {
    if (node.localName === "template") return inert.importNode(node, true);
    const clone = inert.importNode(node, false);
    const slotted = node instanceof HTMLSlotElement ? node.assignedNodes() : [];
    for (const child of slotted.length ? slotted : (node.shadowRoot || node).childNodes)
      if (child.localName !== "noscript") clone.appendChild(copy(child));
    return clone;
  };
  const root = document.documentElement;
  return (document.doctype ? "<!DOCTYPE html>" : "") + (root ? copy(root).outerHTML : "");
})()"""


async def take_over(
    page: Page, redirects: Redirects, answer: Callable[[Route], Awaitable[None]]
) -> None:
    """From here on `answer` gets each request of the page, which has no other way out."""
    await redirects.attach(page)
    await page.route("**/*", answer)
    await page.context.route("**/*", lambda popup: popup.abort())
    await page.context.add_init_script(INIT_SCRIPT)


class Visit:
    def __init__(
        self,
        page: Request,
        served: Response,
        resources: Resources,
        redirects: Redirects,
        timeout: float,
        request_delay: float,
    ) -> None:
        """`request_delay` is added to the timeout for each request that waits for its turn."""
        self.url = page.url.partition("#")[0] + route_of(context_of(page).url)
        self._context = context_of(page)
        self._wait_for: str | None = None
        self._steps: Steps | None = None
        self._redirects = redirects
        self._traffic = Traffic(page, served, resources, redirects)
        self._timeout, self._request_delay = timeout, request_delay
        self._began = monotonic()
        self._found_at: float | None = None
        self._page: Page | None = None
        self._has_crashed = False

    @property
    def built_from(self) -> tuple[str, ...]:
        return tuple(sorted(self._traffic.built_from)[:MAX_SOURCES])

    @property
    def got_empty_list(self) -> bool:
        return self._traffic.got_empty_list

    @property
    def _deadline(self) -> float:
        delayed = min(self._traffic.delayed_requests, MAX_DELAYED_REQUESTS)
        began = max(self._began, self._traffic.step_began)
        return began + self._timeout + self._request_delay * delayed

    def _crashed(self, _: Page) -> None:
        self._has_crashed = True

    async def read(self, new_page: Callable[[], Awaitable[Page]]) -> bytes:
        """The finished page. A script that never yields blocks every call, hence the watchdog."""
        reading = asyncio.ensure_future(self._read(new_page))
        try:
            while not reading.done():
                left = self._deadline + STUCK_SECONDS - monotonic()
                if left <= 0:
                    stuck = self._timed_out("the page's scripts did not finish")
                    step = self._steps and self._steps.current
                    raise StepFailed(f"{step} failed: {stuck}", None) if step else stuck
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
        await take_over(page, self._redirects, self._traffic.answer)
        if self._context.steps or self._context.shot:
            await page.context.add_init_script(screenshot.INIT_SCRIPT)
        self._began = monotonic()
        # The page's own script may interrupt this, by going to another page.
        with suppress(Error):
            await page.goto(self.url, wait_until="commit", timeout=0)

    async def _read(self, new_page: Callable[[], Awaitable[Page]]) -> bytes:
        page = self._page = await new_page()
        await self._open(page)
        settle = partial(self._settled_body, page)
        if self._context.steps:
            self._steps = Steps(page, self._context, self._traffic, settle, self._timeout)
        html = await (self._steps.run() if self._steps else settle(self._context.wait_for))
        if not self._context.shot:
            return html
        self._timeout += SHOOTING_SECONDS
        # Without the element, the HTML shows whether this is a login page.
        return await png_of(page, self._context, self._traffic, self._steps) or html

    async def _settled_body(self, page: Page, wait_for: str | None) -> bytes:
        """Each wait has the whole of the timeout."""
        self._wait_for, self._found_at, self._began = wait_for, None, monotonic()
        while True:
            try:
                body = await self._finished_body(page)
            except Error:
                if page.is_closed() or self._has_crashed:
                    raise
                # Most likely the page is reloading itself.
                if monotonic() >= self._deadline:
                    raise self._timed_out("the page could not be read") from None
                body = None
            if self._context.shot and self._context.shot.is_stored:
                self._traffic.navigated_to = self._traffic.failure = None
            if self._traffic.navigated_to:
                raise Navigated(self._traffic.navigated_to)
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
        if self._traffic.failure and self._steps:
            return None
        if not page.url.startswith("http"):
            raise Refused(Outcome.FAILED, "the page's script leaves for something that is no page")
        if self._wait_for and self._found_at is None:
            if not await self._has(page, self._wait_for):
                if is_late:
                    is_step = self._steps and self._steps.current
                    what = "it" if is_step else f"wait_for {self._wait_for!r}"
                    raise self._timed_out(f"{what} did not appear")
                return None
            self._found_at = monotonic()
        quiet: float | None = await page.evaluate(QUIET_SECONDS_SCRIPT)
        if is_late:
            self._check_nothing_is_missing(is_parsed=quiet is not None)
        elif quiet is None or not self._is_settled(quiet):
            return None
        body: bytes = (await page.evaluate(SERIALIZE_SCRIPT)).encode(errors="replace")
        if self._found_at is None and is_unfilled(body):
            if not is_late and self._traffic.idle_seconds < EMPTY_SECONDS:
                return None
            if self._traffic.minor_failure:
                raise Refused(Outcome.FAILED, f"{self._traffic.minor_failure}, and it stayed empty")
        return body

    @staticmethod
    async def _has(page: Page, selector: str) -> bool:
        try:
            return await locate(page, selector).count() > 0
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
            raise self._timed_out(f"the page's request for {missing} was not answered")
        if not is_parsed:
            raise self._timed_out("the page did not load")

    def _timed_out(self, what: str) -> Refused:
        return Refused(Outcome.FAILED, f"{what} within {self._timeout:g} s (see timeout)")
