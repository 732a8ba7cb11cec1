"""Types a login into the browser, and hands its cookies and storage on to the run's pages."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import Any

from playwright.async_api import Error, Locator, Page, Route
from scrapy import Request
from scrapy.http import HtmlResponse, Response

from watcher.download.browser.resources import Resources
from watcher.download.browser.traffic import NOT_RETURNED, NOT_SENT, Redirects, is_redirected
from watcher.download.browser.visit import TICK_SECONDS, take_over
from watcher.download.context import META_KEY, Refused
from watcher.download.failures import is_down
from watcher.download.login import forms
from watcher.download.login.credentials import unusable
from watcher.download.login.session import MAX_PAGES, Session, outage
from watcher.records import Cause, Failure
from watcher.urls import site_of

QUIET_SECONDS = 0.4
PATIENCE_SECONDS = 3
"""How long a quiet page is given to show a form, or to take it away."""

_ANSWERED = ("document", "script", "stylesheet", "xhr", "fetch")
_WORD = re.compile(r"[^\s]{2}")
_STORAGE = "[location.origin, {...localStorage}, {...sessionStorage}]"
_RESTORE = """(([origin, local, session]) => {
  if (location.origin !== origin) return;
  for (const [storage, items] of [[localStorage, local], [sessionStorage, session]])
    for (const [name, value] of Object.entries(items))
      if (storage.getItem(name) === null) storage.setItem(name, value);
})"""
# Without the fields that are out of sight, such as a password's on the user name's page.
_SHOWN = """(() => {
  const fields = [...document.querySelectorAll("input")];
  const copy = document.documentElement.cloneNode(true);
  copy.querySelectorAll("input").forEach((field, n) => {
    if (field.type !== "hidden" && !fields[n].checkVisibility()) field.remove();
  });
  return copy.outerHTML;
})()"""


@dataclass
class BrowserState:
    cookies: list[Any] = field(default_factory=list)
    storage: list[Any] = field(default_factory=list)

    def script_cookies(self) -> Iterator[tuple[str, str]]:
        """An address and a Set-Cookie header for each. The server's own are in the jar already."""
        for cookie in (each for each in self.cookies if not each["httpOnly"]):
            domain = cookie["domain"]
            header = f"{cookie['name']}={cookie['value']}; Path={cookie['path']}"
            header += f"; Domain={domain}" * domain.startswith(".") + "; Secure" * cookie["secure"]
            yield f"https://{domain.lstrip('.')}/", header

    async def restore(self, page: Page) -> None:
        await page.context.add_cookies(self.cookies)
        await page.context.add_init_script(f"{_RESTORE}({json.dumps(self.storage)})")


