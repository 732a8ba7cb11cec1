"""A run's counts and warnings."""

from __future__ import annotations

from collections import Counter

from watcher.discovery.frontier import DEFAULT_PAGES_PER_RUN, MAX_PAGES_IN_TURN
from watcher.records import (
    NOT_REACHED,
    Category,
    Cause,
    Outcome,
    Page,
    PageStatus,
    Presence,
    StoppedBy,
    Subject,
    Summary,
    Usage,
)
from watcher.run.crawl import SiteCrawl
from watcher.run.health_checks import incident_key
from watcher.run.ledger import Ledger
from watcher.run.state import RunState
from watcher.verdicts.health import Results, grouped, remedy_for

_SUSPECTED = (Cause.LOGIN_PAGE, Cause.ROBOT_CHECK, Cause.ERROR_PAGE, Cause.EMPTY_PAGE)


def blank_summary(state: RunState) -> Summary:
    """Of a run that was cut short, in which no page got a verdict."""
    looks = state.site.looks.values() if state.site else ()
    outcomes = Counter(look.outcome for look in looks)
    return Summary(
        watch=state.watch.id,
        run=state.number,
        stopped_by=state.stopped_by,
        pages_ok=outcomes[Outcome.READ],
        pages_failed=outcomes[Outcome.FAILED],
        error=state.error,
        warnings=list(state.warnings),
    )


def summarize(state: RunState, ledger: Ledger, results: Results, *, is_site_down: bool) -> Summary:
    statuses = Counter(page.status for page in ledger.pages)
    categories = Counter(page.category for page in ledger.pages)
    read = ledger.read_pages()
    summary = Summary(
        watch=state.watch.id,
        run=state.number,
        stopped_by=state.stopped_by,
        pages_ok=len(read),
        pages_failed=statuses[PageStatus.FAILED],
        newly_failed=_newly_failed(state, ledger, results),
        added=statuses[PageStatus.ADDED],
        removed=statuses[PageStatus.REMOVED],
        moved=statuses[PageStatus.MOVED],
        changed=statuses[PageStatus.CHANGED],
        unchanged=statuses[PageStatus.UNCHANGED],
        suppressed=statuses[PageStatus.SUPPRESSED],
        pending=statuses[PageStatus.PENDING],
        unverified=statuses[PageStatus.UNVERIFIED],
        structural=categories[Category.STRUCTURAL] + categories[Category.BOTH],
        body=categories[Category.BODY] + categories[Category.BOTH],
        near_duplicates=sum(page.near_duplicate_of is not None for page in read),
        error=state.error,
        warnings=[*state.warnings, *ledger.warnings],
        baseline=bool(read) and all(page.status is PageStatus.BASELINE for page in read),
        not_modified=sum(report.not_modified > 0 for report in ledger.targets),
        targets=ledger.targets,
        usage=Usage(
            targets_registered=len(ledger.targets),
            events_emitted=sum(change.event is not None for change in ledger.changes),
        ),
    )
    if ledger.rebaselined:
        summary.warnings.append(
            f"{_pages(ledger.rebaselined)} took a new baseline, having been fetched in another way "
            "than before (render, or a target's method or body); "
            "edits since the last run are not reported."
        )
    if unchecked := sum(not report.checks for report in ledger.targets):
        summary.warnings.append(
            f"Time ran out before {unchecked:,} of the targets; the next run checks them first."
        )
    if state.site and any(not page.target for page in read):
        _add_site(summary, state, state.site, ledger)
    summary.warnings += _blind_spots(state, ledger, results)
    if state.is_trial:
        summary.warnings.append(
            "This run had its own headers, proxy or rendering, so it moved no reference; "
            "set them with `watcher edit` to keep them."
        )
    if state.resets and (kept := sum(bool(page.reference) for page in _failed(ledger))):
        summary.warnings.append(f"{_pages(kept)} could not be read, and so kept the old baseline.")
    if not _only_waits(state, results):
        summary.error = summary.error or _outage(ledger, is_site_down or not read)
    return summary


def _failed(ledger: Ledger) -> list[Page]:
    return [page for page in ledger.failures if page.status is PageStatus.FAILED]


def _newly_failed(state: RunState, ledger: Ledger, results: Results) -> int:
    new = {each.key for each in results.values() if each} - {
        key for key, each in state.incidents.items() if not each.has_ended
    }
    keys = (incident_key(page) for page in _failed(ledger))
    return sum((key if key in results else Subject.START) in new for key in keys)


