"""Reads a page without parsing it, when it is a known page with a few words or tokens replaced.

This is the usual case on a site that stamps each reply. What `<script>` or a word means depends
on all that comes before it, so the page is scanned from its start up to each edit. The scan knows
only markup that every parser reads alike. A page with any other markup must be parsed.

The chrome labels are copied from the known page, so the result is good only for showing that
nothing but noise differs.
"""

import html
import re
from collections.abc import Callable
from itertools import accumulate

from msgspec.structs import replace

from watcher.content.facts.signs import JSON_LD_TYPE, may_have_facts
from watcher.content.patterns import deferred
from watcher.records import Block, BlockKind, Document, Format
from watcher.records.packed import PackedDocument, Patch, patched

MOST_PIECES = 12
MOST_WORDS = 20
"""More new words in one piece are seldom noise, and masking them to find out is slow."""

_SPACE = r"\t\n\f\r "
_NAME_ENDS = rf"(?=[{_SPACE}/>])"
_VALUE = rf""""[^"]*+"|'[^']*+'|(?!["'])[^{_SPACE}>]*+"""
_NAME = rf"[^{_SPACE}/>][^{_SPACE}/>=]*+"
_ATTRIBUTE = rf"{_NAME}[{_SPACE}]*+(?:=[{_SPACE}]*+(?:{_VALUE})|(?!=))"
# The first repeat only takes the usual spelling sooner.
_REST_OF_TAG = rf'{_NAME_ENDS}(?: [\w-]++="[^"]*+")*+(?:[{_SPACE}/]++|{_ATTRIBUTE})*+>'
_COMMENT = r"<!--(?>-?>|.*?--!?>)"
# In these elements, what looks like a tag is text.
_RAW_TEXT = ("style", "textarea", "title", "xmp", "iframe", "noembed", "noframes")
# The text in these is not shown, or their tags follow other rules. Each lists what it may hold.
_CLOSED = {
    "svg": r"g|path|use|defs|symbol|circle|rect|line|poly\w+|ellipse|mask|clippath|pattern|image"
    r"|\w+gradient|stop|filter|fe\w+|text|tspan",
    "select": "option|optgroup",
    "datalist": "option",
    "template": "div|span|p|a|b|i|em|strong|[uo]l|li|h[1-6]|img|br|button|label|input|slot",
}
_NEVER_SCANNED = "math|plaintext|frameset|desc|defs|symbol|path"


def _raw_text_element(name: str, unless: str = "(?!)") -> str:
    return rf"<{name}{_REST_OF_TAG}(?:[^<]++|<(?!/{name}{_NAME_ENDS}|{unless}))*+</{name}>"


def _closed_element(name: str, children: str) -> str:
    inner = rf"[^<]++|</?(?:{children}){_REST_OF_TAG}|{_COMMENT}"
    if name == "svg":  # With no `<` in them, it does not matter whether these are raw text.
        inner += "".join(f"|<{x}{_REST_OF_TAG}[^<]*+</{x}>" for x in ("title", "desc", "style"))
    return rf"<{name}{_REST_OF_TAG}(?:{inner})*+</{name}>"


_SPECIAL = "|".join(("script", *_RAW_TEXT, *_CLOSED, _NEVER_SCANNED))
_PARTS = (
    # This only takes the commonest tags sooner.
    r"(?-i:(?:<(?:/[a-z]++|(?:span|a|p|li|div|code|t[dhr]|em|d[dt]|[uo]l|img|br|strong)"
    r'(?: [a-z-]++="[^"]*+")*+)>[^<]*+)++)',
    "[^<]++",
    rf"<(?:/|(?!(?:{_SPECIAL}){_NAME_ENDS}))[a-z][^{_SPACE}/>]*+{_REST_OF_TAG}",
    _COMMENT,
    # A script that holds both `<!--` and `<script` may run on past its first end tag.
    _raw_text_element("script", unless="!--"),
    _raw_text_element("script", unless="script"),
    *map(_raw_text_element, _RAW_TEXT),
    *map(_closed_element, _CLOSED, _CLOSED.values()),
    r"<(?:!(?!--|\[CDATA)|\?)[^>]*+>|<(?![a-z/!?])",
)
_PLAIN_MARKUP = deferred(f"(?:{'|'.join(_PARTS)})*+", re.I | re.S | re.A)
_SCRIPT_TAG = deferred(f"script{_REST_OF_TAG}", re.I | re.A)
_WHOLE_COMMENT = deferred(f"({_COMMENT})(.*)", re.S)
_INPUT = deferred(f"(input{_REST_OF_TAG})(.*)", re.I | re.S | re.A)
_ONE_ATTRIBUTE = deferred(_ATTRIBUTE)
_HIDDEN_TYPE = ('type="hidden"', "type='hidden'", "type=hidden")
_TOKEN = deferred(r"[A-Za-z0-9]+")
_ENTITY = deferred(r"&[#\w]*;?")
_PLAIN_ASCII = b"\t\n\r" + bytes(range(32, 127))
_CHUNK = 4096
_BESIDE = 2


