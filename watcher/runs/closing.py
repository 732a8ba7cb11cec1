"""Closing a run: the verdicts first, then one transaction that moves everything together."""

from __future__ import annotations

import uuid
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from watcher.errors import WatcherError
from watcher.model import Change, ChangeKind, PageStatus, Summary, timestamp
from watcher.runs import clock, notifying
from watcher.runs.judge import SiteJudge
from watcher.runs.ledger import Ledger
from watcher.runs.making import main_url
from watcher.runs.outages import commonest_error, outage_changes
from watcher.runs.state import RunState
from watcher.runs.summary import blank_summary, summarize
from watcher.runs.targets.judge import judge_targets
from watcher.store import (
    addresses,
    captures,
    changes,
    held_back,
    outbox,
    pages,
    readings,
    runs,
    sitewide,
    versions,
    watches,
)
from watcher.store.pages import Presence

HELD_BACK_FOR = timedelta(days=90)
RUNS_OF_BODIES_KEPT = 2


def close(state: RunState) -> Summary:
    if state.cut_short:
        return abandon(state)
    ledger = Ledger(state.number)
    site_was_read = _judge_site(state, ledger)
    judge_targets(state.targets, ledger, state.settings, state.reader)
    summary = summarize(state, ledger)
    _judge_health(state, ledger, summary, is_site_down=bool(state.site and not site_was_read))
    if state.resets:
        ledger.pages |= dict.fromkeys(state.pages)
    state.watch.memory.reset_state_done = state.settings.reset_state
    now = clock.now()
    ledger.changes = _stamped(state, ledger.changes, timestamp(now))
    messages = notifying.messages(state, ledger)
    state.reader.flush()
    with state.store.transaction():
        if site_was_read:
            _commit_site(state)
        _commit(state, ledger, summary, now)
        outbox.add(state.store, messages)
    return summary


def abandon(state: RunState) -> Summary:
    """End a run that records nothing and moves no reference."""
    summary = blank_summary(state)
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
    ).judge()


def _judge_health(state: RunState, ledger: Ledger, summary: Summary, *, is_site_down: bool) -> None:
    failed = [page for page in ledger.pages if page.status is PageStatus.FAILED]
    untried = [page for page in ledger.pages if page.status is PageStatus.UNVERIFIED]
    answered = [
        p for p in ledger.pages if p.status not in (PageStatus.FAILED, PageStatus.UNVERIFIED)
    ]
    known_failed = [page for page in failed if page.presence is Presence.LIVE]
    newcomers = (PageStatus.ADDED, None)
    known_answered = sum(page.status not in newcomers for page in answered)
    failure = None
    if is_site_down or not summary.pages_ok:
        where = failed[0].url if failed else "the watch"
        reason = commonest_error(failed or untried)
        mend = (
            "; if it has moved, use `watcher edit --url`"
            if reason.startswith("redirects to http")
            else ""
        )
        failure = f"Nothing could be read from {where}: {reason}{mend}."
    elif len(known_failed) > known_answered:
        failure = (
            f"{len(known_failed)} of {len(known_failed) + known_answered} known pages failed: "
            f"{commonest_error(known_failed)}."
        )
    summary.error = summary.error or failure
    ledger.changes += outage_changes(
        state.watch.memory,
        url=main_url(state.settings),
        failed=failed,
        answered=answered,
        untried=untried,
        run_failed=failure is not None,
        alert_after=state.settings.alert_after,
    )


def _commit_site(state: RunState) -> None:
    site, memory = state.site, state.watch.memory
    assert site and state.sitemaps
    moved = site.frontier.addresses if memory.start_url != site.url else site.frontier.touched
    addresses.save(state.store, state.watch.id, moved.values())
    state.sitemaps.remember(memory)
    memory.start_url, memory.home, memory.leads_to = site.url, site.home, site.start_leads_to
    memory.request, memory.reach = site.request, site.reach


def _commit(state: RunState, ledger: Ledger, summary: Summary, now: datetime) -> None:
    store, watch_id, number = state.store, state.watch.id, state.number
    pages.save(store, watch_id, ledger.pages)
    versions.add(store, watch_id, number, ledger.versions)
    pages.mark_seen(store, ledger.read_pages(), timestamp(now))
    changes.add(store, ledger.changes)
    sitewide.add(store, watch_id, number, ledger.sitewide)
    held_back.add(store, watch_id, number, timestamp(now), ledger.held)
    # By the run before too, so that one run with its clock far ahead drops nothing.
    began = min(run.started_at for run in runs.recent(store, watch_id, 2))
    held_back.drop_older(store, watch_id, timestamp(datetime.fromisoformat(began) - HELD_BACK_FOR))
    captures.stood_until(store, ledger.replaced)
    captures.drop_stale(store, watch_id, number - RUNS_OF_BODIES_KEPT + 1)
    readings.keep_only(store, watch_id, _readings_in_use(state))
    watches.save_memory(store, watch_id, state.watch.memory)
    runs.finish(store, summary, timestamp(now))


def _stamped(state: RunState, found: list[Change], detected_at: str) -> list[Change]:
    """In a fixed order, each with an id that it keeps for good."""
    kinds = list(ChangeKind)
    ordered = sorted(found, key=lambda c: (c.backfill, kinds.index(c.kind), c.url))
    origin = f"watcher:{state.watch.id}:{state.watch.created_at}:{state.number}"
    return [
        replace(
            change,
            id=str(uuid.uuid5(uuid.NAMESPACE_URL, f"{origin}:{position}:{change.url}")),
            watch=state.watch.id,
            run=state.number,
            detected_at=detected_at,
        )
        for position, change in enumerate(ordered)
    ]


def _readings_in_use(state: RunState) -> set[str]:
    listed = state.site.pages.values() if state.site else ()
    return {
        state.reader.key(capture)
        for page in listed
        if page.presence is Presence.LIVE
        for capture in (page.reference, page.candidate)
        if capture
    }
