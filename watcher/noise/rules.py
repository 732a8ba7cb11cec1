"""The noise rules that a watch's settings leave in force."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from watcher.config.schema import Settings
from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.content.html.selecting import Selectors, is_valid_selector
from watcher.errors import UsageError
from watcher.noise.catalogue import CATALOGUE, NOISE_PATTERN
from watcher.noise.entries import RuleKind

if TYPE_CHECKING:
    import regex

READER_VERSION = 6
"""Raise it whenever the same bytes would be read into a different Document."""


@dataclass(frozen=True)
class Rules:
    active: frozenset[str]
    selectors: Selectors
    patterns: tuple[regex.Pattern[str], ...]

    @classmethod
    def from_settings(cls, settings: Settings) -> Rules:
        _check_names(settings)
        _check_selectors(settings)
        patterns = tuple(_compiled(pattern) for pattern in settings.noise_patterns)
        active = {name for name, rule in CATALOGUE.items() if rule.default}
        active = active.union(settings.enabled_rules)
        if not settings.noise:
            # Neither of these hides a difference that a visitor could see.
            active = {"rewrapped", "already-told", *settings.enabled_rules}
        active = active.difference(settings.disabled_rules)
        if settings.order_matters:
            active.discard("moved")
        ignored = settings.ignore_selectors if IGNORE_SELECTOR in active else ()
        return cls(
            frozenset(active),
            Selectors(tuple(ignored), tuple(settings.content_selectors)),
            patterns if NOISE_PATTERN in active else (),
        )

    def on(self, name: str) -> bool:
        return name in self.active

    @property
    def order_matters(self) -> bool:
        return not self.on("moved")

    @cached_property
    def reading_key(self) -> str:
        """Equal for rules that read any source into the same Document."""
        chrome = sorted(name for name in self.active if CATALOGUE[name].kind is RuleKind.CHROME)
        inputs = ascii((READER_VERSION, chrome, self.selectors.ignore, self.selectors.content))
        return hashlib.sha256(inputs.encode()).hexdigest()[:12]


def _check_names(settings: Settings) -> None:
    for name in (*settings.disabled_rules, *settings.enabled_rules):
        if name not in CATALOGUE:
            from difflib import get_close_matches

            nearest = get_close_matches(name.lower(), CATALOGUE, n=1, cutoff=0)[0]
            raise UsageError(f"There is no noise rule named {name!r}; did you mean {nearest!r}?")
        if name in settings.disabled_rules and name in settings.enabled_rules:
            raise UsageError(
                f"The rule {name!r} is in both enabled_rules and disabled_rules; keep it in one."
            )


def _check_selectors(settings: Settings) -> None:
    for selector in (*settings.ignore_selectors, *settings.content_selectors):
        if not is_valid_selector(selector):
            raise UsageError(f"{selector!r} is not a CSS selector; write one like '#news .date'.")


def _compiled(pattern: str) -> regex.Pattern[str]:
    import regex

    try:
        return regex.compile(pattern, regex.IGNORECASE)
    except (regex.error, ValueError, OverflowError, RecursionError) as error:
        raise UsageError(
            f"The noise pattern {pattern!r} is not a regular expression ({error}); "
            "put a backslash before any punctuation that is meant literally."
        ) from None
