"""Connections that bound an answer's headers. Twisted bounds each line, but not their number."""

from __future__ import annotations

from typing import Any

from scrapy.core.downloader.handlers.http11 import (
    _LenientHTTP11ClientFactory,
    _LenientHTTP11ClientProtocol,
)
from twisted.python.failure import Failure
from twisted.web._newclient import HEADER, STATUS

from watcher.download.failures import BadAnswerError

MAX_HEADER_BYTES = 256 * 1024


class _BoundedProtocol(_LenientHTTP11ClientProtocol):
    _received = 0

    def request(self, request: Any) -> Any:
        answer = super().request(request)
        self._received = 0
        parser: Any = self._parser
        # Twisted's 16 KB for a line is less than some sites' Content-Security-Policy.
        parser.MAX_LENGTH = 2 * MAX_HEADER_BYTES
        return answer

    def dataReceived(self, data: bytes) -> None:
        untyped: Any = super()
        untyped.dataReceived(data)
        self._received += len(data)
        in_headers = self._parser is not None and self._parser.state in (STATUS, HEADER)
        if in_headers and self._received > MAX_HEADER_BYTES:
            reason = f"the headers are over {MAX_HEADER_BYTES >> 10} KB"
            untyped._giveUp(Failure(BadAnswerError(reason)))  # type: ignore[no-untyped-call]


class BoundedFactory(_LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> _BoundedProtocol:
        return _BoundedProtocol(self._quiescentCallback)  # type: ignore[no-untyped-call]
