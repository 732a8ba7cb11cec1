"""The courier's process: an message on stdin, a result on stdout."""

from __future__ import annotations

import os
import sys
import threading

import msgspec
from msgspec.structs import replace

from watcher.config.receivers import is_http
from watcher.notify import services, webhook
from watcher.notify.guard import SocketGuard
from watcher.notify.messages import (
    TOO_SLOW,
    DeliveryResult,
    Detail,
    Message,
    Notification,
    SendFailure,
)

_PRIVATE = "is at a private address, which only the operator can let a watch reach"


def _attempt(message: Message, guard: SocketGuard, reached: set[str]) -> DeliveryResult:
    if message.is_heartbeat:
        with guard.http_request(message.url):
            failure = webhook.ping(message.url, message.seconds)
        return DeliveryResult(failure.problem if failure else None)
    if message.notification is None:
        return DeliveryResult(services.fault_in(message.url))
    is_webhook = is_http(message.url) and (
        message.is_webhook or not services.is_native(message.url)
    )
    witness = services.FailureRecorder(guard)

    def send(notification: Notification) -> SendFailure | None:
        if not is_webhook:
            return services.send(message.url, notification, witness, reached)
        with guard.http_request(message.url):
            return webhook.post(message.url, notification, message.secret, message.seconds)

    for detail in list(Detail) if message.notification.changes else [Detail.FULL]:
        failure = send(replace(message.notification, detail=detail))
        if failure is None:
            return DeliveryResult(detail=detail)
        result = DeliveryResult(failure.problem, is_refusal=failure.is_refusal, detail=detail)
        if not failure.is_refusal:
            break
    return result


def main() -> None:
    message = msgspec.json.decode(sys.stdin.buffer.read(), type=Message)
    out, sys.stdout = sys.stdout.buffer, sys.stderr
    guard, reached = SocketGuard(message.trust), set(message.reached)
    guard.install()
    result = DeliveryResult(TOO_SLOW)

    def attempt() -> None:
        nonlocal result
        try:
            result = _attempt(message, guard, reached)
        except Exception as error:
            result = DeliveryResult(f"could not be sent to ({type(error).__name__})")

    worker = threading.Thread(target=attempt, daemon=True)
    worker.start()
    worker.join(message.seconds)
    told = DeliveryResult(_PRIVATE) if result.problem and guard.has_refused else result
    out.write(msgspec.json.encode(replace(told, reached=tuple(reached))))
    out.flush()
    # A library's threads must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    main()
