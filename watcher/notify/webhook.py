"""Plain HTTP: a webhook's changes as signed JSON, and the heartbeat."""

import hmac
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from watcher.download import http
from watcher.notify.messages import DeliveryResult, Detail, Notification
from watcher.records import Change
from watcher.report.records import json_text

_MAX_REPLY_BYTES = 20_000_000
_PAGES_IN_SHORT_FORM = 10


def post(url: str, notification: Notification, secret: str, seconds: float) -> DeliveryResult:
    body = json_text(_payload(notification)).encode()
    headers = {
        "Content-Type": "application/json",
        "X-Watcher-Delivery": notification.id,
        "X-Watcher-Signature": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}",
    }
    return _request(url, seconds, body, headers)


def ping(url: str, seconds: float) -> DeliveryResult:
    return _request(url, seconds, None, {})


def _payload(notification: Notification) -> dict[str, Any]:
    run = {"watch": notification.watch, "run": notification.run}
    if not notification.changes:
        return {**run, "test": True, "changes": []}
    if notification.detail is Detail.FULL:
        return {**run, "changes": notification.changes}
    changes = notification.changes if notification.detail is Detail.SHORT else []
    return {**run, "truncated": True, "changes": [_without_text(change) for change in changes]}


def _without_text(change: Change) -> Change:
    event = change.event
    if event:
        no_lines = {"addedLines": [], "removedLines": [], "unifiedDiff": "", "truncated": True}
        event = {**event, "oldValue": None, "newValue": None, "diff": event["diff"] | no_lines}
    pages = change.pages[:_PAGES_IN_SHORT_FORM]
    return replace(change, title="", fields={}, sections=[], pages=pages, event=event, note=None)


def _request(
    url: str, seconds: float, body: bytes | None, headers: dict[str, str]
) -> DeliveryResult:
    address = url if url.isascii() else safe_url_string(url)
    try:
        reply = http.request(
            address, seconds=seconds, body=body, headers=headers, max_bytes=_MAX_REPLY_BYTES
        )
    except http.HttpError as error:
        # A certificate's fault may name the host.
        return DeliveryResult(str(error).replace(f"'{urlsplit(url).hostname}'", "its host"))
    return DeliveryResult() if 200 <= reply.status < 300 else DeliveryResult.of_status(reply.status)
