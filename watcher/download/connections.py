"""Twisted endpoints: to checked addresses, through a proxy, over TLS, with bounded headers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from ssl import get_default_verify_paths
from typing import Any

from OpenSSL import SSL
from twisted.internet import ssl
from twisted.internet.abstract import isIPAddress, isIPv6Address
from twisted.internet.address import IPv4Address, IPv6Address
from twisted.internet.defer import Deferred
from twisted.internet.endpoints import HostnameEndpoint, wrapClientTLS
from twisted.internet.interfaces import (
    IOpenSSLClientConnectionCreator,
    IReactorPluggableNameResolver,
)
from twisted.internet.protocol import Factory, Protocol
from twisted.protocols.policies import ProtocolWrapper, WrappingFactory
from twisted.python.failure import Failure
from zope.interface import implementer

from watcher.download.failures import BadAnswerError, TunnelError

MAX_HEADER_BYTES = 256 * 1024

# Twisted reads lines of 16 KB, which is less than some sites' Content-Security-Policy.
# A longer line is folded, with a mark that no header holds.
_FOLD_AT = 8 * 1024
FOLD_MARK = b"\t\0"


def tcp_endpoint(addresses: Sequence[str], port: int, bind_address: Any) -> Any:
    """Connects to the first of the addresses that answers, and looks up no name."""
    reactor = _PinnedReactor(addresses)
    return HostnameEndpoint(reactor, "pinned", port, bindAddress=bind_address)


@implementer(IReactorPluggableNameResolver)
class _PinnedReactor:
    """The reactor, with a resolver that gives the same addresses for every name."""

    def __init__(self, addresses: Sequence[str]) -> None:
        self.nameResolver = self
        self._addresses = addresses

    def __getattr__(self, name: str) -> Any:
        from twisted.internet import reactor

        return getattr(reactor, name)

    def resolveHostName(self, receiver: Any, hostName: str, portNumber: int = 0) -> None:
        for address in self._addresses:
            kind = IPv6Address if ":" in address else IPv4Address
            receiver.addressResolved(kind("TCP", address, portNumber))
        receiver.resolutionComplete()


@dataclass
class TunnelEndpoint:
    """Asks a proxy to CONNECT to `target`, a host and port."""

    proxy: Any
    target: bytes
    authorization: bytes | None

    def connect(self, factory: Any) -> Deferred[Any]:
        return Deferred.fromCoroutine(self._connect(factory))

    async def _connect(self, factory: Any) -> Any:
        tunnel = await self.proxy.connect(Factory.forProtocol(_Tunnel))
        lines = [b"CONNECT %s HTTP/1.1" % self.target, b"Host: " + self.target]
        if self.authorization:
            lines.append(b"Proxy-Authorization: " + self.authorization)
        tunnel.transport.write(b"\r\n".join([*lines, b"", b""]))
        try:
            await tunnel.opened
        except BaseException:
            tunnel.transport.abortConnection()
            raise
        tunnel.carried = factory.buildProtocol(tunnel.transport.getPeer())
        tunnel.carried.makeConnection(tunnel.transport)
        return tunnel.carried


class _Tunnel(Protocol):
    def __init__(self) -> None:
        self.opened: Deferred[None] = Deferred()
        self.carried: Any = None
        self._answer = b""

    def dataReceived(self, data: bytes) -> None:
        if self.carried:
            self.carried.dataReceived(data)
        elif not self.opened.called:
            self._answer += data
            if b"\r\n\r\n" in self._answer and self._answer.split()[1:2] == [b"200"]:
                self.opened.callback(None)
            elif b"\r\n\r\n" in self._answer or len(self._answer) > MAX_HEADER_BYTES:
                self.opened.errback(TunnelError())

    def connectionLost(self, reason: Any = None) -> None:
        if self.carried:
            self.carried.connectionLost(reason)
        elif not self.opened.called:
            self.opened.errback(TunnelError())


@dataclass(eq=False)
class HttpEndpoint:
    """Puts a `_HeaderFilter` between a connection and Twisted's HTTP client."""

    endpoint: Any

    def endpointForURI(self, uri: Any) -> HttpEndpoint:
        return self

    def connect(self, factory: Any) -> Any:
        wrapping = WrappingFactory(factory)
        wrapping.protocol = _HeaderFilter
        return self.endpoint.connect(wrapping).addCallback(lambda wrapper: wrapper.wrappedProtocol)


