"""A run's counts, warnings and error."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from watcher.discovery.frontier import DEFAULT_PAGES_PER_RUN, MAX_PAGES_IN_TURN
from watcher.errors import UnreadableError
from watcher.records import (
    NOT_REACHED,
    Category,
    Cause,
    Outcome,
    PageStatus,
    Role,
    StoppedBy,
    Subject,
    Summary,
)
from watcher.run.crawl import SiteCrawl
from watcher.run.judge import RunVerdict
from watcher.run.run import Run
from watcher.urls import site_of
from watcher.utils import count
from watcher.verdicts.health import WAITING_REMEDY, grouped, remedy_for
from watcher.verdicts.incidents import incident_key
from watcher.verdicts.targets import TargetVerdict

_SUSPECTED = (Cause.LOGIN_PAGE, Cause.ROBOT_CHECK, Cause.ERROR_PAGE, Cause.EMPTY_PAGE)


def cut_short_summary(run: Run) -> Summary:
    outcomes = Counter(each.outcome for each in run.site.results.values()) if run.site else {}
    return Summary(
        watch=run.watch.id,
        run=run.number,
        stopped_by=run.stopped_by,
        pages_ok=outcomes.get(Outcome.READ, 0),
        pages_failed=outcomes.get(Outcome.FAILED, 0),
        error=run.error,
        warnings=list(run.warnings),
    )


def summarize(run: Run, judged: RunVerdict) -> Summary:
    statuses, categories = Counter[PageStatus | None](), Counter[Category | None]()
    read = near_duplicates = 0
    has_read_site = False
    for page in (each.page for each in judged.verdicts):
        statuses[page.status] += 1
        categories[page.category] += 1
        if page.was_read:
            read += 1
            near_duplicates += page.near_duplicate_of is not None
            has_read_site |= not page.target
    error = run.error or (None if _only_waits(run, judged) else _outage(judged, statuses))
    warnings = dict.fromkeys(_warnings(run, judged, statuses, error or ""))
    summary = Summary(
        watch=run.watch.id,
        run=run.number,
        stopped_by=run.stopped_by,
        pages_ok=read,
        pages_failed=statuses[PageStatus.FAILED],
        newly_failed=_newly_failed(run, judged),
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
        near_duplicates=near_duplicates,
        error=error,
        warnings=[*run.warnings, *(x for x in warnings if x != error)],
        baseline=0 < read == statuses[PageStatus.BASELINE],
        not_modified=sum(each.report.not_modified > 0 for each in judged.targets),
        targets=[each.report for each in judged.targets],
        usage={
            "targets_registered": len(judged.targets),
            "events_emitted": sum(change.event is not None for change in judged.changes),
        },
    )
    if not (run.site and judged.site and has_read_site):
        return summary
    left_out, not_modified = run.site.frontier.left_out(), summary.not_modified
    for result in judged.site.crawl.results.values():
        left_out += result.outcome is Outcome.NOT_REACHED
        not_modified += result.not_modified
    return replace(
        summary,
        baseline=judged.site.crawl.is_baseline and not judged.changes,
        not_modified=not_modified,
        beyond_cap=left_out,
        stopped_by=run.stopped_by or (StoppedBy.MAX_PAGES if left_out else None),
    ).with_warnings(list(_site_warnings(run, run.site, left_out)))


def _newly_failed(run: Run, judged: RunVerdict) -> int:
    ongoing = {key for key, each in run.incidents.items() if not each.has_ended}
    keys = (incident_key(each.page) for each in judged.failed)
    return sum((key if key in judged.incidents else Subject.START) not in ongoing for key in keys)


def _only_waits(run: Run, judged: RunVerdict) -> bool:
    """Whether all that went unread has never been there, and people have been told so."""
    told = {key for key, each in run.incidents.items() if each.told_run is not None}
    unread = [
        each for each in judged.incidents.values() if each and each.cause is not Cause.NO_MATCH
    ]
    return bool(unread) and all(each.is_waiting and each.key in told for each in unread)


def _outage(judged: RunVerdict, statuses: Counter[PageStatus | None]) -> str | None:
    """Why the run has failed, if it has."""
    read_nothing = not any(each.page.was_read for each in judged.verdicts)
    is_down = read_nothing or (judged.site and not judged.site.was_read)
    failed = [each for each in judged.failed if is_down or each.page.live_reference]
    unknown = (PageStatus.ADDED, PageStatus.FAILED, PageStatus.UNVERIFIED, None)
    answered = sum(pages for status, pages in statuses.items() if status not in unknown)
    if not is_down and len(failed) <= answered:
        return None
    failures = Counter(each.failure for each in failed if each.failure)
    commonest = failures.most_common(1)[0][0] if failures else NOT_REACHED
    errors = (each.page.error for each in judged.verdicts)
    reason = commonest.reason if failures else next(filter(None, errors), commonest.reason)
    if len(failures) > 1:
        reason += f" for {count(failures[commonest], 'page')}; `watcher log` has the other reasons"
    if not is_down:
        return f"{len(failed)} of {len(failed) + answered} known pages failed: {reason}."
    if failed and all(each and each.is_waiting for each in judged.incidents.values()):
        return not_there(failed[0].page.url, reason)
    if commonest.cause is Cause.REDIRECT:
        reason += "; if it has moved, use `watcher edit --url`"
    return f"Nothing could be read from {failed[0].page.url if failed else 'the watch'}: {reason}."


def _warnings(
    run: Run, judged: RunVerdict, statuses: Counter[PageStatus | None], error: str
) -> Iterator[str]:
    # When every target fails as the run did, the run's error says it all.
    is_said = all(each.report.error and each.report.error in error for each in judged.targets)
    for target in () if is_said else judged.targets:
        incident = judged.incidents.get(incident_key(target.verdict.page))
        yield from _target_warnings(run, target, is_waiting=bool(incident and incident.is_waiting))
    if again := statuses[PageStatus.BASELINE] and _new_baselines(run, judged):
        yield (
            f"{count(again, 'page')} took a new baseline, having been fetched in another way than "
            "before (render, steps, a refresh that is now followed, or a target's method or body) "
            "or having had no readable version; edits since the last run are not reported."
        )
    if unchecked := sum(not run.targets.was_asked(each.target) for each in judged.targets):
        yield f"Time ran out before {unchecked:,} of the targets; the next run checks them first."
    failed = [each.page for each in judged.failed]
    urls = {page.url for page in failed}
    incidents = filter(None, judged.incidents.values())
    for group in grouped(
        each for each in incidents if each.cause in _SUSPECTED and each.url not in urls
    ):
        where = group[0].url if len(group) == 1 else count(len(group), "page")
        yield f"{where}: {group[0].reason}. {remedy_for(group[0], run.watch.id)}"
    if (start := judged.incidents.get(Subject.START)) and start.is_waiting:
        yield not_there(start.url, start.reason)
    if run.is_trial:
        yield (
            "This run had its own headers, proxy or rendering, so it moved no reference; "
            "set them with `watcher edit` to keep them."
        )
    if run.resets and (kept := sum(bool(page.reference) for page in failed)):
        yield f"{count(kept, 'page')} could not be read, and so kept the old baseline."
    if run.failed_steps:
        command = f"watcher failed-steps {run.watch.id} --output FOLDER"
        yield f"A step failed; `{command}` saves a screenshot."


def _new_baselines(run: Run, judged: RunVerdict) -> int:
    """How many of the baselines are of pages that had a reference."""
    stored = chain(
        judged.site.crawl.pages.values() if judged.site else (),
        () if run.resets else run.targets.pages.values(),
    )
    had_reference = {page.id for page in stored if page.live_reference}
    baselines = (each.page for each in judged.verdicts if each.page.status is PageStatus.BASELINE)
    return sum(page.id in had_reference for page in baselines)


def not_there(url: str, reason: str) -> str:
    return f"{url} is not there: {reason}. {WAITING_REMEDY}"


def _first_frame(run: Run, judged: TargetVerdict) -> str | None:
    capture = judged.verdict.page.reference
    try:
        embeds = run.documents.outline(capture).embeds if capture else ()
    except UnreadableError:
        return None
    frames = (each.url for each in embeds if each.role is Role.FRAME)
    return next((url for url in frames if site_of(url) == site_of(judged.target.url)), None)


def _target_warnings(run: Run, judged: TargetVerdict, *, is_waiting: bool) -> Iterator[str]:
    target, report = judged.target, judged.report
    name, text = f"The target {target.label!r}", judged.value.text if judged.value else None
    if report.error and is_waiting:
        yield not_there(target.url, report.error)
    elif report.error:
        yield f"{name} could not be checked: {report.error}."
    elif judged.value and text is None and not report.changed:
        mend = "waiting for" if is_waiting else "check"
        selector = target.selection.selector
        yield f"{name} matches nothing on {target.url}; {mend} its selector {selector!r}."
        if frame := _first_frame(run, judged):
            yield f"A selector does not look into frames; a value in one needs the url {frame}."
    elif (
        report.baseline
        and not (text or "").strip()
        and target.selection.selector_type in ("css", "xpath")
    ):
        yield (
            f"{name} matches an element with no text; to watch an attribute, use XPath such "
            'as //meta[@itemprop="price"]/@content, or set extract_as to html.'
        )


def _site_warnings(run: Run, site: SiteCrawl, left_out: int) -> Iterator[str]:
    if run.closed_by:
        yield f"{run.closed_by} ended the run early; raise it to read the whole site in each run."
    elif left_out:
        yield _left_out(run, site, count(left_out, "page"))
    barred = (key for key, each in site.results.items() if each.outcome is Outcome.BARRED)
    if known := sum(key in site.pages and bool(site.pages[key].live_reference) for key in barred):
        yield f"robots.txt now bars {count(known, 'page')} that used to be read; see obey_robots."
    if cut := [
        (r.url, r.outline.too_much)
        for r in site.results.values()
        if r.outline and r.outline.too_much
    ]:
        others = f" and {count(len(cut) - 1, 'other page')}" if cut[1:] else ""
        yield (
            f"Some prices and stock on {cut[0][0]}{others} were not read, for the amount of "
            f"{cut[0][1]}; only the text is compared there. Watch a shorter list, or a target."
        )
    if site.scope.leads_to:
        yield (
            f"The start URL now leads to {site.scope.leads_to}, which is not watched; "
            "give that to `watcher edit --url` to follow it."
        )
    if endless := next(iter(site.frontier.endless.values()), None):
        yield (
            f"Links that seem to go on for ever, such as {endless}, were not followed; "
            "url_exclude_patterns can leave them out altogether."
        )
    for pattern in sorted(site.scope.rules.slow_patterns):
        yield f"The pattern {pattern!r} ran out of time on some addresses, which were left out."
    if run.settings.crawl_mode == "sitemap" and run.sitemaps and not run.sitemaps.found_any():
        yield "No sitemap was found; set crawl_mode to auto to follow links."


def _left_out(run: Run, site: SiteCrawl, pages: str) -> str:
    name = (run.stopped_by or StoppedBy.MAX_PAGES).value
    if limit := getattr(run.settings, name):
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
