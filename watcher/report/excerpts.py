"""The before and after of a change, with changed words marked, cut to a readable size."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, groupby, islice, repeat, takewhile
from operator import eq

from watcher.records import Change, SectionChange
from watcher.report.items import ItemFinder, item_line
from watcher.report.lines import (
    Line,
    Span,
    field_name,
    line_text,
    markdown_lines,
    plain_lines,
    without_known_headers,
)
from watcher.report.safety import one_line
from watcher.utils import count

_CONTEXT = 160  # unchanged characters kept on each side of an edit, when room is short
_SPAN_COST = 12  # so that a thousand tiny cells count for more than their letters
_MIN_ROOM = 600  # for one section; with less, it would be too short to read


@dataclass(frozen=True)
class Excerpt:
    """One section or field. Words are marked only when it has both sides."""

    heading: str
    before: list[Line]
    after: list[Line]
    shortened: bool = False
    columns: str = ""
    """The unchanged header of a table, where the sides hold its rows alone."""

    def without_headers(self) -> "Excerpt":
        """With a header that both sides have in `columns` too, for formats that have no tables."""
        before = without_known_headers(self.before, self.after)
        after = without_known_headers(self.after, self.before)
        return replace(self, before=before, after=after, columns=_columns(before, after))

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
        _excerpt(
            field_name(name), _field_lines(sides["before"]), _field_lines(sides["after"]), share
        )
        for name, sides in list(change.fields.items())[:shown]
    ]
    items = getattr(change, "items", [])  # the web app shows a replayed alert too
    finders = [ItemFinder(items, kind, once=True) for kind in ("removed", "added", "edited")]
    for section in change.sections[: shown - len(excerpts)]:
        for excerpt in _section_excerpts(section, share, *finders):
            _append(excerpts, excerpt)
    if shown < parts:
        return excerpts, f"{count(parts - shown, 'more section')} not shown."
    return excerpts, "Shortened." if any(part.shortened for part in excerpts) else ""


def _append(excerpts: list[Excerpt], new: Excerpt) -> None:
    """New items with a section each are one list."""
    last = excerpts[-1] if excerpts else None
    is_list = last and all(
        not each.before and each.after and each.after[0].kind == "item" for each in (last, new)
    )
    if last and is_list and last.heading == new.heading and not last.shortened:
        last.after.extend(new.after)
        excerpts[-1] = replace(last, shortened=new.shortened)
    else:
        excerpts.append(new)


def _field_lines(text: str) -> list[Line]:
    return [line for each in text.split("\n") for line in plain_lines(each)]


def _section_excerpts(
    section: SectionChange,
    room: int | None,
    removed: ItemFinder,
    added: ItemFinder,
    edited: ItemFinder,
) -> Iterator[Excerpt]:
    """Its new items, its other edits, and its removed items."""
    texts = section["before"], section["after"]
    # Parsing is the costly step, so little more is read than can be shown.
    window = texts if room is None else _window(*texts, room)
    before, after = map(markdown_lines if room is None else _cached_lines, window)
    (went, before), (came, after) = removed.split(before), added.split(after)
    path = [name for name in section["path"] if name] or [section["heading"]]
    titles = {item["title"] for item, _ in (*went, *came)}
    list_name = _heading([name for name in path if name not in titles])
    has_rest = not (went or came) or any(line.kind != "header" for line in (*before, *after))
    share = room and room // (bool(came) + has_rest + bool(went))
    found = []
    if came:
        found.append(_excerpt(list_name, [], [item_line(*each) for each in came], share))
    if has_rest:
        if len(owners := edited.split(after)[0]) == 1:
            title = owners[0][0]["title"]
            path += [title] * all(title not in text for text in (*path, *map(line_text, after)))
        is_bare = section["kind"] != "edited" and not any(texts)
        heading = _heading(path) + f" ({section['kind']})" * is_bare
        found.append(
            _excerpt("" if came and heading == list_name else heading, before, after, share)
        )
    if went:
        lines = [item_line(*each) for each in went]
        found.append(_excerpt("" if found else list_name, lines, [], share))
    return (each if window == texts else replace(each, shortened=True) for each in found)


def _heading(path: list[str]) -> str:
    return one_line(" › ".join(path), 200)


# The web app shows the same few changes again and again.
_cached_lines = lru_cache(maxsize=1024)(markdown_lines)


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
    columns = ""
    if not all(any(line.kind == "row" for line in side) for side in (before, after)):
        before, after = without_known_headers(before, after), without_known_headers(after, before)
        columns = _columns(before, after)
    if before and after:
        before, after = mark_words(before, after)
    if room is None or _size(before) + _size(after) <= room:
        return Excerpt(heading, before, after, False, columns)
    if before and after:
        before, after = _without_context(before), _without_context(after)
    before = _cut(before, max(room // 2, room - _size(after)))
    after = _cut(after, max(room // 2, room - _size(before)))
    return Excerpt(heading, before, after, True, columns)


def _columns(before: list[Line], after: list[Line]) -> str:
    lines = (*before, *after)
    if any(line.kind == "header" for line in lines):
        return ""
    headers = dict.fromkeys(tuple(line.columns) for line in lines if any(line.columns))
    return one_line("; ".join(map(" | ".join, headers)), 300)


def mark_words(before: list[Line], after: list[Line]) -> tuple[list[Line], list[Line]]:
    """Both sides, with `changed` set on the words that the other side lacks."""
    from watcher.report.words import word_diff

    runs = word_diff(_text(before), _text(after))

    def flags(other: str) -> Iterator[bool]:
        own = (run for run in runs if run.kind != other)
        return chain.from_iterable(repeat(run.kind != "same", len(run.text)) for run in own)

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
