"""One run of a watch, from taking its lock to letting go of it."""

from __future__ import annotations

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from watcher.config.schema import Settings
from watcher.errors import UsageError, WatcherError, describe_error
from watcher.model import StoppedBy, Summary
from watcher.noise.rules import Rules
from watcher.report.folder import check_writable
from watcher.runs import clock, closing, publishing
from watcher.runs.looks import Fetch, Look, Outcome
from watcher.runs.reader import Reader
from watcher.runs.site import SiteCrawl
from watcher.runs.sitemaps import SitemapWalk
from watcher.runs.state import RunState
from watcher.runs.watches import Options, checked, feed_folder
from watcher.store import addresses, pages, runs, watches
from watcher.store.database import Store

logger = logging.getLogger(__name__)


class Run:
    """Owns the store's connection, and closes it in `finish` or when it cannot begin."""

    def __init__(self, store: Store, watch_id: str, overrides: Options) -> None:
        with ExitStack() as held:
            held.callback(store.close)
            held.callback(runs.lock(store, watch_id).release)
            # Read under the lock, so that it is as the last run left it.
            watch = watches.get(store, watch_id)
            self.settings: Settings = checked(overrides, watch.settings)
            self.folder: Path = feed_folder(store, watch_id, self.settings)
            _check_files(self.settings, self.folder)
            number = runs.begin(store, watch_id, clock.stamp())
            reader = Reader(store, watch_id, Rules.from_settings(self.settings))
            self.state = RunState(store, watch, self.settings, number, reader)
            self._load_site()
            self._held = held.pop_all()
        self.fetched = 0

    def _load_site(self) -> None:
        state = self.state
        assert self.settings.url
        state.site = SiteCrawl(
            self.settings.url,
            self.settings,
            state.watch.memory,
            run=state.number,
            reader=state.reader,
            addresses=addresses.load(state.store, state.watch.id),
            pages={page.key: page for page in pages.load(state.store, state.watch.id)},
        )
        state.sitemaps = SitemapWalk(state.site, state.watch.memory, state.warnings)

    def outset(self) -> dict[str, Any]:
        """What this run compares against."""
        state = self.state
        known = [page for page in state.site.pages.values() if page.reference] if state.site else []
        return {
            "watch": state.watch.id,
            "url": self.settings.url,
            "run": state.number,
            "baseline": bool(state.site and state.site.baseline),
            "baseline_run": max((page.memory.read_run for page in known), default=None),
            "known_pages": len(known),
        }

    def expected(self) -> int:
        """How many more fetches are in sight."""
        return self.state.site.expected() if self.state.site else 0

    def record(self, fetch: Fetch, look: Look) -> Look:
        """Take in one reply. Returns it as the run understands it."""
        assert self.state.site
        look = self.state.site.screen(fetch, look)
        self.state.site.record(fetch, look)
        self.fetched += 1
        return look

    def is_page(self, fetch: Fetch, look: Look) -> bool:
        """As opposed to a broken link, a download, or a redirect out of scope."""
        site = self.state.site
        assert site
        if look.outcome is Outcome.READ:
            return site.home in (None, look.url) or site.scope.contains(look.url)
        return look.outcome is Outcome.FAILED or site.reference(fetch.key) is not None

    def may_follow(self, fetch: Fetch, url: str) -> bool:
        return self.state.site is None or self.state.site.may_follow(fetch, url)

    def time_is_up(self) -> None:
        self.state.stopped_by = self.state.stopped_by or StoppedBy.MAX_SECONDS

    def fail(self, error: BaseException) -> None:
        """Cut the run short: it will record nothing."""
        self.state.stopped_by = StoppedBy.ERROR
        self.blame(error)

    def blame(self, error: BaseException) -> None:
        """Let the run go on, but not end as a success."""
        self.state.error = self.state.error or describe_error(error)

    def cancel(self) -> None:
        if self.state.stopped_by is not StoppedBy.ERROR:
            self.state.stopped_by = StoppedBy.CANCELLED
            self.state.error = "The run was cancelled; the next one will report what it missed."

    def finish(self) -> Summary:
        """Judge, commit and publish. Never raises: a failure is in the summary."""
        with self._held:
            try:
                summary = closing.close(self.state)
            except Exception as error:
                self._log(error)
                self.fail(error)
                summary = closing.abandon(self.state)
            try:
                publishing.publish(self.state, summary, self.folder)
            except Exception as error:
                self._log(error)
                summary.error = summary.error or describe_error(error)
                closing.save_quietly(self.state, summary)
        return summary

    @staticmethod
    def _log(error: Exception) -> None:
        if not isinstance(error, WatcherError):
            logger.exception("The run could not be closed")


def _check_files(settings: Settings, folder: Path) -> None:
    if settings.ca_bundle:
        import ssl

        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(settings.ca_bundle)
        except OSError as error:
            raise UsageError(
                f"ca_bundle {settings.ca_bundle} cannot be read; name a file of PEM certificates."
            ) from error
    check_writable(folder)
