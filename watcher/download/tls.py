"""TLS for a crawl. Scrapy has no setting for the trusted certificates."""

from functools import cached_property
from pathlib import Path
from ssl import get_default_verify_paths
from typing import Any

from OpenSSL import SSL
from twisted.internet import ssl
from twisted.internet.abstract import isIPAddress, isIPv6Address
from twisted.internet.endpoints import wrapClientTLS
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator
from zope.interface import implementer


class TlsPolicy:
    def __init__(self, *, verify: bool, ca_bundle: str | None) -> None:
        self._verify = verify
        self._ca_bundle = ca_bundle

    def wrap(self, endpoint: Any, host: str) -> Any:
        verifying = ssl.optionsForClientTLS(host, self._trust_root) if self._verify else None
        creator: Any = _ConnectionCreator(host, verifying)
        return wrapClientTLS(creator, endpoint)

    @cached_property
    def _trust_root(self) -> Any:
        """The watch's own certificates, else the system's, else those of certifi."""
        import certifi

        path = self._ca_bundle or get_default_verify_paths().cafile or certifi.where()
        begin = b"-----BEGIN CERTIFICATE-----"
        pems = Path(path).read_bytes().split(begin)[1:]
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
