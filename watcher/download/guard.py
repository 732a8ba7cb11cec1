"""Keeps every request away from private addresses, unless the operator named the host."""

import asyncio
import socket
from contextlib import suppress

from scrapy.exceptions import CannotResolveHostError

from watcher.config.trust import Trust, is_plainly_private, is_public
from watcher.download.context import Refused
from watcher.records import Outcome


class AddressGuard:
    def __init__(self, trust: Trust) -> None:
        self._trust = trust

    async def addresses_of(self, host: str) -> list[str]:
        """The checked addresses. Connect to these, as another look-up could give others."""
        if self._trust.allows(host):
            return await look_up(host)
        if not is_plainly_private(host):
            addresses = await look_up(host)
            if all(map(is_public, addresses)):
                return addresses
        raise Refused(
            Outcome.FAILED,
            f"{host} is a private address, which only the operator can let a watch reach",
        )

    async def check_behind_proxy(self, host: str) -> None:
        # A name may be the proxy's alone to look up.
        if not self._trust.allows(host):
            with suppress(CannotResolveHostError):
                await self.addresses_of(host)


async def look_up(host: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, 0, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise CannotResolveHostError(host) from error
    return [str(address[0]) for *_, address in found]
