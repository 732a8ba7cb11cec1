"""The download handler: every request of every run goes out through here."""

from __future__ import annotations

from pathlib import Path
from typing import Any, cast

from OpenSSL import SSL
from scrapy import Request, signals
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response
from twisted.internet import ssl
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from twisted.web.iweb import IPolicyForHTTPS
from zope.interface import implementer

from watcher.discovery.scope import is_download_type
from watcher.download.connections import BoundedFactory
from watcher.download.context import REDIRECTED_TO_KEY, context_of
from watcher.download.guard import AddressGuard
from watcher.download.pace import pace_of
from watcher.urls import site_of


class PoliteHandler(HTTP11DownloadHandler):
    """Checks the address, waits for the host's turn, and hangs up on images, video and archives."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._pool._factory = BoundedFactory
        self._pace = pace_of(crawler.spider)
        self._guard: AddressGuard = cast(Any, crawler.spider).guard
        if crawler.settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"):
            # Scrapy has no setting for the trusted certificates, and loads them for each request.
            policy: Any = _VerifyingPolicy(crawler.settings.get("WATCHER_CA_BUNDLE"))
            self._contextFactory = policy
        crawler.signals.connect(_stop_downloads, signals.headers_received)

    async def download_request(self, request: Request) -> Response:
        await self._pace.turn(site_of(request.url))
        return await self._pace.download(self._guarded(request))

    async def _guarded(self, request: Request) -> Response:
        await self._guard.check(request)
        url = context_of(request).fill_url(request.meta.get(REDIRECTED_TO_KEY, request.url))
        if url == request.url:
            return await super().download_request(request)
        response = await super().download_request(request.replace(url=url))
        return response.replace(url=request.url)


def _stop_downloads(headers: Headers, request: Request) -> None:
    content_type = (headers.get("Content-Type") or b"").decode("latin-1")
    if context_of(request).is_page and is_download_type(content_type):
        raise StopDownload(fail=False)


@implementer(IPolicyForHTTPS)
class _VerifyingPolicy:
    def __init__(self, ca_bundle: str | None) -> None:
        self._ca_bundle = ca_bundle
        self._options: dict[bytes, Any] = {}

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        if hostname not in self._options:
            verifying = ssl.optionsForClientTLS(
                hostname.decode("ascii"), trustRoot=_trust_root(self._ca_bundle)
            )
            self._options[hostname] = _LegacyServerCreator(verifying)
        return self._options[hostname]


@implementer(IOpenSSLClientConnectionCreator)
class _LegacyServerCreator:
    """Also connects to a server without secure renegotiation (RFC 5746), as browsers do."""

    def __init__(self, creator: Any) -> None:
        self._creator = creator

    def clientConnectionForTLS(self, tlsProtocol: Any) -> SSL.Connection:
        connection: SSL.Connection = self._creator.clientConnectionForTLS(tlsProtocol)
        connection.set_options(SSL.OP_LEGACY_SERVER_CONNECT)
        return connection


def _trust_root(ca_bundle: str | None) -> Any:
    """The watch's own certificates, else the system's, else those of certifi."""
    from ssl import get_default_verify_paths

    import certifi

    path = ca_bundle or get_default_verify_paths().cafile or certifi.where()
    begin = b"-----BEGIN CERTIFICATE-----"
    pems = Path(path).read_bytes().split(begin)[1:]
    untyped: Any = ssl
    return untyped.trustRootFromCertificates(
        [untyped.Certificate.loadPEM(begin + pem) for pem in pems]
    )
