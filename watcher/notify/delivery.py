"""Sends a watch's messages: those in its outbox, trial messages, and its heartbeat."""

import math
import os
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from msgspec.structs import replace

from watcher.config.receivers import (
    check_form,
    is_http_address,
    receiver_key,
    refuse_local_features,
)
from watcher.config.schema import Receiver, Settings
from watcher.config.secrets import Secrets, shown_receiver
from watcher.config.trust import Trust, hosts_in
from watcher.errors import AlreadyRunningError, UsageError
from watcher.notify.messages import DeliveryResult, Detail, Message, Notification, send_message
from watcher.records import Record
from watcher.report.headlines import with_headlines
from watcher.store import outbox, runs
from watcher.store.database import Store
from watcher.store.secrets import signing_secret
from watcher.store.watches import StoredWatch, secrets_of
from watcher.utils import stable_id

_RECEIVERS_AT_ONCE = 8
_BUSY = "Another process is sending this watch's messages."

T = TypeVar("T")


@dataclass(frozen=True)
class TrialResult(Record):
    receiver: str
    """As it is shown, with its secrets hidden."""
    delivered: bool
    error: str | None = None


@dataclass(frozen=True)
class Backlog(Record):
    """The result of one attempt to send the messages that wait for a receiver."""

    watch: str
    receiver: str
    sent: int = 0
    waiting: int = 0
    error: str | None = None
    shortened: int = 0
    """How many of the sent messages the receiver accepted only in a short form."""


def deliver(
    store: Store, watch: StoredWatch, receivers: Sequence[Receiver], seconds: float = math.inf
) -> list[Backlog]:
    """Send each receiver's messages in order, until one fails or `seconds` have passed."""
    counts = outbox.counts(store, watch.id)
    pending = [each for each in _distinct(receivers) if receiver_key(each.url) in counts]
    if not pending:
        return []
    try:
        # No watch's id holds a plus sign.
        with runs.locked(store, f"{watch.id}+outbox"):
            return _in_parallel(
                partial(_deliver_to, store, watch, time.monotonic() + seconds), pending
            )
    except AlreadyRunningError:
        return [
            Backlog(watch.id, shown_receiver(each.url), 0, counts[receiver_key(each.url)], _BUSY)
            for each in pending
        ]


def send_trials(
    store: Store, watch: StoredWatch, receivers: Sequence[Receiver]
) -> list[TrialResult]:
    secret = signing_secret(store, watch.id)

    def trial(receiver: Receiver) -> TrialResult:
        notification = Notification(id=str(uuid.uuid4()), watch=watch.id)
        problem = send_to(watch.trust, receiver, notification, secret).problem
        return TrialResult(shown_receiver(receiver.url), problem is None, problem)

    return _in_parallel(trial, _distinct(receivers))


def _distinct(receivers: Sequence[Receiver]) -> list[Receiver]:
    """Entries with one address are one receiver."""
    first: dict[str, Receiver] = {}
    for receiver in receivers:
        first.setdefault(receiver.url, receiver)
    return list(first.values())


def _in_parallel(task: Callable[[Receiver], T], receivers: list[Receiver]) -> list[T]:
    with ThreadPoolExecutor(_RECEIVERS_AT_ONCE) as pool:
        return list(pool.map(task, receivers))


def _deliver_to(shared: Store, watch: StoredWatch, deadline: float, receiver: Receiver) -> Backlog:
    key, sent, shortened, problem = receiver_key(receiver.url), 0, 0, None
    refused: list[outbox.QueuedMessage] = []
    with Store(shared.path) as store:
        secret = signing_secret(store, watch.id)
        while time.monotonic() < deadline:
            message = _next_message(outbox.waiting(store, watch.id, key), refused)
            if message is None:
                break
            chosen = outbox.changes_of(store, message)
            notification = Notification(
                id=stable_id("delivery", *message.change_ids),
                watch=message.watch,
                run=message.run,
                changes=with_headlines(chosen),
                related=outbox.related_to(store, message, chosen),
                reasons=message.reasons,
            )
            result = send_to(watch.trust, receiver, notification, secret, message.reached)
            if not result.problem:
                outbox.remove(store, message)
                sent += 1
                shortened += result.detail is not Detail.FULL
                continue
            problem = result.problem
            outbox.note_failure(store, message, problem, result.reached, result.is_refusal)
            if not result.is_refusal:
                break
            refused.append(message)
        waiting = outbox.counts(store, watch.id).get(key, 0)
    return Backlog(watch.id, shown_receiver(receiver.url), sent, waiting, problem, shortened)


def _next_message(
    waiting: list[outbox.QueuedMessage], refused: list[outbox.QueuedMessage]
) -> outbox.QueuedMessage | None:
    """Pick the oldest message. After a refusal, pick the one with the fewest refusals.

    So one bad message does not block the queue. If a retry is refused again, stop for now.
    """
    if not refused:
        return next(iter(waiting), None)
    if any(message.refusals for message in refused[1:]):
        return None
    tried = {message.run for message in refused}
    others = (message for message in waiting if message.run not in tried)
    return min(others, key=lambda message: message.refusals, default=None)


def _trust_for(trust: Trust, written: str, filled: str) -> Trust:
    """A host that came from the environment was named by the operator."""
    return trust | Trust(tuple(set(hosts_in(filled)) - set(hosts_in(written))))


def send_to(
    trust: Trust,
    receiver: Receiver,
    notification: Notification,
    secret: str,
    reached: Sequence[str] = (),
) -> DeliveryResult:
    """The result's `problem` is a whole sentence that names the receiver."""
    secrets = Secrets(Settings(notify=(receiver,)), os.environ if trust.environment else {})
    name, url = shown_receiver(receiver.url), secrets.fill(receiver.url).strip()
    try:
        secrets.check()
        check_form(url)
        if not trust.environment:
            refuse_local_features(url)
    except UsageError as error:
        return DeliveryResult(f"The receiver {name} cannot be used. {error}")
    result = send_message(
        Message(
            url=url,
            notification=notification,
            trust=_trust_for(trust, receiver.url, url),
            secret=secrets.fill(receiver.secret or secret),
            is_webhook=bool(receiver.secret),
            reached=tuple(reached),
        )
    )
    if not result.problem:
        return result
    even = ", even to a short form" if result.is_refusal and notification.changes else ""
    return replace(result, problem=f"The receiver {name} {result.problem}{even}.")


def ping(watch: StoredWatch, settings: Settings) -> list[str]:
    """Request the heartbeat URL. Returns warnings, which never quote it, as it is a secret."""
    written = settings.heartbeat_url
    if not written:
        return []
    secrets = secrets_of(watch, Settings(heartbeat_url=written))
    try:
        secrets.check()
    except UsageError as error:
        return [f"heartbeat_url was not requested. {error}"]
    url = secrets.fill(written).strip()
    if not is_http_address(url):
        return ["heartbeat_url is not an http or https address once its variables are filled in."]
    message = Message(url=url, is_heartbeat=True, trust=_trust_for(watch.trust, written, url))
    problem = send_message(message).problem
    return [f"The service at heartbeat_url {problem}."] if problem else []
