"""How far a leaf has come towards Bitcoin. Reading this needs no extra."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from watcher.store import services
from watcher.store.database import Store


@dataclass(frozen=True)
class Anchor:
    size: int
    """The size of the seal whose root was stamped."""
    state: Literal["pending", "anchored"]
    ots: bytes
    """A standard .ots file, for a file that holds just the 32 bytes of that root."""
    block_height: int | None
    header_checked: bool


def anchor_for(store: Store, watch_id: str, position: int) -> Anchor | None:
    """Of the seals that cover the leaf, the earliest anchored, else the earliest pending."""
    found = services.best_anchor(store, watch_id, position)
    if found is None:
        return None
    state: Literal["pending", "anchored"] = "pending" if found.block_height is None else "anchored"
    return Anchor(found.size, state, found.ots, found.block_height, found.header_checked)
