"""Prints results as Markdown."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    name: str
    wanted: str
    got: str
    met: bool | None  # None when it could not be measured.


def at_most(name: str, value: float, limit: float, unit: str) -> Target:
    return Target(name, f"at most {limit:g}{unit}", f"{value:,.2f}{unit}", value <= limit)


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    head, *body = (f"| {' | '.join(cells)} |" for cells in (heads, *rows))
    print(head, "|---" * len(heads) + "|", *body, "", sep="\n", flush=True)


def print_targets(targets: Iterable[Target]) -> None:
    verdicts = {True: "yes", False: "**no**", None: "not measured"}
    print_table(
        ("target", "wanted", "got", "met"),
        [(target.name, target.wanted, target.got, verdicts[target.met]) for target in targets],
    )
