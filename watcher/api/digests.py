"""Digests: one message for many watches, on a schedule."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from secrets import token_hex
from typing import Any

from watcher import clock
from watcher.api import health
from watcher.config.checks import checked
from watcher.config.parse import parse_settings, settings_to_dict
from watcher.config.receiver_names import receiver_name
from watcher.config.receivers import successors
from watcher.config.schedule import is_cron, next_due, parse_duration
from watcher.config.schema import Settings, receivers
from watcher.config.shown_settings import hide_secrets, restore_secrets
from watcher.config.trust import Trust
from watcher.errors import (
    AlreadyRunningError,
    IdTakenError,
    NotFoundError,
    SettingError,
    UsageError,
)
from watcher.records import Record
from watcher.store import digests, listing, runs, watches
from watcher.store.database import Store, StorePath
from watcher.store.digests import DegradedWatch, Overview, StoredDigest
from watcher.utils import count, timestamp
from watcher.watches.due import FALLBACK_SCHEDULE

DEFAULT_SCHEDULE = "1w"
RETRY_AFTER = timedelta(minutes=5)
OVERDUE_AFTER = timedelta(hours=6)
LONGEST_SILENCE = timedelta(days=7, hours=6)
"""A week, with room for a late cron job and for daylight saving."""
SECONDS_TO_WAIT = 60
"""For another process that is sending the digest."""

_KEYS = ("notify", "tags", "schedule")
_INTERRUPTED = "Its last send was interrupted."

Grant = Callable[[Settings], Trust]
"""What a new receiver is trusted with. Raises UsageError if it is not allowed."""


@dataclass(frozen=True)
class Digest(Record):
    name: str
    receiver: str
    """A name by which a person can recognise it."""
    notify: dict[str, str]
    """The receiver's `url`, and any `name` and `secret`. Secrets are hidden."""
    tags: list[str]
    """It covers the watches that have any of them. Without tags it covers all."""
    schedule: str | None
    watches: int
    waiting: int
    """How many changes the next message would hold."""
    last_sent: str | None
    next_due: str | None
    problem: str | None
    """Why it has not been delivered."""


@dataclass(frozen=True)
class DigestResult(Record):
    digest: str
    messages: int = 0
    """How many were accepted. It is 0 if there was nothing to tell."""
    changes: int = 0
    degraded: int = 0
    shortened: int = 0
    """How many of the messages the receiver accepted only in a short form."""
    waiting: int = 0
    error: str | None = None

    @property
    def outcome(self) -> str:
        """In words, for a send that did not fail."""
        if not self.messages:
            return "nothing new, so nothing was sent"
        said = [f"sent {count(self.changes, 'change')} in {count(self.messages, 'message')}"]
        said += [f"{self.shortened} in a short form"] if self.shortened else []
        said += [f"{count(self.degraded, 'watch')} degraded"] if self.degraded else []
        return "; ".join(said)


def create_digest(
    name: str, given: Mapping[str, Any], *, grant: Grant = Trust.of_operator, db: StorePath = None
) -> Digest:
    """`given` has `notify`, and may have `tags` and `schedule`. It covers changes from now on."""
    try:
        checked("id", name)
    except UsageError:
        raise SettingError(
            f"{name[:80]!r} cannot be a digest's name; use up to 64 letters, digits, dots, dashes "
            "and underscores, as in weekly-vendors.",
            "digest",
        ) from None
    settings = _settings(given, Settings(schedule=DEFAULT_SCHEDULE))
    trust, now = grant(settings), clock.stamp()
    _check_new(settings)
    digest = StoredDigest(name, settings, trust, token_hex(24), now, now)
    with Store(db) as store, store.transaction():
        if digests.find(store, name):
            raise IdTakenError(f"There is already a digest {name!r}; choose another name.")
        digests.save(store, digest)
        return _describe(store, digest)


def edit_digest(
    name: str, given: Mapping[str, Any], *, grant: Grant = Trust.of_operator, db: StorePath = None
) -> Digest:
    """Queued changes stay queued. If the receiver is replaced, the new one gets them."""
    with Store(db) as store, _locked(store, name, SECONDS_TO_WAIT) as digest:
        old = digest.settings
        new = digest.settings = _settings(given, old)
        (was,), (now,) = receivers(old), receivers(new)
        if (now.url, now.secret) != (was.url, was.secret):
            digest.trust = grant(new)
            _check_new(new, old)
        # A new receiver gets a new message. A corrected address keeps the one that was partly sent.
        if any(corrected is None for _, corrected in successors([was.url], [now.url])):
            digest.pending = None
        if new.schedule != old.schedule:
            digest.scheduled_from = clock.stamp()
        digests.save(store, digest)
        return _describe(store, digest)


