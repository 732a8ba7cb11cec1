"""Cuts text into what is read as one statement: a sentence, a table row, a notice in a ticker."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from watcher.content.patterns import deferred
from watcher.content.phrases import Language, language_of
from watcher.report.lines import Span, markdown_lines

_END = deferred(r"(?<!\S)(\S*?)[.!?।؟][\"'”’)]*\s+|[。\uff01\uff1f]\s*")
_ABBREVIATION = deferred(r"\W*(?:[^\W\d]{1,2}|.*\..*|Prof|Mrs|Smt|Shri|Dept)")
_PRONOUN = deferred(r"(?:It|They|This|These)\b")
_SEPARATOR = deferred(r"\s*[|•●◆★►»\uff5c]+\s*|\s(?:[·*]+|\+\+\+|::)\s")
_TWO_WORDS = deferred(r"[^\W\d]{2}\S*+\s.*?[^\W\d]{2}|[\u0e00-\u0eff\u3040-\u9fff]{4}")
_LETTER = deferred(r"\w")
_SERIAL = deferred(r"#?\d{1,6}[.)]?")
_SHORTEST_SENTENCE = 12


@dataclass(frozen=True)
class Sentence:
    """Equal to one that has the same words and links, wherever that stands."""

    text: str
    links: frozenset[str] = frozenset()
    is_record: bool = field(default=False, compare=False)
    """It is a table's row or a list's entry."""
    cells: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """For a row, each column's heading and value."""


def split_sentences(text: str) -> list[str]:
    return [each.text for each in _of_spans([Span(text)])]


def markdown_sentences(markdown: str) -> Iterator[Sentence]:
    """A row is one sentence, without its serial number. A table's header comes with its rows."""
    columns: list[str] = []
    for line in markdown_lines(markdown):
        cells = [[span for span in cell if not span.address] for cell in line.cells]
        texts = [" ".join("".join(span.text for span in cell).split()) for cell in cells]
        spans = [span for cell in cells for span in cell]
        if line.kind == "header":
            columns = texts
        elif line.kind == "code":
            yield from (Sentence(each.strip()) for each in spans[0].text.split("\n"))
        elif line.kind == "item":
            yield Sentence(texts[0], _links(spans), is_record=True)
        elif line.kind == "row" and len(texts) > 1:
            named = tuple(zip(columns, texts, strict=False))[bool(_SERIAL.fullmatch(texts[0])) :]
            yield Sentence(" | ".join(text for _, text in named), _links(spans), True, named)
        else:
            yield from _of_spans(spans)


def _links(spans: list[Span]) -> frozenset[str]:
    return frozenset(span.href for span in spans if span.href)


def _of_spans(spans: list[Span]) -> Iterator[Sentence]:
    text = "".join(span.text for span in spans)
    edges = pairwise(accumulate((len(span.text) for span in spans), initial=0))
    links = [(*edge, span.href) for edge, span in zip(edges, spans, strict=True) if span.href]
    cuts = {0, len(text), *_sentence_ends(text)}
    for (_, end, href), (start, _, next_href) in pairwise(links):
        if href != next_href and not _LETTER.search(text, end, start):
            cuts.add(start)
    # "Exam | 5 May | Hall B" is one statement, but a ticker has words between all its bars.
    if all(map(_TWO_WORDS.search, filter(None, _SEPARATOR.split(text)))):
        cuts.update(found.end() for found in _SEPARATOR.finditer(text))
    for start, end in pairwise(sorted(cuts)):
        own = frozenset(href for left, right, href in links if left < end and right > start)
        if words := " ".join(_SEPARATOR.sub(" ", f" {text[start:end]} ").split()):
            yield Sentence(words.rstrip(".。"), own)


def _sentence_ends(text: str) -> Iterator[int]:
    """If unsure, do not split: not after "Rs.", and not before a pronoun such as "It"."""
    # Many languages write "5. Mai".
    has_ordinals = language_of(text) is not Language.ENGLISH
    for found in _END.finditer(text):
        word, rest = found[1], text[found.end() : found.end() + _SHORTEST_SENTENCE]
        if word is None or not (
            len(rest) < _SHORTEST_SENTENCE
            or rest[0].islower()
            or rest[0].isdigit()
            or _PRONOUN.match(rest)
            or (word.isascii() and _ABBREVIATION.fullmatch(word))
            or (has_ordinals and re.fullmatch(r"\d\d?", word))
        ):
            yield found.end()
