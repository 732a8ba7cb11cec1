"""Logs in before a run's first request, and once more if the session expires."""

import asyncio
from dataclasses import replace
from typing import Any, Self, cast
from weakref import WeakSet

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from watcher.config.credentials import main_url
from watcher.discovery.scope import Scope
from watcher.domains import share_a_domain
from watcher.download.browser import BrowserError, NoBrowserError
from watcher.download.context import META_KEY, Refused, context_of
from watcher.download.login.credentials import Credentials, unusable
from watcher.download.login.session import Session
from watcher.middlewares.headers import LazyCookiesMiddleware
from watcher.middlewares.rendering import RenderingMiddleware
from watcher.records import Cause, Failure
from watcher.run.run import Run
from watcher.spiders.requests import plain_context
from watcher.urls import host_of, page_key

MAX_LOGINS = 2
_FIRST_KEY = "watcher_before_login"
_LOGIN_KEY = "watcher_login_number"
_EXPIRED = (401, 419, 440)
_SIGNED_OUT = Failure(Cause.LOGIN_PAGE, "redirects to the login form")
_SHUT_OUT = Failure(Cause.LOGIN_PAGE, "the site asks to log in, though watcher has done so twice")


class LoginMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        run: Run = cast(Any, crawler.spider).run
        settings = run.settings
        assert settings.login
        self._crawler = crawler
        self._credentials = Credentials(settings, run.secrets, run.store, run.watch.id)
        url, self._scope = self._credentials.url, Scope(main_url(settings), settings)
        headers = settings.headers if self._scope.on_site(url) else {}
        context = plain_context(run, url, headers, settings.login.url)
        self._session = Session(crawler, self._credentials, context)
        self._logins: list[asyncio.Future[Refused | None]] = []
        self._in_flight: WeakSet[Request] = WeakSet()
        self._has_read = False
        self._refusal: Refused | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def _jar(self) -> LazyCookiesMiddleware | None:
        return self._crawler.get_downloader_middleware(LazyCookiesMiddleware)

    async def process_request(self, request: Request) -> Request | None:
        if _FIRST_KEY in request.meta:
            if self._is_stale(request) or self._was_sent_to_login(request):
                return self._again(request)
        # The login's own requests and the browser's do not obey robots.txt.
        elif not request.meta.get("dont_obey_robotstxt") and self._is_on_site(request.url):
            await self._logged_in()
            if self._jar and (own_jar := request.meta.get("cookiejar")):
                self._jar.copy_to(own_jar)
            request.meta.update({_FIRST_KEY: request.copy(), _LOGIN_KEY: len(self._logins)})
            context, is_login = context_of(request), self._session.is_login_address
            request.meta[META_KEY] = replace(
                context,
                may_follow=lambda url: is_login(url) or context.may_follow(url),
                is_logged_out=self._session.asks_to_log_in,
                retry=lambda failed: self._again(failed) if self._is_stale(failed) else None,
            )
        else:
            return None
        self._in_flight.add(request)
        return None

    def process_response(self, request: Request, response: Response) -> Request | Response:
        if _FIRST_KEY not in request.meta:
            if response.status in _EXPIRED and self._is_on_site(request.url):
                self._script_was_denied()
            elif self._leads_step_to_login(request, response):
                self._script_was_denied()
                raise Refused.of(_SIGNED_OUT)
            return response
        # A site may well have pages that this user must not see. A target is not one.
        is_watched = context_of(request).must_render is not None
        is_target = is_watched and not context_of(request).is_page
        is_denied = response.status in _EXPIRED or (is_target and response.status == 403)
        if self._is_stale(request) or self._session.asks_to_log_in(response):
            return self._again(request)
        if len(self._logins) < MAX_LOGINS:
            if is_denied and (is_watched or self._session.signs >= 2):
                return self._again(request)
            if is_watched and self._is_public(response):
                return self._again(request)
        self._has_read |= is_watched and response.status < 400
        return response

    def _leads_step_to_login(self, request: Request, response: Response) -> bool:
        """The steps that follow must not be done on the login form."""
        is_logging_in = context_of(request).may_get_body is not None
        is_page = (request.headers.get("Accept") or b"").startswith(b"text/html")
        is_led = is_page and not is_logging_in and "redirect_times" in request.meta
        return is_led and self._session.asks_to_log_in(response)

    def _is_public(self, page: Response) -> bool:
        """A site may end a session in silence, and serve what it shows to anyone."""
        return self._credentials.offered_logout and self._session.offers_login(page)

    def _is_on_site(self, url: str) -> bool:
        """A target on an unrelated site does not depend on the login."""
        login_host = host_of(self._credentials.url)
        return self._scope.on_site(url) or share_a_domain(host_of(url), login_host)

    def _is_stale(self, request: Request) -> bool:
        return bool(request.meta[_LOGIN_KEY] < len(self._logins))

    def _script_was_denied(self) -> None:
        """The new login makes the page stale, so it is rendered again."""
        is_first_over = len(self._logins) == 1 and self._logins[0].done()
        is_in = is_first_over and not (self._refusal or self._logins[0].result())
        if is_in and self._session.signs >= 2:
            self._log_in()

    def _was_sent_to_login(self, request: Request) -> bool:
        is_redirected = page_key(request.url) != page_key(request.meta[_FIRST_KEY].url)
        is_login = self._session.is_login_address
        return is_redirected and is_login(request.url) and not is_login(context_of(request).url)

    def _again(self, request: Request) -> Request:
        """The request as it was first made, to wait for the login that replaces its own."""
        if not (self._is_stale(request) or self._refusal):
            if self._session.signs + self._has_read < 2:
                # Nothing showed that the login worked, so this is no session that has expired.
                self._refusal = self._credentials.refused()
            elif len(self._logins) < MAX_LOGINS:
                self._log_in()
            elif self._session.signs + self._has_read > 2:
                raise Refused.of(_SHUT_OUT)
            else:
                self._refusal = self._credentials.refused()
        return cast(Request, request.meta[_FIRST_KEY])

    def _log_in(self) -> None:
        for request in self._in_flight:
            # A late answer's cookie would replace the new session's.
            request.meta["dont_merge_cookies"] = True
        self._logins.append(asyncio.ensure_future(self._try()))

    async def _try(self) -> Refused | None:
        if (jar := self._jar) is None:
            return unusable("a login needs the Scrapy setting COOKIES_ENABLED")
        jar.clear()
        self._crawler.stats.inc_value("watcher/logins")
        try:
            await self._session.log_in(lambda: self._in_browser(jar))
        except Refused as refused:
            return refused
        return None

    async def _in_browser(self, jar: LazyCookiesMiddleware) -> Response:
        rendering = self._crawler.get_downloader_middleware(RenderingMiddleware)
        assert rendering
        try:
            shown, cookies = await rendering.started_browser().log_in(self._session)
        except BrowserError as error:
            cause = Cause.NO_BROWSER if isinstance(error, NoBrowserError) else Cause.UNREADABLE
            raise Refused.of(Failure(cause, f"the login needs a browser: {error}")) from None
        for url, cookie in cookies:
            jar.process_response(Request(url), Response(url, headers={"Set-Cookie": cookie}))
        return shown

    async def _logged_in(self) -> None:
        if not self._logins:
            self._log_in()
        while not self._logins[-1].done():
            await asyncio.shield(self._logins[-1])
        if refused := self._refusal or self._logins[-1].result():
            raise refused.copy()