def _settings(given: Mapping[str, Any], old: Settings) -> Settings:
    for key in given.keys() - _KEYS:
        raise UsageError(f"A digest has no setting {key[:40]!r}; give notify, tags or schedule.")
    if isinstance(given.get("notify"), str | Mapping):
        given = {**given, "notify": [given["notify"]]}
    settings = parse_settings(restore_secrets(given, old), old)
    if len(settings.notify) != 1:
        raise UsageError("A digest needs one receiver; for two receivers, create two digests.")
    if any(r.kinds or r.url_patterns or r.match or r.when for r in receivers(settings)):
        raise UsageError("A digest's receiver takes no filters; choose its watches with tags.")
    return settings


def _check_new(new: Settings, old: Settings | None = None) -> None:
    # Imported late: it is slow to load, and `watcher run --due` usually does not need it.
    from watcher.watches.receivers import check_new

    check_new(new, old)


def delete_digest(name: str, *, db: StorePath = None) -> int:
    """Returns how many changes waited for it."""
    with Store(db) as store, _locked(store, name, SECONDS_TO_WAIT):
        waiting = digests.count_waiting(store, name)
        digests.delete(store, name)
        return waiting


def get_digest(name: str, *, db: StorePath = None) -> Digest:
    with Store(db) as store:
        return _describe(store, digests.get(store, name))


def list_digests(*, db: StorePath = None) -> list[Digest]:
    with Store(db) as store:
        return [_describe(store, digest) for digest in digests.every(store)]


def digest_secret(name: str, *, db: StorePath = None) -> str:
    """The signing key for a webhook that has no `secret`. Show it only to the operator."""
    with Store(db) as store:
        return digests.get(store, name).secret


def send_digest_trial(name: str, *, db: StorePath = None) -> DigestResult:
    from watcher.notify.digests import send_trial

    with Store(db) as store:
        error = send_trial(digests.get(store, name))
        waiting = digests.count_waiting(store, name)
    return DigestResult(name, messages=0 if error else 1, waiting=waiting, error=error)


def send_digest(name: str, *, db: StorePath = None) -> DigestResult:
    """Send it now, unless it has no changes and no degraded watches."""
    with Store(db) as store:
        seen = digests.get(store, name)
        with _locked(store, name, SECONDS_TO_WAIT) as digest:
            # If another process has just sent it, this send does not repeat the degraded watches.
            return _send(store, digest, is_asked_for=digest == seen)


def send_due_digests(*, db: StorePath = None) -> Iterator[DigestResult]:
    """Send the digests that are due. Skip any that another process is sending."""
    with Store(db) as store:
        for name in [each.name for each in digests.every(store) if _is_due(each)]:
            with suppress(AlreadyRunningError, NotFoundError), _locked(store, name) as digest:
                if _is_due(digest):
                    yield _send(store, digest, is_asked_for=False)


@contextmanager
def _locked(
    store: Store, name: str, wait: float = runs.LOCK_WAIT_SECONDS
) -> Iterator[StoredDigest]:
    """Lock the digest, and yield its current state."""
    # The name becomes part of a file name, so the look-up checks it first.
    lock = runs.locked(store, f"{digests.get(store, name).name}+digest", wait)
    with ExitStack() as held:
        try:
            held.enter_context(lock)
        except AlreadyRunningError:
            raise AlreadyRunningError(
                f"The digest {name!r} is being sent; try again when that has ended."
            ) from None
        yield digests.get(store, name)


def _send(store: Store, digest: StoredDigest, *, is_asked_for: bool) -> DigestResult:
    from watcher.notify.digests import DigestSender

    now, scheduled = clock.now(), _scheduled_at(digest)
    is_scheduled, has_failed = scheduled is not None and scheduled <= now, bool(digest.tried_at)
    digest.tried_at, digest.problem = timestamp(now), None
    digests.save(store, digest)
    sender, overview = DigestSender(store, digest), None
    sender.resend_pending()
    if not digest.problem:
        overview, found = _overview(store, digest), sender.waiting()
        degraded = {each.watch for each in overview.degraded}
        has_news = found or degraded - {*digest.degraded}
        # A message with no changes shows the receiver that the digest still works.
        is_owed = (
            (is_asked_for and degraded)
            or has_failed
            or (is_scheduled and _is_silent_too_long(digest, now))
        )
        if has_news or (is_owed and not sender.messages):
            sender.send(overview, found)
        digest.degraded = [each for each in digest.degraded if each in degraded]
    if not digest.problem:
        digest.tried_at = None
        if is_scheduled:
            digest.scheduled_from = timestamp(_last_due(digest, now))
    digests.save(store, digest)
    return DigestResult(
        digest.name,
        messages=sender.messages,
        changes=sender.changes,
        degraded=len(overview.degraded) if overview else 0,
        shortened=sender.shortened,
        waiting=digests.count_waiting(store, digest.name),
        error=digest.problem,
    )


