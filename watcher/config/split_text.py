"""Finding text in HTML as it is read, though tags, entities or invisible characters split it."""

import re
from bisect import bisect_right
from collections.abc import Callable
from html import unescape
from itertools import accumulate

_INVISIBLE = "\xad\u200b\u200c\u200d\u2060\ufeff"
# A body may be UTF-8 that is read as Latin-1.
_UNSEEN = "|".join([*(sign.encode().decode("latin-1") for sign in _INVISIBLE), *_INVISIBLE])
_ENTITY = r"&(?:#[xX]?[0-9a-fA-F]{1,32};?|[a-zA-Z][a-zA-Z0-9]{1,31};)"
_MARKUP = (
    r"(?is:<script\b.*?(?:</script\s*>|\Z)|<style\b.*?(?:</style\s*>|\Z)|<!--.*?(?:-->|\Z))"
    r"""|</?[a-zA-Z](?:[^>=]+|=\s*(?:"[^"]*"|'[^']*')?)*+>?"""
)
_IN_AN_ATTRIBUTE = re.compile(f"({_ENTITY}|{_UNSEEN})")
_IN_TEXT = re.compile(f"({_MARKUP}|{_ENTITY}|{_UNSEEN})")


def edit_split_text(html: str, pattern: re.Pattern[str], edit: Callable[[str], str]) -> str:
    """Edit each match that is split. The tags in it follow the new text, and all else stays."""
    for separator in (_IN_AN_ATTRIBUTE, _IN_TEXT):
        html = _edited(separator.split(html), pattern, edit)
    return html


def _edited(pieces: list[str], pattern: re.Pattern[str], edit: Callable[[str], str]) -> str:
    """The pieces are plain text and separators in turn."""
    texts = pieces.copy()
    texts[1::2] = (unescape(x).strip(_INVISIBLE) if x[0] == "&" else "" for x in pieces[1::2])
    starts = list(accumulate(map(len, texts), initial=0))
    for found in reversed(list(pattern.finditer("".join(texts)))):
        first, last = (bisect_right(starts, at) - 1 for at in (found.start(), found.end() - 1))
        if first == last:
            continue
        before = "" if first % 2 else pieces[first][: found.start() - starts[first]]
        after = "" if last % 2 else pieces[last][found.end() - starts[last] :]
        # A part of a longer word may be no match.
        in_place = before[-1:] + found[0] + after[:1]
        if edit(in_place) != in_place:
            tags = (pieces[i] for i in range(first, last) if i % 2 and pieces[i][0] == "<")
            new = before + edit(found[0]) + "".join(tags) + after
            pieces[first : last + 1] = [new, *[""] * (last - first)]
    return "".join(pieces)
