"""How a watch is doing, when it is due, and its figures for a monitoring system."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from watcher import clock
from watcher.config.credentials import without_login
from watcher.config.parse import settings_to_dict
from watcher.config.schedule import next_due
from watcher.config.secrets import hide_secrets
from watcher.provenance import services
from watcher.provenance.services.queue import Waiting
from watcher.records import (
    Cause,
    ChangeKind,
    Health,
    PageStatus,
    Problem,
    RunRecord,
    Subject,
    Watch,
)
from watcher.report.wording import problem_sentence
from watcher.store import changes, outbox, pages, review, runs, secrets, watches
from watcher.store.database import Store, StorePath
from watcher.store.runs import RunOutcome
from watcher.store.services import Service
from watcher.store.watches import StoredWatch
from watcher.utils import timestamp
from watcher.verdicts.health import grouped, remedy_for
from watcher.watches.due import due_at, due_since, schedule_error, schedule_of
from watcher.watches.feed_folders import feed_folder

RUNS_TO_LOOK_BACK = 5
PAGES_PER_FAILURE = 10
"""A watch is degraded when one page in this many has gone on failing."""
PROBLEMS_IN_SUMMARY = 3
MAX_PROBLEMS = 50
MIN_LATENESS = timedelta(seconds=1)
MAX_LATENESS = timedelta(hours=6)


def last_run(store: Store, watch_id: str) -> RunRecord | None:
    return next((run for run in runs.recent(store, watch_id, 2) if run.finished_at), None)


def due_watches(*, db: StorePath = None, on_nodes: bool = False) -> list[str]:
    """The ids of the watches to run now, the longest waiting first."""
    due = {}
    with Store(db) as store:
        for watch in watches.every(store):
            if not on_nodes and watches.find_placement(store, watch.id):
                continue
            if (when := due_since(store, watch)) and not runs.is_running(store, watch.id):
                due[watch.id] = when
    return sorted(due, key=due.__getitem__)


def describe(store: Store, watch: StoredWatch) -> Watch:
    last, due = last_run(store, watch.id), due_at(store, watch)
    running = runs.is_running(store, watch.id)
    known = pages.count(store, watch.id)
    problems = _problems(store, watch)
    health, problem = _health(store, watch, problems, known, due, running)
    waiting = services.waiting(store, watch.id, watch.settings) + _waiting_messages(store, watch.id)
    placement = watches.find_placement(store, watch.id)
    described = Watch(
        id=watch.id,
        url=watch.settings.url and without_login(watch.settings.url),
        tags=list(watch.settings.tags),
        settings=hide_secrets(settings_to_dict(watch.settings)),
        created_at=watch.created_at,
        feed_dir=str(feed_folder(store, watch.id, watch.settings)),
        pages=known,
        health=health,
        problem=problem,
        problems=problems[:MAX_PROBLEMS],
        running=running,
        paused=watch.settings.paused,
        waiting=[each.to_dict() for each in waiting],
        last_run=last,
        next_run=timestamp(due) if due else None,
        unreviewed=review.count_unread(store, review.Scope(watches=[watch.id])),
        node=placement.node if placement else None,
    )
    return secrets.redactor(store, watch.id).record(described)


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
    store: Store,
    watch: StoredWatch,
    problems: list[Problem],
    known: int,
    due: datetime | None,
    running: bool,
) -> tuple[Health, str | None]:
    placement = watches.find_placement(store, watch.id)
    if placement and placement.error:
        return Health.FAILING, placement.error
    if error := schedule_error(watch):
        return Health.FAILING, f"It runs once a day until its schedule is mended: {error}"
    recent = runs.recent(store, watch.id, RUNS_TO_LOOK_BACK)
    if recent and not recent[0].finished_at and not running:
        return Health.FAILING, runs.KILLED
    # One cancelled run says nothing of how the watch is doing.
    last = next((run.summary for run in recent if not run.was_interrupted), None)
    failing = [each for each in problems if not each.waiting]
    # Waiting mends neither a selector that has never matched, nor a missing browser.
    lasting = [
        each
        for each in failing
        if each.runs >= watch.settings.alert_after
        or each.cause in (Cause.NO_MATCH, Cause.NO_BROWSER)
    ]
    awaited = [each for each in problems if each.waiting]
    is_degraded = _degrades(lasting, known - len(watch.settings.targets))
    has_failed = last and last.error and (failing or not awaited)
    lacks_only_browser = all(each.cause is Cause.NO_BROWSER for each in failing)
    if last and has_failed and not (is_degraded and (last.pages_ok or lacks_only_browser)):
        remedies = (each.remedy for each in failing if each.reason in (last.error or ""))
        return Health.FAILING, f"{last.error} {next(remedies, '')}".rstrip()
    message = _sentences([each for each in lasting if each.subject is not Subject.LINK] + awaited)
    if is_degraded:
        return Health.DEGRADED, message
    if due and not running and _is_overdue(watch, due):
        return Health.OVERDUE, f"It was due at {timestamp(due)}."
    return Health.WAITING if awaited else Health.OK if last or placement else Health.NEW, message


def _degrades(lasting: list[Problem], known_pages: int) -> bool:
    failed = sum(each.count for each in lasting if each.subject is Subject.PAGE)
    return (failed > 0 and failed * PAGES_PER_FAILURE >= known_pages) or any(
        each.subject not in (Subject.PAGE, Subject.LINK) for each in lasting
    )


def _is_overdue(watch: StoredWatch, due: datetime) -> bool:
    """Cron is never punctual: a watch is overdue once it has missed half an interval."""
    lateness = (next_due(schedule_of(watch), due) - due) / 2
    return clock.now() > due + min(max(lateness, MIN_LATENESS), MAX_LATENESS)


def _sentences(problems: list[Problem]) -> str | None:
    sentences = [problem_sentence(each) for each in problems[:PROBLEMS_IN_SUMMARY]]
    if len(problems) > PROBLEMS_IN_SUMMARY:
        sentences.append("`watcher log` has the rest.")
    return " ".join(sentences) or None


@dataclass(frozen=True)
class Statistics:
    """The counts include the keys whose value is 0."""

    watch: Watch
    runs: dict[str, int]
    pages: dict[str, int]
    changes: dict[str, int]
    backlog: dict[str, int]
    last_success: str | None


def statistics(*, db: StorePath = None) -> list[Statistics]:
    with Store(db) as store:
        return [_statistics(store, watch) for watch in watches.every(store)]


def _statistics(store: Store, stored: StoredWatch) -> Statistics:
    watch = describe(store, stored)
    backlog: Counter[str] = Counter()
    for waiting in watch.waiting:
        backlog[waiting["service"]] += waiting["count"]
    return Statistics(
        watch=watch,
        runs=_filled(runs.count_by_outcome(store, watch.id), *RunOutcome),
        pages=_filled(pages.count_by_status(store, watch.id), *PageStatus),
        changes=_filled(changes.count_by_kind(store, watch.id), *ChangeKind),
        backlog=_filled(backlog, *Service, "notifications"),
        last_success=runs.last_success(store, watch.id),
    )


def _filled(counts: Mapping[Any, int], *keys: str) -> dict[str, int]:
    return {str(key): counts.get(key, 0) for key in keys}


def _waiting_messages(store: Store, watch_id: str) -> list[Waiting]:
    count = sum(outbox.counts(store, watch_id).values())
    if not count:
        return []
    reason = " ".join(outbox.problems(store, watch_id)) or "They have not been tried yet."
    return [Waiting("notifications", count, reason)]
