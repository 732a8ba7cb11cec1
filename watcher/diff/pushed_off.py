"""Items that left the end of a list only because others entered it."""

import re
from collections.abc import Sequence

from watcher.noise.dates import Day, days_in, find_dates

_ID = re.compile(r"^_?id: (\d{1,18})$", re.M)
_MOST_PINNED = 3
_FEWEST_ITEMS = 3
_FEWEST_SORTED = 5


def pushed_off(
    olds: Sequence[bool], news: Sequence[bool], texts: Sequence[str], *, is_log: bool
) -> range:
    """The places of those items in the old list. For each item, the two lists say if it stayed.

    `texts` are those of the new list. A log has links or dates. Any other list may be the clauses
    of a contract, so it must keep its length, and gain only at the very top.
    """
    if len(news) < len(olds) or _is_alphabetical(texts):
        return range(0)
    if not any(olds):
        return range(len(olds) if is_log and len(olds) == len(news) >= _FEWEST_ITEMS else 0)
    if not is_log and (len(news) != len(olds) or len(olds) < _FEWEST_ITEMS):
        return range(0)
    if _is_oldest_first([text for text, stayed in zip(texts, news, strict=True) if stayed]):
        return range(_gone_from_end(olds[::-1], news[::-1], 0))
    return range(len(olds) - _gone_from_end(olds, news, _MOST_PINNED if is_log else 0), len(olds))


def _gone_from_end(olds: Sequence[bool], news: Sequence[bool], pinned: int) -> int:
    """How many left the end, if as many entered at the start, below the pinned ones."""
    gone = list(reversed(olds)).index(True)
    last = len(news) - 1 - list(reversed(news)).index(True)
    entered = [place for place in range(last) if not news[place]]
    return gone if entered and entered[0] <= pinned and gone <= len(entered) else 0


def _is_oldest_first(texts: Sequence[str]) -> bool:
    """By the dates of the first and the last item, or else by the ids of their records."""
    first, last = (_first_date(text) for text in (texts[0], texts[-1]))
    if first and last:
        # "3/5" may be in March or in May. The list is in the order that most readings give.
        rises = [_is_earlier(one, other) for one in first for other in last]
        return 2 * sum(rises) > len(rises)
    ids = [int(found[1]) for text in (texts[0], texts[-1]) if (found := _ID.search(text))]
    return len(ids) == 2 and ids[0] < ids[1]


def _first_date(text: str) -> set[Day]:
    return next(
        (days for start, end in find_dates(text) if (days := days_in(text[start:end]))), set()
    )


def _is_earlier(one: Day, other: Day) -> bool:
    if one[0] and other[0]:
        return (one[0], *one[1:]) < (other[0], *other[1:])
    # With no year, December comes before January.
    return one[1:] != other[1:] and (one[1:] < other[1:]) == (abs(one[1] - other[1]) <= 6)


def _is_alphabetical(texts: Sequence[str]) -> bool:
    """Such a list is a register, and its last entry is no older than its first."""
    words = [text.casefold() for text in texts]
    initials = {word[:1] for word in words if word[:1].isalpha()}
    return len(words) >= _FEWEST_SORTED and len(initials) > 2 and words == sorted(words)
