"""The wording that all formats share: a change's label and subject, and a run's outcome."""

from collections import Counter
from collections.abc import Sequence

from watcher.records import Change, ChangeKind, Problem, StoppedBy, Subject, Summary
from watcher.report.entries import lazy_entries, parts_of
from watcher.report.headlines import LABELS, headline
from watcher.report.safety import one_line, shown_url
from watcher.utils import count

_PAGES_LISTED = 10

_SUBJECTS = {
    Subject.RUN: "The watch",
    Subject.START: "The start page",
    Subject.TARGET: "The target on",
    Subject.SITEMAP: "The sitemap",
    Subject.RECEIVER: "Sending",
    Subject.SCREENSHOTS: "Screenshots",
    Subject.PAGE: "The page",
    Subject.LINK: "The link to",
}
_STOPS = {
    StoppedBy.MAX_PAGES: "stopped at max_pages",
    StoppedBy.MAX_SECONDS: "stopped at max_seconds",
}


def label(change: Change) -> str:
    return "Now watched" if change.backfill else LABELS[change.kind]


def subject(change: Change) -> str:
    """What a change is about: a page's title, else its address, or a number of pages."""
    if change.backfill:
        return f"{count(len(change.pages), 'older page')} read for the first time"
    if len(change.pages) > 1 and not parts_of(change):
        return count(len(change.pages), "page")
    return one_line(change.title, 120) or one_line(shown_url(change.url), 200)


def context(change: Change) -> str:
    """For example "Changed: Fees", where the headline names an edit and not its page."""
    is_edit = change.kind in (ChangeKind.CHANGED, ChangeKind.SITEWIDE)
    if not (is_edit and change.title) or subject(change) in headline(change):
        return ""
    return f"{label(change)}: {subject(change)}"


def note(change: Change) -> str:
    return one_line(change.note or "", 500)


def listed_pages(change: Change) -> tuple[list[str], str]:
    """The first few of a change's pages, and "and 12 more pages" if there are others."""
    if change.pages == [change.url] or parts_of(change):
        return [], ""
    rest = len(change.pages) - _PAGES_LISTED
    return change.pages[:_PAGES_LISTED], f"and {count(rest, 'more page')}" if rest > 0 else ""


def listed_parts(change: Change) -> tuple[Sequence[Change], str]:
    """The first few of an entry's parts, and "and 12 more parts" if there are others."""
    parts = parts_of(change)
    rest = len(parts) - _PAGES_LISTED
    return parts[:_PAGES_LISTED], f"and {count(rest, 'more part')}" if rest > 0 else ""


def parts_heading(change: Change) -> str:
    """How many parts an entry has, and the command that prints them."""
    since = f" --after {change.cursor - 1}" if change.cursor else ""
    command = f"watcher changes {one_line(change.watch)}{since} --parts"
    number = count(len(parts_of(change)), "part")
    return f"{number} (in full: {command})" if since else number


def part_name(part: Change) -> str:
    return f"{label(part)}: {subject(part)}"


def problem_sentence(problem: Problem) -> str:
    """For example "2 pages failed in the last 4 runs: HTTP 403.", and then the remedy."""
    what = _SUBJECTS[problem.subject]
    if problem.count > 1:
        what = count(problem.count, "target" if problem.subject is Subject.TARGET else "page")
    elif problem.url:
        what += f" {shown_url(problem.url)}"
    if problem.waiting:
        state = f"{'are' if problem.count > 1 else 'is'} awaited"
    else:
        state = f"failed in the last {count(problem.runs, 'run') if problem.runs > 1 else 'run'}"
    return f"{what} {state}: {problem.reason.rstrip('.')}. {problem.remedy}"


def failure(summary: Summary) -> str:
    """Why the run failed, or "" if it did not."""
    if summary.error:
        return one_line(summary.error, 1000)
    if summary.stopped_by and summary.stopped_by.cut_short:
        return "The run was cut short; the next one will report what it missed."
    return ""


def outcome(summary: Summary) -> str:
    """For example "3 changes (2 changed, 1 added)". A failed run is never "no changes"."""
    kinds, backfill, late = Counter[ChangeKind](), 0, 0
    for entry in lazy_entries(summary.changes):
        late += bool(entry.part_of)
        if entry.backfill:
            backfill += len(entry.pages)
        elif not entry.part_of:
            kinds[entry.kind] += 1
    parts = []
    if failure(summary):
        parts.append("run failed")
    elif summary.baseline:
        parts.append("baseline taken")
    if kinds:
        each = ", ".join(
            f"{kinds[kind]:,} {name.lower()}" for kind, name in LABELS.items() if kinds[kind]
        )
        only_edits = set(kinds) == {ChangeKind.CHANGED}
        parts.append(count(kinds.total(), "change") + ("" if only_edits else f" ({each})"))
    if late:
        parts.append(f"{count(late, 'more part')} of earlier notices")
    if backfill:
        parts.append(f"{count(backfill, 'older page')} now watched")
    return ", ".join(parts) or ("no changes" if summary.pages_ok else "waiting")


def coverage(summary: Summary) -> str:
    """How much of the site was read, as in "198 pages read, 1 failed"."""
    gaps = {
        "failed": summary.pages_failed,
        "not checked": summary.unverified,
        "beyond the page limit": summary.beyond_cap,
        "waiting to be confirmed": summary.pending,
        "with only noise": summary.suppressed,
    }
    parts = [f"{count(summary.pages_ok, 'page')} read"]
    parts += [f"{number:,} {what}" for what, number in gaps.items() if number]
    if summary.stopped_by in _STOPS:
        parts.append(_STOPS[summary.stopped_by])
    return ", ".join(parts)
