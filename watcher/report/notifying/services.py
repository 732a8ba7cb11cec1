"""Sending through apprise. Only for the courier's process, whose logging and requests it alters."""

from __future__ import annotations

import hashlib
import logging
import smtplib
import socket
import ssl
import sys
from typing import Any

import requests
from apprise import Apprise, NotifyFormat, NotifyType
from apprise.conversion import convert_between
from apprise.plugins import N_MGR, url_to_dict

from watcher.config.checks import PLACEHOLDER
from watcher.config.receivers import scheme_of
from watcher.report.notifying import digest
from watcher.report.notifying.digest import Form
from watcher.report.notifying.errands import TOO_SLOW, Letter
from watcher.report.notifying.guard import Guard
from watcher.report.safety import one_line

# apprise sends these plain text, which they read as Markdown.
_READ_MARKDOWN = frozenset(("Discord", "Fluxer", "Guilded", "Mattermost", "Revolt", "Zulip"))
# Below this length a service that takes HTML is a chat, and knows only a few tags.
_SHORTEST_MAIL = 20_000
_TITLE_MARKUP = 30
_FAULTS: dict[type[BaseException], str] = {
    ConnectionRefusedError: "refused the connection",
    TimeoutError: TOO_SLOW,
    socket.gaierror: "has a name that was not found",
    ssl.SSLCertVerificationError: "has a certificate that is not trusted",
    ssl.SSLError: "could not agree on encryption",
    smtplib.SMTPAuthenticationError: "refused the user name or password",
    smtplib.SMTPRecipientsRefused: "refused a recipient",
    smtplib.SMTPSenderRefused: "refused the sender",
    smtplib.SMTPNotSupportedError: "does not offer the encryption or login that was asked for",
}


def is_native(url: str) -> bool:
    """Whether an http address is a service's own, such as Slack's."""
    parsed = url_to_dict(url)  # type: ignore[no-untyped-call]
    # The Apprise API is known by the path /notify/ alone, which anybody's webhook may share.
    return bool(parsed) and parsed["schema"] not in ("apprise", "apprises")


def fault_in(url: str) -> str | None:
    if scheme_of(url) not in N_MGR:
        return "names a service that apprise does not know"
    if not N_MGR[scheme_of(url)].enabled:
        return "names a service that needs a package which is not installed"
    if not PLACEHOLDER.search(url) and Apprise.instantiate(url) is None:
        return "is not an address that its service can use"
    return None


def send(url: str, letter: Letter, guard: Guard, reached: set[str]) -> str | None:
    """Returns the problem, if there was one. Recipients that accept are added to `reached`."""
    service: Any = Apprise.instantiate(url)
    if service is None:
        return fault_in(url) or "is not an address that its service can use"
    witness = _Witness(guard)
    _remember_recipients(service, reached)
    if service.notify(**composed(service, letter)):
        return None
    return witness.problem


def composed(service: Any, letter: Letter) -> dict[str, Any]:
    """The arguments of the service's `notify`."""
    form = _form(service)
    is_misnamed = form is Form.MARKDOWN and service.service_name in _READ_MARKDOWN
    source = None if is_misnamed else NotifyFormat(form.value)
    sent_as = service.resolve_format(source)
    title = digest.title(letter)
    if service.title_maxlen > 0:
        title = one_line(title, service.title_maxlen)
    room = service.body_maxlen
    if service.title_maxlen <= 0 or service.overflow_amalgamate_title:
        if len(title) + _TITLE_MARKUP > room // 4:
            title = ""
        room -= len(title) + _TITLE_MARKUP if title else 0

    def converted(body: str) -> str:
        """Done here, as some services' plugins take the text for their own format as it is."""
        return str(convert_between(source, sent_as, body)) if source else body  # type: ignore[no-untyped-call]

    def fits(body: str) -> bool:
        if 0 < service.body_max_line_count <= body.count("\n") + bool(title):
            return False
        if source:
            body = service.dialect_convert(converted(body), sent_as)
        # Some services count bytes.
        return bool(len(body.encode()) <= room)

    body = digest.body(letter, form, fits)
    return {
        "title": title,
        "body": converted(body),
        "body_format": sent_as if source else None,
        "notify_type": NotifyType.INFO,
        "overflow": "upstream" if fits(body) else "truncate",
    }


def _form(service: Any) -> Form:
    usual = service.resolve_format()
    if service.service_name in _READ_MARKDOWN:
        return Form.MARKDOWN
    if usual == NotifyFormat.HTML and service.body_maxlen >= _SHORTEST_MAIL:
        return Form.HTML
    # Where there is a choice, text is safer: every chat has a Markdown of its own.
    is_markdown_only = service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.MARKDOWN
    return Form.MARKDOWN if is_markdown_only else Form.TEXT


def _remember_recipients(service: Any, reached: set[str]) -> None:
    """apprise skips those that have the message, but forgets them when its process ends."""

    def mark(key: object) -> str:
        return hashlib.sha256(repr(key).encode()).hexdigest()[:16]

    service.is_delivered = lambda key, *_, **__: mark(key) in reached
    service.mark_delivered = lambda key, *_, **__: reached.add(mark(key))


class _Witness(logging.Handler):
    """Learns why a message failed, which apprise only logs, in words that may hold secrets."""

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self.problem = "did not accept the message"
        logger = logging.getLogger("apprise")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(self)
        unguarded = requests.adapters.HTTPAdapter.send

        def guarded(adapter: Any, request: Any, **options: Any) -> requests.Response:
            with guard.http_request(request.url):
                response = unguarded(adapter, request, **options)
            if not response.ok:
                self.problem = f"answered HTTP {response.status_code}"
            return response

        requests.adapters.HTTPAdapter.send = guarded  # type: ignore[method-assign, assignment]

    def emit(self, record: logging.LogRecord) -> None:
        error = sys.exception()
        while error:
            known = (words for kind, words in _FAULTS.items() if isinstance(error, kind))
            self.problem = next(known, self.problem)
            error = error.__context__
