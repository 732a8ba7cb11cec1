"""The download handler: every request of every run goes out through here.

Scrapy's own handlers have no public way to choose the address, bound the headers or trust a
certificate. This one uses Twisted's HTTP client, which reads more sloppy servers than aiohttp.
"""

import asyncio
import logging
from collections.abc import Hashable
from datetime import datetime
from io import BytesIO
from time import monotonic
from typing import Any, cast
from urllib.parse import SplitResult, urldefrag, urlsplit
from weakref import WeakValueDictionary

from scrapy import Request, exceptions, signals
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from twisted.internet import error
from twisted.internet.defer import Deferred, succeed
from twisted.internet.protocol import Protocol
from twisted.web import client
from twisted.web.http import PotentialDataLoss
from twisted.web.http_headers import Headers as TwistedHeaders
from twisted.web.iweb import UNKNOWN_LENGTH

from watcher import clock
from watcher.config.credentials import without_login
from watcher.download.connections import (
    FOLD_MARK,
    HttpEndpoint,
    TlsPolicy,
    TunnelEndpoint,
    tcp_endpoint,
)
from watcher.download.context import MAY_SHARE_KEY, REDIRECTED_TO_KEY, Refused, context_of
from watcher.download.failures import BadAnswerError
from watcher.download.guard import AddressGuard, look_up
from watcher.download.pace import pace_of
from watcher.download.sharing import Connections, Shared
from watcher.file_types import is_download_type, is_gzipped_data, is_picture_type
from watcher.records import Outcome
from watcher.urls import site_of

logger = logging.getLogger(__name__)

IDLE_SECONDS = 15


