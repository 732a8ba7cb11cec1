"""Prints results as Markdown."""

import sys
from collections.abc import Iterable, Sequence


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def print_table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    head, *body = (f"| {' | '.join(cells)} |" for cells in (heads, *rows))
    print(head, "|---" * len(heads) + "|", *body, "", sep="\n", flush=True)
