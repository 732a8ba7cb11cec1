"""An address that a crawl has found, and whether it is a crawler trap.

Traps are links that never end: calendars, paths that grow, and filters that combine. A long chain
of real pages has the same addresses as an endless one. What tells them apart is that real pages
keep bringing something: words not seen before, or links to other pages.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from watcher.records import UrlState

UNLINKED = 1_000_000
"""The depth of an address that no known chain of links leads to."""

CALENDAR_STEPS_BEFORE_LATE = 2
CALENDAR_STEPS = 24
CHAIN_STEPS_BEFORE_LATE = 50
CHAIN_STEPS = 1000
FILTERS_PER_PATH = 100
REPEATS_IN_PATH = 3

_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"\b[^\W\d]{2,}\b")
# A number like 2027 on its own may be an id, so it takes a word or a month to make it a year.
_DATED = re.compile(
    r"(?<![a-z])(start|end|from|to|cal|event|view)?(year|month|week|day|date)\w*(%5D)?=\d"
    r"|[/=](19|20)\d\d([-/]\d\d?){1,2}(&|$)"
    r"|([?&](y|yr|jahr|annee|an[no]o?)=|/(events?|archives?|year|schedule)/)(19|20)\d\d(&|$)"
    r"|/[^?]*(calendar|kalend|agenda)[^?]*(/|\?(.*&)?(?!id=)\w+=)\d",
    re.I,
)
_REPEATING = re.compile(rf"((?:/[^/?]+){{1,4}})\1{{{REPEATS_IN_PATH - 1}}}(?=[/?]|$)")
_NUMBERED_FOLDERS = re.compile(r"(/\d+)+")
_NO_FILTER = re.compile(r"(id|page[d_]?(no|num|number)?|pg|(limit)?start|offset|skip)=", re.I)
_COMBINED = 2


@dataclass(slots=True, eq=False)
class Address:
    key: str
    url: str
    state: UrlState = UrlState.UNFETCHED
    depth: int = UNLINKED
    streak: int = 0
    """How many links in a row led here through like addresses that brought nothing new."""
    late: bool = False
    """Looks like a filter or a path that grows, so it waits for all other pages."""
    new: bool = False
    """Appeared on a page or sitemap read before, and has not been read yet."""
    last_fetched_run: int = 0
    """Or the run that first met it. A merged address has the run of its next fetch here."""
    spellings_checked: bool = True
    """False if it was stored by a release that took all its spellings for one page."""
    scanned: bool = False
    """Nothing in its latest body is still to be tried in the browser."""


def path_of(key: str) -> str:
    return key.partition("?")[0]


def is_late(address: Address) -> bool:
    """Whether it looks enough like a trap to wait for all other pages."""
    return address.late or _is_further_than(
        address, CALENDAR_STEPS_BEFORE_LATE, CHAIN_STEPS_BEFORE_LATE
    )


def may_count_as_new(address: Address, parent: Address) -> bool:
    """Whether it may count as a new page. A calendar's next month or a mix of filters does not."""
    if _is_combination(address) or address.streak > CHAIN_STEPS_BEFORE_LATE:
        return False
    is_in_calendar = _is_dated(address) and _is_dated(parent)
    return not (is_in_calendar and (parent.new or _is_same_shape(address, parent)))


class Traps:
    def __init__(self) -> None:
        self._filters: Counter[str] = Counter()
        self._words: set[str] = set()

    def check_links(
        self, links: Sequence[Address], parent: Address, text: Callable[[], str]
    ) -> None:
        """Judge newly met addresses by the page that links to them, whose words are `text`."""

        @cache
        def brings_something() -> bool:
            return any(_leads_away(link, parent) for link in links) or self._has_new_words(text())

        for link in links:
            link.streak, link.late = 0, _repeats_a_folder(link)
            if _is_filter(link, parent):
                link.streak, link.late = _COMBINED if parent.late else 1, True
            elif _is_step(link, parent):
                link.streak = 1 if not parent.streak or brings_something() else parent.streak + 1

    def _has_new_words(self, text: str) -> bool:
        count = len(self._words)
        self._words.update(_WORD.findall(text))
        return len(self._words) > count

    def is_endless(self, address: Address) -> bool:
        """Whether to leave it out. Ask once for each address: filters are counted."""
        repeating = _REPEATING.search(address.key)
        if repeating and not _NUMBERED_FOLDERS.fullmatch(repeating[1]):
            return True
        if _is_combination(address):
            self._filters[path_of(address.key)] += 1
            return self._filters[path_of(address.key)] > FILTERS_PER_PATH
        return _is_further_than(address, CALENDAR_STEPS, CHAIN_STEPS)


def _is_dated(address: Address) -> bool:
    return _DATED.search(address.key) is not None


def _is_further_than(address: Address, calendar_steps: int, chain_steps: int) -> bool:
    return address.streak > calendar_steps and (address.streak > chain_steps or _is_dated(address))


def _is_same_shape(link: Address, parent: Address) -> bool:
    return _DIGITS.sub("#", link.key) == _DIGITS.sub("#", parent.key)


def _is_step(link: Address, parent: Address) -> bool:
    return _is_same_shape(link, parent) or (_is_dated(parent) and _is_dated(link))


def _leads_away(link: Address, parent: Address) -> bool:
    """A page's print view or login link carries the page's own numbers, and leads nowhere."""
    numbers = set(_DIGITS.findall(parent.key))
    return not (_is_step(link, parent) or numbers <= set(_DIGITS.findall(link.key)))


def _repeats_a_folder(address: Address) -> bool:
    names = [name for name in path_of(address.key).split("/") if not name.isdigit()]
    return len(set(names)) < len(names)


def _is_filter(link: Address, parent: Address) -> bool:
    """Whether it adds one choice to those of its parent, or varies one of a combination."""
    if "&" not in link.key or path_of(link.key) != path_of(parent.key):
        return False
    before, after = _choices(parent), _choices(link)
    if _is_combination(parent):
        return len(before - after) <= 1
    return bool(before) and before < after and len(after - before) == 1


def _choices(address: Address) -> set[str]:
    pairs = address.key.partition("?")[2].split("&")
    return {pair for pair in pairs if pair and not _NO_FILTER.match(pair)}


def _is_combination(address: Address) -> bool:
    """A filter on top of a filter."""
    return address.late and address.streak >= _COMBINED and "&" in address.key