class PoliteHandler(BaseDownloadHandler):
    """Checks the address, waits for the host's turn, and hangs up on images, video and archives."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._settings = crawler.settings
        self._pace = pace_of(crawler.spider)
        spider: Any = crawler.spider
        self._guard: AddressGuard = spider.guard
        self._tls = TlsPolicy(
            verify=self._settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES"),
            ca_bundle=self._settings.get("WATCHER_CA_BUNDLE"),
        )
        self._own = Connections()
        self._wanted_at: datetime = spider.run.wanted_at
        self._route = spider.run.watch.trust, spider.run.settings.proxy, self._tls
        # A server may tie a login to a connection, so a watch with one shares only its turns.
        self._shared: Shared | None = None if spider.run.settings.login else spider.shared
        if spider.shared:
            self._pace.hosts = spider.shared.turns[self._route]
        self._semaphores = WeakValueDictionary[str, asyncio.Semaphore]()
        self._pace.on_halt = self._refuse_queued
        crawler.signals.connect(self._queued, signals.request_reached_downloader)

    async def download_request(self, request: Request) -> Response:
        shared = self._shared_for(request)
        if not (shared and request.meta.get(MAY_SHARE_KEY) and request.method == "GET"):
            return await self._download_in_turn(request)
        key, sent_at = self._reply_key(request), clock.now()
        # robots.txt is not what is watched, so it may be a little older.
        since = None if request.meta.get("dont_obey_robotstxt") else self._wanted_at
        if not self._pace.halted and (known := shared.reply(key, since)):
            return known
        response = await self._download_in_turn(request)
        shared.keep(key, sent_at, response)
        return response

    def _shared_for(self, request: Request) -> Shared | None:
        """None for a request with cookies, headers or a secret of its watch's own."""
        if self._shared is None or (context := context_of(request)).headers:
            return None
        has_login = any(name in request.headers for name in ("Cookie", "Authorization"))
        return None if has_login or context.fill_url(request.url) != request.url else self._shared

    def _reply_key(self, request: Request) -> Hashable:
        headers = tuple((name, *values) for name, values in request.headers.items())
        meta = map(request.meta.get, (REDIRECTED_TO_KEY, "proxy", "download_maxsize"))
        return self._route, request.url, headers, request.body, *meta

    async def _download_in_turn(self, request: Request) -> Response:
        # When one download ends, Scrapy starts all that wait in its slot, whatever its concurrency.
        name = request.meta["download_slot"]
        concurrency = self.crawler.engine.downloader.slots[name].concurrency
        async with self._semaphores.setdefault(name, asyncio.Semaphore(concurrency)):
            await self._pace.wait_for_turn(site_of(request.url))
            return await self._pace.download(self._download(request))

    async def _download(self, request: Request) -> Response:
        url = context_of(request).fill_url(request.meta.get(REDIRECTED_TO_KEY, request.url))
        if url != request.url:
            url = Request(url).url  # Escapes what was filled in.
        url = without_login(urldefrag(url).url if "#" in url else url)
        seconds = request.meta.get("download_timeout", self._settings.getfloat("DOWNLOAD_TIMEOUT"))
        try:
            async with asyncio.timeout(seconds):
                agent = await self._agent(request, urlsplit(url))
                reply = _ResponseReader(self.crawler, request).send(agent, url)
                return await reply.asFuture(asyncio.get_running_loop())
        except (TimeoutError, error.TimeoutError) as cause:
            raise exceptions.DownloadTimeoutError(request.url) from cause
        except error.ConnectionRefusedError as cause:
            raise exceptions.DownloadConnectionRefusedError(request.url) from cause
        except (client.ResponseFailed, client.RequestTransmissionFailed) as cause:
            raise exceptions.DownloadFailedError(request.url) from cause

    async def _agent(self, request: Request, url: SplitResult) -> Any:
        """One for each origin. It keeps the addresses that were checked, and its connections."""
        from twisted.internet import reactor

        proxy = request.meta.get("proxy")
        key = url.scheme, url.netloc, proxy, request.headers.get("Proxy-Authorization")
        shared = self._shared_for(request)
        concurrency = self._settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        connections = shared.connections[self._route, concurrency] if shared else self._own
        if key not in connections.agents:
            endpoint = HttpEndpoint(await self._endpoint(request, url))
            pool = client.HTTPConnectionPool(reactor)
            pool.maxPersistentPerHost = concurrency
            # The reactor keeps a cancelled timer for each request until this long has passed.
            pool.cachedConnectionTimeout = IDLE_SECONDS
            connections.pools.append(pool)
            if proxy and url.scheme == "http":
                agent = client.ProxyAgent(endpoint, reactor, pool)
            else:
                agent = client.Agent.usingEndpointFactory(reactor, endpoint, pool)
            connections.agents.setdefault(key, agent)
        return connections.agents[key]

    async def _endpoint(self, request: Request, url: SplitResult) -> Any:
        host = url.hostname or ""
        if not request.meta.get("proxy"):
            return self._direct_endpoint(url, await self._guard.addresses_of(host))
        proxy = urlsplit(request.meta["proxy"])
        # A proxy that is not the watch's comes from the operator's environment or middleware.
        resolve = self._guard.addresses_of if context_of(request).proxy else look_up
        endpoint = self._direct_endpoint(proxy, await resolve(proxy.hostname or ""))
        await self._guard.check_behind_proxy(host)
        if url.scheme == "http":
            return endpoint
        target = url.netloc if url.port else f"{url.netloc}:443"
        authorization = request.headers.get("Proxy-Authorization")
        return self._tls.wrap(TunnelEndpoint(endpoint, target.encode(), authorization), host)

    def _direct_endpoint(self, url: SplitResult, addresses: list[str]) -> Any:
        port = url.port or (443 if url.scheme == "https" else 80)
        endpoint = tcp_endpoint(addresses, port, self._settings["DOWNLOAD_BIND_ADDRESS"])
        return self._tls.wrap(endpoint, url.hostname or "") if url.scheme == "https" else endpoint

    def _queued(self) -> None:
        if self._pace.halted:
            asyncio.get_running_loop().call_soon(self._refuse_queued)

    def _refuse_queued(self) -> None:
        """A run that has halted must not wait out DOWNLOAD_DELAY or AutoThrottle's delay."""
        for slot in list(self.crawler.engine.downloader.slots.values()):
            while slot.delay and slot.queue:
                _, waiting = slot.queue.popleft()
                waiting.errback(Refused(Outcome.NOT_REACHED))

    async def close(self) -> None:
        await self._own.close()


