"""A watch's health, and which watches are due."""

from collections.abc import Sequence
from datetime import datetime

from watcher import clock
from watcher.config.credentials import without_login
from watcher.config.parse import settings_to_dict
from watcher.config.redaction import Redactor
from watcher.config.shown_settings import hide_secrets
from watcher.errors import NotFoundError
from watcher.provenance import services
from watcher.provenance.services.queue import Waiting
from watcher.records import (
    Cause,
    Health,
    Problem,
    RunRecord,
    Subject,
    Watch,
)
from watcher.report.wording import problem_sentence
from watcher.store import listing, outbox, runs, secrets, watches
from watcher.store.database import Store, StorePath
from watcher.store.listing import Details
from watcher.store.watches import StoredWatch
from watcher.utils import timestamp
from watcher.verdicts.health import grouped, remedy_for
from watcher.watches.due import due_at, due_by, is_overdue, schedule_error
from watcher.watches.feed_folders import feed_folder

RUNS_TO_LOOK_BACK = 5
PAGES_PER_FAILURE = 10
"""A watch is degraded when one page in this many has gone on failing."""
PROBLEMS_IN_SUMMARY = 3
MAX_PROBLEMS = 50


def last_run(store: Store, watch_id: str) -> RunRecord | None:
    return next((run for run in runs.recent(store, watch_id, 2) if run.finished_at), None)


def due_watches(*, db: StorePath = None, on_nodes: bool = False) -> list[str]:
    """The ids of the watches to run now, the longest waiting first."""
    with Store(db) as store:
        timings, now = listing.timings(store), clock.now()
        due = {
            each.id: when
            for each in timings
            if (on_nodes or each.node is None) and (when := due_by(each, now))
            if not runs.is_running(store, each.id)
        }
    return sorted(due, key=due.__getitem__)


def describe(store: Store, watch: StoredWatch) -> Watch:
    if described := describe_all(store, [watch]):
        return described[0]
    raise NotFoundError(f"The watch {watch.id!r} has just been deleted or renamed.")


def describe_all(store: Store, stored: Sequence[StoredWatch]) -> list[Watch]:
    """A watch that another process has just deleted is left out."""
    details = listing.details(store, [watch.id for watch in stored])
    redactors = secrets.redactors(store, {watch.id: watch.settings for watch in stored})
    return [_describe(store, w, details[w.id], redactors[w.id]) for w in stored if w.id in details]


def _describe(store: Store, watch: StoredWatch, details: Details, redactor: Redactor) -> Watch:
    """More queries are made only if the watch is failing, is running or has queued work."""
    newest = details.newest_run
    if newest and (newest.was_interrupted or not newest.finished_at):
        running = runs.is_running(store, watch.id)
        recent = runs.recent(store, watch.id, RUNS_TO_LOOK_BACK)
    else:
        running, recent = False, [redactor.record(newest)] if newest else []
    due = due_at(details.timing, clock.now())
    problems = _problems(store, watch) if details.has_incidents else []
    health, problem = _health(watch, details, recent, problems, due, running)
    waiting = services.waiting(store, watch.id, watch.settings)
    if details.has_messages:
        waiting += _waiting_messages(store, watch.id)
    described = Watch(
        id=watch.id,
        url=watch.settings.url and without_login(watch.settings.url),
        tags=list(watch.settings.tags),
        settings=hide_secrets(settings_to_dict(watch.settings)),
        created_at=watch.created_at,
        feed_dir=str(feed_folder(store, watch.id, watch.settings)),
        pages=details.pages,
        health=health,
        problem=problem,
        problems=problems[:MAX_PROBLEMS],
        running=running,
        paused=watch.settings.paused,
        waiting=[each.to_dict() for each in waiting],
        last_run=next((run for run in recent[:2] if run.finished_at), None),
        next_run=timestamp(due) if due else None,
        unreviewed=details.unreviewed,
        node=details.timing.node,
    )
    return redactor.record(described)


