"""A run as one Markdown message, for an issue, a mail or a chat."""

from collections.abc import Iterable, Iterator, Sequence

from watcher.records import Change, Summary
from watcher.report import markdown, wording
from watcher.report.excerpts import change_excerpts
from watcher.report.safety import one_line
from watcher.utils import count

_CHANGE_ROOM = 6000
_WARNINGS_SHOWN = 10
_GAP = "\n\n"


def render_digest(summary: Summary, limit: int = 60_000) -> str:
    """At most `limit` characters: changes in full, then by name, then a line on the rest."""
    changes = wording.fold_backfill(summary.changes)
    opening, warnings = list(_opening(summary)), list(_warnings(summary))
    whole = _fitting(opening, limit)
    whole += _fitting(warnings, limit - _size(whole))
    whole += _fitting((_change(change, _CHANGE_ROOM) for change in changes), limit - _size(whole))
    if len(whole) == len(opening) + len(warnings) + len(changes):
        return _GAP.join(whole) + "\n"
    return _cut_to_fit(opening, warnings, changes, limit)


def changes_markdown(changes: Sequence[Change]) -> str:
    """Every change in full."""
    parts = [_change(change, None) for change in wording.fold_backfill(changes)]
    return _GAP.join(parts or ["No changes."]) + "\n"


def _cut_to_fit(opening: list[str], warnings: list[str], changes: list[Change], limit: int) -> str:
    most = len(changes)
    room = limit - _size([_left_out(most, most, bool(warnings))])
    parts = _fitting(opening, room)
    if len(parts) < len(opening):
        # Too small for anything but how the run ended.
        return one_line(" ".join(opening), limit) if limit > 0 else ""
    shown_warnings = _fitting(warnings, (room - _size(parts)) // (3 if changes else 1))
    parts += shown_warnings
    room -= _size(parts)
    change_room = min(_CHANGE_ROOM, room // 3)
    full = _fitting((_change(change, change_room) for change in changes), room * 2 // 3)
    named = _fitting((f"- {_name(change)}" for change in changes[len(full) :]), room - _size(full))
    parts += [*full, "\n".join(named)] if named else full
    unnamed = most - len(full) - len(named)
    parts.append(_left_out(len(named), unnamed, len(shown_warnings) < len(warnings)))
    return _GAP.join(parts) + "\n"


def _left_out(named: int, unnamed: int, warnings: bool) -> str:
    what = [f"the text of {count(named, 'change')}"] if named else []
    what += [count(unnamed, "more change")] if unnamed else []
    what += ["some warnings"] if warnings else []
    return f"*Left out to fit: {', '.join(what) or 'some text'}. See `watcher changes`.*"


def _size(parts: Iterable[str]) -> int:
    return sum(len(part) + len(_GAP) for part in parts)


def _fitting(parts: Iterable[str], room: int) -> list[str]:
    """The first parts that fit; those after them are never made."""
    kept = []
    for part in parts:
        room -= _size([part])
        if room < 0:
            break
        kept.append(part)
    return kept


def _opening(summary: Summary) -> Iterator[str]:
    yield f"# {markdown.escape(one_line(summary.watch, 100))}: {wording.outcome(summary)}"
    if failure := wording.failure(summary):
        yield f"**Error:** {markdown.escape(failure)}"
    yield f"Run {summary.run}: {wording.coverage(summary)}."
    if summary.baseline and not failure:
        yield "Later runs report what changes from here."


def _warnings(summary: Summary) -> Iterator[str]:
    for warning in summary.warnings[:_WARNINGS_SHOWN]:
        yield f"**Warning:** {markdown.escape(one_line(warning, 500))}"
    if (rest := len(summary.warnings) - _WARNINGS_SHOWN) > 0:
        yield f"And {count(rest, 'more warning')}."


def _name(change: Change) -> str:
    url = "" if change.backfill else change.url
    return f"{wording.label(change)}: {markdown.link(wording.subject(change), url)}"


def _change(change: Change, room: int | None) -> str:
    parts = [f"## {_name(change)}"]
    if change.backfill:
        return parts[0]
    if note := wording.note(change):
        parts.append(markdown.paragraph(note))
    if change.to:
        parts.append(f"Now at {markdown.address(change.to)}")
    excerpts, left_out = change_excerpts(change, room)
    for excerpt in excerpts:
        if excerpt.heading:
            parts.append(f"### {markdown.escape(excerpt.heading)}")
        if excerpt.before:
            parts += ["Before:" if excerpt.after else "Removed:", markdown.quoted(excerpt.before)]
        if excerpt.after:
            parts += ["After:" if excerpt.before else "Added:", markdown.quoted(excerpt.after)]
    if left_out:
        parts.append(f"*{left_out}*")
    pages, more = wording.listed_pages(change)
    if pages:
        parts.append(
            "\n".join(f"- {item}" for item in [*map(markdown.address, pages), more] if item)
        )
    return _GAP.join(parts)