def _only_waits(state: RunState, results: Results) -> bool:
    """Whether all that went unread has never been there, and people have been told so."""
    told = {key for key, each in state.incidents.items() if each.told_run is not None}
    unread = [each for each in results.values() if each and each.cause is not Cause.NO_MATCH]
    return bool(unread) and all(each.is_waiting and each.key in told for each in unread)


def _outage(ledger: Ledger, nothing_was_read: bool) -> str | None:
    """Why the run has failed, if it has."""
    failed = _failed(ledger)
    known = [page for page in failed if page.presence is Presence.LIVE]
    unknown = (PageStatus.ADDED, PageStatus.FAILED, PageStatus.UNVERIFIED, None)
    answered = sum(page.status not in unknown for page in ledger.pages)
    if not nothing_was_read and len(known) <= answered:
        return None
    failures = Counter(ledger.failures[page] for page in (failed if nothing_was_read else known))
    commonest = failures.most_common(1)[0][0] if failures else NOT_REACHED
    reason = commonest.reason
    if len(failures) > 1:
        reason += f" for {failures[commonest]:,}, and other reasons that `watcher log` gives"
    if not nothing_was_read:
        return f"{len(known)} of {len(known) + answered} known pages failed: {reason}."
    if commonest.cause is Cause.REDIRECT:
        reason += "; if it has moved, use `watcher edit --url`"
    return f"Nothing could be read from {failed[0].url if failed else 'the watch'}: {reason}."


def _blind_spots(state: RunState, ledger: Ledger, results: Results) -> list[str]:
    """What is awaited, and what was read but may not be the page that is meant."""
    failed = {page.url for page in _failed(ledger)}
    unsure = (
        each
        for each in results.values()
        if each and each.cause in _SUSPECTED and each.url not in failed
    )
    warnings = [
        f"{group[0].url if len(group) == 1 else _pages(len(group))}: {group[0].reason}. "
        + remedy_for(group[0], state.watch.id)
        for group in grouped(unsure)
    ]
    if (start := results.get(Subject.START)) and start.is_waiting:
        warnings.append(f"Waiting for {start.url}, which answers {start.reason}.")
    return warnings


def _add_site(summary: Summary, state: RunState, site: SiteCrawl, ledger: Ledger) -> None:
    outcomes = Counter(look.outcome for look in site.looks.values())
    summary.baseline = site.baseline and not (summary.changed or ledger.changes)
    summary.not_modified += sum(look.not_modified for look in site.looks.values())
    summary.beyond_cap = site.frontier.left_out() + outcomes[Outcome.NOT_REACHED]
    if summary.beyond_cap:
        summary.stopped_by = summary.stopped_by or StoppedBy.MAX_PAGES
        summary.warnings.append(_left_out(summary, state, site))
    barred = [key for key, look in site.looks.items() if look.outcome is Outcome.BARRED]
    if known := sum(site.reference(key) is not None for key in barred):
        summary.warnings.append(
            f"robots.txt now bars {_pages(known)} that used to be read; see obey_robots."
        )
    if site.start_leads_to:
        summary.warnings.append(
            f"The start URL now leads to {site.start_leads_to}, which is not watched; "
            "give that to `watcher edit --url` to follow it."
        )
    if endless := next(iter(site.frontier.endless.values()), None):
        summary.warnings.append(
            f"Links that seem to go on for ever, such as {endless}, were not followed; "
            "url_exclude_patterns can leave them out altogether."
        )
    summary.warnings += [
        f"The pattern {pattern!r} ran out of time on some addresses, which were left out."
        for pattern in sorted(site.scope.slow_patterns)
    ]
    if state.settings.crawl_mode == "sitemap" and state.sitemaps and not state.sitemaps.found_any():
        summary.warnings.append("No sitemap was found; set crawl_mode to auto to follow links.")


def _left_out(summary: Summary, state: RunState, site: SiteCrawl) -> str:
    assert summary.stopped_by
    pages, name = _pages(summary.beyond_cap), summary.stopped_by.value
    if limit := getattr(state.settings, name):
        return (
            f"{pages} lay beyond {name} ({limit:g}); raise it to read the whole site in each run."
        )
    if len(site.pages) >= MAX_PAGES_IN_TURN and site.frontier.left_unread():
        return (
            f"The site has over {MAX_PAGES_IN_TURN:,} pages, and the rest are not watched; "
            "set max_pages to read more, or narrow it with url_exclude_patterns."
        )
    return (
        f"A run reads {DEFAULT_PAGES_PER_RUN:,} pages, so {pages} will be read in a later one; "
        "set max_pages to read more in each run."
    )


def _pages(count: int) -> str:
    return "1 page" if count == 1 else f"{count:,} pages"
