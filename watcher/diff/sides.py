"""One side of a comparison. Masking is dear, so it is done only for the blocks asked about."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable
from functools import cached_property

from watcher.noise.masks import Masked, mask_block
from watcher.noise.rules import Rules
from watcher.records import Document


class Side:
    def __init__(self, document: Document, rules: Rules) -> None:
        self.document = document
        self.blocks = document.blocks
        self.exact: list[Hashable] = [
            (b.text, b.links, b.images, b.struck, b.owner) for b in self.blocks
        ]
        self._rules = rules
        self._masked: dict[int, Masked] = {}

    def masked(self, index: int) -> Masked:
        if index not in self._masked:
            label = self.blocks[index - 1].text if index else ""
            block = self.blocks[index]
            self._masked[index] = mask_block(block, self._rules, label, self.heading(index))
        return self._masked[index]

    def path(self, index: int) -> tuple[str, ...]:
        """The headings that the block is under; a heading is under itself."""
        if self.document.is_data:
            return self.blocks[index].path
        starts, paths = self._sections
        return paths[bisect_right(starts, index) - 1]

    def heading(self, index: int) -> str:
        return "".join(self.path(index)[-1:])

    def section_start(self, index: int) -> int:
        """Where the block's heading is; -1 before the first."""
        starts, _ = self._sections
        return starts[bisect_right(starts, index) - 1]

    @cached_property
    def _sections(self) -> tuple[list[int], list[tuple[str, ...]]]:
        starts = [-1]
        paths: list[tuple[str, ...]] = [()]
        open_headings: list[tuple[int, str]] = []
        for index, block in enumerate(self.blocks):
            if block.level and not block.chrome:
                open_headings = [outer for outer in open_headings if outer[0] < block.level]
                open_headings.append((block.level, block.text))
                starts.append(index)
                paths.append(tuple(text for _, text in open_headings))
        return starts, paths
