from __future__ import annotations

from typing import TYPE_CHECKING, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

if TYPE_CHECKING:
    from scrapy.downloadermiddlewares.cookies import CookiesMiddleware


class LazyCookiesMiddleware:
    """Scrapy's cookie jar, from the first cookie on. Importing it costs a tenth of a quiet run."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._cookies: CookiesMiddleware | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COOKIES_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if self._cookies:
            self._cookies.process_request(request)
        else:
            request.headers.pop("Cookie", None)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Set-Cookie" in response.headers:
            if self._cookies is None:
                from scrapy.downloadermiddlewares.cookies import CookiesMiddleware

                self._cookies = CookiesMiddleware.from_crawler(self._crawler)
            self._cookies.process_response(request, response)
        return response
