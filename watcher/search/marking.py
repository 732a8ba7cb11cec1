"""Marks the words of a query in a version's text."""

from collections.abc import Iterator
from dataclasses import replace

from watcher.content.phrases import language_of
from watcher.content.terms import composed
from watcher.report.lines import Line, Span
from watcher.search.query import Query
from watcher.search.snippets import Range, find_words


def mark_query(lines: list[Line], query: Query) -> None:
    """In place. The lines are searched as one text, since a phrase may run over a line's end."""
    cells = [cell for line in lines for cell in line.cells]
    for cell in cells:
        cell[:] = [replace(span, text=composed(span.text)) for span in cell if not span.address]
    text = "\n".join("".join(span.text for span in cell) for cell in cells)
    ranges, best = find_words(text, query, language_of(text))
    waiting, at = ranges[::-1], 0
    for cell in cells:
        pieces: list[Span] = []
        for span in cell:
            pieces += _split(span, at, waiting, best)
            at += len(span.text)
        cell[:] = pieces
        at += 1


def _split(span: Span, offset: int, waiting: list[Range], best: Range) -> Iterator[Span]:
    """`waiting` is a stack of ranges. Those that end within the span are popped."""
    done, size = 0, len(span.text)
    while waiting and waiting[-1][0] < offset + size:
        start, end = (max(each - offset, 0) for each in waiting[-1])
        yield replace(span, text=span.text[done:start])
        is_best = offset + start <= best[0] < offset + min(end, size)
        yield replace(span, text=span.text[start:end], changed=True, is_anchor=is_best)
        done = end
        if end > size:
            break
        waiting.pop()
    yield replace(span, text=span.text[done:])
