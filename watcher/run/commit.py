"""The one transaction in which a run moves its references and records its changes."""

from datetime import datetime, timedelta
from functools import partial
from itertools import chain, islice

from watcher import clock
from watcher.config.credentials import main_url
from watcher.notify.filters import messages_for
from watcher.notify.parts import messages_by_entry
from watcher.records import Change, Page, PageStatus, Summary, UrlState
from watcher.run.conditions import RunConditions
from watcher.run.health import HealthRecorder, stamped
from watcher.run.judge import RunVerdict
from watcher.run.messages import receivers_of
from watcher.run.offers import add_offers
from watcher.run.run import Run
from watcher.store import (
    addresses,
    captures,
    changes,
    checks,
    facts,
    failed_steps,
    outbox,
    pages,
    readings,
    runs,
    versions,
    watches,
)
from watcher.store.conditions import forget as forget_conditions
from watcher.utils import timestamp
from watcher.verdicts.health import SLOW_CAUSES
from watcher.verdicts.incidents import incident_key
from watcher.verdicts.site import SiteVerdict
from watcher.verdicts.site_text import SiteText

HELD_BACK_FOR = timedelta(days=90)
PAGES_AT_ONCE = 500


def commit(run: Run, judged: RunVerdict, summary: Summary) -> Summary:
    """Returns the summary as it is stored."""
    store, watch_id, now = run.store, run.watch.id, clock.stamp()
    found = run.documents.sequence(Change)
    found += stamped(run.watch, run.number, judged.changes, now)
    add_offers(store, found)
    home = judged.site.crawl.home if judged.site else None
    text = SiteText(run.documents, (verdict.page for verdict in judged.verdicts), home)
    passing = partial(messages_for, watch_id, run.number, main_url(run.settings), site=text)
    receivers, targets, conditions = receivers_of(run), run.settings.targets, None
    if run.settings.when or any(r.when for r in receivers) or any(t.when for t in targets):
        conditions = RunConditions(run, judged, receivers, found)
        passing = partial(passing, met=conditions.met)
        summary = summary.with_warnings(list(conditions.warnings()))
    messages = list(messages_by_entry(store, receivers, found, passing))
    run.writer.flush()
    with store.transaction():
        if run.is_trial:
            ids = [each.page.id for each in judged.verdicts]
        else:
            if judged.site and judged.site.was_read:
                _commit_site(run, judged.site)
            ids = _commit_pages(run, judged, now)
            _drop_replaced(run, judged)
        changes.add(store, found)
        outbox.add(store, messages)
        if conditions:
            conditions.commit()
        elif found and not run.is_trial:
            forget_conditions(store, watch_id)
        with_ids = zip(judged.verdicts, ids, strict=True)
        held = ((each, page_id) for v, page_id in with_ids for each in v.held if page_id)
        runs.add_held_back(store, watch_id, run.number, now, held)
        # By the run before too, so that one run with its clock far ahead drops nothing.
        began = datetime.fromisoformat(min(r.started_at for r in runs.recent(store, watch_id, 2)))
        runs.drop_held_back(store, watch_id, timestamp(began - HELD_BACK_FOR))
        if not run.is_trial:
            _commit_health(run, judged)
        failed_steps.replace_all(store, watch_id, run.number, run.failed_steps.values())
        watches.save_memory(store, watch_id, run.watch.memory)
        runs.finish(store, summary, now)
    return summary


