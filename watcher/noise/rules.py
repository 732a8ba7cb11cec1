"""Every noise rule by name, and which of them a watch's settings switch on."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from watcher.config.schema import Settings
from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.content.html.selecting import Selectors, is_valid_selector
from watcher.errors import UsageError
from watcher.noise.addresses import ADDRESS_RULES
from watcher.noise.entries import Rule, RuleKind
from watcher.noise.expiry import EXPIRED_BADGE, ROLLING_DAYS
from watcher.noise.frame_rules import FRAME_RULES
from watcher.noise.mask_rules import MASKS
from watcher.noise.teasers import TEASER
from watcher.noise.time_rules import TIME_RULES
from watcher.noise.widget_rules import WIDGET_RULES

if TYPE_CHECKING:
    import regex

READER_VERSION = 38
"""Raise it whenever the same bytes would be read into a different Document."""

NOISE_PATTERN = "noise-pattern"

CHROME_RULES = (*WIDGET_RULES, *FRAME_RULES)
"""Of the rules that take a block of one element, the first one names it."""

# Other rules have their entry beside their test. These are steps of the comparison, which asks
# `Rules.on(name)` before it takes one.
_STEPS = (
    Rule(
        name="unicode-variant",
        kind=RuleKind.MASK,
        description="Other spellings of the same characters, quotes, dashes and spaces.",
        example="Open {9-5 → 9–5}",
    ),
    Rule(
        name="moved",
        kind=RuleKind.ARRANGEMENT,
        description="Blocks that only changed places.",
        example="<ul>{<li>Art<li>Law → <li>Law<li>Art}</ul>",
    ),
    Rule(
        name="rewrapped",
        kind=RuleKind.ARRANGEMENT,
        description="The same words, cut into blocks differently.",
        example="<p>Lab fee:{  → <br>}40</p>",
    ),
    EXPIRED_BADGE,
    ROLLING_DAYS,
    Rule(
        name="restyled",
        kind=RuleKind.ARRANGEMENT,
        description="Icons that got other classes throughout the page.",
        example='<p><i class="{fa → bi} bell"></i>Call<p><i class="{fa → bi} pen"></i>Write',
    ),
    Rule(
        name="serial-number",
        kind=RuleKind.ARRANGEMENT,
        description="The serial numbers of a table's rows, when they shift.",
        example="<table><tr><td>{1 → 11}<td>Parking<tr><td>{2 → 12}<td>Housing</table>",
    ),
    Rule(
        name="repeated-link",
        kind=RuleKind.ADDRESS,
        description="Words that gain or lose a link which a heading on the page has too.",
        example='<h2><a href="/a">Open day</a></h2><p>{Join us → <a href="/a">Join us</a>}</p>',
    ),
    Rule(
        name="product-data",
        kind=RuleKind.ARRANGEMENT,
        description="Product data that comes or goes, while the text shows the same price.",
        example='<p>Kettle, 40 EUR</p>{ → <meta property="og:price:amount" content="40">}',
    ),
    Rule(
        name="template-menu",
        kind=RuleKind.SITE,
        description="A run of short links that is repeated across the site.",
        example="A link joins an unnamed menu that is on every page",
    ),
    Rule(
        name="volatile",
        kind=RuleKind.SITE,
        description="A block that differs between two fetches in one run.",
        example="A quotation that rotates at each fetch",
    ),
    Rule(
        name="rotation",
        kind=RuleKind.SITE,
        description="Links beside the main text that change at most runs, and come back or are"
        " on other pages too.",
        example='A "From our blog" box shows two other posts each day',
    ),
    Rule(
        name="pushed-to-next-page",
        kind=RuleKind.SITE,
        description="Items that went from one page of a listing to another.",
        example="A new notice pushes the oldest from page 1 to page 2",
    ),
    Rule(
        name="build-date",
        kind=RuleKind.SITE,
        description="The dates of a feed's entries, when all change at once or several change to"
        " one time.",
        example="A generator dates each entry with the time of the build",
    ),
    Rule(
        name="past-event",
        kind=RuleKind.SITE,
        description="An event that leaves a calendar once it is over.",
        example="Yesterday's concert is no longer in the file",
    ),
    Rule(
        name="moved-link",
        kind=RuleKind.SITE,
        description="A link that follows a page to its new address.",
        example="A link to /fees.html becomes one to /fees/, where the old address redirects",
    ),
    Rule(
        name="recompressed",
        kind=RuleKind.SITE,
        description="A picture that looks the same in another format, quality, size or place.",
        example="The timetable goes from a PNG to a smaller JPEG",
    ),
    Rule(
        name="known-language",
        kind=RuleKind.SITE,
        description="A page that is back in a language in which it was read before.",
        example="A site answers in English in one run and in German in the next",
    ),
    Rule(
        name="pushed-off-the-end",
        kind=RuleKind.SITE,
        description="Items that leave the end of a list as others enter it, and their return.",
        example="A new notice pushes the oldest off a list of the latest five",
    ),
    Rule(
        name="already-told",
        kind=RuleKind.SITE,
        description="A site-wide edit, or a figure in another language, that was told before.",
        example="A page read late shows last run's banner",
    ),
    Rule(
        name=IGNORE_SELECTOR,
        kind=RuleKind.USER,
        description="Whatever `ignore_selectors` matches.",
        example='<p class="stock-ticker">ACME {41.2 → 41.9}</p>',
        example_settings='ignore_selectors = [".stock-ticker"]',
        edits_are_versioned=True,
    ),
    Rule(
        name=NOISE_PATTERN,
        kind=RuleKind.USER,
        description="Whatever `noise_patterns` matches.",
        example="Now serving ticket {41 → 57}",
        example_settings=r"noise_patterns = ['ticket \d+']",
    ),
)

CATALOGUE: dict[str, Rule] = {
    rule.name: rule
    for rule in (*FRAME_RULES, *WIDGET_RULES, TEASER, *MASKS, *TIME_RULES, *ADDRESS_RULES, *_STEPS)
}


@dataclass(frozen=True)
class Rules:
    active: frozenset[str]
    selectors: Selectors
    patterns: tuple[regex.Pattern[str], ...]
    seo: bool = False

    @classmethod
    def from_settings(cls, settings: Settings) -> Rules:
        _check_names(settings)
        for selector in (*settings.ignore_selectors, *settings.content_selectors):
            if not is_valid_selector(selector):
                raise UsageError(
                    f"{selector!r} is not a CSS selector; write one like '#news .date'."
                )
        patterns = tuple(_compiled(pattern) for pattern in settings.noise_patterns)
        active = {name for name, rule in CATALOGUE.items() if rule.default}
        if not settings.noise:
            # Neither of these hides a difference that a visitor could see.
            active = {"rewrapped", "already-told"}
        active = active.union(settings.enabled_rules).difference(settings.disabled_rules)
        if settings.order_matters:
            active.discard("moved")
        ignored = settings.ignore_selectors if IGNORE_SELECTOR in active else ()
        return cls(
            frozenset(active),
            Selectors(tuple(ignored), tuple(settings.content_selectors)),
            patterns if NOISE_PATTERN in active else (),
            settings.seo,
        )

    def on(self, name: str) -> bool:
        return name in self.active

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


def _compiled(pattern: str) -> regex.Pattern[str]:
    from watcher.content.selectors.patterns import compile_pattern

    try:
        return compile_pattern(pattern, ignore_case=True)
    except UsageError as error:
        raise UsageError(f"The noise pattern {error}") from None