def _overview(store: Store, digest: StoredDigest) -> Overview:
    since = digest.sent_at or digest.created_at
    covered = health.describe_all(store, watches.with_tags(store, digest.settings.tags))
    successes = listing.last_successes(store)
    degraded = []
    for watch in sorted(covered, key=lambda each: each.id):
        if watch.node:
            problem = "It runs on a scrapyd node, so its changes do not reach this digest."
            degraded.append(DegradedWatch(watch.id, watch.health, problem))
        elif watch.has_problem and not watch.paused:
            degraded.append(DegradedWatch(watch.id, watch.health, watch.problem or ""))
    return Overview(
        since=since,
        until=clock.stamp(),
        watches=len(covered),
        checked=sum((successes.get(watch.id) or "") >= since for watch in covered),
        degraded=degraded,
    )


def _next_after(digest: StoredDigest, moment: datetime) -> datetime | None:
    if digest.settings.schedule is None:
        return None
    try:
        return next_due(digest.settings.schedule, moment)
    except UsageError:
        return next_due(FALLBACK_SCHEDULE, moment)


def _last_due(digest: StoredDigest, now: datetime) -> datetime:
    """A late send must not delay the next, or a weekly cron job could miss a weekly digest."""
    schedule = digest.settings.schedule
    if schedule is None or is_cron(schedule):
        return now
    return now - (now - datetime.fromisoformat(digest.scheduled_from)) % parse_duration(schedule)


def _is_silent_too_long(digest: StoredDigest, now: datetime) -> bool:
    """Whether skipping this send would leave the digest silent for over LONGEST_SILENCE."""
    last = datetime.fromisoformat(digest.sent_at or digest.created_at)
    return (_next_after(digest, now) or now) - last > LONGEST_SILENCE


def _scheduled_at(digest: StoredDigest) -> datetime | None:
    start, now = datetime.fromisoformat(digest.scheduled_from), clock.now()
    due = _next_after(digest, start)
    # A start in the future means that the clock was set back.
    return now if due and start > now else due


def _due_at(digest: StoredDigest) -> datetime | None:
    """The scheduled time, or the retry time if the last send failed or was killed."""
    if digest.tried_at is None:
        return _scheduled_at(digest)
    tried = datetime.fromisoformat(digest.tried_at)
    retry = tried + RETRY_AFTER
    return clock.now() if tried > clock.now() else min(retry, _next_after(digest, tried) or retry)


def _is_due(digest: StoredDigest) -> bool:
    due = _due_at(digest)
    return due is not None and due <= clock.now()


def _describe(store: Store, digest: StoredDigest) -> Digest:
    due = _due_at(digest)
    (shown,) = hide_secrets(settings_to_dict(digest.settings))["notify"]
    return Digest(
        name=digest.name,
        receiver=receiver_name(receivers(digest.settings)[0]),
        notify={"url": shown} if isinstance(shown, str) else shown,
        tags=list(digest.settings.tags),
        schedule=digest.settings.schedule,
        watches=len(watches.with_tags(store, digest.settings.tags)),
        waiting=digests.count_waiting(store, digest.name),
        last_sent=digest.sent_at,
        next_due=timestamp(due) if due else None,
        problem=_problem(store, digest, due),
    )


def _problem(store: Store, digest: StoredDigest, due: datetime | None) -> str | None:
    if digest.problem:
        return digest.problem
    if digest.tried_at:
        with suppress(AlreadyRunningError), _locked(store, digest.name, wait=0) as current:
            return current.problem or (_INTERRUPTED if current.tried_at else None)
    elif due and clock.now() > due + OVERDUE_AFTER:
        return f"It was due at {timestamp(due)}; `watcher web` or `watcher run --due` sends it."
    return None
