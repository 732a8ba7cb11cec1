"""The style sheets, pictures and fonts that a page needs in order to look as it does."""

import re
from collections.abc import Iterator
from enum import IntEnum

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.base_url import base_url
from watcher.content.css import rewritten
from watcher.urls import resolve

SHEETS = 'link:is([rel~="stylesheet" i], [as="style" i]):not([rel~="alternate" i], [disabled])'
PICTURES = 'img, picture source, input[type="image" i]'
SVG_LINKS = "svg use, svg image"
PICTURE_ATTRIBUTES = {"poster": "video[poster]", "background": "[background]"}

# Where pages keep an address until a script loads it.
_LAZY = {
    "src": re.compile(r"data-(?:[\w-]*src|original|lazy)"),
    "srcset": re.compile(r"data-[\w-]*srcset"),
}
_LAZY_BACKGROUNDS = ("data-bg", "data-background", "data-background-image")
# An address may hold commas, but does not end in one.
_CANDIDATE = re.compile(r"[\s,]*(\S*[^\s,])(?:,+|\s*([^,]*))")
_SHOWN = ";opacity:1!important;visibility:visible!important"


class Kind(IntEnum):
    """The most needed comes first."""

    SHEET = 0
    PICTURE = 1
    IN_STYLE = 2
    """A font or a background, which the page may not use."""
    OTHER_SIZE = 3


Asset = tuple[Kind, str]


def load_lazy(tree: LexborHTMLParser) -> None:
    """Does what the page's script would: puts each waiting address in its place."""
    for node in tree.css(PICTURES):
        for name, pattern in _LAZY.items():
            waiting = (v for n, v in node.attributes.items() if v and pattern.fullmatch(n))
            if address := next(waiting, None):
                node.attrs[name] = address
                node.attrs["style"] = node.attrs.sget("style") + _SHOWN
    for name in _LAZY_BACKGROUNDS:
        for node in tree.css(f'[{name}*="/"]:not([{name}*="("])'):
            picture = f';background-image:url("{node.attrs.sget(name)}")'
            node.attrs["style"] = node.attrs.sget("style") + picture


def candidates(node: LexborNode) -> list[tuple[str, str]]:
    """Each address in its `srcset` with its width or density, the largest first."""

    def size(candidate: tuple[str, str]) -> float:
        number = re.match(r"\d+(?:\.\d+)?", candidate[1])
        return float(number[0]) if number else 1

    return sorted(_CANDIDATE.findall(node.attrs.sget("srcset")), key=size, reverse=True)


def svg_link(node: LexborNode) -> str:
    attributes = node.attributes
    return attributes.get("href") or attributes.get("xlink:href") or ""


def in_page(tree: LexborHTMLParser, url: str) -> list[Asset]:
    for node in reversed(tree.css("noscript img")):  # Mostly there to count visitors.
        node.decompose()
    # A replay tool asks for the placeholders too.
    written = [(Kind.OTHER_SIZE, node.attrs.sget("src")) for node in tree.css(PICTURES)]
    load_lazy(tree)
    return _resolved([*_in_tree(tree), *written], base_url(tree.css("base"), url))


def in_sheet(css: str, url: str) -> list[Asset]:
    return _resolved(_in_css(css), url)


def _in_tree(tree: LexborHTMLParser) -> Iterator[Asset]:
    yield from ((Kind.SHEET, node.attrs.sget("href")) for node in tree.css(SHEETS))
    for node in tree.css(PICTURES):
        yield Kind.PICTURE, node.attrs.sget("src")
        for place, (address, _) in enumerate(candidates(node)):
            yield Kind.OTHER_SIZE if place else Kind.PICTURE, address
    yield from ((Kind.PICTURE, svg_link(node)) for node in tree.css(SVG_LINKS))
    for name, selector in PICTURE_ATTRIBUTES.items():
        yield from ((Kind.PICTURE, node.attrs.sget(name)) for node in tree.css(selector))
    for node in tree.css("[style]"):
        yield from ((Kind.PICTURE, address) for _, address in _in_css(node.attrs.sget("style")))
    for node in tree.css("style"):
        yield from _in_css(node.text())


def _in_css(css: str) -> list[Asset]:
    found: list[Asset] = []

    def note(kind: Kind, address: str) -> str:
        found.append((kind, address))
        return ""

    rewritten(css, lambda each: note(Kind.IN_STYLE, each), lambda each: note(Kind.SHEET, each))
    return found


def _resolved(found: list[Asset], base: str) -> list[Asset]:
    elsewhere = ((kind, address) for kind, address in found if address.partition("#")[0].strip())
    return [(kind, url) for kind, address in elsewhere if (url := resolve(base, address))]
