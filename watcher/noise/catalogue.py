"""Every rule that can hold a difference back, by name.

Each entry stands beside its test. Those written out here have none of their own: they are steps
of the comparison, which asks `Rules.on(name)` before it takes one.
"""

from watcher.content.html.layout import IGNORE_SELECTOR
from watcher.noise.addresses import ADDRESS_RULES
from watcher.noise.entries import Rule, RuleKind
from watcher.noise.frame_rules import FRAME_RULES
from watcher.noise.mask_rules import MASKS
from watcher.noise.time_rules import TIME_RULES
from watcher.noise.widget_rules import WIDGET_RULES

NOISE_PATTERN = "noise-pattern"

CHROME_RULES = (*WIDGET_RULES, *FRAME_RULES)
"""Of the rules that take a block of one element, the first one names it."""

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
        name="pushed-to-next-page",
        kind=RuleKind.SITE,
        description="Items that went from one page of a listing to another.",
        example="A new notice pushes the oldest from page 1 to page 2",
    ),
    Rule(
        name="already-told",
        kind=RuleKind.SITE,
        description="A site-wide edit that an earlier run reported.",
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
    for rule in (*FRAME_RULES, *WIDGET_RULES, *MASKS, *TIME_RULES, *ADDRESS_RULES, *_STEPS)
}
