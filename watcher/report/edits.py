"""Picks the edit or the item of a change that its headline names, and labels it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from rapidfuzz import fuzz

from watcher.records import INDEXING_FIELDS, Change, ItemChange, SectionChange
from watcher.report.items import ItemFinder, members
from watcher.report.lines import (
    Line,
    cell_texts,
    field_name,
    letters,
    line_text,
    markdown_lines,
    without_known_headers,
)
from watcher.report.phrases import Phrase, edit_phrase, weight
from watcher.report.safety import one_line, short_url, shortened

_ROOM = 100
_LABEL_ROOM = 36
# No more of a large change is read.
_SECTIONS, _LINES, _CHARACTERS = 20, 30, 12_000
_ALIKE = 60
_VALUE = 60  # two lines this short, in the same place, are a value before and after
_CHANGED_PICTURE = re.compile(r"Picture ?(.*) \(\d+ x \d+ pixels, \w+\) (changed .*)")


def main_edit(change: Change, name: str) -> str:
    """The most important edit in the change, and how many others there are."""
    items = [item for item in change.items if item["kind"] != "edited"]
    if len(items) <= _LINES:
        items = [item for item in items if not _reads_as_an_edit(item, items)]
    phrases = [*map(_item_phrase, items[:_LINES]), *_field_phrases(change)]
    titles = [one_line(item["title"]) for item in items[:_LINES] if item["title"]]
    is_cut = len(change.sections) > _SECTIONS
    # With many items, the sections only repeat them.
    sections = change.sections[:_SECTIONS] if len(items) <= _LINES else []
    removed, added = (ItemFinder(items[:_LINES], kind) for kind in ("removed", "added"))
    for section in sections:
        sides = [section["before"], section["after"]]
        before, after = (markdown_lines(side[:_CHARACTERS]) for side in sides)
        went, olds = removed.split(members(without_known_headers(before, after)))
        came, news = added.split(members(without_known_headers(after, before)))
        is_cut |= max(map(len, sides)) > _CHARACTERS or max(len(olds), len(news)) > _LINES
        if section["kind"] == "edited" or not (went or came):
            olds, news = _apart_from(titles, olds[:_LINES], news[:_LINES])
            phrases += _section_phrases(section, olds, news, change, name)
    if not (phrases := [phrase for phrase in phrases if phrase.text]):
        return ""
    best = max(phrases, key=lambda phrase: phrase.weight)
    others = len({phrase.text for phrase in phrases}) - 1 + best.others + len(items[_LINES:])
    more = f" (+{others:,} more)" if others else ""
    text = f"{best.label}: {best.text}" if best.label else best.text
    return shortened(text, _ROOM + 8) + (" (and more)" if is_cut and not items else more)


def _reads_as_an_edit(item: ItemChange, items: list[ItemChange]) -> bool:
    """A figure, or a line without a link that replaces one much like it."""
    others = (each["text"] for each in items if each["kind"] != item["kind"])
    is_replaced = not item["url"] and any(fuzz.ratio(item["text"], x) >= _ALIKE for x in others)
    return is_replaced or not any(map(str.isalpha, item["title"]))


def _apart_from(titles: list[str], *sides: list[Line]) -> Iterator[list[Line]]:
    """Drop the lines, such as a ticker, that link to an item with one of these titles."""
    for lines in sides:
        yield [line for line in lines if set(titles).isdisjoint(_links(line).values())]


def _item_phrase(item: ItemChange) -> Phrase:
    title = one_line(item["title"])
    line = next((each for each in item["text"].split("\n") if title in each), title)
    # A few linked words within a sentence, or a row's one short cell, say too little.
    is_value = " | " in line or (line.endswith(f": {title}") and " " not in line.partition(": ")[0])
    is_within = not (line.startswith(title) or is_value) and 2 * len(title) < len(line)
    if is_within or (not item["url"] and len(title) < _LABEL_ROOM and line.startswith(title)):
        title = one_line(line)
    if item["kind"] == "removed":
        return Phrase(title, weight(title, ""), "Removed")
    is_a_record = item["url"] or "\n" in item["text"]
    return Phrase(title, weight("", title) + (0.7 if is_a_record else 0.2), "New")


def _field_phrases(change: Change) -> Iterator[Phrase]:
    for name, sides in change.fields.items():
        if name in INDEXING_FIELDS:
            yield _indexing_phrase(name, sides["before"].splitlines(), sides["after"].splitlines())
            continue
        label = field_name(name)
        phrase = _edit(one_line(sides["before"]), one_line(sides["after"]), label)
        yield replace(phrase, weight=phrase.weight / 2)


def _indexing_phrase(name: str, old: list[str], new: list[str]) -> Phrase:
    if name == "noindex":
        said = "added: hidden from" if new == ["true"] else "removed: open to"
        return Phrase(f"noindex {said} search engines", 2)
    went, came = [x for x in old if x not in new], [x for x in new if x not in old]
    if name == "broken_links":
        return Phrase(short_url(came[0]), 0.9, "Broken link", len(came) - 1)
    if name == "canonical":
        return Phrase(f"now {came[0]}" if came else "removed", 0.9, field_name(name))
    lost, gained = ({line.partition(": ")[0] for line in lines} for lines in (went, came))
    kinds = ("removed", lost - gained), ("added", gained - lost), ("changed", lost & gained)
    parts = (f"{', '.join(sorted(languages))} {kind}" for kind, languages in kinds if languages)
    return Phrase("; ".join(parts), 0.8, field_name(name))


def _section_phrases(
    section: SectionChange, olds: list[Line], news: list[Line], change: Change, name: str
) -> Iterator[Phrase]:
    heading = one_line(section["heading"])
    if change.event or section["kind"] == "edited":
        label = _label(heading or name)
        phrases = [_pair(old, new, label, change) for old, new in _pairs(olds, news)]
    else:
        # A whole section is one thing.
        text = " — ".join(dict.fromkeys(filter(None, [heading, *map(line_text, olds + news)])))
        kind = "New" if section["kind"] == "added" else "Removed"
        phrases = [Phrase(text, weight("", text) if kind == "New" else weight(text, ""), kind)]
    # What lies under no heading is more often part of the page's frame.
    return (each if heading else replace(each, weight=each.weight * 0.8) for each in phrases)


def _pairs(olds: list[Line], news: list[Line]) -> Iterator[tuple[Line | None, Line | None]]:
    """Each new line with the old one that it replaces, if any. Then the other old lines."""
    old_texts, new_texts = (list(enumerate(map(line_text, side))) for side in (olds, news))
    scores = []
    for (i, old), (j, new) in product(old_texts, new_texts):
        is_same_place = len(olds) == len(news) and i == j and olds[i].kind == news[j].kind
        is_short = len(news) == 1 or max(len(old), len(new)) <= _VALUE
        is_value = is_same_place and is_short and not _links(news[j])
        key = {"row": " | ", "code": ": "}.get(news[j].kind)
        is_same_key = key and old.partition(key)[0] == new.partition(key)[0]
        is_pair = is_value or is_same_key or (old and new and (old in new or new in old))
        if (score := fuzz.ratio(old, new)) >= _ALIKE or is_pair:
            scores.append((-score, abs(i - j), i, j))
    partners: dict[int, int] = {}
    for *_, i, j in sorted(scores):
        if j not in partners and i not in partners.values():
            partners[j] = i
    yield from ((olds[partners[j]] if j in partners else None, new) for j, new in enumerate(news))
    yield from ((old, None) for i, old in enumerate(olds) if i not in partners.values())


def _pair(old: Line | None, new: Line | None, label: str, change: Change) -> Phrase:
    before, after = (line_text(line) if line else "" for line in (old, new))
    if not (old and new):
        if not (text := after or before):
            return Phrase(f"picture {'added' if new else 'removed'}", 0.1, label)
        text = shortened(text, _ROOM - len(label) - 8)
        return Phrase(f"{'added' if new else 'removed'} “{text}”", weight(before, after), label)
    if picture := _CHANGED_PICTURE.fullmatch(after):
        name, where = picture.groups()
        return Phrase(f"{'picture' if name in ('', label) else name} {where}", 0.8, label)
    if before == after:
        return _link_phrase(old, new, label)
    was, now = cell_texts(old), cell_texts(new)
    if len(was) == len(now) > 1:
        return _cell_phrase(was, now, new.columns, label)
    titles = (i["title"] for i in change.items[:99] if i["kind"] == "edited" and after in i["text"])
    if (title := one_line(next(titles, ""))) and title[:_LABEL_ROOM] not in after:
        label = _label(title)
    return _edit(before, after, "" if letters(label) == letters(after) else label)


def _cell_phrase(was: list[str], now: list[str], columns: Sequence[str], label: str) -> Phrase:
    """Labelled by the row's first cell, or by the next if the first is only a serial number."""
    differing = [place for place, cell in enumerate(now) if cell != was[place]]
    names = (cell for cell in now[: differing[-1]] if cell.strip("0123456789.)# "))
    name = next(names, now[0] if differing[0] else "")
    place = max(differing, key=lambda each: (now[each] != name, weight(was[each], now[each])))
    column = shortened("".join(columns[place : place + 1]), _LABEL_ROOM // 2)
    label = _label(name) or label
    phrase = _edit(was[place], now[place], f"{label} {column}")
    text = f"{column} {phrase.text}".strip()
    return Phrase(text, max(phrase.weight, 0.8 * (phrase.weight > 0.1)), label, len(differing) - 1)


def _link_phrase(old: Line, new: Line, label: str) -> Phrase:
    """The words are the same, so a link or a picture differs."""
    was = _links(old)
    spans = (span for cell in new.cells for span in cell if span.href and span.href not in was)
    if (link := next(spans, None)) is None:
        text = shortened(line_text(new), 50)
        return Phrase(f"“{text}” edited" if text else "picture changed", 0.05, label)
    file = short_url(link.href).partition("?")[0].rpartition("/")[2]
    if link.picture:
        return Phrase(f"new picture {file}", 0.1, label)
    return Phrase(f"“{shortened(one_line(link.text), 40)}” now links to {file}", 0.35, label)


def _links(line: Line) -> dict[str, str]:
    return {span.href: one_line(span.text) for cell in line.cells for span in cell if span.href}


def _edit(before: str, after: str, label: str) -> Phrase:
    return edit_phrase(before, after, label, _ROOM - len(label) - 2)


def _label(text: str) -> str:
    return shortened(text.strip(": "), _LABEL_ROOM)
