"""Selects with a regular expression."""

from collections.abc import Iterator

import regex

from watcher.errors import UnreadableError, UsageError

PATTERN_SECONDS = 2.0


def compile_pattern(pattern: str, *, ignore_case: bool = False) -> regex.Pattern[str]:
    try:
        return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise UsageError(
            f"{pattern!r} is not a regular expression ({error}); "
            "put a backslash before any punctuation that is meant literally."
        ) from None


def pattern_matches(text: str, pattern: str) -> Iterator[str]:
    """Of each match, group 1 if it took part, else the whole."""
    compiled = compile_pattern(pattern)
    try:
        for match in compiled.finditer(text, timeout=PATTERN_SECONDS):
            group = match[1] if compiled.groups else None
            if group or match[0]:
                yield match[0] if group is None else group
    except TimeoutError:
        raise too_slow() from None
    except MemoryError:
        raise UnreadableError("the regular expression needed too much memory") from None


def too_slow() -> UnreadableError:
    return UnreadableError(f"the regular expression took more than {PATTERN_SECONDS:g} seconds")
