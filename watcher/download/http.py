"""Requests to services, with a limit on the whole exchange and on the size of the reply."""

import asyncio
import os
import socket
import ssl
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from watcher.config.credentials import basic_token, login_of, without_login
from watcher.config.trust import is_loopback
from watcher.download.background import in_background
from watcher.errors import WatcherError
from watcher.version import VERSION

MAX_HEADER_LINE_BYTES = 64 * 1024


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
    return in_background(_exchange(url, seconds, body, method, headers, max_bytes)).result()


def start(url: str, **options: Any) -> Future[Response]:
    """`request`, without waiting for the reply."""
    return in_background(_exchange(url, **options))


async def _exchange(
    url: str,
    seconds: float,
    body: bytes | None = None,
    method: str | None = None,
    headers: Mapping[str, str] | None = None,
    max_bytes: int = 1_000_000,
) -> Response:
    import aiohttp
    from yarl import URL

    try:
        sent = {"User-Agent": f"watcher/{VERSION}"}
        if login := login_of(url):
            sent["Authorization"] = f"Basic {basic_token(*login)}"
        sent.update(headers or {})
        async with (
            asyncio.timeout(seconds),
            aiohttp.request(
                method or ("GET" if body is None else "POST"),
                URL(without_login(url), encoded=True),
                data=body,
                headers=sent,
                proxy=_proxy_for(url),
                ssl=_tls() if url.lower().startswith("https:") else True,
                timeout=aiohttp.ClientTimeout(),
                allow_redirects=False,
                skip_auto_headers=["Accept-Encoding"],
                auto_decompress=False,
                max_field_size=MAX_HEADER_LINE_BYTES,
            ) as reply,
        ):
            received = bytearray()
            async for piece in reply.content.iter_any():
                received += piece
                if len(received) > max_bytes:
                    raise HttpError(f"sent more than {max_bytes:,} bytes")
            names = {name.lower(): value for name, value in reply.headers.items()}
            return Response(reply.status, names, bytes(received))
    except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError) as error:
        raise _explained(error) from None


@cache
def _tls() -> ssl.SSLContext:
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


def _proxy_for(url: str) -> str | None:
    """aiohttp's `trust_env` would also send the passwords in .netrc."""
    parts = urlsplit(without_login(url))
    proxy = getproxies().get(parts.scheme)
    if not proxy or is_loopback(parts.hostname or "") or proxy_bypass(parts.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _explained(error: Exception) -> HttpError:
    import aiohttp

    match error:
        case TimeoutError():
            return HttpTimeoutError()
        case aiohttp.ClientConnectorCertificateError(certificate_error=cause):
            why = getattr(cause, "verify_message", cause)
            return HttpError(f"has a certificate that is not trusted ({why})")
        case aiohttp.ClientConnectorError(os_error=ConnectionRefusedError()):
            return HttpError("refused the connection")
        case aiohttp.ClientConnectorError(os_error=socket.gaierror()):
            return HttpError("has a name that was not found")
        case aiohttp.ClientConnectorError(os_error=cause):
            # asyncio's own message quotes the address.
            why = getattr(cause, "reason", None) or (cause.errno and os.strerror(cause.errno))
            return HttpError(f"cannot be reached ({why or cause})")
        case aiohttp.ClientHttpProxyError(status=status):
            return HttpError(f"cannot be reached (the proxy answered HTTP {status})")
        case aiohttp.ClientConnectionError() | aiohttp.ClientPayloadError() | OSError():
            return HttpError("broke off its reply")
        case ValueError() | aiohttp.NonHttpUrlClientError():
            # Their own messages quote the address or the header, which may be secret.
            return HttpError("has an address or a header that cannot be sent")
    return HttpError("did not answer in HTTP")
