"""What an element's tag, role, classes and id suggest that it is."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from watcher.content.html.appearance import hides
from watcher.content.html.inline import attributes_of
from watcher.content.patterns import deferred

Signs = frozenset[str]

MAIN = "main"
ARTICLE = "article"
NOTICE = "notice"
LANDMARK = "landmark"
"""Beside a rule's name: the tag or role says so, which is stronger than a class."""
FOLDED = "folded"

_BY_TAG = {
    "nav": ("navigation", LANDMARK),
    "header": ("header", LANDMARK),
    "footer": ("footer", LANDMARK),
    "aside": ("sidebar", LANDMARK),
    "search": ("form-furniture", LANDMARK),
    "main": (MAIN,),
    "article": (ARTICLE,),
    "blockquote": (ARTICLE,),
    "figure": (ARTICLE,),
    "marquee": (NOTICE,),
    "details": (FOLDED,),
}
_BY_ROLE = {
    **dict.fromkeys(("navigation", "menu", "menubar"), _BY_TAG["nav"]),
    "banner": _BY_TAG["header"],
    "contentinfo": _BY_TAG["footer"],
    "complementary": _BY_TAG["aside"],
    "search": _BY_TAG["search"],
    "main": (MAIN,),
    "article": (ARTICLE,),
    "alert": (NOTICE,),
    "marquee": (NOTICE,),
    **dict.fromkeys(("dialog", "alertdialog"), ("cookie-banner",)),
    "tabpanel": (FOLDED,),
}
_SITE_PART = r"(?:(?:site|page|global|main|top|bottom|sub|pre|region|l|c|js|app) ?)?"
_WRAPPER = r"(?: ?(?:wrap|wrapper|container|inner|area|section|top|bottom|main|content|bar|\d+))*"
# Each is searched for in one class or id, spelt as lower-case words.
_BY_NAME = {
    "navigation": r"\b(?:(?:main|top|sub|side|left|right|mega|site|global|g)?(?:nav|menu)"
    r"(?:bar|s|list|box)?|navi|navigation|toc|table of contents|pagination|pager"
    r"|skip ?(?:links?|to)|jump ?links?|lang(?:uage)? (?:switch|select)\w*)\b",
    "breadcrumb": r"bread ?crumb|\b(?:crumbs?|ariane|brotkr\w+|topic ?path)\b",
    "header": rf"^{_SITE_PART}(?:header|masthead|top ?bar){_WRAPPER}$",
    "footer": rf"^{_SITE_PART}(?:footer|foot|colophon|copyright|pied de page){_WRAPPER}$"
    r"|\b(?:site|global) footer\b|^footer ",
    "sidebar": r"side ?bar|\b(?:aside|left ?col(?:umn)?|right ?col(?:umn)?|rail|widget area)\b",
    "cookie-banner": r"cookie|\b(?:consent|gdpr|onetrust|didomi|cmplz|cky|tarteaucitron\w*|cc "
    r"(?:window|banner)|privacy (?:banner|bar|popup|modal|dialog))\b",
    "share-bar": r"\b(?:share|sharing|sharedaddy|sharethis|addthis|addtoany|social|follow us)\b",
    "advert": r"\b(?:ads?|advert|adverts|advertis\w+|adsbygoogle|adslot|dfp|sponsored|promo"
    r"|promotion|promo ?bar|werbung|publicidad|publicite|taboola|outbrain)\b",
    "comments": r"^(?:(?:post|article|blog|user|reader|wp block|fb) )?(?:comments?|kommentare?"
    r"|commentaires?|comentarios?)(?: ?(?:list|area|section|thread|wrap|wrapper|container|respond"
    r"|form|body|block|template))?$|^disqus|^respond$|\brecent ?comments\b",
    "related": r"\b(?:related|popular|trending|recommended|recommendations|most (?:read|viewed)"
    r"|read (?:next|also)|recent (?:posts?|entries)|yarpp|relatedposts"
    r"|similar (?:posts|articles|products)|also like|upsells?|cross sells?)\b",
    "tag-cloud": r"\btags? ?cloud|\b(?:card|widget) tags\b|^(?:(?:post|entry) )?tags(?: links)?$",
    "weather": r"weather|\b(?:wetter|meteo|clima)\b",
    "timer": r"\b(?:count ?down|flip ?clock)",
    "form-furniture": r"captcha|honey ?pot|\b(?:turnstile|validation container|search ?(?:form|box)"
    r"|newsletter|mailchimp|mc embed|(?:sign ?up|subscribe|login) ?(?:form|box))\b"
    r"|^(?:sign ?up|subscribe)$",
    NOTICE: r"\b(?:alerts?|notices?|notice ?board|announce\w*|ticker|marquee|emergency|breaking"
    r"|news|circulars?|bulletins?|whats ?new|warning|urgent|aktuell\w*|avisos?|noticias"
    r"|actualites?|avvisi|nieuws|tenders?|deadlines?)\b",
    ARTICLE: r"^(?:card|post|entry|hentry|product|panel|modal|event)$",
    FOLDED: r"accordion|collaps|\b(?:tabs?|pane|panel|faq|answer|toggle|expand\w*|more|spoiler"
    r"|slide|details?|content|modal|popup|dialog|dropdown)\b",
}
# `has-sidebar` and `category-weather` describe the element; they do not say what it is.
_DESCRIBES = deferred(
    r"^(?:has|with|no|not|is|show|hide|tag(?! cloud)|category|layout|page template|type)\b"
    r"|\b(?:with|without|no|has|open|opened|enabled)\b"
)
_WORD = deferred(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
# A generated name spells "ad" or "nav" now and then by chance.
_HASH = deferred(r"(?<![^\W_])[^\W_]*?\d[a-zA-Z][^\W_]*|(?<![^\W_])[0-9a-f]{6,}(?![^\W_])")


@lru_cache(maxsize=8192)
def signs_of(tag: str, attributes: str) -> frozenset[str]:
    """Chrome rules that might apply to the element, and this module's constants."""
    if tag == "body":
        return frozenset()
    signs: set[str] = set(_BY_TAG.get(tag, ()))
    values = attributes_of(attributes)
    signs.update(_BY_ROLE.get(values.get("role", ""), ()))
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
        signs.update(_signs_of_name(name))
    if hides(attributes):
        signs.add("hidden")
    if "aria-labelledby" in values or values.get("hidden") == "until-found":
        signs.add(FOLDED)
    return frozenset(signs)


@lru_cache(maxsize=8192)
def _signs_of_name(name: str) -> tuple[str, ...]:
    words = " ".join(_WORD.findall(_HASH.sub("", name))).lower()
    if _DESCRIBES.search(words) or "[" in name or ":" in name:  # the last two: utility classes
        return ()
    return tuple([sign for sign, pattern in _name_patterns() if pattern.search(words)])


@cache
def _name_patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(sign, re.compile(pattern)) for sign, pattern in _BY_NAME.items()]