class _HeaderFilter(ProtocolWrapper):
    """Bounds the headers of each answer. Twisted bounds each line, but not their number."""

    transport: Any
    wrappedProtocol: Any
    _in_headers = _is_aborted = False
    _header_bytes = 0

    def write(self, data: bytes) -> None:
        self.writeSequence([data])

    def writeSequence(self, data: Iterable[bytes]) -> None:
        # A request is written all at once, so what comes next is the start of its answer.
        self._in_headers, self._header_bytes = True, 0
        self._status: int | None = None
        self._partial_line = b""
        self.transport.writeSequence(data)

    def dataReceived(self, data: bytes) -> None:
        stream = BytesIO(data)
        while self._in_headers and not self._is_aborted and (piece := stream.readline()):
            self._header_bytes += len(piece)
            self._partial_line += piece
            if self._header_bytes > MAX_HEADER_BYTES:
                self.stopProducing()
            elif piece.endswith(b"\n"):
                line, self._partial_line = self._partial_line[:-1].removesuffix(b"\r"), b""
                self._line_received(line)
        if not self._is_aborted and (body := stream.read()):
            self.wrappedProtocol.dataReceived(body)

    def _line_received(self, line: bytes) -> None:
        if self._status is None:
            self._status = _status_of(line)
        elif not line:
            # A 1xx is followed by another answer, whose headers count toward the same limit.
            self._in_headers, self._status = 100 <= self._status < 200, None
        elif b":" not in line and not line.startswith((b" ", b"\t")):
            return  # Browsers skip such a line, where Twisted would give up.
        pieces = (line[at : at + _FOLD_AT] for at in range(0, len(line), _FOLD_AT))
        self.wrappedProtocol.dataReceived((b"\r\n" + FOLD_MARK).join(pieces) + b"\r\n")

    def stopProducing(self) -> None:
        """Hangs up at once. TLS would otherwise read on until the server agrees to close."""
        self._is_aborted = True
        self.transport.abortConnection()

    def connectionLost(self, reason: Any = None) -> None:
        if self._header_bytes > MAX_HEADER_BYTES:
            reason = Failure(BadAnswerError(f"the headers are over {MAX_HEADER_BYTES >> 10} KB"))
        super().connectionLost(reason)


def _status_of(line: bytes) -> int:
    try:
        return int(line.split(b" ", 2)[1])
    except (IndexError, ValueError):
        return 0


@dataclass(frozen=True, kw_only=True)
class TlsPolicy:
    """TLS for a crawl. Scrapy has no setting for the trusted certificates."""

    verify: bool
    ca_bundle: str | None

    def wrap(self, endpoint: Any, host: str) -> Any:
        verifying = ssl.optionsForClientTLS(host, self._trust_root) if self.verify else None
        creator: Any = _ConnectionCreator(host, verifying)
        return wrapClientTLS(creator, endpoint)

    @cached_property
    def _trust_root(self) -> Any:
        """The watch's own certificates, else the system's, else those of certifi."""
        import certifi

        path = self.ca_bundle or get_default_verify_paths().cafile or certifi.where()
        return _trust_root_of(Path(path).read_bytes())


@lru_cache(maxsize=4)
def _trust_root_of(bundle: bytes) -> Any:
    """Parsing the system's certificates costs more than all the rest of a small watch."""
    begin = b"-----BEGIN CERTIFICATE-----"
    pems = bundle.split(begin)[1:]
    return ssl.trustRootFromCertificates([ssl.Certificate.loadPEM(begin + pem) for pem in pems])


@implementer(IOpenSSLClientConnectionCreator)
class _ConnectionCreator:
    """Also connects to a server without secure renegotiation (RFC 5746), as browsers do."""

    def __init__(self, host: str, verifying: Any) -> None:
        self._host = host
        self._verifying = verifying

    def clientConnectionForTLS(self, tlsProtocol: Any) -> SSL.Connection:
        if self._verifying:
            connection: SSL.Connection = self._verifying.clientConnectionForTLS(tlsProtocol)
        else:
            context = SSL.Context(SSL.TLS_CLIENT_METHOD)
            context.set_options(SSL.OP_ALL)
            connection = SSL.Connection(context)
            if not (isIPAddress(self._host) or isIPv6Address(self._host)):
                connection.set_tlsext_host_name(self._host.encode())
        connection.set_options(SSL.OP_LEGACY_SERVER_CONNECT)
        return connection
