"""Puts edits into the words that a person is told."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from msgspec.structs import replace

from watcher.content.html.states import State, spelled_out
from watcher.content.markdown import blocks_markdown
from watcher.diff.alignment import differing_ranges
from watcher.diff.facts import fact_changes, shows
from watcher.noise.masks import mask_block
from watcher.noise.rules import Rules
from watcher.records import (
    Block,
    BlockKind,
    Category,
    Document,
    Edit,
    FactChange,
    FieldChange,
    Format,
    Item,
    ItemChange,
    SectionChange,
    first_h1,
)

OPENING_LENGTH = 600

_MOST_LINES_SHOWN_WHOLE = 12
_MOST_BLOCKS_TRIED = 200
_FULL_LINE = 50


@dataclass(frozen=True)
class Description:
    category: Category | None
    sections: list[SectionChange]
    fields: dict[str, FieldChange]
    items: list[ItemChange]
    facts: list[FactChange]


def describe(edits: Sequence[Edit]) -> Description:
    fields: dict[str, FieldChange] = {}
    body = []
    for edit in edits:
        block = edit.new or edit.old
        if block and block.kind is BlockKind.FIELD:
            before, after = (side.text if side else "" for side in (edit.old, edit.new))
            if block.slot == "broken_links" and block.slot in fields:
                after = f"{fields[block.slot]['after']}\n{after}"
            fields[block.slot] = FieldChange(before=before, after=after)
        elif block:
            body.append(edit)
    in_text = [edit for edit in body if not any(edit.facts)]
    shown = (edit for edit in body if not _repeats_the_text(edit, in_text))
    by_section = groupby(shown, lambda edit: (edit.path, edit.section_kind))
    sections = [_section(list(group)) for _, group in by_section]
    category = Category.BODY if sections else None
    if fields:
        category = Category.BOTH if sections else Category.STRUCTURAL
    items = _items(body)
    pairs = [edit.facts for edit in body if any(edit.facts)]
    pairs += ((None, fact) for item in items for fact in item.facts)
    told = [ItemChange(kind=i.kind, title=i.title, url=i.url, text=i.text) for i in items]
    return Description(category, sections, fields, told, fact_changes(pairs))


def _repeats_the_text(edit: Edit, in_text: Sequence[Edit]) -> bool:
    """Whether it is the edit of a price that the page's own words show too."""
    old, new = edit.facts
    if not (old and new):
        return False
    near = [each for each in in_text if not edit.items or each.items == edit.items]
    went, came = [e.old.text for e in near if e.old], [e.new.text for e in near if e.new]
    return shows(went, old) and shows(came, new)


def _items(edits: Iterable[Edit]) -> list[Item]:
    """One side of an edit may have been held back, and its item with it."""
    found = (
        item
        for edit in edits
        for item in edit.items
        if {"removed": edit.old, "added": edit.new}.get(item.kind, True)
    )
    return list(dict.fromkeys(found))


def opening(document: Document, rules: Rules) -> list[SectionChange]:
    """How a new page begins: its content from its own heading on, without the noise."""
    content = [block for block in document.blocks if not block.chrome]
    title = first_h1(content)
    under_title = content[content.index(title) + 1 :] if title else content
    candidates = [b for b in under_title if not b.menu_like] or under_title or content
    path = (title.text,) if title else ()
    said = _without_noise(candidates, rules)
    if document.format is Format.PDF:
        path = (document.title,)
        lines = list(said)
        is_titled = len(lines) > 1 and lines[0].text == document.title
        said = iter(_paragraphs(lines[is_titled:]))
    shown, room = [], OPENING_LENGTH
    for block in said:
        if len(block.text) > room + OPENING_LENGTH // 2:
            cut = block.text[:room]
            block = replace(block, text=f"{cut.rpartition(' ')[0] or cut} …", markup="")
            room = 0
        shown.append(block)
        room -= max(len(block.text), 20)
        if room <= 0:
            break
    return describe([Edit(block.path or path, None, block, "added") for block in shown]).sections


def _without_noise(blocks: Iterable[Block], rules: Rules) -> Iterator[Block]:
    label = ""
    for block in islice(blocks, _MOST_BLOCKS_TRIED):
        if not mask_block(block, rules, label).is_empty_after_masking:
            yield block
        label = block.text


def _paragraphs(lines: list[Block]) -> list[Block]:
    """Joins a PDF's lines where a sentence runs on."""
    joined: list[Block] = []
    runs_on = False
    for line in lines:
        if runs_on and line.kind is BlockKind.PARAGRAPH:
            start = joined[-1].text
            joined[-1] = replace(line, text=f"{start}{' ' * (start[-1] != '-')}{line.text}")
        else:
            joined.append(line)
        runs_on = len(line.text) >= _FULL_LINE and line.text[-1] not in ".:!?"
    return joined


def _section(edits: list[Edit]) -> SectionChange:
    shown = [_differing_lines(edit.old, _as_added(edit)) for edit in edits]
    path = edits[0].path
    return SectionChange(
        heading=path[-1] if path else "",
        path=list(path),
        kind=edits[0].section_kind,
        before=blocks_markdown(old for old, _ in shown if old),
        after=blocks_markdown(new for _, new in shown if new),
    )


def _as_added(edit: Edit) -> Block | None:
    """A control that is new says whether it can be used."""
    return spelled_out(edit.new, [State.CONTROL]) if edit.new and not edit.old else edit.new


def _differing_lines(old: Block | None, new: Block | None) -> tuple[Block | None, Block | None]:
    """Of a long code block, only the lines that differ; its links, when only they do."""
    if not old or not new or not old.kind == new.kind == BlockKind.CODE:
        return old, new
    if old.text == new.text and old.links != new.links:
        was, now = list(old.links), list(new.links)
    else:
        was, now = old.text.split("\n"), new.text.split("\n")
        if len(now) <= _MOST_LINES_SHOWN_WHOLE:
            return old, new
    between = differing_ranges(was, now)
    before = "\n".join(was[i] for olds, _ in between for i in olds)
    after = "\n".join(now[j] for _, news in between for j in news)
    old = replace(old, text=before) if before else None
    new = replace(new, text=after) if after else None
    return old, new
