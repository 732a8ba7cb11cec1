"""Sends the login form, and judges the answer. The session's cookies stay in Scrapy's jar."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, cast
from urllib.parse import parse_qsl

from form2request import form2request  # type: ignore[import-untyped]
from scrapy import FormRequest, Request
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from watcher import extras
from watcher.config.credentials import main_url
from watcher.discovery.logout import is_login_address
from watcher.download.context import META_KEY, Context, Refused
from watcher.download.failures import failure_of, is_down
from watcher.download.login import forms
from watcher.download.login.credentials import Credentials, unusable
from watcher.download.pace import pace_of
from watcher.records import Cause, Failure, Outcome
from watcher.urls import origin_of, site_of

MAX_PAGES = 3
"""A user name and a password may be asked for on pages of their own."""
_REFUSALS = (400, 401, 403, 406, 409, 412, 419, 422, 423)
_STILL_OUT = Failure(
    Cause.LOGIN_REFUSED, "the site showed its public page after the login, so it is not tried again"
)


def _paths(page: Response) -> set[str]:
    return {link.partition("?")[0] for link in forms.links_of(page)}


def outage(failure: Failure) -> Refused:
    return Refused.of(replace(failure, reason=f"could not log in: {failure.reason}"))


class Session:
    def __init__(self, crawler: Crawler, credentials: Credentials, context: Context) -> None:
        self.credentials = credentials
        self.context = replace(context, may_follow=self._may_follow, may_get_body=self._may_get)
        self.signs = 0
        """Of a login that has worked: a new cookie, a redirect and, worth two, a way to log out."""
        self._crawler = crawler
        self._settings = cast(Any, crawler.spider).run.settings
        self._forms: list[forms.Form] = []
        self._always_offers_logout = False

    def is_login_address(self, url: str) -> bool:
        return is_login_address(self.credentials.url, url)

    def asks_to_log_in(self, page: Response) -> bool:
        names = (name.encode() for form in self._forms for name in form.typed)
        if not any(name in page.body for name in names):
            return False
        shown = forms.forms_of(page)
        is_shown = any(form.is_like(known) for form in shown for known in self._forms)
        return is_shown and not self._offers_logout(page)

    def offers_login(self, page: Response) -> bool:
        """As a page does for a visitor who is not logged in."""
        has_way_in = any(map(self.is_login_address, forms.links_of(page)))
        return has_way_in and not forms.offers_logout(page)

    async def log_in(self, in_browser: Callable[[], Awaitable[Response]]) -> None:
        """Raises Refused."""
        async with self.credentials.attempt(pace_of(self._crawler.spider).sleep):
            page = await self._download(Request(self.credentials.url))
            form = forms.choose(page, self.credentials.fields)
            if not (form and form.passwords) and forms.offers_logout(page):
                self.signs = 2
                return
            if page.status >= 400 and form is None:
                raise outage(Failure.of_status(page.status))
            self.credentials.is_secure |= page.url.startswith("https:")
            self._always_offers_logout = forms.offers_logout(page)
            self.signs = 0
            needs_browser = self._needs_browser(page, form)
            page = await (in_browser() if needs_browser else self._submit(page))
            self._judge(page)
            offers_logout = self._offers_logout(page) or await self._check_start_page(page)
            self.signs += 2 * offers_logout
            # A script may add its way out at any time, so the lack of that one shows nothing.
            self.credentials.accepted(offers_logout=offers_logout and not needs_browser)

    def found(self, form: forms.Form, unsent: set[str]) -> dict[str, str]:
        """What to type into a form. The names are taken out of `unsent`."""
        values = forms.values_for(form, self.credentials.fields, unsent)
        self._forms.append(form)
        unsent.difference_update(values)
        return values

    def _needs_browser(self, page: Response, form: forms.Form | None) -> bool:
        if self._settings.render == "never" or not isinstance(page, TextResponse):
            return False
        if self._settings.render == "always":
            return True
        if form is None:
            return bool(page.xpath("//script"))
        if forms.needs_script(form):
            return bool(page.xpath("//script | //@onsubmit | //@onclick"))
        return forms.has_script(form, page) and extras.is_installed("browser")

    async def _submit(self, page: Response) -> Response:
        unsent = set(self.credentials.fields)
        for _ in range(MAX_PAGES):
            form = forms.choose(page, unsent)
            if form is None:
                raise forms.lacking(unsent, forms.forms_of(page))
            if form.element is None or not form.action:
                raise unusable("the login form is sent by a script, which needs render")
            request = self._request(page, form, self.found(form, unsent))
            if not unsent:
                self.credentials.sending()
            page = await self._download(request)
            was_redirected = page.request is not None and page.request.method != "POST"
            lacks_landing_page = was_redirected and page.status in (404, 410)
            if page.status >= 400 and page.status not in _REFUSALS and not lacks_landing_page:
                raise outage(Failure.of_status(page.status))
            if not unsent:
                is_back = was_redirected and self.is_login_address(page.url)
                if is_back and not self._offers_logout(page):
                    raise self.credentials.refused()
                cookies = (each.headers.get("Cookie") for each in (request, page.request) if each)
                has_new_cookie = b"Set-Cookie" in page.headers or len(set(cookies)) > 1
                self.signs = has_new_cookie + was_redirected
                return page
        raise forms.lacking(unsent, forms.forms_of(page))

    def _request(self, page: Response, form: forms.Form, values: dict[str, str]) -> Request:
        """Always a POST, since an address ends up in logs."""
        assert isinstance(page, TextResponse)
        encoding = "application/x-www-form-urlencoded"
        data = form2request(form.element, values, method="POST", enctype=encoding)
        for url in (page.url, data.url):
            if not self.credentials.may_go_to(url):
                raise self.credentials.kept_from(url)
        pairs = parse_qsl(data.body.decode(), keep_blank_values=True)
        is_legacy = not form.element.get("accept-charset") and page.encoding[:3] != "utf"
        # A browser answers in the page's encoding.
        charset = page.encoding if is_legacy else "utf-8"
        return FormRequest(
            data.url,
            formdata=[
                (n, v.encode(charset, "xmlcharrefreplace").decode(charset)) for n, v in pairs
            ],
            encoding=charset,
            headers={"Referer": page.url, "Origin": origin_of(page.url)},
            meta={"max_retry_times": 0},
        )

    def _judge(self, page: Response) -> None:
        is_refused = page.status in _REFUSALS or self.asks_to_log_in(page) or self._leads_back(page)
        if is_refused and not self._offers_logout(page):
            raise self.credentials.refused()

    async def _check_start_page(self, landing: Response) -> bool:
        """Whether it offers to log out. A refusal, too, may set a cookie and redirect."""
        if not (self.credentials.offered_logout or self.offers_login(landing)):
            return False
        url = main_url(self._settings)
        page = await self._download(Request(url))
        if is_down(page.status):
            raise outage(Failure.of_status(page.status))
        if self._offers_logout(page):
            return True
        if self.credentials.offered_logout:
            raise self.credentials.refused(_STILL_OUT)
        is_in_doubt = self.offers_login(page) and page.status == 200
        if is_in_doubt and "login-page" not in self._settings.accept:
            public = await self._download(Request(url, meta={"dont_merge_cookies": True}))
            if public.status == 200 and _paths(public) == _paths(page):
                raise self.credentials.refused(_STILL_OUT)
        return False

    def _leads_back(self, page: Response) -> bool:
        """As in "Wrong password. Try again"."""
        links = forms.links_of(page)
        return self.signs < 2 and len(links) == 1 and self.is_login_address(links[0])

    def _offers_logout(self, page: Response) -> bool:
        return not self._always_offers_logout and forms.offers_logout(page)

    def _may_follow(self, url: str) -> bool:
        return not self.credentials.are_in(url) or self._may_get(url)

    def _may_get(self, url: str) -> bool:
        if not self.credentials.may_go_to(url):
            raise self.credentials.kept_from(url)
        return True

    async def _download(self, request: Request) -> Response:
        is_own = site_of(request.url) == site_of(self.context.url)
        context = self.context if is_own else replace(self.context, url=request.url, headers={})
        request.meta.update({META_KEY: replace(context, is_page=True), "dont_obey_robotstxt": True})
        try:
            return await self._crawler.engine.download_async(request)
        except Exception as error:
            if isinstance(error, Refused) and error.outcome is Outcome.NOT_REACHED:
                raise
            raise outage(failure_of(error)) from None
