"""A plain webhook: the changes as JSON, signed."""

from __future__ import annotations

import hmac
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from watcher import http
from watcher.report.notifying.errands import Letter
from watcher.report.records import json_text

_MAX_REPLY_BYTES = 20_000_000


def post(url: str, letter: Letter, secret: str, seconds: float) -> str | None:
    """Returns the problem, if there was one."""
    trial = {} if letter.changes else {"test": True}
    payload = {"watch": letter.watch, "run": letter.run, **trial, "changes": letter.changes}
    body = json_text(payload).encode()
    headers = {
        "Content-Type": "application/json",
        "X-Watcher-Delivery": letter.id,
        "X-Watcher-Signature": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}",
    }
    address = url if url.isascii() else safe_url_string(url)
    try:
        reply = http.request(
            address, seconds=seconds, body=body, headers=headers, max_bytes=_MAX_REPLY_BYTES
        )
    except http.HttpError as error:
        # A certificate's fault may name the host.
        return str(error).replace(f"'{urlsplit(url).hostname}'", "its host")
    if 200 <= reply.status < 300:
        return None
    is_redirect = 300 <= reply.status < 400
    return f"answered HTTP {reply.status}" + ", a redirect, which is not followed" * is_redirect
