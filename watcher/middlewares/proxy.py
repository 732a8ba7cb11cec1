"""Scrapy's proxy middleware, with a clear reason for a proxy that it cannot use."""

from urllib.request import getproxies

from scrapy import Request, Spider
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware

from watcher.download.context import Refused, context_of
from watcher.records import Cause, Outcome


class ProxyMiddleware(HttpProxyMiddleware):
    def __init__(self, auth_encoding: str | None = "latin-1") -> None:
        super().__init__(auth_encoding)
        # Scrapy takes HTTPS_PROXY=host:3128 for an https:// proxy. curl and requests do not.
        if "https" in self.proxies and "://" not in getproxies()["https"]:
            credentials, url = self.proxies["https"]
            self.proxies["https"] = credentials, url.replace("https://", "http://", 1)

    def process_request(self, request: Request, spider: Spider | None = None) -> None:
        super().process_request(request)
        kind = (request.meta.get("proxy") or "http:").partition(":")[0]
        if kind not in ("http", "https"):
            scheme = request.url.partition(":")[0]
            source = "proxy" if context_of(request).proxy else f"{scheme.upper()}_PROXY"
            raise Refused(
                Outcome.FAILED,
                f"{scheme} pages cannot be read through the {kind}:// proxy in {source}; "
                "give an http:// or https:// proxy",
                cause=Cause.CONNECTION,
            )
