"""Sends one message. Only for the child process, whose sockets it guards for good."""

import threading

from msgspec.structs import replace

from watcher.config.receivers import is_http
from watcher.notify import services, webhook
from watcher.notify.guard import SocketGuard
from watcher.notify.messages import TOO_SLOW, DeliveryResult, Detail, Message

_PRIVATE = "is at a private address, which only the operator can let a watch reach"


def send(message: Message) -> DeliveryResult:
    guard, reached = SocketGuard(message.trust), set(message.reached)
    guard.install()
    result = DeliveryResult(TOO_SLOW)

    def attempt() -> None:
        nonlocal result
        try:
            result = _attempt(message, guard, reached)
        except Exception as error:
            result = DeliveryResult(f"could not be sent to ({type(error).__name__})")

    # In a thread, so that the recipients that were reached are known even if a later one hangs.
    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(message.seconds)
    told = DeliveryResult(_PRIVATE) if result.problem and guard.has_refused else result
    return replace(told, reached=tuple(reached))


def _attempt(message: Message, guard: SocketGuard, reached: set[str]) -> DeliveryResult:
    url = message.url
    if message.is_heartbeat:
        with guard.http_request(url):
            return webhook.ping(url, message.seconds)
    if message.notification is None:
        return DeliveryResult(services.check_url(url))
    is_webhook = is_http(url) and (message.is_webhook or not services.is_native(url))
    recorder = services.FailureRecorder(guard)
    for detail in list(Detail) if message.notification.changes else [Detail.FULL]:
        notification = replace(message.notification, detail=detail)
        if is_webhook:
            with guard.http_request(url):
                result = webhook.post(url, notification, message.secret, message.seconds)
        else:
            result = services.send(url, notification, recorder, reached)
        if not result.is_refusal:
            break
    return replace(result, detail=detail)