def find_patch(
    known: PackedDocument, before: bytes, after: bytes, is_noise: Callable[[Block, Block], bool]
) -> Patch | None:
    """The blocks of `before`'s document that `after` rewrites; None if `after` must be parsed."""
    if known.fields.format is not Format.HTML or known.fields.guessed_encoding:
        return None
    pieces = _differing_pieces(before, after)
    # After an escape, as ISO-2022 has them, ASCII bytes spell other characters.
    if pieces is None or b"\x1b" in before:
        return None
    patch: dict[int, Block] = {}
    markup, scanned = before.decode("latin-1"), 0  # A character stands for each byte.
    for start, old, new in pieces:
        is_invisible = _is_invisible_edit(old, new)
        # Facts are read from JSON-LD, and in microdata from text and hidden fields too.
        is_data = not is_invisible or JSON_LD_TYPE in old or "itemprop" in old.lower()
        if is_data and (known.fields.has_fact_markup or may_have_facts(f"<{new}")):
            return None
        if not is_invisible:
            (tag, _, old_text), (new_tag, _, new_text) = old.rpartition(">"), new.rpartition(">")
            if not tag or tag != new_tag or before.count(old_text.strip().encode()) != 1:
                return None
            if not _rewrite(known, patch, old_text, new_text, is_noise):
                return None
            start += len(f"<{tag}>".encode())
        if not _PLAIN_MARKUP.fullmatch(markup, scanned, start):
            return None
        scanned = start
    return patch


def is_only_chrome(patch: Patch) -> bool:
    return all(block.chrome for block in patch.values())


def to_compare(known: PackedDocument, patch: Patch) -> tuple[Document, Document]:
    """A document and its patched form, without the blocks that their comparison has no use for.

    An edit in chrome is judged by the blocks beside it. Those further off can only excuse one.
    """
    if not is_only_chrome(patch):
        before = known.unpacked()
        return before, patched(before, patch)
    start = max(min(patch, default=0) - _BESIDE, 0)
    near = known.blocks(start, max(patch) + _BESIDE + 1) if patch else ()
    before = replace(known.fields, blocks=near, cards=(), numbered=(), main_text=None)
    return before, patched(before, {index - start: block for index, block in patch.items()})


def _differing_pieces(before: bytes, after: bytes) -> list[tuple[int, str, str]] | None:
    """Each piece's offset in `before`, and its two texts. A piece runs from one `<` to the next."""
    start = 0
    while start < len(before) and before[start : start + _CHUNK] == after[start : start + _CHUNK]:
        start += _CHUNK
    start = max(before.rfind(b"<", 0, start), 0)
    olds, news = before[start:].split(b"<"), after[start:].split(b"<")
    if len(olds) != len(news) or olds[0] != news[0]:
        return None
    differing = [i for i, (old, new) in enumerate(zip(olds, news, strict=True)) if old != new]
    # Other bytes might change how the whole page is decoded.
    if len(differing) > MOST_PIECES or any(
        olds[i].translate(None, _PLAIN_ASCII) != news[i].translate(None, _PLAIN_ASCII)
        for i in differing
    ):
        return None
    lengths = list(accumulate(map(len, olds), initial=start))
    try:
        return [(lengths[i] + i - 1, olds[i].decode(), news[i].decode()) for i in differing]
    except UnicodeDecodeError:
        return None


def _is_invisible_edit(old: str, new: str) -> bool:
    """Whether only a script differs, or a token in a comment, or a hidden field's value."""
    if script := _SCRIPT_TAG.match(old):
        return new.startswith(script[0])
    if (was := _WHOLE_COMMENT.match(f"<{old}")) and (now := _WHOLE_COMMENT.match(f"<{new}")):
        return was[2] == now[2] and _TOKEN.sub("0", was[1]) == _TOKEN.sub("0", now[1])
    if (was := _INPUT.match(old)) and (now := _INPUT.match(new)) and was[2] == now[2]:
        olds, news = (
            [each for each in _ONE_ATTRIBUTE.findall(tag) if not each.startswith("value=")]
            for tag in (was[1], now[1])
        )
        first_type = next((each for each in olds if each.lower().startswith("type")), "")
        return olds == news and first_type in _HIDDEN_TYPE
    return False


def _rewrite(
    known: PackedDocument,
    patch: dict[int, Block],
    old: str,
    new: str,
    is_noise: Callable[[Block, Block], bool],
) -> bool:
    """Puts the new text into the one block that can have come from the old."""
    old_words, new_words = _words(old), _words(new)
    if not old_words or not new_words or _edges(old) != _edges(new):
        return False
    if len({*new_words.split()} - {*old_words.split()}) > MOST_WORDS:
        return False
    if _ENTITY.findall(old) != _ENTITY.findall(new):
        return False
    # One word is looked for first, since code keeps its own spacing.
    indexes = known.may_hold(max(old_words.split(), key=len)) | patch.keys()
    blocks = ((index, patch.get(index) or known.block(index)) for index in indexes)
    holders = [(index, b) for index, b in blocks if old_words in " ".join(b.text.split())]
    if len(holders) != 1:
        return False
    [(index, block)] = holders
    if block.kind not in (BlockKind.PARAGRAPH, BlockKind.ITEM):
        return False
    # What is struck or hidden is worked out from the words.
    if block.struck or block.hidden:
        return False
    if not 0 <= block.text.find(old_words) == block.text.rfind(old_words):
        return False
    if block.markup and old.strip() not in block.markup:
        return False
    patch[index] = replace(
        block,
        text=block.text.replace(old_words, new_words),
        markup=block.markup.replace(old.strip(), new.strip()),
    )
    return is_noise(block, patch[index])


def _words(text: str) -> str:
    return " ".join(html.unescape(text).split())


def _edges(text: str) -> tuple[bool, bool]:
    plain = html.unescape(text)
    return plain[0].isspace(), plain[-1].isspace()
