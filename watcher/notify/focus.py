"""Narrows a person's message to what passed the receiver's filters, and says why it did."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs
from rapidfuzz import process

from watcher.notify.messages import Notification
from watcher.records import Change, ChangeKind, ItemChange, Reason, SectionChange
from watcher.report.matching import MOST_REASONS

_NOT_WORDS = re.compile(r"\]\([^\s)]*\)|[\W_]")
_TABLE_RULE = re.compile(r"\| --- ")
_PLACES = {
    "heading": "in the heading",
    "column": "in the column",
    "label": "in the label",
    "title": "in the title",
}
_MOST_NAMED = 10
_LEFT_OUT = "The page has other edits, which did not pass your filter."


def focused(notification: Notification) -> Notification:
    by_change = _by_entry(notification)
    met = {each.change for each in notification.reasons if each.is_condition}

    def focus(change: Change) -> Change:
        reasons = by_change[change.id]
        own = [each for each in reasons if each.change == change.id]
        narrowed = _to_what_passed(change, own) if own and not change.event else change
        notes = [_why(own or reasons), change.note, _LEFT_OUT * (narrowed is not change)]
        # What met a condition is not shown as a mere part of another change.
        part_of = None if change.id in met else change.part_of
        return replace(narrowed, note=" ".join(filter(None, notes)) or None, part_of=part_of)

    changes = list(map(focus, notification.changes))
    shown = {each.part_of or each.id for each in changes} - met
    related = [focus(each) for each in notification.related if (each.part_of or each.id) in shown]
    return structs.replace(notification, changes=changes, related=related)


def why_sent(notification: Notification, change: Change) -> str:
    return _why(_by_entry(notification)[change.id])


def _by_entry(notification: Notification) -> defaultdict[str | None, list[Reason]]:
    """Each change's reasons, and those of its parts."""
    parents = {each.id: each.part_of for each in notification.changes}
    found = defaultdict[str | None, list[Reason]](list)
    for reason in notification.reasons:
        found[reason.change].append(reason)
        if not reason.is_condition:
            found[parents.get(reason.change)].append(reason)
    return found


def _why(reasons: Sequence[Reason]) -> str:
    if met := list(dict.fromkeys(each for each in reasons if each.is_condition)):
        named = [f"{x.text}: {x.word}" if x.where == "product" else x.word for x in met]
        more = [f"and {len(met) - _MOST_NAMED:,} more"] * (len(met) > _MOST_NAMED)
        said = met[0].word if len(met) == 1 else "; ".join(named[:_MOST_NAMED] + more)
        return f"Your condition is met — {said}."
    for reason in reasons:
        if reason.where == "unread":
            return "The page could not be read for your words, so it is sent in any case."
        if reason.word:
            word = reason.word.strip('"')
            return f"Matches “{word}” {_PLACES.get(reason.where, 'in')} “{reason.text}”."
    return ""


def _to_what_passed(change: Change, reasons: Sequence[Reason]) -> Change:
    names = {each.text for each in reasons if each.where == "product"}
    if not names:
        return _narrowed(change, reasons)
    facts = [fact for fact in change.facts if fact["product"] in names]
    # On a product's own page, every edit is about the product.
    if facts == change.facts and not change.items:
        return change
    places = [Reason(change.id, "", where, x) for x in names for where in ("item", "heading")]
    narrowed = _narrowed(change, places)
    return narrowed if facts == change.facts else replace(narrowed, headline="", facts=facts)


def _narrowed(change: Change, reasons: Sequence[Reason]) -> Change:
    """The change itself if all of it passed, or if the part that did cannot be told apart."""
    if change.kind is ChangeKind.ADDED or len(reasons) >= MOST_REASONS:
        return change
    said = {_words(each.text) for each in reasons if each.where in ("text", "item", "words")}
    said.discard("")
    names = {each.text for each in reasons if each.where in ("heading", "column")}
    whole = [s for s in change.sections if any(_is_under(s, name) for name in names)]
    in_whole = _words("".join(each["before"] + each["after"] for each in whole))
    items = [
        item
        for item in change.items
        if any(map(_words(item["title"] + item["text"]).__contains__, said))
        or _words(item["title"]) in in_whole
    ]
    cut = (each if each in whole else _section(each, said, items) for each in change.sections)
    sections = list(filter(None, cut))
    if not sections or (sections, items) == (change.sections, change.items):
        return change
    return replace(change, headline="", items=items, sections=sections, fields={})


def _is_under(section: SectionChange, name: str) -> bool:
    return name in " ".join([*section["path"], *_structure_lines(section["after"].split("\n"))])


def _section(
    section: SectionChange, said: set[str], items: Sequence[ItemChange]
) -> SectionChange | None:
    """Its lines that passed, each with the line that it replaced."""
    texts = [_words(item["title"] + item["text"]) for item in items]

    def passed(lines: list[str]) -> list[str]:
        found = ((line, _words(line)) for line in lines if line not in frame)
        return [
            line
            for line, words in found
            if words and (any(x in words for x in said) or any(words in x for x in texts))
        ]

    before, after = section["before"].split("\n"), section["after"].split("\n")
    frame = {*_structure_lines(before), *_structure_lines(after)}
    went, came = passed(before), passed(after)
    if not (went or came):
        return None
    is_in_place = len(before) == len(after)
    went += [old for old, new in zip(before, after, strict=False) if is_in_place and new in came]
    if not is_in_place and {item["kind"] for item in items} != {"added"}:
        alike = (process.extractOne(line, before, score_cutoff=87) for line in came)
        went += [found[0] for found in alike if found]

    def only(lines: list[str], kept: list[str]) -> str:
        wanted = {"", *frame, *kept} if kept else set()
        return "\n".join(line for line in lines if line in wanted).strip("\n")

    return {**section, "before": only(before, went), "after": only(after, came)}


def _structure_lines(lines: list[str]) -> list[str]:
    """The Markdown lines that others need: a table's header, and the fences around code."""
    rules = [at for at, line in enumerate(lines) if _TABLE_RULE.match(line)]
    fences = [line for line in lines if line.startswith("```")]
    return [line for at in rules for line in lines[at - 1 : at + 1]] + fences


def _words(markdown: str) -> str:
    return _NOT_WORDS.sub("", markdown)
