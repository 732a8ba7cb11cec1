"""What each case is given."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.peers import Peer
from benchmarks.stores import Stores


@dataclass(frozen=True)
class Options:
    folder: Path
    size: int
    repeat: int
    site: Path
    peers: list[type[Peer]]
    stores: Stores