def _commit_site(run: Run, judged: SiteVerdict) -> None:
    site, memory = run.site, run.watch.memory
    assert site and run.sitemaps
    memory.has_unread_pages = run.settings.max_pages is None and site.frontier.left_unread()
    for key, next_check in judged.merged.items():
        site.frontier.conclude(key, UrlState.MERGED, run=next_check)
    for key, state in judged.url_states.items():
        verdict = judged.verdicts.get(key)
        if verdict is None or state is not UrlState.PAGE:
            site.frontier.conclude(key, state, run=run.number if state is UrlState.GONE else None)
        elif verdict.page.was_read:
            site.frontier.conclude(key, state, run=run.number, url=verdict.page.url)
        else:
            # One that hangs or always fails must not stay at the head of the queue.
            incident = run.incidents.get(incident_key(verdict.page))
            is_slow = not verdict.failure or verdict.failure.cause in SLOW_CAUSES
            has_had_turn = is_slow or (incident and incident.told_run is not None)
            site.frontier.postpone(key, run.number if has_had_turn else None)
    is_same_site = memory.start_url == site.scope.start_url
    moved = site.frontier.touched if is_same_site else site.frontier.addresses
    addresses.save(run.store, run.watch.id, moved.values())
    changes.add_sitewide(run.store, run.watch.id, run.number, judged.signatures)
    run.sitemaps.remember(memory)
    addresses.save_passed_over(run.store, run.watch.id, run.sitemaps.passed_over)
    memory.start_url, memory.home = site.scope.start_url, site.scope.home
    memory.leads_to, memory.reach = site.scope.leads_to, site.reach


def _commit_pages(run: Run, judged: RunVerdict, now: str) -> list[int | None]:
    """Returns the id of each verdict's page. New pages have had none."""
    store, watch_id, ids = run.store, run.watch.id, []
    verdicts = judged.verdicts
    while batch := list(islice(verdicts, PAGES_AT_ONCE)):
        made, read = [], []
        for verdict in batch:
            sketch = None if verdict.page.target else judged.sketches.get(verdict.page.key)
            page = pages.save(store, watch_id, verdict.page, sketch)
            ids.append(page.id)
            made += [(page, check) for check in verdict.checks]
            read += [page] if page.was_read else []
        versions.add(store, watch_id, [(page, check) for page, check in made if check.is_version])
        checks.add(store, watch_id, made)
        facts.add(store, watch_id, made, now)
        pages.mark_seen(store, read, now)
    if not run.settings.reset_state or any(each.page.was_read for each in judged.verdicts):
        run.watch.memory.reset_state_done = run.settings.reset_state
    return ids


def _drop_replaced(run: Run, judged: RunVerdict) -> None:
    """Drop the captures, checks and readings that the pages no longer need."""
    store, watch_id = run.store, run.watch.id
    of_site = judged.site.verdicts if judged.site else {}
    others = {each.page.id: each for each in judged.others}

    def is_replaced(page: Page) -> bool:
        verdict = others.get(page.id) or (None if page.target else of_site.get(page.key))
        return bool(verdict and verdict.page.reference != page.reference)

    replaced = filter(is_replaced, run.stored_pages())
    captures.set_last_run(store, ((p.reference, p.state.read_run) for p in replaced if p.reference))
    if captures.drop_stale(store, watch_id, run.number - captures.RUNS_KEPT + 1):
        checks.drop_stale(store, watch_id)
    unjudged = (run.pages[key] for key in run.pages if key not in of_site)
    every = chain(unjudged, (each.page for each in judged.verdicts))
    live = (page for page in every if page.live_reference and not page.target)
    kept = (c for page in live for c in (page.reference, page.candidate) if c)
    in_use = {run.documents.key(each) for c in kept for each in (c, *map(c.part, c.embedded))}
    targets = (each.page for each in judged.others if each.page.target)
    bodies = {c.body_hash for page in targets for c in (page.reference, page.candidate) if c}
    in_use |= run.documents.store_values(bodies)
    readings.keep_only(store, watch_id, in_use)


def _commit_health(run: Run, judged: RunVerdict) -> None:
    waiting = (each.page for each in judged.verdicts if each.page.status is PageStatus.UNVERIFIED)
    untried = set(map(incident_key, waiting))
    watches.rename_target_incidents(run.store, run.watch.id, run.targets.new_ids)
    recorder = HealthRecorder(run.store, run.watch, run.settings, run.number)
    recorder.record("pages", judged.incidents, lambda each: each.key in untried or not each.url)
