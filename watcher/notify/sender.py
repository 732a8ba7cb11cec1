"""Sends one message: to a webhook as signed JSON, to a heartbeat URL, or through apprise.

Use it only in the child process, because it guards that process's sockets permanently.
"""

import dataclasses
import hmac
import threading
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import asdict, replace
from w3lib.url import safe_url_string

from watcher.config.receivers import is_http
from watcher.download import http
from watcher.notify import services
from watcher.notify.digest_text import by_watch
from watcher.notify.focus import focused
from watcher.notify.guard import SocketGuard
from watcher.notify.messages import TOO_SLOW, DeliveryResult, Detail, Message, Notification
from watcher.records import Change
from watcher.report.records import json_text

_MAX_REPLY_BYTES = 20_000_000
_DIGEST_BYTES = 1_000_000
_PAGES_IN_SHORT_FORM = 10
_PRIVATE = "is at a private address, which only the operator can let a watch reach"


def send(message: Message, seconds: float) -> DeliveryResult:
    guard, reached = SocketGuard(message.trust), set(message.reached)
    guard.install()
    result = DeliveryResult(TOO_SLOW)

    def attempt() -> None:
        nonlocal result
        try:
            result = _attempt(message, seconds, guard, reached)
        except Exception as error:
            result = DeliveryResult(f"could not be sent to ({type(error).__name__})")

    # In a thread, so that the recipients that were reached are known even if a later one hangs.
    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(seconds)
    final = DeliveryResult(_PRIVATE) if result.problem and guard.has_refused else result
    return replace(final, reached=tuple(reached))


def _attempt(
    message: Message, seconds: float, guard: SocketGuard, reached: set[str]
) -> DeliveryResult:
    url = message.url
    if message.is_heartbeat:
        return _request(url, seconds, guard, body=None, headers={})
    if message.notification is None:
        return DeliveryResult(services.check_url(url))
    is_webhook = is_http(url) and (message.is_webhook or not services.is_native(url))
    if message.notification.is_draft:
        if is_webhook:
            return DeliveryResult(sizes=_split(message.notification))
        return services.split(url, message.notification)
    recorder = services.FailureRecorder(guard)
    for detail in _details(message.notification):
        notification = replace(message.notification, detail=detail)
        if is_webhook:
            body = json_text(_payload(notification)).encode()
            headers = _webhook_headers(notification, body, message.secret)
            result = _request(url, seconds, guard, body, headers)
        else:
            result = services.send(url, focused(notification), recorder, reached)
        if not result.is_refusal:
            break
    return replace(result, detail=detail)


def _details(notification: Notification) -> list[Detail]:
    """A digest that is refused is halved, and only a single entry is shortened."""
    if notification.digest:
        is_single = len(by_watch(notification.changes)) == 1
        return [Detail.FULL, Detail.SHORT] if is_single else [Detail.FULL]
    return list(Detail) if notification.changes else [Detail.FULL]


def _split(notification: Notification) -> list[int]:
    """How many of a digest's entries each POST takes."""
    sizes, room = list[int](), 0
    for entry in by_watch(notification.changes):
        size = len(json_text(entry).encode())
        if size > room:
            sizes.append(0)
            room = _DIGEST_BYTES
        sizes[-1] += 1
        room -= size
    return sizes


def _webhook_headers(notification: Notification, body: bytes, secret: str) -> dict[str, str]:
    return {
        "Content-Type": "application/json",
        "X-Watcher-Delivery": notification.id,
        "X-Watcher-Signature": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}",
    }


def _payload(notification: Notification) -> dict[str, Any]:
    run = {"watch": notification.watch, "run": notification.run}
    overview = notification.overview
    if notification.digest:
        run = {"digest": notification.digest, **(asdict(overview) if overview else {})}
    if not notification.changes and not overview:
        return {**run, "test": True, "changes": []}
    if notification.detail is Detail.FULL:
        matches = [each for each in notification.reasons if each.word or each.where == "unread"]
        return {**run, "changes": notification.changes} | ({"matches": matches} if matches else {})
    changes = notification.changes if notification.detail is Detail.SHORT else []
    return {**run, "truncated": True, "changes": [_without_text(change) for change in changes]}


def _without_text(change: Change) -> Change:
    event = change.event
    if event:
        no_lines = {"addedLines": [], "removedLines": [], "unifiedDiff": "", "truncated": True}
        event = {**event, "oldValue": None, "newValue": None, "diff": event["diff"] | no_lines}
    pages = change.pages[:_PAGES_IN_SHORT_FORM]
    change = dataclasses.replace(change, title="", headline="", fields={}, sections=[], items=[])
    return dataclasses.replace(change, pages=pages, event=event, note=None)


def _request(
    url: str, seconds: float, guard: SocketGuard, body: bytes | None, headers: dict[str, str]
) -> DeliveryResult:
    address = url if url.isascii() else safe_url_string(url)
    try:
        with guard.http_request(url):
            reply = http.request(
                address, seconds=seconds, body=body, headers=headers, max_bytes=_MAX_REPLY_BYTES
            )
    except http.HttpError as error:
        # A certificate error may name the host, which can be a secret.
        return DeliveryResult(str(error).replace(f"'{urlsplit(url).hostname}'", "its host"))
    return DeliveryResult() if 200 <= reply.status < 300 else DeliveryResult.of_status(reply.status)
