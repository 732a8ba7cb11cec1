"""Fills, clicks and scrolls a page before it is read."""

import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from functools import partial

from playwright.async_api import ElementHandle, Error, Locator, Page, TimeoutError

from watcher.config.credentials import MIN_SECRET_LENGTH, Secret
from watcher.config.redaction import edit_body, shown_secrets, without_password
from watcher.config.schema import Step
from watcher.config.steps import selector_of, step_name
from watcher.content.html.contains import for_playwright
from watcher.download.browser import screenshot
from watcher.download.browser.resources import is_own
from watcher.download.browser.traffic import Traffic
from watcher.download.context import Context, Refused, StepFailed
from watcher.records import Outcome
from watcher.urls import host_of

Settle = Callable[[str | None], Awaitable[bytes]]
"""Gives the page once it has finished loading, and has a match for the selector."""

# Pop-ups are blocked, so what would open another tab opens in this one.
_SAME_TAB_SCRIPT = """for (const type of ["click", "submit"]) addEventListener(type, event => {
  const opener = event.composedPath().find(node => node.matches?.("a[href], form"));
  if (opener && (opener.target || document.querySelector("base[target]")?.target) === "_blank")
    opener.target = "_self";
}, true)"""
_SCROLL_SCRIPT = """element => {
  element.scrollIntoView({block: "end", behavior: "instant"});
  element.scrollTo({top: element.scrollHeight, behavior: "instant"});
}"""
_BLANK_SCRIPT = """({style}) => {
  style.setProperty("-webkit-text-fill-color", "transparent", "important");
  style.setProperty("text-shadow", "none", "important");
}"""
# The page's links are resolved against the watched address, unless it names another base.
_BASE_SCRIPT = """() => {
  const base = document.createElement("base");
  base.href = document.baseURI.split(/[?#]/)[0];
  document.querySelectorAll("base").forEach(old => old.remove());
  document.head.prepend(base);
}"""


def locate(page: Page, selector: str) -> Locator:
    """The matches of a CSS selector. Of nested elements with the same text, the innermost."""
    css = for_playwright(selector)
    # To Playwright, >> would begin a selector of another engine.
    matches = page.locator("css=" + css.replace(">>", r"\00003e\00003e"))
    return matches if css == selector else matches.filter(has_not=matches)


