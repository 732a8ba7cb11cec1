"""Compares the pictures of two captures by their pixels, which their Documents do not hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import TYPE_CHECKING

from msgspec import structs

from watcher.content.formats import is_raster
from watcher.content.selectors.selection import Selection
from watcher.noise.addresses import masked_picture
from watcher.records import (
    Block,
    Capture,
    Difference,
    Document,
    Format,
    HeldBack,
    Resource,
    Role,
    Source,
)

if TYPE_CHECKING:
    from watcher.verdicts.loader import DocumentLoader

RECOMPRESSED = "recompressed"


@dataclass(frozen=True)
class PicturePair:
    old: Block
    new: Block
    addresses: dict[str, str]
    """From the old address to the new, as the page has them."""
    where: str
    """Empty if they look alike."""


def compare_with_pictures(
    before: Capture,
    after: Capture,
    loader: DocumentLoader,
    compare: Callable[[Document, Document], Difference],
) -> Difference:
    paired = list(_paired(before, after))
    before = _with_only(before, [old for old, _ in paired])
    after = _with_only(after, [new for _, new in paired])
    old, new = loader.document(before, exact=True), loader.document(after, exact=True)
    found = [_pair(before, after, loader, {})] if _is_picture(new) else []
    found += (_pair(before.part(a), after.part(b), loader, {a.url: b.url}) for a, b in paired)
    if not (pairs := [pair for pair in found if pair]):
        return compare(old, new)
    alike = [pair for pair in pairs if not pair.where and loader.rules.on(RECOMPRESSED)]
    # A picture's own block says whether it changed, so its address need not.
    addresses = {was: now for pair in pairs for was, now in pair.addresses.items()}
    texts = {pair.old.text: pair.new.text for pair in alike}
    old = structs.replace(old, blocks=tuple(_as_now(b, addresses, texts) for b in old.blocks))
    difference = compare(old, new)
    # The note is in the markup, so that the text stays the same whatever it is compared with.
    notes = {pair.new.text: escape(_noted(pair), quote=False) for pair in pairs}
    edits = (
        replace(edit, new=structs.replace(edit.new, markup=notes[edit.new.text]))
        if edit.new and edit.new.text in notes
        else edit
        for edit in difference.edits
    )
    held = (HeldBack(RECOMPRESSED, pair.old.text, pair.new.text) for pair in alike)
    return replace(difference, edits=tuple(edits), held=(*difference.held, *held))


def picture_values(
    before: Capture, after: Capture, selection: Selection, loader: DocumentLoader
) -> tuple[str, str] | None:
    """The values of a target that is a picture, if it changed."""
    pair = _target_pair(before, after, selection, loader)
    return (pair.old.text, _noted(pair)) if pair and pair.where else None


def looks_alike(
    before: Capture, after: Capture, selection: Selection, loader: DocumentLoader
) -> bool:
    pair = _target_pair(before, after, selection, loader)
    return bool(pair and not pair.where and loader.rules.on(RECOMPRESSED))


def _target_pair(
    before: Capture, after: Capture, selection: Selection, loader: DocumentLoader
) -> PicturePair | None:
    if selection.selector_type != "wholeBody" or selection.is_image:
        return None
    is_one = is_raster(Source(loader.body(after), after.url, after.content_type))
    return _pair(before, after, loader, {}) if is_one else None


def _is_picture(document: Document) -> bool:
    return document.format is Format.BINARY and document.blocks[0].slot == "picture"


def _pair(
    before: Capture, after: Capture, loader: DocumentLoader, addresses: dict[str, str]
) -> PicturePair | None:
    """None unless both are pictures, and differ in their bytes or their address."""
    if (before.body_hash, before.url) == (after.body_hash, after.url):
        return None
    old, new = loader.document(before), loader.document(after)
    if not (_is_picture(old) and _is_picture(new)):
        return None
    return PicturePair(old.blocks[0], new.blocks[0], addresses, loader.where_changed(before, after))


def _noted(pair: PicturePair) -> str:
    return f"{pair.new.text} changed {pair.where or 'in its bytes alone'}"


def is_recompressed(held: Sequence[HeldBack]) -> bool:
    return any(each.rule == RECOMPRESSED for each in held)


def _paired(before: Capture, after: Capture) -> Iterator[tuple[Resource, Resource]]:
    """By address, then by name, and the rest in order."""
    olds, news = ([r for r in c.embedded if r.role is Role.PICTURE] for c in (before, after))
    for key in (str, masked_picture):
        for old in olds[:]:
            if new := next((each for each in news if key(each.url) == key(old.url)), None):
                olds.remove(old)
                news.remove(new)
                yield old, new
    if len(olds) == len(news):
        yield from zip(olds, news, strict=True)


def _with_only(capture: Capture, pictures: list[Resource]) -> Capture:
    """A picture that came or went shows in the page's markup. One may also cease to be main."""
    kept = tuple(r for r in capture.embedded if r.role is not Role.PICTURE or r in pictures)
    return capture if kept == capture.embedded else replace(capture, embedded=kept)


def _as_now(block: Block, addresses: dict[str, str], texts: dict[str, str]) -> Block:
    return structs.replace(
        block,
        text=texts.get(block.text, block.text),
        images=tuple(addresses.get(url, url) for url in block.images),
        links=tuple(addresses.get(url, url) for url in block.links),
    )
