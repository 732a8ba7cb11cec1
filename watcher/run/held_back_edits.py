"""Edits in menus and footers are not told, but one that stays is kept as a version."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache

from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.records import Block, BlockKind, HeldBack, PageState

MAX_LINES = 50

# What the other rules hold back changes by itself, and would fill the store.
_EDITED_BY_PEOPLE = frozenset(
    (
        *("navigation", "breadcrumb", "header", "footer", "sidebar"),
        *("cookie-banner", "share-bar", "comments", IGNORE_SELECTOR),
    )
)


class HeldBackEdits:
    def __init__(self, block_key: Callable[[Block], str]) -> None:
        # A site's pages share their footer.
        self._masked = lru_cache(4096)(lambda line: block_key(Block(BlockKind.PARAGRAPH, line)))

    def lines(self, held: Iterable[HeldBack]) -> tuple[list[str], list[str]]:
        """The lines that went and that came, apart from clocks, counters and tokens."""
        edits = [each for each in held if each.rule in _EDITED_BY_PEOPLE]
        before = {self._masked(line): line for e in edits for line in e.before.splitlines()}
        after = {self._masked(line): line for e in edits for line in e.after.splitlines()}
        return (
            [line for key, line in before.items() if key not in after],
            [line for key, line in after.items() if key not in before],
        )

    def advance(self, memory: PageState, held: Iterable[HeldBack]) -> bool:
        """Remember this run's edits. Returns whether one of the last run's has stayed."""
        went, came = self.lines(held)
        gone, back = set(map(self._masked, went)), set(map(self._masked, came))
        stays = any(self._masked(line) not in gone for line in memory.held_back_came) or any(
            self._masked(line) not in back for line in memory.held_back_went
        )
        lines = [line for line in memory.held_back_lines if self._masked(line) not in gone]
        memory.held_back_lines = tuple(dict.fromkeys(lines + came))[-MAX_LINES:]
        memory.held_back_came = tuple(came[:MAX_LINES])
        # A line that was replaced is known by its successor, which may not stay.
        memory.held_back_went = tuple(went[:MAX_LINES]) if len(went) > len(came) else ()
        return stays
