"""What a page says about a price beyond its text: cents, an old price, currency and language."""

import re

from selectolax.lexbor import LexborHTMLParser

from watcher.content.formats import decode
from watcher.content.html.parsing import check_nesting
from watcher.content.selectors.reading import select, selected_markup
from watcher.content.selectors.selection import Selection
from watcher.numerals import DECIMAL_POINT
from watcher.records import Source

_STRUCK = 'del, s, strike, [style*="line-through"], [class~="line-through"], [data-a-strike]'
_CENTS = re.compile(r"\s*\d\d(?:\s*[^\w\s.,%])?\s*")
_WHOLE_PART = re.compile(r"(?<![\d.,])\d+(?:[\s.,'’]\d{3})*[.,]?$")
_CODE = re.compile("[A-Za-z]{3}")
_LANGUAGES = (
    ("html[lang]", "lang"),
    (r"html[xml\:lang]", "xml:lang"),
    ('meta[http-equiv="content-language" i]', "content"),
    ('meta[property="og:locale"]', "content"),
    ("body[lang]", "lang"),
)


def price_texts(source: Source, selection: Selection) -> tuple[str, str] | None:
    """The value's text with its cents set apart, and what is struck out in it. None if no HTML."""
    markup = selected_markup(source, selection) if selection.selector else None
    tree = LexborHTMLParser(markup.body if markup else "")
    if not tree.body or not tree.body.text(strip=True):
        return None
    _mark_cents(tree)
    struck = tree.css(_STRUCK)
    old = "\n".join(node.text() for node in struck)
    for node in struck:
        # With a space alone, 249 and 199 would read as 249 199.
        node.insert_before(" | ")
        node.insert_after(" | ")
    page = Source((tree.html or "").encode(), source.url, "text/html; charset=utf-8")
    return select(page, Selection("body", "css")) or "", old


def _mark_cents(tree: LexborHTMLParser) -> None:
    """`19<sup>99</sup>` is not 1999, and in `$5<sup>1</sup>` the 1 is a footnote."""
    assert tree.body
    texts = [node for node in tree.body.traverse(include_text=True) if node.is_text_node]
    before = ""
    for node in texts:
        text = (node.text_content or "").strip()
        is_raised = node.parent is not None and node.parent.tag == "sup"
        if _CENTS.fullmatch(text) and _WHOLE_PART.search(before):
            node.replace_with(DECIMAL_POINT + text)
            before = ""
        elif is_raised and re.fullmatch(r"[1-8]\)?", text):  # Fuel's price ends in a raised 9.
            node.replace_with(" ")
        elif text:
            before = before[-20:] + text


def picks_a_price(selection: Selection) -> bool:
    """Whether it is a JSONPath that ends in the name of one."""
    last = re.findall(r"[^\W\d]+", f"root {selection.selector}")[-1]
    return selection.mode == "json" and bool(re.search(r"price|amount", last, re.I))


def json_currency(source: Source, selection: Selection) -> str | None:
    """The code beside a price that a JSONPath picks, as in `priceCurrency`."""
    if not picks_a_price(selection):
        return None
    from watcher.content.selectors.json_values import json_matches

    codes = {
        value.upper()
        for _, parent in json_matches(decode(source)[0], selection.selector or "")
        if isinstance(parent, dict)
        for name, value in parent.items()
        if "currency" in name.lower() and isinstance(value, str) and _CODE.fullmatch(value)
    }
    return codes.pop() if len(codes) == 1 else None


def page_language(source: Source) -> str:
    """The language that an HTML page declares, such as `de-CH`; empty if none."""
    text, _ = decode(source)
    check_nesting(text)
    tree = LexborHTMLParser(text)
    declared = (node.attributes[name] for css, name in _LANGUAGES for node in tree.css(css))
    return next(filter(None, declared), "")
