"""What an element's tag, role, classes and id suggest that it is."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from watcher.content.html.inline import attributes_of, hides
from watcher.content.patterns import deferred

Hints = frozenset[str]
"""The names of the chrome rules that may apply to an element, and the constants below."""


class Markup(NamedTuple):
    """The elements that give a hint."""

    names: str = ""
    """A pattern that is searched for in each class and id, spelt as lower-case words."""
    tags: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()


MAIN = "main"
ARTICLE = "article"
NOTICE = "notice"
LANDMARK = "landmark"
"""Beside a rule's name: the tag or role says so, which is stronger than a class."""
FOLDED = "folded"
HIDDEN = "hidden"

# These hints serve every rule. A rule's own are in its entry.
_SHARED = {
    MAIN: Markup(tags=("main",), roles=("main",)),
    LANDMARK: Markup(
        tags=("nav", "header", "footer", "aside", "search"),
        roles=("navigation", "menu", "menubar", "banner", "contentinfo", "complementary", "search"),
    ),
    ARTICLE: Markup(
        r"^(?:card|post|entry|hentry|product|panel|modal|event)$",
        tags=("article", "blockquote", "figure"),
        roles=("article",),
    ),
    NOTICE: Markup(
        r"\b(?:alerts?|notices?|notice ?board|announce\w*|ticker|marquee|emergency|breaking"
        r"|news|circulars?|bulletins?|whats ?new|warning|urgent|aktuell\w*|avisos?|noticias"
        r"|actualites?|avvisi|nieuws|tenders?|deadlines?)\b",
        tags=("marquee",),
        roles=("alert", "marquee"),
    ),
    FOLDED: Markup(
        r"accordion|collaps|\b(?:tabs?|pane|panel|faq|answer|toggle|expand\w*|more|spoiler"
        r"|slide|details?|content|modal|popup|dialog|dropdown)\b",
        tags=("details",),
        roles=("tabpanel",),
    ),
}
# `has-sidebar` and `category-weather` describe the element; they do not say what it is.
_DESCRIBES = deferred(
    r"^(?:has|with|no|not|is|show|hide|tag(?! cloud)|category|layout|page template|type)\b"
    r"|\b(?:with|without|no|has|open|opened|enabled)\b"
)
_WORD = deferred(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# A generated name spells "ad" or "nav" now and then by chance.
_HASH = deferred(r"(?<![^\W_])[^\W_]*?\d[a-zA-Z][^\W_]*|(?<![^\W_])[0-9a-f]{6,}(?![^\W_])")


class HintReader:
    def __init__(self, markup_by_rule: Mapping[str, Markup]) -> None:
        self._markup = {**markup_by_rule, **_SHARED}
        self._patterns = {hint: deferred(m.names) for hint, m in self._markup.items() if m.names}
        # A site's pages share their template.
        self.hints_of = lru_cache(maxsize=8192)(self._read_element)
        self._hints_of_name = lru_cache(maxsize=8192)(self._read_name)
        self._hints_of_role = lru_cache(maxsize=1024)(self._read_role)

    def _read_element(self, tag: str, attributes: str) -> Hints:
        if tag == "body":
            return frozenset()
        values = attributes_of(attributes)
        hints = set(self._hints_of_role(tag, values.get("role", "")))
        names = values.get("class", "").split()
        if "-" in tag:
            names.append(tag)
        # Headings, terms and sections take their ids from their words: "cookies", "related-work".
        if tag not in ("dt", "h1", "h2", "h3", "h4", "h5", "h6") and "section" not in names:
            names.append(values.get("id", ""))
        names += [values.get(name, "") for name in ("data-testid", "data-framer-name")]
        if tag in ("nav", "aside") or "role" in values:
            names.append(values.get("aria-label", ""))
        for name in filter(None, names):
            hints.update(self._hints_of_name(name))
        if hides(attributes):
            hints.add(HIDDEN)
        if "aria-labelledby" in values or values.get("hidden") == "until-found":
            hints.add(FOLDED)
        return frozenset(hints)

    def _read_role(self, tag: str, role: str) -> list[str]:
        return [hint for hint, m in self._markup.items() if tag in m.tags or role in m.roles]

    def _read_name(self, name: str) -> list[str]:
        words = " ".join(_WORD.findall(_HASH.sub("", name))).lower()
        if _DESCRIBES.search(words) or "[" in name or ":" in name:  # the last two: utility classes
            return []
        return [hint for hint, pattern in self._patterns.items() if pattern.search(words)]
