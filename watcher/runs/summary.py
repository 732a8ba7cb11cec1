"""A run's counts and warnings."""

from __future__ import annotations

from collections import Counter

from watcher.model import Category, PageStatus, StoppedBy, Summary, Usage
from watcher.runs.ledger import Ledger
from watcher.runs.looks import Outcome
from watcher.runs.site import SiteCrawl
from watcher.runs.state import RunState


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


def summarize(state: RunState, ledger: Ledger) -> Summary:
    statuses = Counter(page.status for page in ledger.pages)
    categories = Counter(page.category for page in ledger.pages)
    read = ledger.read_pages()
    summary = Summary(
        watch=state.watch.id,
        run=state.number,
        stopped_by=state.stopped_by,
        pages_ok=len(read),
        pages_failed=statuses[PageStatus.FAILED],
        newly_failed=sum(
            page.status is PageStatus.FAILED and not page.memory.failures for page in ledger.pages
        ),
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
            "than before (headers, proxy, render or a target's request); "
            "edits since the last run are not reported."
        )
    if unchecked := sum(not report.checks for report in ledger.targets):
        summary.warnings.append(
            f"Time ran out before {unchecked:,} of the targets; the next run checks them first."
        )
    if state.site and any(not page.target for page in read):
        _add_site(summary, state, state.site)
    return summary


def _add_site(summary: Summary, state: RunState, site: SiteCrawl) -> None:
    outcomes = Counter(look.outcome for look in site.looks.values())
    summary.baseline = site.baseline and not summary.changed
    summary.not_modified += sum(look.not_modified for look in site.looks.values())
    summary.beyond_cap = site.frontier.left_out() + outcomes[Outcome.NOT_REACHED]
    if summary.beyond_cap:
        summary.stopped_by = summary.stopped_by or StoppedBy.MAX_PAGES
        limit = summary.stopped_by.value
        summary.warnings.append(
            f"{_pages(summary.beyond_cap)} lay beyond {limit} "
            f"({getattr(state.settings, limit):g}); raise it to read the whole site in each run."
        )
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


def _pages(count: int) -> str:
    return "1 page" if count == 1 else f"{count:,} pages"
