"""Why a download failed, in words for a person."""

from collections.abc import Iterator

from OpenSSL import SSL
from scrapy import exceptions
from service_identity import VerificationError
from twisted.internet.error import ConnectError, ConnectionClosed
from twisted.python.failure import Failure as TwistedFailure

from watcher.download.context import Refused
from watcher.records import Cause, Failure


class BadAnswerError(Exception):
    """An answer is past a limit, or damaged. The message is the reason."""


class TunnelError(Exception):
    """A proxy did not open the tunnel that it was asked for."""


_REASONS: dict[type[BaseException], str] = {
    exceptions.DownloadTimeoutError: "timed out",
    exceptions.DownloadConnectionRefusedError: "connection refused",
    exceptions.CannotResolveHostError: "host not found",
    exceptions.ResponseDataLossError: "the connection closed before the end of the body",
    exceptions.DownloadFailedError: "the connection closed without a valid answer",
    TunnelError: "the proxy refused the connection",
    ConnectError: "could not connect",
    ConnectionClosed: "the connection was lost",
}


def is_retryable(error: BaseException) -> bool:
    return isinstance(error, tuple(_REASONS)) and not _bad_answer(error) and not _tls_reason(error)


def is_down(status: int) -> bool:
    """A working site may well answer 401 or 404, as when a page asks who is signed in."""
    return status >= 500 or status in (408, 429)


def failure_of(error: BaseException) -> Failure:
    if isinstance(error, Refused):
        return error.failure or Failure(Cause.OUT_OF_TIME, str(error))
    if bad := _bad_answer(error):
        return Failure(Cause.UNREADABLE, str(bad))
    if tls := _tls_reason(error):
        return Failure(Cause.TLS, tls)
    if isinstance(error, (exceptions.StopDownload, exceptions.IgnoreRequest)):
        return Failure(Cause.UNREADABLE, "a Scrapy component dropped the request")
    known = (reason for kind, reason in _REASONS.items() if isinstance(error, kind))
    is_timeout = isinstance(error, exceptions.DownloadTimeoutError)
    return Failure(
        Cause.TIMEOUT if is_timeout else Cause.CONNECTION,
        next(known, f"the answer could not be read ({type(error).__name__})"),
    )


def _bad_answer(error: BaseException) -> BadAnswerError | None:
    return next((cause for cause in _causes(error) if isinstance(cause, BadAnswerError)), None)


def _tls_reason(error: BaseException) -> str | None:
    for cause in _causes(error):
        if isinstance(cause, VerificationError) or (
            isinstance(cause, SSL.Error) and "certificate verify failed" in str(cause)
        ):
            return "the TLS certificate is not trusted (see ca_bundle and verify_tls)"
        if isinstance(cause, SSL.Error):
            return "the TLS handshake failed"
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        for reason in getattr(error, "reasons", ()):
            if isinstance(reason, TwistedFailure):
                yield from _causes(reason.value)
        error = error.__cause__
