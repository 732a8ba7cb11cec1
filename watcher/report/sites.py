"""A comparison of two sites, in words."""

from collections.abc import Iterator

from watcher.records import Summary
from watcher.records.sites import SiteComparison
from watcher.report import wording
from watcher.report.markdown import changes_markdown, paragraph
from watcher.report.safety import one_line, shown_url
from watcher.report.text import Role, Row, history_rows
from watcher.utils import count

_UNREAD_SHOWN = 20


def title(comparison: SiteComparison) -> str:
    return f"A: {shown_url(comparison.a)}, B: {shown_url(comparison.b)}"


def outcome(comparison: SiteComparison) -> str:
    """An incomplete comparison is never reported as just "no changes"."""
    if comparison.error:
        return "comparison failed"
    if not comparison.changes and (comparison.unread or comparison.stopped_by):
        return "incomplete, with no changes in the pages that were compared"
    return wording.outcome(Summary(watch="", run=0, pages_ok=1, changes=comparison.changes))


def coverage(comparison: SiteComparison) -> str:
    parts = [f"{count(comparison.pages_a, 'page')} read on A, {comparison.pages_b:,} on B"]
    parts += [f"{len(comparison.unread):,} not read"] if comparison.unread else []
    parts += [f"stopped by {comparison.stopped_by.value}"] if comparison.stopped_by else []
    return ", ".join(parts)


def notes(comparison: SiteComparison) -> list[str]:
    """The warnings, and the pages that were not compared."""
    told = {change.url for change in comparison.changes}
    unread = [page for page in comparison.unread if page.url not in told]
    shown = unread[:_UNREAD_SHOWN]
    found = [f"{shown_url(page.url)} was not read: {page.reason}." for page in shown]
    if rest := len(unread) - len(shown):
        found.append(f"{count(rest, 'more page')} went unread; --format json lists them all.")
    return list(map(one_line, (*comparison.warnings, *found)))


def comparison_rows(comparison: SiteComparison) -> Iterator[Row]:
    is_same = not (comparison.changes or comparison.unread or comparison.stopped_by)
    role: Role = "bad" if comparison.error else "good" if is_same else "notice"
    yield Row([(title(comparison), "title")])
    yield Row([(outcome(comparison), role), (f"; {coverage(comparison)}", "faint")])
    if comparison.error:
        yield Row([(one_line(comparison.error), "plain")], ("Error: ", "bad"))
    for note in notes(comparison):
        yield Row([(note, "plain")], ("Warning: ", "notice"))
    if comparison.changes:
        yield Row()
        yield from history_rows(comparison.changes)


def comparison_text(comparison: SiteComparison) -> str:
    return "".join(f"{row.text}\n" for row in comparison_rows(comparison))


def comparison_markdown(comparison: SiteComparison) -> str:
    parts = [f"# Comparison: {outcome(comparison)}", paragraph(title(comparison))]
    parts += [f"**Error:** {paragraph(comparison.error)}"] if comparison.error else []
    parts += [f"{coverage(comparison)}."]
    parts += [f"**Warning:** {paragraph(note)}" for note in notes(comparison)]
    parts += [changes_markdown(comparison.changes).rstrip()] if comparison.changes else []
    return "\n\n".join(parts) + "\n"
