"""Reads a page without parsing it, when it is a known page with a few words or tokens replaced.

This is the usual case on a site that stamps each reply. The chrome labels are taken over and not
weighed again, so the result is good only for showing that nothing but noise differs.
"""

from __future__ import annotations

import html
import re
from collections.abc import Callable

from msgspec.structs import replace

from watcher.records import Block, BlockKind, Document, Format

MOST_PIECES = 12

_CHUNK = 4096
_ASCII = bytes(range(128))
_TOKEN = re.compile(r"[A-Za-z0-9]+")
_VALUE = re.compile(r"""(?<=\svalue=)(?:"[^"]*"|'[^']*')""")
_HIDDEN_INPUT = re.compile(r"""input\s[^>]*(?<=\s)type=["']?hidden\b""")


def retouched(
    document: Document, before: bytes, after: bytes, is_noise: Callable[[Block, Block], bool]
) -> Document | None:
    """`document`, read from `before`, as `after` has it; None if that takes a parse."""
    if document.format is not Format.HTML or document.guessed_encoding:
        return None
    pieces = _differing_pieces(before, after)
    if pieces is None:
        return None
    blocks = list(document.blocks)
    for old, new in pieces:
        if old.count(">") != new.count(">"):
            return None
        if not _is_unseen(old, new, blocks) and not _rewrite(blocks, old, new, before, is_noise):
            return None
    return replace(document, blocks=tuple(blocks), retouched=True)


def _differing_pieces(before: bytes, after: bytes) -> list[tuple[str, str]] | None:
    """A piece runs from one `<` to the next: a tag and the text that follows it."""
    start = 0
    while start < len(before) and before[start : start + _CHUNK] == after[start : start + _CHUNK]:
        start += _CHUNK
    start = max(before.rfind(b"<", 0, start), 0)
    olds, news = before[start:].split(b"<"), after[start:].split(b"<")
    if len(olds) != len(news) or olds[0] != news[0]:
        return None
    pairs = [(old, new) for old, new in zip(olds, news, strict=True) if old != new]
    # Other bytes might change how the whole page is decoded.
    if len(pairs) > MOST_PIECES or any(
        old.translate(None, _ASCII) != new.translate(None, _ASCII) for old, new in pairs
    ):
        return None
    try:
        return [(old.decode(), new.decode()) for old, new in pairs]
    except UnicodeDecodeError:
        return None


def _is_unseen(old: str, new: str, blocks: list[Block]) -> bool:
    """Whether only a token differs, in a script, a comment or a hidden field."""
    (old_tag, _, old_text), (new_tag, _, new_text) = old.partition(">"), new.partition(">")
    if old_tag.split(None, 1)[:1] == ["script"] and not old_tag.endswith("/"):
        is_same = old_tag == new_tag
    elif old_tag.startswith("!--"):
        is_same = old_text == new_text and _TOKEN.sub("0", old_tag) == _TOKEN.sub("0", new_tag)
    elif _HIDDEN_INPUT.match(_VALUE.sub("", old_tag)):
        is_same = old_text == new_text and _VALUE.sub("", old_tag) == _VALUE.sub("", new_tag)
    else:
        return False
    # In a <textarea>, what looks like a tag is text.
    opening = f"<{old_tag.split(None, 1)[0][:3]}"
    return is_same and not any(opening in block.text for block in blocks)


def _rewrite(
    blocks: list[Block], old: str, new: str, body: bytes, is_noise: Callable[[Block, Block], bool]
) -> bool:
    """Put the new text into the one block that can have come from the old."""
    (old_tag, _, old_text), (new_tag, _, new_text) = old.partition(">"), new.partition(">")
    old_words, new_words = _words(old_text), _words(new_text)
    if old_tag != new_tag or not old_words or not new_words or ">" in old_text:
        return False
    if _edges(old_text) != _edges(new_text) or body.count(old_text.strip().encode()) != 1:
        return False
    holders = [index for index, block in enumerate(blocks) if old_words in block.text]
    if len(holders) != 1:
        return False
    block = blocks[holders[0]]
    if block.kind not in (BlockKind.PARAGRAPH, BlockKind.ITEM) or block.struck:
        return False
    if block.text.count(old_words) != 1 or (block.markup and old_text.strip() not in block.markup):
        return False
    blocks[holders[0]] = replace(
        block,
        text=block.text.replace(old_words, new_words),
        markup=block.markup.replace(old_text.strip(), new_text.strip()),
    )
    return is_noise(block, blocks[holders[0]])


def _words(text: str) -> str:
    return " ".join(html.unescape(text).split())


def _edges(text: str) -> tuple[bool, bool]:
    plain = html.unescape(text)
    return plain[0].isspace(), plain[-1].isspace()
