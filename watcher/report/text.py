"""Runs and changes as rows of text: for a terminal, or plain for pipes, logs and cron's mail."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from watcher.records import Change, ChangeKind, Summary
from watcher.report import wording
from watcher.report.entries import entries, is_unread, lazy_entries
from watcher.report.excerpts import change_excerpts
from watcher.report.headlines import headline
from watcher.report.lines import Line, Span
from watcher.report.safety import one_line, shown_url
from watcher.utils import count

_SUMMARY_CHANGES = 100
_SUMMARY_ROOM = 6000
_ID_LENGTH = 8

Role = Literal["plain", "faint", "title", "heading", "good", "notice", "bad", "removed", "added"]
Piece = tuple[str, Role]

_HEADLINE_ROLES: dict[ChangeKind, Role] = {
    ChangeKind.ADDED: "good",
    ChangeKind.RECOVERED: "good",
    ChangeKind.REMOVED: "bad",
    ChangeKind.UNREACHABLE: "bad",
}


@dataclass(frozen=True)
class Row:
    """One line of printable text. The margin is separate, so that wrapped lines can be indented."""

    pieces: Sequence[Piece] = ()
    margin: Piece = ("", "plain")

    @property
    def text(self) -> str:
        return "".join(text for text, _ in (self.margin, *self.pieces)).rstrip()


def summary_line(summary: Summary) -> str:
    """For example "uni: 2 changes; 198 pages read, 1 failed", with no newline."""
    return _outcome_row(summary).text


def summary_text(summary: Summary) -> str:
    """The summary line, the error and warnings, then the changes at a readable length."""
    return "".join(f"{row.text}\n" for row in summary_rows(summary))


def changes_text(changes: Sequence[Change], *, parts: bool = False) -> str:
    """Every change in full."""
    return "".join(f"{row.text}\n" for row in history_rows(changes, parts=parts))


def has_news(summary: Summary) -> bool:
    """Whether `--quiet` prints the run. A page that keeps failing is an `unreachable` change."""
    return bool(
        summary.changes or summary.error or summary.newly_failed or summary.dropped_messages
    )


def dropped_note(watch_id: str, messages: int) -> str:
    """Empty if none were dropped."""
    if not messages:
        return ""
    return (
        f"Dropped {count(messages, 'waiting message')} that no other receiver took over. "
        f"The changes are still in `watcher changes {watch_id}`."
    )


def _outcome_row(summary: Summary) -> Row:
    role: Role = "bad" if wording.failure(summary) else "notice" if summary.changes else "good"
    return Row(
        [
            (f"{one_line(summary.watch)}: ", "title"),
            (wording.outcome(summary), role),
            (f"; {wording.coverage(summary)}", "faint"),
        ]
    )


def summary_rows(summary: Summary) -> Iterator[Row]:
    yield _outcome_row(summary)
    if failure := wording.failure(summary):
        yield Row([(failure, "plain")], ("Error: ", "bad"))
    for warning in summary.warnings:
        yield Row([(one_line(warning), "plain")], ("Warning: ", "notice"))
    changes = lazy_entries(summary.changes)
    for change in changes[:_SUMMARY_CHANGES]:
        yield Row()
        yield from _change_rows(change, _SUMMARY_ROOM, _short_id(change))
    if (rest := len(changes) - _SUMMARY_CHANGES) > 0:
        command = f"watcher changes {one_line(summary.watch)}"
        yield Row()
        yield Row([(f"And {count(rest, 'more change')}; see `{command}`.", "faint")])


def history_rows(changes: Sequence[Change], *, parts: bool = False) -> Iterator[Row]:
    """Changes in full, each with its watch and time."""
    if not changes:
        yield Row([("No changes.", "faint")])
    for index, change in enumerate(entries(changes, opened=parts)):
        if index:
            yield Row()
        origin = ", ".join(filter(None, [change.watch, change.detected_at, _short_id(change)]))
        yield from _change_rows(change, None, one_line(origin))
        if change.reviewed_at:
            note = f": {one_line(change.review_note)}" if change.review_note else ""
            since = " (more parts came later)" * is_unread(change)
            yield _indented(f"Reviewed {change.reviewed_at}{since}{note}", "faint")


def _short_id(change: Change) -> str:
    """Empty for what is not stored under its id: a diff of two runs, or a run's backfill."""
    return f"id {change.id[:_ID_LENGTH]}" if change.detected_at and not change.backfill else ""


def _indented(text: str, role: Role) -> Row:
    return Row([(text, role)], ("  ", "plain"))


def _change_rows(change: Change, room: int | None, origin: str) -> Iterator[Row]:
    role = _HEADLINE_ROLES.get(change.kind, "title")
    yield Row([(headline(change), role), (f"  ({origin})" if origin else "", "faint")])
    if change.backfill:
        return
    if context := wording.context(change):
        yield _indented(context, "faint")
    pages, more = wording.listed_pages(change)
    for url in map(shown_url, pages or [change.url]):
        yield _indented(url, "faint")
    if more:
        yield _indented(more, "faint")
    if change.to:
        yield _indented(f"now at {shown_url(change.to)}", "plain")
    if note := wording.note(change):
        yield _indented(note, "plain")
    excerpts, left_out = change_excerpts(change, room)
    for excerpt in excerpts:
        if excerpt.heading:
            yield _indented(excerpt.heading, "heading")
        excerpt = excerpt.without_headers()
        if excerpt.columns:
            yield _indented(f"  {excerpt.columns}", "faint")
        yield from _side(excerpt.before, "  - ", "removed", whole=not excerpt.after)
        yield from _side(excerpt.after, "  + ", "added", whole=not excerpt.before)
    if left_out:
        yield _indented(f"({left_out})", "faint")
    yield from _part_rows(change)


def _part_rows(change: Change) -> Iterator[Row]:
    parts, more = wording.listed_parts(change)
    if parts:
        yield _indented(wording.parts_heading(change), "heading")
    for part in parts:
        where = " → ".join(shown_url(url) for url in (part.url, part.to) if url)
        yield Row([(wording.part_name(part), "plain"), (f"  {where}", "faint")], ("  • ", "faint"))
    if more:
        yield _indented(more, "faint")


def _side(lines: list[Line], sign: str, role: Role, whole: bool) -> Iterator[Row]:
    """`role` is for the changed words, or for all of them when the side is `whole`."""

    def role_of(span: Span) -> Role:
        if span.changed or (whole and not span.address):
            return role
        return "faint" if span.address else "plain"

    for line in lines:
        # After the sign, a dash would read as a second sign.
        pieces: list[Piece] = [(line.marker.replace("-", "•"), "faint")]
        for index, cell in enumerate(line.cells):
            if index:
                pieces.append((" | ", "faint"))
            for span in cell:
                first, *others = span.text.split("\n")
                pieces.append((first, role_of(span)))
                for text in others:
                    yield Row(pieces, (sign, role))
                    pieces = [(" " * len(line.marker), "plain"), (text, role_of(span))]
        yield Row(pieces, (sign, role))
