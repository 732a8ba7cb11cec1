"""The same edit on many pages."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Generic, TypeVar

from watcher.diff.facts import shows
from watcher.noise.chrome_news import is_news_in_a_menu
from watcher.records import BlockKind, Edit, Fact
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.volatile import BlockKey

MIN_PAGES = 5

PageT = TypeVar("PageT", bound=Hashable)
Signature = tuple[str | None, str | None]

_TOKENS = re.compile(r"\w+|\W")


@dataclass
class SharedEdits(Generic[PageT]):
    pages: list[PageT]
    edits: list[Edit] = field(default_factory=list)
    """As they stand on the first of the pages."""


@dataclass
class Grouping(Generic[PageT]):
    own: MutableMapping[PageT, list[Edit]]
    already_told: MutableMapping[PageT, list[Edit]]
    menus: MutableMapping[PageT, list[Edit]]
    shared: list[SharedEdits[PageT]] = field(default_factory=list)
    signatures: set[str] = field(default_factory=set)
    """Of what came and went in the shared edits, to know them again on a page read late."""


def group_edits(
    edits: Mapping[PageT, Sequence[Edit]],
    loader: DocumentLoader,
    *,
    was_told: Callable[[PageT, str], bool],
    menus_are_chrome: bool,
    ever_shared: Container[str] = (),
) -> Grouping[PageT]:
    by_page = partial(loader.mapping, list[Edit])
    grouping: Grouping[PageT] = Grouping(by_page(), by_page(), by_page())
    signed = loader.mapping(list[tuple[Signature, Edit]])
    for page, own in edits.items():
        untold, told = [], []
        facts = [fact for edit in own for fact in edit.facts if fact and not fact.url]
        for edit in own:
            signature = _signature(edit, _key_for(edit, facts, loader.block_key))
            if all(was_told(page, half) for half in signature if half):
                told.append(edit)
            else:
                untold.append((signature, edit))
        signed[page] = untold
        if told:
            grouping.already_told[page] = told

    common = _common_after_splitting(signed)
    by_pages: dict[tuple[PageT, ...], SharedEdits[PageT]] = {}
    for page, own_signed in signed.items():
        alone, menus = [], []
        for signature, edit in own_signed:
            pages = common.get(signature)
            # Under a cap, the start page may be alone in seeing the site's banner go.
            if pages or (signature[0] and f"+{signature[0][1:]}" in ever_shared):
                grouping.signatures.update(filter(None, signature))
            if pages is None:
                alone.append(edit)
            elif menus_are_chrome and _is_menu_edit(edit):
                menus.append(edit)
            elif page == pages[0]:
                by_pages.setdefault(pages, SharedEdits(list(pages))).edits.append(edit)
        grouping.own.update({page: alone} if alone else {})
        grouping.menus.update({page: menus} if menus else {})
    grouping.shared = list(by_pages.values())
    return grouping


def _is_menu_edit(edit: Edit) -> bool:
    is_in_menu = all(
        block.menu_like and not block.pinned for block in (edit.old, edit.new) if block
    )
    return is_in_menu and not is_news_in_a_menu(edit.old, edit.new)


def _common_after_splitting(
    signed: MutableMapping[PageT, list[tuple[Signature, Edit]]],
) -> dict[Signature, tuple[PageT, ...]]:
    if not (common := _common(signed)):
        return {}
    for page, own in signed.items():
        signed[page] = [part for each in own for part in _split(*each, common)]
    return _common(signed)


def _common(
    signed: Mapping[PageT, list[tuple[Signature, Edit]]],
) -> dict[Signature, tuple[PageT, ...]]:
    # Most edits are on one page alone, and a count of hashes rules them out in less memory.
    counts = Counter(hash(signature) for own in signed.values() for signature, _ in own)
    pages: dict[Signature, list[PageT]] = defaultdict(list)
    in_chrome: set[Signature] = set()
    for page, own in signed.items():
        repeated = [each for each in own if counts[hash(each[0])] > 1]
        for signature in {signature for signature, _ in repeated}:
            pages[signature].append(page)
        # A menu or a footer is the site's, however few pages that has.
        in_chrome.update(
            signature
            for signature, edit in repeated
            if all(block.chrome for block in (edit.old, edit.new) if block)
        )
    return {
        signature: tuple(on)
        for signature, on in pages.items()
        if len(on) >= (2 if signature in in_chrome else MIN_PAGES)
    }


def _split(
    signature: Signature, edit: Edit, common: Mapping[Signature, object]
) -> list[tuple[Signature, Edit]]:
    """A banner that came just where one page lost a paragraph is still the site's banner."""
    went, came = (signature[0], None), (None, signature[1])
    if all(signature) and signature not in common and (went in common or came in common):
        return [(went, replace(edit, new=None)), (came, replace(edit, old=None))]
    return [(signature, edit)]


def _key_for(edit: Edit, facts: Sequence[Fact], key: BlockKey) -> BlockKey:
    """A new price or "Sold out" is the product's own edit, however many others have the same."""
    if not facts or edit.is_beside_main_text:
        return key
    texts = [block.text for block in (edit.old, edit.new) if block and not block.chrome]
    own = (f for f in facts if texts and (f.name == "availability" or shows(texts, f)))
    fact = next(own, None)
    return (lambda block: f"{key(block)}\n{fact.product}") if fact else key


def _signature(edit: Edit, key: BlockKey) -> Signature:
    old, new = edit.old, edit.new
    if old and new and old.kind is BlockKind.FIELD:
        # Titles differ from page to page, so only the words that changed are the edit.
        went, came = _differing_words(old.owner or old.text, new.owner or new.text)
        return _digest("-", f"{old.slot} {went}\0{came}"), _digest(
            "+", f"{old.slot} {went}\0{came}"
        )
    return (_digest("-", key(old)) if old else None, _digest("+", key(new)) if new else None)


def _digest(sign: str, text: str) -> str:
    return sign + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def _differing_words(before: str, after: str) -> tuple[str, str]:
    old, new = _TOKENS.findall(before), _TOKENS.findall(after)
    while old and new and old[-1] == new[-1]:
        old.pop()
        new.pop()
    shared = 0
    while shared < min(len(old), len(new)) and old[shared] == new[shared]:
        shared += 1
    return "".join(old[shared:]), "".join(new[shared:])
