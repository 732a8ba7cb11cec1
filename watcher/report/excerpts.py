"""The before and after of a change, with changed words marked, cut to a readable size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby, islice, takewhile
from operator import eq

from watcher.records import Change, SectionChange
from watcher.report.lines import Line, Span, markdown_lines, plain_lines
from watcher.report.safety import one_line
from watcher.report.wording import field_name
from watcher.utils import count

_CONTEXT = 160  # unchanged characters kept on each side of an edit, when room is short
_SPAN_COST = 12  # so that a thousand tiny cells count for more than their letters
_MIN_ROOM = 600  # for one part: better a few parts that can be read than many stubs


@dataclass(frozen=True)
class Excerpt:
    """One section or field. Words are marked only when it has both sides."""

    heading: str
    before: list[Line]
    after: list[Line]
    shortened: bool = False

    def sides(self) -> Iterator[tuple[str, list[Line]]]:
        """The sides that have text, each with its label."""
        if self.before:
            yield "Before" if self.after else "Removed", self.before
        if self.after:
            yield "After" if self.before else "Added", self.after


def change_excerpts(change: Change, room: int | None) -> tuple[list[Excerpt], str]:
    """A change in about `room` characters, and a sentence on what was left out ("" if nothing)."""
    parts = len(change.fields) + len(change.sections)
    shown = parts if room is None else min(parts, max(1, room // _MIN_ROOM))
    share = None if room is None else room // max(1, shown)
    excerpts = [
        _excerpt(field_name(name), plain_lines(sides["before"]), plain_lines(sides["after"]), share)
        for name, sides in list(change.fields.items())[:shown]
    ]
    excerpts += [_section_excerpt(part, share) for part in change.sections[: shown - len(excerpts)]]
    if shown < parts:
        return excerpts, f"{count(parts - shown, 'more section')} not shown."
    return excerpts, "Shortened." if any(part.shortened for part in excerpts) else ""


def _section_excerpt(section: SectionChange, room: int | None) -> Excerpt:
    heading = one_line(" › ".join(filter(None, section["path"])) or section["heading"], 200)
    if section["kind"] != "edited" and not (section["before"] or section["after"]):
        heading += f" ({section['kind']})"
    before, after = section["before"], section["after"]
    if room is None:
        return _excerpt(heading, markdown_lines(before), markdown_lines(after), None)
    # Parsing is the costly step, so little more is read than can be shown.
    window = _window(before, after, room)
    excerpt = _cached_excerpt(heading, *window, room)
    return excerpt if window == (before, after) else replace(excerpt, shortened=True)


@lru_cache(maxsize=512)
def _cached_excerpt(heading: str, before: str, after: str, room: int) -> Excerpt:
    """The web app shows the same few changes again and again."""
    return _excerpt(heading, markdown_lines(before), markdown_lines(after), room)


def _window(before: str, after: str, size: int) -> tuple[str, str]:
    """At most `size` characters of each text, taken where they begin to differ."""
    if max(len(before), len(after)) <= size:
        return before, after
    shared = sum(takewhile(bool, map(eq, before, after)))
    start = shared - _CONTEXT if shared > max(size // 2, _CONTEXT) else 0

    def cut(text: str) -> str:
        return "…" * (start > 0) + text[start : start + size] + "…" * (len(text) > start + size)

    return cut(before), cut(after)


def _excerpt(heading: str, before: list[Line], after: list[Line], room: int | None) -> Excerpt:
    if before and after:
        before, after = mark_words(before, after)
    if room is None or _size(before) + _size(after) <= room:
        return Excerpt(heading, before, after)
    if before and after:
        before, after = _without_context(before), _without_context(after)
    before = _cut(before, max(room // 2, room - _size(after)))
    return Excerpt(heading, before, _cut(after, max(room // 2, room - _size(before))), True)


def mark_words(before: list[Line], after: list[Line]) -> tuple[list[Line], list[Line]]:
    """Both sides, with `changed` set on the words that the other side lacks."""
    from watcher.report.words import word_diff

    runs = word_diff(_text(before), _text(after))

    def flags(other: str) -> Iterator[bool]:
        return (run.kind != "same" for run in runs if run.kind != other for _ in run.text)

    return _split(before, flags("added")), _split(after, flags("removed"))


def _text(lines: list[Line]) -> str:
    cells = (cell for line in lines for cell in line.cells)
    return "".join("".join(span.text for span in cell) + "\n" for cell in cells)


def _split(lines: list[Line], flags: Iterator[bool]) -> list[Line]:
    """Split spans where the flag changes. There is a flag for each character of `_text(lines)`."""

    def split(cell: list[Span]) -> list[Span]:
        spans = []
        for span in cell:
            start = 0
            for changed, group in groupby(islice(flags, len(span.text))):
                end = start + len(list(group))
                spans.append(replace(span, text=span.text[start:end], changed=changed))
                start = end
        next(flags)
        return spans

    return [replace(line, cells=[split(cell) for cell in line.cells]) for line in lines]


def _without_context(lines: list[Line]) -> list[Line]:
    def shorten(span: Span) -> Span:
        if span.changed or span.address or len(span.text) <= 3 * _CONTEXT:
            return span
        return replace(span, text=f"{span.text[:_CONTEXT]} … {span.text[-_CONTEXT:]}")

    return [
        replace(line, cells=[list(map(shorten, cell)) for cell in line.cells]) for line in lines
    ]


def _cost(span: Span) -> int:
    return len(span.text) + _SPAN_COST + (len(span.href) if span.changed else 0)


def _size(lines: list[Line]) -> int:
    return sum(_SPAN_COST + sum(map(_cost, cell)) for line in lines for cell in line.cells)


def _cut(lines: list[Line], room: int) -> list[Line]:
    """The opening that fits, ending in an ellipsis if there was more."""
    kept: list[Line] = []
    for line in lines:
        kept.append(replace(line, cells=[]))
        for cell in line.cells:
            spans: list[Span] = []
            kept[-1].cells.append(spans)
            room -= _SPAN_COST
            for span in cell or [Span("")]:
                if _cost(span) > room:
                    opening = "" if span.address else span.text[: max(room, 0)]
                    spans += [replace(span, text=opening)] * bool(opening) + [Span("…")]
                    return kept
                spans.append(span)
                room -= _cost(span)
    return kept
