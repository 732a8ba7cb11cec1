"""Items that were only pushed from one page of a listing to another."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from watcher.diff.serials import without_serial
from watcher.records import Block, BlockKind, Capture, Edit, Page
from watcher.verdicts.advance import checks_in_a_row
from watcher.verdicts.compare import PUSHED, CaptureComparison, compare
from watcher.verdicts.page_read import PageRead
from watcher.verdicts.policy import Policy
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


def pushed_between_pages(
    reads: Sequence[PageRead], policy: Policy
) -> tuple[dict[str, list[Edit]], set[str]]:
    """The items that only changed page, and the new pages that have nothing else."""
    pushed: dict[str, list[Edit]] = {}
    only_pushed = set()
    whole = replace(policy, min_change_ratio=0, holds_pushed_off=False)
    for members in _by_listing(reads) if policy.loader.rules.on(PUSHED) else ():
        known = [read for read in members if read.page.live_reference]
        edits = {
            page.key: found
            for page, capture, evidence in known
            if (
                found := compare(
                    page.reference, capture, whole, replace(evidence, candidate=None)
                ).edits
            )
        }
        edited = [read.capture for read in known if read.page.key in edits]
        new = {
            page.key: _own_blocks(capture, edited, policy)
            for page, capture, _ in members
            if edited and not page.live_reference and is_later_page(page.key)
        }
        if len(edits) + len(new) < 2:
            continue
        for key, (remaining, moved) in find_pushed(
            {**edits, **new}, lambda block: policy.loader.block_key(without_serial(block))
        ).items():
            if moved and key in edits:
                pushed[key] = moved
            elif moved and not remaining:
                only_pushed.add(key)
    return pushed, only_pushed


def _by_listing(reads: Sequence[PageRead]) -> Iterator[list[PageRead]]:
    listings: dict[str, list[int]] = defaultdict(list)
    for place, read in enumerate(reads):
        if read.capture != read.page.live_reference or read.evidence.marks:
            listings[listing_of(read.page.key)].append(place)
    return ([reads[each] for each in places] for places in listings.values() if len(places) > 1)


def _own_blocks(capture: Capture, siblings: Iterable[Capture], policy: Policy) -> list[Edit]:
    """What a new page of a listing has that the other pages do not."""
    shared = {block.text for each in siblings for block in policy.loader.document(each).blocks}
    return [
        Edit((), None, block)
        for block in policy.loader.document(capture).blocks
        if not (block.chrome or block.text in shared or is_pager(block))
        and (block.kind is not BlockKind.HEADING or block.links)
    ]


def waiting_for_listing(
    pushed: Mapping[str, CaptureComparison], pages: Mapping[str, Page], policy: Policy
) -> dict[str, CaptureComparison]:
    """While one page of a listing is pending, the others wait, so that a push still shows."""
    waiting = {
        listing_of(key)
        for key, each in pushed.items()
        if 0 < checks_in_a_row(pages[key], each, policy) < policy.stability_checks
    }
    return {
        key: replace(each, keeps_reference=True)
        for key, each in pushed.items()
        if not each.edits and listing_of(key) in waiting
    }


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
    return block.kind not in (BlockKind.FIELD, BlockKind.FACT)


def _only_turns_pages(edit: Edit) -> bool:
    return all(block.links and is_pager(block) for block in (edit.old, edit.new) if block)


def _take(counter: Counter[str], key: str) -> bool:
    counter[key] -= 1
    return counter[key] >= 0
