"""Items that were only pushed from one page of a listing to another."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from watcher.records import Block, BlockKind, Edit
from watcher.verdicts.volatile import BlockKey

_PAGE_NUMBER = re.compile(
    r"(?<=[?&])(?:[\w%-]*?(?:page|paged|seite|pagina|strona|offset|start)(?:_?(?:no|num\w*))?"
    r"(?:%5D)?|p|pg|from|skip)=\d+&?"
    r"|/(?:page|seite|pagina|strona|p|index)[/_-]?\d+(?:\.html?)?(?=\?|$)"
    r"|[_-](?:page|p)[_-]?\d+(?=\.\w+$|$)",
    re.I,
)
_PAGER = re.compile(
    r"\W*(?:(?:\d+|next|prev(?:ious)?|older|newer|first|last|page|of|posts)\b\W*)*", re.I
)


def listing_of(key: str) -> str:
    """The same for every page of one listing."""
    return re.sub(r"\.html?$", "", _PAGE_NUMBER.sub("", key)).rstrip("?&/")


def is_later_page(key: str) -> bool:
    return _PAGE_NUMBER.search(key) is not None


def is_pager(block: Block) -> bool:
    return len(block.text) < 200 and _PAGER.fullmatch(block.text) is not None


def find_pushed(
    edits: Mapping[str, Sequence[Edit]], key: BlockKey
) -> dict[str, tuple[list[Edit], list[Edit]]]:
    """For the pages of one listing, by key: the edits that remain, and those of pushed items."""
    went = Counter(key(e.old) for own in edits.values() for e in own if e.old and _is_item(e.old))
    came = Counter(key(e.new) for own in edits.values() for e in own if e.new and _is_item(e.new))
    # A value such as "Open" goes and comes by chance: it travels only with a link or a sentence.
    travelled = went & came
    if not any(
        key(e.old) in travelled and (e.old.links or len(e.old.text.split()) > 2)
        for own in edits.values()
        for e in own
        if e.old
    ):
        return {}
    leaving, arriving = travelled.copy(), travelled.copy()
    gone = {x.url for own in edits.values() for e in own for x in e.items if x.kind == "removed"}

    def is_new(edit: Edit) -> bool:
        """A new card's "Full time" is not the line that a pushed card took with it."""
        own = [x.url for x in edit.items if x.kind == "added" and x.url and "\n" in x.text]
        return bool(own) and own[0] not in gone

    result = {}
    for page, own in edits.items():
        remaining, pushed = [], []
        for edit in own:
            old = edit.old if edit.old and _take(leaving, key(edit.old)) else None
            new = None if gone and is_new(edit) else edit.new
            new = new if new and _take(arriving, key(new)) else None
            if old or new:
                pushed.append(replace(edit, old=old, new=new))
            rest = replace(edit, old=None if old else edit.old, new=None if new else edit.new)
            if rest.old or rest.new:
                remaining.append(rest)
        if pushed and is_later_page(page) and all(map(_only_turns_pages, remaining)):
            remaining, pushed = [], pushed + remaining
        result[page] = remaining, pushed
    return result


def _is_item(block: Block) -> bool:
    return block.kind is not BlockKind.FIELD


def _only_turns_pages(edit: Edit) -> bool:
    return all(block.links and is_pager(block) for block in (edit.old, edit.new) if block)


def _take(counter: Counter[str], key: str) -> bool:
    counter[key] -= 1
    return counter[key] >= 0
