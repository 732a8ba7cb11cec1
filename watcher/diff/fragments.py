"""Compares what a target selected as a page is compared, for what its text does not show."""

from msgspec.structs import replace

from watcher.config.redaction import Redactor
from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.content.html.states import NO_WORDS, State, spelled_out
from watcher.content.redaction import redacted
from watcher.diff.blocks import compare_documents
from watcher.noise.masks import mask_block
from watcher.noise.reading import read_document
from watcher.noise.rules import Rules
from watcher.records import Block, Document, Edit, Source


def spelled_texts(
    before: Source, after: Source, rules: Rules, redactor: Redactor
) -> tuple[str, str] | None:
    """Both texts, with each link, picture and state that differs spelled out; None if none does."""
    documents = [
        _unlabelled(redacted(read_document(each, rules), redactor)) for each in (before, after)
    ]
    lines = [[b.text * (b.chrome != IGNORE_SELECTOR) for b in each.blocks] for each in documents]
    is_spelled = False
    known: list[set[str]] = []
    hidden = {_words(b, rules) for each in documents for b in each.blocks if b.hidden or b.folded}
    for edit in compare_documents(documents[0], documents[1], rules).edits:
        known = known or [{_words(b, rules) for b in each.blocks} | {""} for each in documents]
        originals = [
            None if at is None else d.blocks[at]
            for at, d in zip(edit.positions, documents, strict=True)
        ]
        # The target's own masks judge an edit of the words.
        if any(b and _words(b, rules) not in known[1 - side] for side, b in enumerate(originals)):
            continue
        lone = None if edit.old and edit.new else edit.old or edit.new
        if lone and lone.text and not lone.images and _words(lone, rules) not in hidden:
            continue  # It is one more line with the words of another.
        for side, at in enumerate(edit.positions):
            if at is not None:
                lines[side][at], is_spelled = _line(edit, side), True
    if not is_spelled:
        return None
    old, new = (
        "\n".join(filter(None, (x.replace(NO_WORDS, "").strip() for x in side))) for side in lines
    )
    return None if old == new else (old, new)


def _unlabelled(document: Document) -> Document:
    """A target that selects a menu or a banner is watching it."""
    if not all(block.chrome not in ("", IGNORE_SELECTOR) for block in document.blocks):
        return document
    return replace(document, blocks=tuple(replace(block, chrome="") for block in document.blocks))


def _words(block: Block, rules: Rules) -> str:
    return mask_block(block, rules).words


def _line(edit: Edit, side: int) -> str:
    block, other = (edit.new, edit.old) if side else (edit.old, edit.new)
    assert block
    text = (
        spelled_out(block, [State.PICTURE]).text
        if other and block.images != other.images
        else block.text
    )
    if other is None and not block.images:
        text += " (shown)"
    if block.struck and other and block.struck != other.struck:
        text += f" (struck through: {block.struck})"
    others = {*other.links, *other.images} if other else set(block.links)
    return text + "".join(f" <{x}>" for x in (*block.links, *block.images) if x not in others)