class Steps:
    def __init__(
        self, page: Page, context: Context, traffic: Traffic, settle: Settle, timeout: float
    ) -> None:
        self._page, self._context, self._traffic, self._settle = page, context, traffic, settle
        self._timeout = timeout
        self._passwords: list[str] = []
        self._fields: list[ElementHandle] = []
        self.current = ""
        """The name of the step that is under way."""

    async def run(self) -> bytes:
        """The page after the last step. Raises StepFailed."""
        page, steps = self._page, self._context.steps
        page.set_default_timeout(self._timeout * 1000)
        await page.context.add_init_script(_SAME_TAB_SCRIPT)
        body = b""
        for number, step in enumerate(steps, 1):
            self.current = step_name(number, step)
            # A page that never stops loading can still be read, if wait_for says when.
            is_awaited = number < len(steps) and steps[number].wait_for is not None
            try:
                if step.wait_for or number == 1:
                    body = await self._settle(None if step.repeat else selector_of(step))
                if number == 1:
                    await page.evaluate(_SAME_TAB_SCRIPT)
                    began_at = page.url
                if step.repeat:
                    body = await self._repeat(number, step, body)
                elif not step.wait_for:
                    await self._act(step)
                    body = body if is_awaited else await self._settle(None)
            except (Refused, Error) as error:
                raise await self._failure(step, error) from None
        self.current = ""
        if self._context.wait_for:
            body = await self._settle(self._context.wait_for)
        if page.url != began_at:
            await page.evaluate(_BASE_SCRIPT)
            body = await self._settle(self._context.wait_for or steps[-1].wait_for)
        for password in self._passwords:
            body = edit_body(body, partial(without_password, password))
        return body

    async def before_screenshot(self) -> re.Pattern[str] | None:
        """Blanks the fields that were filled. Returns a pattern for what must not show."""
        for field in self._fields:
            # It is gone if a step has left its page.
            with suppress(Error):
                await field.evaluate(_BLANK_SCRIPT)
        return self._secrets(Secret(p) for p in self._passwords if len(p) >= MIN_SECRET_LENGTH)

    def _secrets(self, typed: Iterable[Secret]) -> re.Pattern[str] | None:
        patterns = (self._context.secrets(), shown_secrets(list(typed)))
        pattern = "|".join(each.pattern for each in patterns if each)
        return re.compile(pattern, re.I) if pattern else None

    async def _repeat(self, number: int, step: Step, body: bytes) -> bytes:
        selector = selector_of(step)
        if selector:
            self._context.note_repeat(number, await locate(self._page, selector).count() > 0)
        for _ in range(step.repeat or 0):
            if selector and not await self._can_be_used(self._first_visible(selector)):
                break
            await self._act(step)
            before, body = body, await self._settle(None)
            if body == before:
                break
        return body

    @staticmethod
    async def _can_be_used(element: Locator) -> bool:
        return await element.count() > 0 and await element.is_enabled()

    def _first_visible(self, selector: str) -> Locator:
        return locate(self._page, selector).locator("visible=true").first

    async def _act(self, step: Step) -> None:
        page, selector = self._page, selector_of(step)
        element = self._first_visible(selector) if selector else page.locator("html")
        self._traffic.begin_step()
        if step.fill:
            await self._fill(element, step.value or "")
        elif step.select:
            # Sites often hide the real list behind one of their own.
            await locate(page, step.select).first.select_option(step.value, force=True)
        elif step.click:
            await element.click(no_wait_after=True)
        elif step.press:
            if selector:
                await element.focus()
            await page.keyboard.press(step.value or step.press)
        else:
            await element.evaluate(_SCROLL_SCRIPT)

    async def _fill(self, element: Locator, value: str) -> None:
        # A handle stays with its document, so no navigation can come between the check and this.
        field = await element.element_handle()
        if not is_own(self._context.url, self._page.url):
            raise Refused(
                Outcome.FAILED, f"nothing is typed on {host_of(self._page.url)}, another site"
            )
        if value and await field.get_attribute("type") == "password":
            self._passwords.append(value)
        self._fields.append(field)
        await field.fill(value)

    async def _failure(self, step: Step, error: Refused | Error) -> Exception:
        if self._page.is_closed() or "crashed" in str(error):
            return error
        cause = str(error) if isinstance(error, Refused) else await self._cause(step, error)
        return StepFailed(f"{self.current} failed: {cause}", await self._screenshot())

    async def _cause(self, step: Step, error: Error) -> str:
        """In our own words, since Playwright's may quote what was typed."""
        selector, within = selector_of(step), f"within {self._timeout:g} s (see timeout)"
        try:
            if selector and not await locate(self._page, selector).count():
                return f"nothing matched {within}"
            if selector and not step.select and not await self._first_visible(selector).count():
                return f"it did not become visible {within}"
        except Error:
            return "the browser does not understand the selector"
        if not isinstance(error, TimeoutError):
            return "the element is not of a kind that takes this"
        return f"it has no option {step.value!r}" if step.select else "it is disabled or covered"

    async def _screenshot(self) -> bytes | None:
        """It shows nothing that was typed, whether that is a secret or not."""
        values = (step.value for step in self._context.steps if step.fill and step.value)
        secrets = self._secrets(Secret(each, len(each) < MIN_SECRET_LENGTH) for each in values)
        self._traffic.begin_step()  # For a timeout of its own.
        with suppress(Error, Refused):
            return await screenshot.take(self._page, secrets)
        return None
