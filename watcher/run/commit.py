"""Closing a run: the verdicts first, then one transaction that moves everything together."""

from __future__ import annotations

from contextlib import suppress
from datetime import datetime, timedelta

from watcher import clock
from watcher.errors import WatcherError
from watcher.records import Outcome, Page, PageStatus, Presence, Summary
from watcher.run import health_checks, notifying
from watcher.run.alerts import HealthRecorder, stamped
from watcher.run.judge import SiteJudge
from watcher.run.ledger import Ledger
from watcher.run.state import RunState
from watcher.run.summary import blank_summary, summarize
from watcher.run.targets.judge import judge_targets
from watcher.store import (
    addresses,
    captures,
    changes,
    held_back,
    incidents,
    outbox,
    pages,
    readings,
    runs,
    sitewide,
    versions,
    watches,
)
from watcher.store.captures import RUNS_KEPT
from watcher.utils import timestamp
from watcher.verdicts.health import Results

HELD_BACK_FOR = timedelta(days=90)


def close(state: RunState) -> Summary:
    if state.cut_short:
        return abandon(state)
    ledger = Ledger(state.number)
    site_was_read = _judge_site(state, ledger)
    judge_targets(state.targets, ledger, state.settings, state.reader, resets=state.resets)
    results = health_checks.page_results(ledger, state.site, state.reader, state.settings)
    summary = summarize(state, ledger, results, is_site_down=bool(state.site and not site_was_read))
    if summary.error and not any(results.values()):
        state.error = summary.error
    for page, failure in ledger.failures.items():
        state.log.add("warning", f"{_name(page)}: {failure.reason}.", page.url)
    now = clock.now()
    ledger.changes = stamped(state.watch, state.number, ledger.changes, timestamp(now))
    messages = notifying.messages(state, ledger)
    state.reader.flush()
    with state.store.transaction():
        if not state.is_trial:
            if site_was_read:
                _commit_site(state)
            _commit_pages(state, ledger, timestamp(now))
        _commit(state, ledger, summary, now)
        outbox.add(state.store, messages)
        if not state.is_trial:
            _commit_health(state, ledger, results)
    return summary


def _name(page: Page) -> str:
    name = f"The target {page.title!r}" if page.target else "A page"
    return f"{name} failed" if page.status is PageStatus.FAILED else f"{name} was read, but"


def _commit_health(state: RunState, ledger: Ledger, results: Results) -> None:
    untried = health_checks.untried(ledger)
    incidents.rename(state.store, state.watch.id, health_checks.renamed(state.targets))
    recorder = HealthRecorder(state.store, state.watch, state.settings, state.number)
    recorder.record("pages", results, lambda each: each.key in untried or not each.url)


def abandon(state: RunState) -> Summary:
    """End a run that records nothing and moves no reference."""
    summary = blank_summary(state)
    for look in state.site.looks.values() if state.site else ():
        if look.outcome is Outcome.FAILED:
            state.log.add("warning", f"A page failed: {look.reason}.", look.url)
    save_quietly(state, summary)
    return summary


def save_quietly(state: RunState, summary: Summary) -> None:
    """For a run that has failed already. If this fails too, the next run marks it as killed."""
    with suppress(WatcherError):
        runs.finish(state.store, summary, clock.stamp())


def _judge_site(state: RunState, ledger: Ledger) -> bool:
    """Returns whether any of the site was read."""
    if state.site is None:
        for page in state.pages:
            if page.status and not page.target:
                ledger.set_status(page, None)
        return False
    return SiteJudge(
        state.site,
        ledger,
        settings=state.settings,
        reader=state.reader,
        store=state.store,
        watch_id=state.watch.id,
        incidents=state.incidents,
        is_trial=state.is_trial,
    ).judge()


def _commit_site(state: RunState) -> None:
    site, memory = state.site, state.watch.memory
    assert site and state.sitemaps
    moved = site.frontier.addresses if memory.start_url != site.url else site.frontier.touched
    addresses.save(state.store, state.watch.id, moved.values())
    state.sitemaps.remember(memory)
    memory.start_url, memory.home, memory.leads_to = site.url, site.home, site.start_leads_to
    memory.reach = site.reach
    memory.has_unread_pages = state.settings.max_pages is None and site.frontier.left_unread()


def _commit_pages(state: RunState, ledger: Ledger, now: str) -> None:
    store, watch_id, number = state.store, state.watch.id, state.number
    pages.save(store, watch_id, ledger.pages | dict.fromkeys(ledger.reset))
    versions.add(store, watch_id, number, ledger.versions)
    pages.mark_seen(store, ledger.read_pages(), now)
    sitewide.add(store, watch_id, number, ledger.sitewide)
    captures.stood_until(store, ledger.replaced)
    captures.drop_stale(store, watch_id, number - RUNS_KEPT + 1)
    readings.keep_only(store, watch_id, _readings_in_use(state))
    if ledger.read_pages() or not state.settings.reset_state:
        state.watch.memory.reset_state_done = state.settings.reset_state


def _commit(state: RunState, ledger: Ledger, summary: Summary, now: datetime) -> None:
    store, watch_id, number = state.store, state.watch.id, state.number
    changes.add(store, ledger.changes)
    held_back.add(store, watch_id, number, timestamp(now), ledger.held)
    # By the run before too, so that one run with its clock far ahead drops nothing.
    began = min(run.started_at for run in runs.recent(store, watch_id, 2))
    held_back.drop_older(store, watch_id, timestamp(datetime.fromisoformat(began) - HELD_BACK_FOR))
    watches.save_memory(store, watch_id, state.watch.memory)
    runs.finish(store, summary, timestamp(now))


def _readings_in_use(state: RunState) -> set[str]:
    listed = state.site.pages.values() if state.site else ()
    return {
        state.reader.key(capture)
        for page in listed
        if page.presence is Presence.LIVE
        for capture in (page.reference, page.candidate)
        if capture
    }
