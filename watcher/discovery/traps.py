"""Links that never end: calendars, paths that grow, and filters that combine."""

from __future__ import annotations

import re
from collections import Counter

from watcher.discovery.address import Address

CALENDAR_STEPS = 24
CHAIN_STEPS_BEFORE_LATE = 50
CHAIN_STEPS = 300
FILTERS_PER_PATH = 100
REPEATS_IN_PATH = 3

_DIGITS = re.compile(r"\d+")
_DATED = re.compile(
    r"[?&][\w%-]*?(year|month|week|day|date)\w*=\d"
    r"|[/=](19|2\d)\d\d([-/]\d\d?){0,2}(&|$)"
    r"|(calendar|kalend|agenda)[^?]*[/?=]\d",
    re.I,
)
_REPEATING = re.compile(rf"((?:/[^/?]+){{1,4}})\1{{{REPEATS_IN_PATH - 1}}}(?=[/?]|$)")
_NUMBERED_FOLDERS = re.compile(r"(/\d+)+")


def path_of(key: str) -> str:
    return key.partition("?")[0]


class Traps:
    def __init__(self) -> None:
        self._filters: Counter[str] = Counter()

    def place(self, address: Address, parent: Address) -> None:
        """Judge a newly met address by the page that links to it."""
        if _DIGITS.sub("#", address.key) == _DIGITS.sub("#", parent.key):
            address.streak = parent.streak + 1
        address.late = address.streak > CHAIN_STEPS_BEFORE_LATE or (
            "&" in address.key and path_of(address.key) == path_of(parent.key)
        )
        if address.streak > (0 if _is_dated(address) else CHAIN_STEPS_BEFORE_LATE):
            address.new = False

    def is_endless(self, address: Address) -> bool:
        """Whether to leave it out. Ask once for each address: filters are counted."""
        repeating = _REPEATING.search(address.key)
        if repeating and not _NUMBERED_FOLDERS.fullmatch(repeating[1]):
            return True
        if address.streak > CALENDAR_STEPS and (address.streak > CHAIN_STEPS or _is_dated(address)):
            return True
        if address.late and address.key.count("&") > 1:
            self._filters[path_of(address.key)] += 1
            return self._filters[path_of(address.key)] > FILTERS_PER_PATH
        return False


def _is_dated(address: Address) -> bool:
    return _DATED.search(address.key) is not None
