"""Spider arguments that are too long for scrapyd, which puts them on a command line.

If the command cannot start, the job vanishes and the node loses one of its slots.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

from watcher.errors import UsageError

# Linux allows 128 KiB for one argument. macOS allows 1 MiB for all, with the environment.
MAX_PART_BYTES = 100_000
MAX_TOTAL_BYTES = 900_000


def split(arguments: Mapping[str, str]) -> dict[str, str]:
    """A long `config` goes on in `_config.2`, `_config.3` and so on. Values must be ASCII."""
    size = sum(map(len, arguments.values()))
    if size > MAX_TOTAL_BYTES:
        raise UsageError(
            f"Its settings take {size:,} bytes, and a scrapyd job has room for "
            f"{MAX_TOTAL_BYTES:,}; share its targets among several watches."
        )
    return {
        _part_name(name, number): value[start : start + MAX_PART_BYTES]
        for name, value in arguments.items()
        for number, start in enumerate(range(0, len(value), MAX_PART_BYTES), 1)
    }


def join(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `split`."""
    joined = dict(arguments)
    for name in arguments:
        for part in takewhile(joined.__contains__, (_part_name(name, n) for n in count(2))):
            joined[name] += joined.pop(part)
    return joined


def _part_name(name: str, number: int) -> str:
    return name if number == 1 else f"_{name}.{number}"
