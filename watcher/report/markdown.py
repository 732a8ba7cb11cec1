"""Runs and changes as Markdown. A page's text is escaped so that it stays text, on GitHub too."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from watcher.records import Change, Summary
from watcher.report import wording
from watcher.report.entries import entries, lazy_entries
from watcher.report.excerpts import change_excerpts
from watcher.report.headlines import headline
from watcher.report.lines import Line, Span
from watcher.report.safety import link_target, one_line, shown_url
from watcher.utils import count

_CHANGE_ROOM = 6000
_WARNINGS_SHOWN = 10
_GAP = "\n\n"

_MARKUP = re.compile(r"[\\`*\[\]|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\$(?!\d)|!$|#$")
_BARE_ADDRESS = re.compile(r":(?=//)|(?<=www)\.")
_BLOCK_OPENING = re.compile(r"^(\d+(?=[.)](?:\s|$))|(?=[-+=#>:]))")
# GitHub finds these after it has undone backslashes, so a word joiner has to part them.
_REFERENCE = re.compile(r"(?<![A-Za-z0-9])@|#(?=\d)|\bGH-(?=\d)|@(?=[0-9a-f]{7})", re.I | re.A)
# A link to an issue leaves a note on that issue, unless it goes through this host.
_GITHUB_THREAD = re.compile(
    r"^https?://(?:www\.)?github\.com(?=/[^/]+/[^/]+/(?:issues|pull|discussions)/\d)", re.I
)


def run_markdown(summary: Summary, limit: int = 60_000) -> str:
    """At most `limit` characters: changes in full, then by name, then a line on the rest."""
    changes = lazy_entries(summary.changes)
    opening, warnings = list(_opening(summary)), list(_warnings(summary))
    whole = _fitting(opening, limit)
    whole += _fitting(warnings, limit - _size(whole))
    whole += _fitting((_change(change, _CHANGE_ROOM) for change in changes), limit - _size(whole))
    if len(whole) == len(opening) + len(warnings) + len(changes):
        return _GAP.join(whole) + "\n"
    return _cut_to_fit(opening, warnings, changes, limit)


def changes_markdown(changes: Sequence[Change], *, parts: bool = False) -> str:
    """Every entry in full, and with `parts` their parts too."""
    texts = [_change(change, None) for change in entries(changes, opened=parts)]
    return _GAP.join(texts or ["No changes."]) + "\n"


def _cut_to_fit(
    opening: list[str], warnings: list[str], changes: Sequence[Change], limit: int
) -> str:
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
    """The first parts that fit. `parts` is not read any further."""
    kept = []
    for part in parts:
        room -= len(part) + len(_GAP)
        if room < 0:
            break
        kept.append(part)
    return kept


def _opening(summary: Summary) -> Iterator[str]:
    yield f"# {_escape(one_line(summary.watch, 100))}: {wording.outcome(summary)}"
    if failure := wording.failure(summary):
        yield f"**Error:** {_escape(failure)}"
    yield f"Run {summary.run}: {wording.coverage(summary)}."
    if summary.baseline and not failure:
        yield "Later runs report what changes from here."


def _warnings(summary: Summary) -> Iterator[str]:
    for warning in summary.warnings[:_WARNINGS_SHOWN]:
        yield f"**Warning:** {_escape(one_line(warning, 500))}"
    if (rest := len(summary.warnings) - _WARNINGS_SHOWN) > 0:
        yield f"And {count(rest, 'more warning')}."


def _name(change: Change) -> str:
    url = "" if change.backfill else change.url
    return _link(headline(change), url)


def _change(change: Change, room: int | None) -> str:
    parts = [f"## {_name(change)}"]
    if change.backfill:
        return parts[0]
    if context := wording.context(change):
        parts.append(paragraph(context))
    if note := wording.note(change):
        parts.append(paragraph(note))
    if change.to:
        parts.append(f"Now at {address(change.to)}")
    excerpts, left_out = change_excerpts(change, room)
    for excerpt in excerpts:
        if excerpt.heading:
            parts.append(f"### {_escape(excerpt.heading)}")
        if excerpt.columns:
            parts.append(f"Columns: {_escape(excerpt.columns)}")
        for label, lines in excerpt.sides():
            parts += [f"{label}:", _quoted(lines)]
    if left_out:
        parts.append(f"*{left_out}*")
    pages, more = wording.listed_pages(change)
    if pages:
        parts.append("\n".join(f"- {item}" for item in [*map(address, pages), more] if item))
    listed, more = wording.listed_parts(change)
    if listed:
        names = (_link(wording.part_name(part), part.to or part.url) for part in listed)
        parts.append(f"{paragraph(wording.parts_heading(change))}:")
        parts.append("\n".join(f"- {item}" for item in [*names, more] if item))
    return _GAP.join(parts)


def _escape(text: str) -> str:
    """One line of printable text, as Markdown that shows just that text."""
    return _BARE_ADDRESS.sub(r"\\\g<0>", _label(text))


def _label(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", _REFERENCE.sub("\\g<0>\u2060", text))
    return text.replace("<", "&lt;")


def paragraph(text: str) -> str:
    """Like `_escape`, for text that starts a line."""
    return _not_a_block(_escape(text))


def _link(text: str, url: str) -> str:
    target = _GITHUB_THREAD.sub("https://redirect.github.com", link_target(url))
    target = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", target)
    return f"[{_label(text)}]({target})" if target else _escape(text)


def address(url: str) -> str:
    return _link(shown_url(url), url)


def _quoted(lines: list[Line]) -> str:
    """The lines as one block quote."""
    rows: list[str] = []
    previous = ""
    for line in lines:
        continues = line.kind == "row" or line.kind == previous == "item"
        if rows and not continues:
            rows.append("")
        if line.kind == "row" and previous not in ("header", "row"):
            rows += ["", *_rows(Line("header", [[] for _ in line.cells]))][not rows :]
        rows += _rows(line)
        previous = line.kind
    return "\n".join(f"> {row}".rstrip() for row in rows)


def _rows(line: Line) -> Iterator[str]:
    if line.kind == "code":
        code = "".join(span.text for span in line.cells[0])
        fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", code))])
        yield from (fence, *code.split("\n"), fence)
    elif line.kind in ("header", "row"):
        yield f"| {' | '.join(map(_cell, line.cells))} |"
        if line.kind == "header":
            yield "|" + " --- |" * len(line.cells)
    else:
        opening = "##### " if line.kind == "heading" else line.marker
        yield opening + _not_a_block(_cell(line.cells[0], line.kind == "item"))


def _cell(cell: list[Span], is_item: bool = False) -> str:
    words = (span for span in cell if not span.address)
    return "".join(
        _link("".join(span.text for span in spans).replace("\n", " — " if is_item else " "), href)
        for href, spans in groupby(words, key=lambda span: span.href)
    ).strip()


def _not_a_block(markdown: str) -> str:
    return _BLOCK_OPENING.sub(r"\1\\", markdown)