class _ResponseReader(Protocol):
    """Sends one request, and reads its answer within the limit on a body's size."""

    def __init__(self, crawler: Crawler, request: Request) -> None:
        self._crawler = crawler
        self._request = request
        usual = crawler.settings.getint("DOWNLOAD_MAXSIZE")
        self._max_bytes = request.meta.get("download_maxsize", usual)
        self._body = BytesIO()
        self._flags: list[str] = []
        self._done: Deferred[None] = Deferred(lambda _: self._hang_up())

    def send(self, agent: Any, url: str) -> Deferred[Response]:
        request, self._began = self._request, monotonic()
        headers = TwistedHeaders(request.headers)
        if url.startswith("https:"):
            headers.removeHeader("Proxy-Authorization")  # The tunnel has used it.
        body = _BodyProducer(request.body) if request.body else None
        sent = agent.request(request.method.encode(), url.encode(), headers, body)
        return cast("Deferred[Response]", sent.addCallback(self._read).addCallback(self._response))

    def _read(self, answer: Any) -> Deferred[None]:
        self._request.meta["download_latency"] = monotonic() - self._began
        self._answer, self._headers = answer, Headers()
        if answer.length is not UNKNOWN_LENGTH:
            self._headers["Content-Length"] = str(answer.length)
        for name, values in answer.headers.getAllRawHeaders():
            self._headers[name] = [value.replace(FOLD_MARK, b"") for value in values]
        answer.deliverBody(self)
        return self._done

    def connectionMade(self) -> None:
        content_type = (self._headers.get("Content-Type") or b"").decode("latin-1")
        length = self._answer.length
        self._signal(signals.headers_received, headers=self._headers, body_length=length)
        context, disposition = context_of(self._request), self._headers.get("Content-Disposition")
        names = context.url, self._request.url, (disposition or b"").decode("latin-1")
        if (
            context.is_page
            and is_download_type(content_type)
            and not any(map(is_gzipped_data, names))
            and not (context.may_be_picture and is_picture_type(content_type))
        ):
            self._stop()
        elif length is not UNKNOWN_LENGTH:
            self._check_size(length)

    def dataReceived(self, data: bytes) -> None:
        if not self._done.called:
            self._body.write(data)
            self._signal(signals.bytes_received, data=data)
        if not self._done.called:
            self._check_size(self._body.tell())

    def connectionLost(self, reason: Any = None) -> None:
        if self._done.called:
            return
        # A body with no length and no chunks ends when the connection does.
        if reason.check(client.ResponseDone, PotentialDataLoss):
            self._done.callback(None)
        else:
            self._done.errback(exceptions.ResponseDataLossError(self._request.url))

    def _signal(self, signal: object, **arguments: Any) -> None:
        crawler = self._crawler
        arguments |= {"request": self._request, "spider": crawler.spider}
        for _, result in crawler.signals.send_catch_log(signal, **arguments):
            if isinstance(stop := getattr(result, "value", None), exceptions.StopDownload):
                self._stop(stop if stop.fail else None)

    def _check_size(self, size: int) -> None:
        if 0 < self._max_bytes < size:
            self._body.close()
            self._stop(
                BadAnswerError(f"the body is too large (over {self._max_bytes / 2**20:g} MB)")
            )

    def _stop(self, failure: Exception | None = None) -> None:
        if self._done.called:
            return
        self._hang_up()
        self._flags.append("download_stopped")
        if failure:
            self._done.errback(failure)
        else:
            self._done.callback(None)

    def _hang_up(self) -> None:
        cast(Any, self.transport).stopProducing()

    def _response(self, _: None) -> Response:
        url, headers, body = self._request.url, self._headers, self._body.getvalue()
        self._body.close()
        if 0 < self._crawler.settings.getint("DOWNLOAD_WARNSIZE") < len(body):
            logger.warning("%s has %d bytes, which is over DOWNLOAD_WARNSIZE", url, len(body))
        kind = responsetypes.from_args(headers=headers, url=url, body=body)
        return kind(url, status=self._answer.code, headers=headers, body=body, flags=self._flags)


class _BodyProducer:
    """Twisted's IBodyProducer, for a body that is written at once."""

    def __init__(self, body: bytes) -> None:
        self._body = body
        self.length = len(body)

    def startProducing(self, consumer: Any) -> Deferred[None]:
        consumer.write(self._body)
        return succeed(None)

    def pauseProducing(self) -> None:
        pass

    resumeProducing = stopProducing = pauseProducing
