"""Keeps every request away from private addresses, unless the operator named the host."""

from __future__ import annotations

import asyncio
import socket
from typing import Any

from scrapy import Request
from scrapy.exceptions import CannotResolveHostError
from scrapy.resolver import dnscache
from twisted.internet.address import IPv4Address, IPv6Address

from watcher.config.trust import Trust, is_plainly_private, is_public
from watcher.download.context import Refused
from watcher.records import Outcome
from watcher.urls import host_of


class AddressGuard:
    def __init__(self, trust: Trust) -> None:
        self._trust = trust

    async def check(self, request: Request) -> None:
        proxy = request.meta.get("proxy")
        # Scrapy marks a proxy that came from the operator's HTTP_PROXY.
        if proxy and not request.meta.get("_scheme_proxy"):
            await self._check_host(host_of(proxy))
        try:
            await self._check_host(host_of(request.url))
        except CannotResolveHostError:
            # Behind a proxy, names may be the proxy's alone to look up.
            if not proxy:
                raise

    async def _check_host(self, host: str) -> None:
        if self._trust.allows(host):
            return
        if is_plainly_private(host) or not all(is_public(a.host) for a in await _pinned(host)):
            raise Refused(
                Outcome.FAILED,
                f"{host} is a private address, which only the operator can let a watch reach",
            )


async def _pinned(host: str) -> list[Any]:
    """The host's addresses, left in the resolver's cache so that the connection uses the same."""
    if host not in dnscache:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, 0, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            raise CannotResolveHostError(host) from error
        dnscache[host] = [
            (IPv6Address if family == socket.AF_INET6 else IPv4Address)("TCP", str(address[0]), 0)
            for family, _, _, _, address in found
        ]
    return list(dnscache[host])