class BrowserLogin:
    """Runs in the background loop, except for `__init__`."""

    def __init__(
        self, session: Session, resources: Resources, redirects: Redirects, timeout: float
    ) -> None:
        self.state = BrowserState()
        self._session, self._credentials = session, session.credentials
        self._resources, self._redirects, self._timeout = resources, redirects, timeout
        self._run_loop = asyncio.get_running_loop()
        self._has_typed = False
        self._sent: list[Response | str] = []
        """The answer to each request that may have carried what was last typed."""
        self._got_password: set[str] = set()
        self._withheld_from: str | None = None
        self._failure: Failure | None = None
        self._pending = 0
        self._active_at = monotonic()

    async def run(self, new_page: Callable[[], Awaitable[Page]]) -> Response:
        """The page that is shown in the end."""
        page = await new_page()
        try:
            async with asyncio.timeout(self._timeout * MAX_PAGES):
                return await self._log_in(page)
        except TimeoutError:
            raise outage(Failure(Cause.TIMEOUT, "the page did not finish loading")) from None
        except Error:
            # Playwright's message may quote what was typed.
            raise unusable("the browser could not fill in the login form") from None
        finally:
            with suppress(Error):
                await page.context.close()

    async def _log_in(self, page: Page) -> Response:
        page.set_default_timeout(self._timeout * 1000)
        await take_over(page, self._redirects, self._answer)
        with suppress(Error):
            await page.goto(self._credentials.url, wait_until="commit")
        unsent = set(self._credentials.fields)
        for _ in range(MAX_PAGES):
            shown = await self._settled(page, lambda now: bool(forms.choose(now, unsent)))
            if (form := forms.choose(shown, unsent)) is None:
                if self._has_typed:
                    self._check_sent()
                raise outage(self._failure) if self._failure else _lacking(unsent, shown)
            if not self._credentials.may_go_to(page.url):
                raise self._credentials.kept_from(page.url)
            values = self._session.found(form, unsent)
            if not unsent:
                await asyncio.wrap_future(
                    asyncio.run_coroutine_threadsafe(self._note_sending(), self._run_loop)
                )
            before = await _state_of(page)
            await self._submit(page, form, values)
            if not unsent:
                break
        else:
            raise _lacking(unsent, shown)
        shown = await self._settled(page, lambda now: not self._session.asks_to_log_in(now))
        self._check_sent()
        self.state = await _state_of(page)
        answer = self._sent[0]
        assert isinstance(answer, Response)
        self._session.signs = (self.state != before) + (answer.status < 400)
        return shown.replace(status=answer.status) if self._session.signs < 2 else shown

    async def _note_sending(self) -> None:
        self._credentials.sending()

    async def _submit(self, page: Page, form: forms.Form, values: dict[str, str]) -> None:
        self._has_typed, self._sent = True, []
        within = page.locator("body")
        if form.element is not None:
            within = page.locator("form").nth(int(form.element.xpath("count(preceding::form)")))
        for name, value in values.items():
            each = _field(within, name)
            if form.types[name] == "radio":
                await each.and_(page.locator(f"[value={json.dumps(value)}]")).check()
            elif form.types[name] == "checkbox":
                await each.first.check()
            elif await each.first.evaluate("e => e.localName") == "select":
                await each.first.select_option(value)
            elif name in form.typed:
                await each.locator("visible=true").first.fill(value)
            else:
                await each.first.evaluate("(e, value) => { e.value = value }", value)
        typed = [name for name in values if name in form.typed] or list(values)
        last = _field(within, next(iter(form.passwords), typed[-1])).first
        buttons = within.locator(":is([type=submit], button:not([type])):visible")
        if form.element is None or not await buttons.count():
            buttons = last.locator("xpath=following::*[self::button or @type='button']")
        if form.element is None:
            # A button without words is most likely the eye that shows the password.
            buttons = buttons.filter(has_text=_WORD).or_(page.locator("input[type=submit]"))
        if await buttons.count():
            await buttons.first.click(no_wait_after=True)
        else:
            await last.press("Enter", no_wait_after=True)
        self._active_at = monotonic()

    async def _settled(self, page: Page, is_ready: Callable[[Response], bool]) -> Response:
        """A page that polls is never quiet, so one that stays ready is taken too."""
        began, ready_at = monotonic(), None
        while True:
            await asyncio.sleep(TICK_SECONDS)
            now = monotonic()
            with suppress(Error):
                shown = HtmlResponse(page.url, body=await page.evaluate(_SHOWN), encoding="utf-8")
                quiet = 0 if self._pending else now - self._active_at
                ready_at = (ready_at or now) if is_ready(shown) else None
                is_steady = ready_at and now - ready_at >= PATIENCE_SECONDS and self._sent
                if quiet >= (QUIET_SECONDS if ready_at else PATIENCE_SECONDS) or is_steady:
                    return shown
                if now - began > self._timeout * 1.5:
                    return shown

    def _check_sent(self) -> None:
        if not self._sent and self._withheld_from:
            raise self._credentials.kept_from(self._withheld_from)
        if not self._sent:
            raise unusable("the login page did not send its form")
        answer = self._sent[0]
        if isinstance(answer, str):
            raise outage(Failure(Cause.CONNECTION, answer))
        if is_down(answer.status):
            raise outage(Failure.of_status(answer.status))

    async def _answer(self, route: Route) -> None:
        self._pending += 1
        try:
            with suppress(Error):
                await self._relay(route)
        finally:
            self._pending -= 1
            self._active_at = monotonic()

    async def _relay(self, route: Route) -> None:
        asked, credentials = route.request, self._credentials
        url, body = asked.url, asked.post_data_buffer or b""
        sent = f"{url.partition('?')[2]} {body.decode('latin-1')}"
        headers = await asked.all_headers()
        has_password = self._has_typed and credentials.are_in(sent)
        is_own = url.startswith("http") and credentials.may_go_to(url)
        is_submission = self._has_typed and (has_password or asked.method != "GET")
        is_submission |= self._has_typed and headers.get("authorization", "").startswith("Basic")
        # A script can disguise the password, so no other site hears from the page once it is typed.
        is_withheld = self._has_typed and not is_own
        if is_withheld and is_submission:
            self._withheld_from = url
        if is_withheld or asked.resource_type not in _ANSWERED or url in self._got_password:
            await (route.fulfill(status=204) if asked.is_navigation_request() else route.abort())
            return
        if has_password:
            self._got_password.add(url)
        answer = await self._resources.get(
            credentials.url, self._request(route, headers, is_own), shared=False
        )
        if is_submission:
            self._sent.insert(0 if has_password else len(self._sent), answer)
        if isinstance(answer, str):
            self._failure = Failure(Cause.CONNECTION, answer) if is_own else self._failure
            await route.abort()
            return
        if is_own and is_down(answer.status):
            self._failure = Failure.of_status(answer.status)
        returned = {
            name.decode("latin-1").lower(): b"\n".join(values).decode("latin-1")
            for name, values in answer.headers.items()
            if name.decode("latin-1").lower() not in NOT_RETURNED
        }
        if is_redirected(url, answer):
            await self._redirects.lead(route, answer, returned)
        else:
            await route.fulfill(status=answer.status, headers=returned, body=answer.body)

    def _request(self, route: Route, headers: dict[str, str], is_own: bool) -> Request:
        asked, context = route.request, self._session.context
        own = dict(context.headers) if site_of(asked.url) == site_of(context.url) else {}
        if is_own and (cookies := headers.get("cookie")):
            own["cookie"] = "; ".join(filter(None, (own.get("cookie"), cookies)))
        return Request(
            asked.url,
            method=asked.method,
            headers={n: v for n, v in headers.items() if n not in NOT_SENT and n[0] != ":"},
            body=asked.post_data_buffer,
            meta={META_KEY: replace(context, url=asked.url, headers=own), "max_retry_times": 0},
        )


def _lacking(unsent: set[str], shown: Response) -> Refused:
    return forms.lacking(unsent, forms.forms_of(shown))


def _field(within: Locator, name: str) -> Locator:
    quoted = json.dumps(name, ensure_ascii=False)
    return within.locator(f":is(input, select, textarea):is([name={quoted}], [id={quoted}])")


async def _state_of(page: Page) -> BrowserState:
    return BrowserState(list(await page.context.cookies()), await page.evaluate(_STORAGE))
