"""Sending through apprise. Only for the sender's process, whose logging and requests it alters."""

import hashlib
import json
import logging
import smtplib
import socket
import ssl
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import requests
from apprise import Apprise, NotifyFormat, NotifyType
from apprise.conversion import convert_between
from apprise.plugins import N_MGR, url_to_dict

from watcher.config.checks import PLACEHOLDER
from watcher.config.receivers import scheme_of
from watcher.notify import digest_text, formatting, push
from watcher.notify.formatting import Fits, MessageFormat
from watcher.notify.guard import SocketGuard
from watcher.notify.messages import TOO_SLOW, DeliveryResult, Notification
from watcher.report.safety import one_line

# apprise sends these plain text, which they read as Markdown.
_READ_MARKDOWN = {
    **dict.fromkeys(("Discord", "Fluxer", "Guilded"), MessageFormat.DISCORD),
    **dict.fromkeys(("Mattermost", "Revolt", "Stoat", "Zulip"), MessageFormat.MARKDOWN),
}
# Below this length a service that takes HTML is a chat, and knows only a few tags.
_SHORTEST_MAIL = 20_000
_TITLE_MARKUP = 30
# Room for "(2 of 3)" in the title of a digest that is split.
_PART_NUMBER = 20
_PLAIN_TITLES = ("E-Mail", "ntfy", "Gotify", "Pushover", "Bark", "Pushbullet", "JSON", "Form")
# These services take less than apprise allows. Apple and Google push at most 4,096 bytes, which
# the title and the service's own keys share.
_PUSH_BYTES = 3000
_BODY_BYTES = {
    "Bark": _PUSH_BYTES,
    "Gorush": _PUSH_BYTES,
    "OneSignal": _PUSH_BYTES,
    "Parse Platform": _PUSH_BYTES,
    "Pushy": _PUSH_BYTES,
    "Signal API": 2000,
    "Viber": 7000,
    "ntfy": 4000,
}
# apprise turns more than 8,000 bytes of JSON into an attachment, which a server may refuse.
# There a letter outside ASCII takes six bytes. The rest is for the topic.
_NTFY_JSON_BYTES = 7500
_UNUSABLE = "is not an address that its service can use"
_PROBLEMS: dict[type[BaseException], str] = {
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


class FailureRecorder(logging.Handler):
    """Records why a message failed. apprise only logs that, and its log may hold secrets."""

    def __init__(self, guard: SocketGuard) -> None:
        super().__init__()
        self.failure: DeliveryResult | None = None
        logger = logging.getLogger("apprise")
        logger.setLevel(logging.DEBUG)
        logger.addHandler(self)
        unguarded = requests.adapters.HTTPAdapter.send

        def guarded(adapter: Any, request: Any, **options: Any) -> requests.Response:
            with guard.http_request(request.url):
                response = unguarded(adapter, request, **options)
            if not response.ok:
                self.failure = DeliveryResult.of_status(response.status_code)
            return response

        requests.adapters.HTTPAdapter.send = guarded  # type: ignore[method-assign, assignment]

    def emit(self, record: logging.LogRecord) -> None:
        error = sys.exception()
        while error:
            self.failure = _failure(error) or self.failure
            error = error.__context__


def _failure(error: BaseException) -> DeliveryResult | None:
    if isinstance(error, smtplib.SMTPResponseException):
        # 552 is for size, and may come before the text is sent.
        is_for_content = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        if is_for_content or error.smtp_code == 552:
            return DeliveryResult(f"answered SMTP {error.smtp_code}", is_refusal=True)
    known = (DeliveryResult(words) for kind, words in _PROBLEMS.items() if isinstance(error, kind))
    return next(known, None)


def is_native(url: str) -> bool:
    """Whether an http URL belongs to a service that apprise knows, such as Slack."""
    parsed = url_to_dict(url)  # type: ignore[no-untyped-call]
    # The Apprise API is known by the path /notify/ alone, which anybody's webhook may share.
    return bool(parsed) and parsed["schema"] not in ("apprise", "apprises")


def check_url(url: str) -> str | None:
    if scheme_of(url) not in N_MGR:
        return "names a service that apprise does not know"
    if not N_MGR[scheme_of(url)].enabled:
        return "names a service that needs a package which is not installed"
    if not PLACEHOLDER.search(url) and Apprise.instantiate(url) is None:
        return _UNUSABLE
    return None


def send(
    url: str, notification: Notification, recorder: FailureRecorder, reached: set[str]
) -> DeliveryResult:
    """Recipients that accept are added to `reached`."""
    service: Any = Apprise.instantiate(url)
    if service is None:
        return DeliveryResult(check_url(url) or _UNUSABLE)
    recorder.failure = None
    _remember_recipients(service, reached)
    if service.notify(**notify_arguments(service, notification)):
        return DeliveryResult()
    return recorder.failure or DeliveryResult("did not accept the message")


def split(url: str, notification: Notification) -> DeliveryResult:
    """How a digest must be split for the service."""
    service = Apprise.instantiate(url)
    if service is None:
        return DeliveryResult(check_url(url) or _UNUSABLE)
    layout = _layout(service, notification)

    def fits(body: str) -> bool:
        return layout.fits(body + " " * _PART_NUMBER)

    return DeliveryResult(sizes=digest_text.split(notification, layout.form, fits))


class _Layout(NamedTuple):
    form: MessageFormat
    title: str
    fits: Fits
    arguments: Callable[[str], dict[str, Any]]


def notify_arguments(service: Any, notification: Notification) -> dict[str, Any]:
    """The arguments of the service's `notify`."""
    form, title, fits, arguments = _layout(service, notification)
    is_push = push.is_push(service)
    if notification.digest:
        return arguments(digest_text.body(notification, form, fits, is_push=is_push))
    if is_push and notification.changes:
        push.open_on_tap(service, push.link_of(formatting.ranked(notification)[0]))
    body = formatting.body(notification, form, fits, is_push=is_push and bool(title))
    if not title and fits(signed := formatting.signed(body, notification, form)):
        body = signed
    return arguments(body)


def _layout(service: Any, notification: Notification) -> _Layout:
    form, name = _message_format(service), str(service.service_name)
    source = None if name in _READ_MARKDOWN else NotifyFormat(form.value)
    sent_as = service.resolve_format(source)
    # In bytes, which is safe for the services that count characters too.
    room: int = min(service.body_maxlen, _BODY_BYTES.get(name, service.body_maxlen))
    title = ""
    if service.title_maxlen > 0 and notification.digest:
        title = one_line(digest_text.title(notification), service.title_maxlen)
    elif service.title_maxlen > 0:
        is_plain = name in _PLAIN_TITLES
        title = formatting.title(notification, service.title_maxlen, is_plain=is_plain)
    if title and service.overflow_amalgamate_title:
        taken = len(title.encode()) + _TITLE_MARKUP
        title, room = ("", room) if taken > room // 4 else (title, room - taken)
    first_line = ""
    if notification.digest and not title:
        first_line = f"{formatting.escaped(digest_text.title(notification), form)}\n\n"

    def converted(body: str) -> str:
        """Done here, as some services' plugins take the text for their own format as it is."""
        return str(convert_between(source, sent_as, body)) if source else body  # type: ignore[no-untyped-call]

    def fits(body: str) -> bool:
        body = first_line + body
        if 0 < service.body_max_line_count <= body.count("\n") + bool(title):
            return False
        if source:
            body = service.dialect_convert(converted(body), sent_as)
        if name == "ntfy" and len(json.dumps(title + body)) > _NTFY_JSON_BYTES:
            return False
        return len(body.encode()) <= room

    def arguments(body: str) -> dict[str, Any]:
        return {
            "title": title,
            "body": converted(first_line + body),
            "body_format": sent_as if source else None,
            "notify_type": NotifyType.INFO,
            "overflow": "upstream" if fits(body) else "truncate",
        }

    return _Layout(form, title, fits, arguments)


def _message_format(service: Any) -> MessageFormat:
    usual = service.resolve_format()
    if service.service_name in _READ_MARKDOWN:
        return _READ_MARKDOWN[service.service_name]
    if usual == NotifyFormat.HTML and service.body_maxlen >= _SHORTEST_MAIL:
        return MessageFormat.HTML
    # Where there is a choice, text is safer: every chat has a Markdown of its own.
    is_markdown_only = service.resolve_format(NotifyFormat.TEXT) == NotifyFormat.MARKDOWN
    return MessageFormat.MARKDOWN if is_markdown_only else MessageFormat.TEXT


def _remember_recipients(service: Any, reached: set[str]) -> None:
    """apprise skips those that have the message, but forgets them when its process ends."""

    def mark(key: object) -> str:
        return hashlib.sha256(repr(key).encode()).hexdigest()[:16]

    service.is_delivered = lambda key, *_, **__: mark(key) in reached
    service.mark_delivered = lambda key, *_, **__: reached.add(mark(key))
