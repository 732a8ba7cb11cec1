"""The end of a run: judge, commit, then publish, notify, seal and index."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from watcher import clock
from watcher.errors import WatcherError, describe_error
from watcher.records import Outcome, StoppedBy, Summary
from watcher.run import after_commit, messages
from watcher.run.commit import commit
from watcher.run.judge import judge_run
from watcher.run.run import Run
from watcher.run.summary import cut_short_summary, summarize
from watcher.store import runs
from watcher.tuning import give_back_memory

logger = logging.getLogger(__name__)

MANY_PAGES = 1000
MANY_BLOCKS = 20_000

Step = Callable[[Run, Summary], Summary]
"""One that fails loses nothing: the next run catches up."""


def finish(run: Run) -> Summary:
    """Never raises: a failure is in the summary."""
    with run.resources:
        summary = _take_steps(run, run.summary or announce(run), _closing_steps(run))
        with suppress(WatcherError):
            after_commit.save_log(run.store, run.log, summary)
    return run.documents.redactor.record(summary)


def announce(run: Run) -> Summary:
    """The first half of `finish`. A run that keeps assets fetches them between the two."""
    summary = _judge_and_commit(run)
    _forget_pages(run)
    steps: list[Step] = [after_commit.load_changes, after_commit.write_feeds]
    if run.stopped_by is not StoppedBy.CANCELLED:
        steps += messages.pass_on_orphans, messages.send_waiting
    run.summary = _take_steps(run, summary, steps)
    return run.summary


def add_warnings(run: Run, warnings: list[str]) -> None:
    """After `announce`."""
    assert run.summary
    run.summary = run.summary.with_warnings(warnings)
    _save_quietly(run, run.summary)


def _closing_steps(run: Run) -> list[Step]:
    if run.stopped_by is StoppedBy.CANCELLED or run.is_temporary:
        return []
    if run.cut_short:
        return [after_commit.tell_health]
    return [*after_commit.ARCHIVING, after_commit.tell_health, messages.send_heartbeat]


def _take_steps(run: Run, summary: Summary, steps: list[Step]) -> Summary:
    saved = summary
    for step in steps:
        try:
            summary = step(run, summary)
        except Exception as error:
            _log(error)
            run.record_error(error)
            summary = replace(summary, error=summary.error or describe_error(error))
    if (summary.error, summary.warnings) != (saved.error, saved.warnings):
        _save_quietly(run, summary)
    return summary


def _judge_and_commit(run: Run) -> Summary:
    if not run.cut_short:
        try:
            judged = judge_run(run)
            summary = summarize(run, judged)
            for incident in filter(None, judged.incidents.values()):
                state = "Waiting" if incident.is_waiting else "Failed"
                name = f"{incident.title}: " if incident.title else ""
                run.add_to_log("warning", f"{state}: {name}{incident.reason}.", incident.url)
            summary = commit(run, judged, summary)
        except Exception as error:
            _log(error)
            run.fail(error)
        else:
            # An error that no page explains counts against the run itself.
            run.error = run.error if any(judged.incidents.values()) else summary.error
            return summary
    for result in run.site.results.values() if run.site else ():
        if result.outcome is Outcome.FAILED:
            run.add_to_log("warning", f"Failed: {result.reason}.", result.url)
    summary = cut_short_summary(run)
    _save_quietly(run, summary)
    return summary


def _forget_pages(run: Run) -> None:
    """To make room for publishing."""
    is_large = max(len(run.pages), run.fetched) > MANY_PAGES
    run.site, run.sitemaps, run.pages = None, None, {}
    if run.documents.forget_documents() > MANY_BLOCKS or is_large:
        give_back_memory()


def _save_quietly(run: Run, summary: Summary) -> None:
    """If this fails too, the next run marks this one as killed."""
    with suppress(WatcherError):
        runs.finish(run.store, summary, clock.stamp())


def _log(error: Exception) -> None:
    if not isinstance(error, WatcherError):
        logger.exception("The run could not be closed")
