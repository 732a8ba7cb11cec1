"""Carries the user's CSS selectors from the tree into its serialised form.

Each chosen element is bracketed with Unicode noncharacters, so that a `<span>` within a sentence
or a cell within a row can be chosen just as a whole `<div>` can.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

from watcher.content.html.contains import select_nodes

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_END = "\ufdd2"
_MARK = re.compile("([\ufdd0-\ufdd2])")


class SelectorMark(Enum):
    NONE = ""
    IGNORE = "\ufdd0"
    CONTENT = "\ufdd1"


@dataclass(frozen=True)
class Selectors:
    ignore: tuple[str, ...] = ()
    content: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.ignore or self.content)


def is_valid_selector(selector: str) -> bool:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        select_nodes(LexborHTMLParser("<p>"), selector)
    except SelectolaxError:
        return False
    return bool(selector.strip())


def without_marks(html: str) -> str:
    return _MARK.sub("", html)


class SelectorMarks:
    """Of nested matches, the innermost wins. If both kinds match one element, it is ignored."""

    def __init__(self, tree: LexborHTMLParser, selectors: Selectors) -> None:
        self._open = [SelectorMark.NONE]
        groups = {SelectorMark.CONTENT: selectors.content, SelectorMark.IGNORE: selectors.ignore}
        chosen = {
            node.mem_id: (node, mark)
            for mark, group in groups.items()
            for selector in group
            for node in select_nodes(tree, selector)
        }
        self._chosen = {identity: mark for identity, (_, mark) in chosen.items()}
        for node, mark in chosen.values():
            if node.tag in ("html", "body"):
                self._open = [mark]
            elif node.tag not in ("td", "th"):
                node.insert_before(mark.value)
                node.insert_after(_END)
            elif node.first_child and node.last_child:  # The cell stays, to keep its column.
                node.first_child.insert_before(mark.value)
                node.last_child.insert_after(_END)

    def is_ignored(self, node: LexborNode | None) -> bool:
        passed = []
        while node and node.mem_id not in self._chosen:
            passed.append(node.mem_id)
            node = node.parent
        mark = self._chosen[node.mem_id] if node else SelectorMark.NONE
        self._chosen.update(dict.fromkeys(passed, mark))  # The next node's way up is shorter.
        return mark is SelectorMark.IGNORE

    def divide(self, run: str) -> list[tuple[SelectorMark, str]]:
        """The run's markup, gathered by what was chosen for it. Runs must come in order."""
        parts: dict[SelectorMark, list[str]] = {}
        for piece in _MARK.split(run):
            if piece == _END:
                if len(self._open) > 1:
                    self._open.pop()
            elif _MARK.match(piece):
                self._open.append(SelectorMark(piece))
            elif piece:
                parts.setdefault(self._open[-1], []).append(piece)
        return [(mark, "".join(parts[mark])) for mark in SelectorMark if mark in parts]
