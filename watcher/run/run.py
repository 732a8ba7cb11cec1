"""One run of a watch, from taking its lock to letting go of it."""

from __future__ import annotations

import logging
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from watcher.config.credentials import shown_url, without_login
from watcher.config.parse import parse_settings
from watcher.config.trust import Trust
from watcher.errors import WatcherError, describe_error
from watcher.records import Fetch, FetchResult, Outcome, StoppedBy, Summary
from watcher.run import after_commit, commit, ending, heartbeat, notifying, publishing
from watcher.run.alerts import HealthRecorder
from watcher.run.confirmation import pending_pages
from watcher.run.start import begin
from watcher.run.state import RunState
from watcher.store import runs, watches
from watcher.store.database import Store
from watcher.subprocesses import WorkerProcess
from watcher.watches.checks import Options, checked
from watcher.watches.feed_folders import feed_folder

logger = logging.getLogger(__name__)


class Run:
    """Owns the store's connection, and closes it in `finish` or when it cannot begin."""

    def __init__(self, store: Store, watch_id: str, overrides: Options, *, reset: bool) -> None:
        with ExitStack() as held:
            held.callback(store.close)
            held.enter_context(runs.locked(store, watch_id))
            # Read under the lock, so that it is as the last run left it.
            watch = watches.get(store, watch_id)
            # A mistake in the overrides is the caller's, and says nothing of the watch.
            self.settings = checked(overrides, watch.settings) if overrides else watch.settings
            try:
                self.settings = checked({}, self.settings)
                if overrides:
                    watch.trust |= Trust.of_operator(parse_settings(overrides))
                folder = feed_folder(store, watch_id, self.settings)
                self.state = begin(store, watch, self.settings, folder, reset=reset)
            except Exception as error:
                ending.record_refusal(store, watch, self.settings, error)
                raise
            self._held = held.pop_all()
        self.fetched = 0

    def share_the_process(self) -> None:
        """Long work then goes to a process of its own, since a thread would slow the others."""
        self.state.reader.aside = self._held.enter_context(WorkerProcess())

    def outset(self) -> dict[str, Any]:
        """What this run compares against."""
        state = self.state
        known = [page for page in state.pages if page.reference]
        return {
            "watch": state.watch.id,
            "url": self.settings.url and shown_url(without_login(self.settings.url)),
            "run": state.number,
            "baseline": state.site.baseline if state.site else not known,
            "baseline_run": max((page.memory.read_run for page in known), default=None),
            "known_pages": len(known),
        }

    def expected(self) -> int:
        """How many more fetches are in sight."""
        return self.state.site.expected() if self.state.site else 0

    def has_waiting_pages(self) -> bool:
        return bool(self.state.site and self.state.site.has_waiting_pages())

    def record(self, fetch: Fetch, look: FetchResult) -> FetchResult:
        """Take in one reply. Returns it as the run understands it."""
        self.fetched += 1
        if fetch.for_target or self.state.site is None:
            self.state.targets.record(fetch, look)
            return look
        look = self.state.site.screen(fetch, look)
        self.state.site.record(fetch, look)
        return look

    def further_checks(self) -> list[Fetch]:
        """Every target once more, and the pages that are waiting for `stability_checks`."""
        state = self.state
        pending = pending_pages(state.site, state.reader, self.settings) if state.site else []
        return state.targets.fetches() + pending

    def is_page(self, fetch: Fetch, look: FetchResult) -> bool:
        """As opposed to a broken link, a download, or a redirect out of scope."""
        site = self.state.site
        if fetch.for_target or site is None:
            return True
        if look.outcome is Outcome.READ:
            return site.home is None or site.covers(look.url)
        return look.outcome is Outcome.FAILED or site.reference(fetch.key) is not None

    def may_follow(self, fetch: Fetch, url: str) -> bool:
        site = self.state.site
        return fetch.for_target or site is None or site.may_follow(fetch, url)

    def time_is_up(self) -> None:
        self.state.stopped_by = self.state.stopped_by or StoppedBy.MAX_SECONDS

    def fail(self, error: BaseException) -> None:
        """Cut the run short: it will record nothing."""
        self.state.stopped_by = StoppedBy.ERROR
        self.blame(error)

    def blame(self, error: BaseException) -> None:
        """Let the run go on, but not end as a success."""
        if self.state.error is None:
            self.state.error = describe_error(error)
            self.state.log.crashed(error)

    def cancel(self) -> None:
        if self.state.stopped_by is not StoppedBy.ERROR:
            self.state.stopped_by = StoppedBy.CANCELLED
            self.state.error = "The run was cancelled; the next one will report what it missed."

    def finish(self) -> Summary:
        """Judge, commit and publish. Never raises: a failure is in the summary."""
        with self._held:
            try:
                summary = commit.close(self.state)
            except Exception as error:
                self._log(error)
                self.fail(error)
                summary = commit.abandon(self.state)
            self.state.forget_pages()
            saved = summary.error, len(summary.warnings)
            self._attempt(partial(_publish, summary), summary)
            if self.state.stopped_by is not StoppedBy.CANCELLED:
                self._attempt(partial(notifying.pass_on_orphans, summary), summary)
                self._attempt(notifying.send_waiting, summary)
            if not self.state.cut_short:
                for step in after_commit.STEPS:
                    self._attempt(step, summary)
            if self.state.stopped_by is not StoppedBy.CANCELLED:
                self._attempt(partial(_tell_health, summary), summary)
            if not summary.error and not self.state.cut_short:
                self._attempt(heartbeat.ping, summary)
            if (summary.error, len(summary.warnings)) != saved:
                commit.save_quietly(self.state, summary)
            with suppress(WatcherError):
                ending.save_log(self.state.store, self.state.log, summary)
        return self.state.reader.redactor.record(summary)

    def _attempt(self, step: after_commit.Step, summary: Summary) -> None:
        try:
            summary.warnings += step(self.state) or []
        except Exception as error:
            self._log(error)
            self.blame(error)
            summary.error = summary.error or describe_error(error)

    @staticmethod
    def _log(error: Exception) -> None:
        if not isinstance(error, WatcherError):
            logger.exception("The run could not be closed")


def _publish(summary: Summary, state: RunState) -> None:
    publishing.publish(state.store, state.watch, state.settings, summary)


def _tell_health(summary: Summary, state: RunState) -> None:
    health = HealthRecorder(state.store, state.watch, state.settings, state.number)
    if health.ended(state.error):
        health.send(to_failing=False)
        _publish(summary, state)
