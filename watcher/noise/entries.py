"""What the entry of a noise rule holds. rules.py gathers the entries."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from watcher.content.html.layout import Region
from watcher.noise.structure import Hints, Markup, PageStructure

ChromeTest = Callable[[PageStructure, Region, Hints], Iterable[int]]


class RuleKind(StrEnum):
    CHROME = "chrome"
    MASK = "mask"
    ADDRESS = "address"
    ARRANGEMENT = "arrangement"
    SITE = "site"
    USER = "user"


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    name: str
    kind: RuleKind
    description: str
    example: str
    """HTML that the rule holds back, with `{before → after}` where two captures differ.

    A rule of the kind SITE needs more than one page, so its example is a sentence.
    """
    example_settings: str = ""
    """The line of a watch's TOML file that the example needs."""
    default: bool = True
    edits_are_versioned: bool = False
    """People edit what it holds back, so an edit that stays is kept as a version."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ChromeRule(Rule):
    kind: RuleKind = RuleKind.CHROME
    markup: Markup
    """The elements that the test is asked about."""
    test: ChromeTest
    """Gives the indices of the element's blocks that are chrome. In doubt, it gives none."""
    spares_notices: bool = False
    """An alert bar or a list of notices in the element stays content."""
    has_notice_lists: bool = False
    """Links under a heading such as "News" in the element are a list of notices."""


def chrome_rule(rules: list[ChromeRule], **fields: Any) -> Callable[[ChromeTest], ChromeTest]:
    """Adds an entry to `rules`, with the function that it decorates as the test."""

    def add(test: ChromeTest) -> ChromeTest:
        rules.append(ChromeRule(test=test, **fields))
        return test

    return add
