"""How much work one selector may ask for."""

from __future__ import annotations

from collections.abc import Iterable

from watcher.errors import UnreadableError

PATTERN_SECONDS = 2.0
XPATH_SECONDS = 20.0
MOST_MATCHES = 1_000_000
LONGEST_VALUE = 100_000_000


def within_limits(matches: Iterable[str]) -> list[str]:
    """Matches can hold one another, so together they can be far larger than their page."""
    kept: list[str] = []
    length = 0
    for match in matches:
        kept.append(match)
        length += len(match)
        if len(kept) > MOST_MATCHES:
            raise UnreadableError(f"the selector has more than {MOST_MATCHES:,} matches")
        if length > LONGEST_VALUE:
            raise UnreadableError(f"the value has more than {LONGEST_VALUE:,} characters")
    return kept


def too_slow() -> UnreadableError:
    return UnreadableError(f"the regular expression took more than {PATTERN_SECONDS:g} seconds")
