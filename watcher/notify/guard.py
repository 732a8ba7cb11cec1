"""Blocks private addresses for the sender's whole process, whichever library connects."""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn
from urllib.parse import urlsplit
from urllib.request import getproxies

from watcher.config.trust import Trust, hosts_in, is_plainly_private, is_public


class SocketGuard:
    def __init__(self, trust: Trust) -> None:
        self.has_refused = False
        self._trust = trust
        self._proxies = Trust()
        self._checked: set[str] = set()
        self._look_up = socket.getaddrinfo

    def install(self) -> None:
        """This cannot be undone. Libraries connect to the addresses that the look-up checked."""
        socket.getaddrinfo = self._checked_look_up
        sys.addaudithook(self._audit)

    @contextmanager
    def http_request(self, url: str) -> Iterator[None]:
        """Lets a request pass the operator's proxy, once the host behind it has been checked."""
        proxies = [proxy for name, proxy in getproxies().items() if name != "no"]
        if proxies:
            # Behind a proxy, it may be that only the proxy can resolve the name.
            with suppress(socket.gaierror):
                self._checked_look_up(urlsplit(url).hostname, 0)
        addresses = (proxy if "//" in proxy else f"//{proxy}" for proxy in proxies)
        self._proxies = Trust(tuple(host for each in addresses for host in hosts_in(each)))
        try:
            yield
        finally:
            self._proxies = Trust()

    def _checked_look_up(self, host: Any, *arguments: Any, **options: Any) -> Any:
        name = host.decode() if isinstance(host, bytes) else host or "localhost"
        is_allowed = self._trust.allows(name) or self._proxies.allows(name)
        if not is_allowed and is_plainly_private(name):
            self._refuse()
        found = self._look_up(host, *arguments, **options)
        addresses = {str(entry[4][0]) for entry in found}
        if not is_allowed and not all(map(is_public, addresses)):
            self._refuse()
        self._checked |= addresses
        return found

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        """For the libraries that connect without a look-up of their own."""
        if event not in ("socket.connect", "socket.sendto"):
            return
        address = arguments[1]
        if not isinstance(address, tuple):
            if not self._trust.environment:
                self._refuse()
        elif address[0] not in self._checked:
            self._checked_look_up(address[0], 0)

    def _refuse(self) -> NoReturn:
        self.has_refused = True
        raise PermissionError("private address")