def _problems(store: Store, watch: StoredWatch) -> list[Problem]:
    """The most important first."""
    # `watcher notify` and edits empty a queue between runs.
    owed = {f"{Subject.RECEIVER} {key}" for key in outbox.counts(store, watch.id)}
    ongoing = [
        each
        for each in watches.incidents(store, watch.id).values()
        if not each.has_ended and (each.subject is not Subject.RECEIVER or each.key in owed)
        if each.subject is not Subject.SCREENSHOTS or watch.settings.screenshots
    ]
    lasting = watch.settings.alert_after
    problems = [
        Problem(
            subject=subject,
            cause=group[0].cause,
            reason=group[0].reason,
            remedy=remedy_for(group[0], watch.id),
            count=len(group),
            url=group[0].url or None,
            runs=min(each.runs for each in group),
            waiting=group[0].is_waiting,
        )
        for has_lasted in (True, False)
        for subject in Subject
        for group in grouped(
            e for e in ongoing if e.subject is subject and (e.runs >= lasting) == has_lasted
        )
    ]
    return sorted(problems, key=lambda problem: problem.waiting)


def _health(
    watch: StoredWatch,
    details: Details,
    recent: list[RunRecord],
    problems: list[Problem],
    due: datetime | None,
    running: bool,
) -> tuple[Health, str | None]:
    """`Row.has_trouble` must cover each cause of bad health here, other than the schedule."""
    if details.dispatch_error:
        return Health.FAILING, details.dispatch_error
    if error := schedule_error(watch.settings.schedule):
        return Health.FAILING, f"It runs once a day until its schedule is mended: {error}"
    if recent and not recent[0].finished_at and not running:
        return Health.FAILING, runs.KILLED
    # One cancelled run says nothing of how the watch is doing.
    last = next((run.summary for run in recent if not run.was_interrupted), None)
    failing = [each for each in problems if not each.waiting]
    # A selector that has never matched and a missing browser count at once: they will not recover.
    lasting = [
        each
        for each in failing
        if each.runs >= watch.settings.alert_after
        or each.cause in (Cause.NO_MATCH, Cause.NO_BROWSER)
    ]
    awaited = [each for each in problems if each.waiting]
    is_degraded = _degrades(lasting, details.pages - len(watch.settings.targets))
    has_failed = last and last.error and (failing or not awaited)
    lacks_only_browser = all(each.cause is Cause.NO_BROWSER for each in failing)
    if last and has_failed and not (is_degraded and (last.pages_ok or lacks_only_browser)):
        remedies = (each.remedy for each in failing if each.reason in (last.error or ""))
        return Health.FAILING, f"{last.error} {next(remedies, '')}".rstrip()
    message = _sentences([each for each in lasting if each.subject is not Subject.LINK] + awaited)
    if is_degraded:
        return Health.DEGRADED, message
    if due and not running and is_overdue(details.timing, clock.now()):
        return Health.OVERDUE, f"It was due at {timestamp(due)}."
    has_run = last or details.timing.node
    return Health.WAITING if awaited else Health.OK if has_run else Health.NEW, message


def _degrades(lasting: list[Problem], known_pages: int) -> bool:
    failed = sum(each.count for each in lasting if each.subject is Subject.PAGE)
    return (failed > 0 and failed * PAGES_PER_FAILURE >= known_pages) or any(
        each.subject not in (Subject.PAGE, Subject.LINK) for each in lasting
    )


def _sentences(problems: list[Problem]) -> str | None:
    sentences = [problem_sentence(each) for each in problems[:PROBLEMS_IN_SUMMARY]]
    if len(problems) > PROBLEMS_IN_SUMMARY:
        sentences.append("`watcher log` has the rest.")
    return " ".join(sentences) or None


def _waiting_messages(store: Store, watch_id: str) -> list[Waiting]:
    count = sum(outbox.counts(store, watch_id).values())
    if not count:
        return []
    reason = " ".join(outbox.problems(store, watch_id)) or "They have not been tried yet."
    return [Waiting("notifications", count, reason)]
