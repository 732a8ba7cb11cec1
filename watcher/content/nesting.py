"""Refuses HTML nested so deeply that parsing it would take minutes."""

from __future__ import annotations

import re
from collections import Counter
from itertools import accumulate

from watcher.errors import UnreadableError

MAX_NESTING = 5000

_NEVER_NESTS = (
    "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
    "|a|p|li|dd|dt|option|tr|td|th|path"
)
_DIRECTION = re.compile(rf"<(/?)(?!(?:{_NEVER_NESTS})[\s/>])[a-z]", re.I)
_NAMED_TAG = re.compile(r"<(/?)([a-z][^\s/<>]*)", re.I)
_CLOSED_BY_ITS_LIKE = frozenset(("p", "li", "dd", "dt", "option", "tr", "td", "th"))
_LEAVES = frozenset(_NEVER_NESTS.split("|")) - _CLOSED_BY_ITS_LIKE
_OPENS_A_SCOPE = frozenset(("table", "ul", "ol", "dl"))


def check_nesting(html: str) -> None:
    """Each test is dearer than the one before, and nearly every page stops at the first."""
    if html.count("<") - html.count("</") <= MAX_NESTING:
        return
    steps = [-1 if closing else 1 for closing in _DIRECTION.findall(html)]
    depths = list(accumulate(steps, initial=0))
    if max(depths) - min(depths) > MAX_NESTING and _is_too_deep(html):
        raise UnreadableError(f"nested more than {MAX_NESTING:,} elements deep")


def _is_too_deep(html: str) -> bool:
    """Follows the open elements, since old pages leave a `<font>` open in each of many cells."""
    stack: list[str] = []
    open_now: Counter[str] = Counter()
    for match in _NAMED_TAG.finditer(html):
        closing, name = match[1], match[2].lower()
        ends_its_like = name in _CLOSED_BY_ITS_LIKE and stack and stack[-1] not in _OPENS_A_SCOPE
        if open_now[name] and (closing or ends_its_like):
            while (top := stack.pop()) != name:
                open_now[top] -= 1
            open_now[name] -= 1
        if not closing and name not in _LEAVES:
            stack.append(name)
            open_now[name] += 1
            if len(stack) > MAX_NESTING:
                return True
    return False
