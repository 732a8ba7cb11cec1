"""Requests to services, with a limit on the whole exchange and on the size of the reply."""

from __future__ import annotations

import base64
import http.client
import ipaddress
import socket
import ssl
import threading
import time
import urllib.request
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

from watcher.errors import WatcherError
from watcher.version import VERSION


class HttpError(WatcherError):
    """No whole reply came. The message is a short reason, such as "refused the connection"."""


class HttpTimeoutError(HttpError):
    def __init__(self) -> None:
        super().__init__("did not answer in time")


@dataclass(frozen=True)
class Response:
    status: int
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes


def request(
    url: str,
    *,
    seconds: float,
    body: bytes | None = None,
    method: str | None = None,
    headers: Mapping[str, str] | None = None,
    max_bytes: int = 1_000_000,
) -> Response:
    """A GET, or a POST if there is a body. Every status is returned; no redirect is followed."""
    return Exchange(
        url, seconds=seconds, body=body, method=method, headers=headers, max_bytes=max_bytes
    ).response()


def without_password(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


class Exchange:
    """A request under way. It has a thread, as no socket timeout bounds a look-up or a trickle."""

    def __init__(
        self,
        url: str,
        *,
        seconds: float,
        body: bytes | None = None,
        method: str | None = None,
        headers: Mapping[str, str] | None = None,
        max_bytes: int = 1_000_000,
    ) -> None:
        self._deadline = time.monotonic() + seconds
        self._max_bytes = max_bytes
        self._handler = _Handler()
        self._outcome: Response | Exception = HttpTimeoutError()
        self._thread = threading.Thread(
            target=self._run, args=(url, body, method, headers or {}), daemon=True
        )
        self._thread.start()

    def response(self) -> Response:
        self._thread.join(max(self._deadline - time.monotonic(), 0))
        outcome = self._outcome
        if isinstance(outcome, Response):
            return outcome
        self._handler.hang_up()
        raise outcome

    def _run(
        self, url: str, body: bytes | None, method: str | None, headers: Mapping[str, str]
    ) -> None:
        try:
            sent = {"User-Agent": f"watcher/{VERSION}", **_credentials(url), **headers}
            asked = urllib.request.Request(without_password(url), body, sent, method=method)
            opener = urllib.request.OpenerDirector()
            opener.add_handler(self._handler)
            opener.add_handler(urllib.request.UnknownHandler())
            if not _is_loopback(urlsplit(url).hostname or ""):
                opener.add_handler(urllib.request.ProxyHandler())
            with opener.open(asked, timeout=self._seconds_left()) as reply:
                names = {name.lower(): value for name, value in reply.headers.items()}
                self._outcome = Response(reply.status, names, self._read(reply))
        except (OSError, http.client.HTTPException, ValueError) as error:
            self._outcome = _explained(error)
        except Exception as error:
            self._outcome = error

    def _seconds_left(self) -> float:
        left = self._deadline - time.monotonic()
        if left <= 0:
            raise HttpTimeoutError
        return left

    def _read(self, reply: http.client.HTTPResponse) -> bytes:
        body = bytearray()
        while piece := reply.read1(65_536):
            body += piece
            if len(body) > self._max_bytes:
                raise HttpError(f"sent more than {self._max_bytes:,} bytes")
            self._seconds_left()
        if reply.length:
            raise http.client.IncompleteRead(bytes(body))
        return bytes(body)


class _Handler(urllib.request.AbstractHTTPHandler):
    """Keeps hold of its connection, so that another thread can end it."""

    _connection: http.client.HTTPConnection | None = None

    http_request = https_request = urllib.request.AbstractHTTPHandler.do_request_

    def http_open(self, asked: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(self._connect, asked)

    def https_open(self, asked: urllib.request.Request) -> http.client.HTTPResponse:
        return self.do_open(self._connect, asked, context=_tls())

    def _connect(self, host: str, *_: Any, **options: Any) -> http.client.HTTPConnection:
        kind = http.client.HTTPSConnection if "context" in options else http.client.HTTPConnection
        self._connection = kind(host, **options)
        return self._connection

    def hang_up(self) -> None:
        if self._connection and (open_socket := self._connection.sock):
            with suppress(OSError):
                open_socket.shutdown(socket.SHUT_RDWR)


@cache
def _tls() -> ssl.SSLContext:
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _credentials(url: str) -> dict[str, str]:
    parts = urlsplit(url)
    if parts.username is None:
        return {}
    pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _explained(error: Exception) -> HttpError:
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    match cause:
        case TimeoutError():
            return HttpTimeoutError()
        case ConnectionRefusedError():
            return HttpError("refused the connection")
        case socket.gaierror():
            return HttpError("has a name that was not found")
        case ssl.SSLCertVerificationError():
            return HttpError(f"has a certificate that is not trusted ({cause.verify_message})")
        case ConnectionError() | http.client.IncompleteRead():
            return HttpError("broke off its reply")
        case OSError():
            return HttpError(f"cannot be reached ({cause.strerror or cause})")
        case str() | ValueError() | http.client.InvalidURL():
            # Their own messages quote the address or the header, which may be secret.
            return HttpError("has an address or a header that cannot be sent")
    return HttpError("did not answer in HTTP")
