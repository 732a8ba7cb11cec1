"""Refuses HTML nested so deeply that parsing it would take minutes."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import accumulate

from watcher.errors import UnreadableError

MAX_NESTING = 5000

# With fewer elements than this, even the worst nesting is parsed in under a second.
_FEW_ELEMENTS = 20_000
_CHUNK = 2048
_LEAVES = "a|area|br|col|hr|img|input|link|meta|path|wbr"
_NAMED_TAG = re.compile(rf"<(/?+)(?!(?:{_LEAVES})(?![^\s/<>]))([a-z][^\s/<>]*)")
_CLOSED_BY_ITS_LIKE = frozenset(("p", "li", "dd", "dt", "option", "tr", "td", "th"))
_OPENS_A_SCOPE = frozenset(("table", "ul", "ol", "dl"))


def check_nesting(html: str) -> None:
    if _may_be_too_deep(html) and _is_too_deep(html):
        raise UnreadableError(f"nested more than {MAX_NESTING:,} elements deep")


def _may_be_too_deep(html: str) -> bool:
    """Counts brackets, which is quick, and clears nearly every page."""
    brackets = html.count("<")
    if brackets <= MAX_NESTING:
        return False
    elements = brackets - html.count("</")
    if elements <= MAX_NESTING or elements > _FEW_ELEMENTS:
        return elements > MAX_NESTING
    chunks = (html[start : start + _CHUNK] for start in range(0, len(html), _CHUNK))
    depths = list(accumulate((c.count("<") - 2 * c.count("</") for c in chunks), initial=0))
    return max(depths) - min(depths) > MAX_NESTING - _CHUNK


def _is_too_deep(html: str) -> bool:
    """Follows the open elements, since old pages leave a `<font>` open in each of many cells."""
    stack: list[str] = []
    open_now: defaultdict[str, int] = defaultdict(int)
    for match in _NAMED_TAG.finditer(html.lower()):
        closing, name = match.groups()
        if open_now[name] and (closing or _ends_its_like(name, stack)):
            while (top := stack.pop()) != name:
                open_now[top] -= 1
            open_now[name] -= 1
        if not closing:
            stack.append(name)
            open_now[name] += 1
            if len(stack) > MAX_NESTING:
                return True
    return False


def _ends_its_like(name: str, stack: list[str]) -> bool:
    """Whether the tag closes an earlier one, as `<td>` does within one table."""
    if name not in _CLOSED_BY_ITS_LIKE:
        return False
    ends = (above for above in reversed(stack) if above == name or above in _OPENS_A_SCOPE)
    return next(ends) == name
