"""What a visitor sees in inline HTML: text, links, pictures, icons, struck and hidden words.

It works on HTML as lexbor serialises it. That output is regular: values are in double quotes,
and `<` and `>` occur only as tag brackets.
"""

from __future__ import annotations

import codecs
import html
import re
from functools import lru_cache
from itertools import islice
from string import punctuation
from urllib.parse import quote

from msgspec.structs import replace

from watcher.content.patterns import deferred
from watcher.records import CELL_SEPARATOR, Block, BlockKind
from watcher.urls import resolve

TAG = re.compile(r"<[^>]*>")
UP_TO_HREF = r'(?: [^\s=>]*+="[^"]*+")*? href='
HREF = re.compile(rf'<a{UP_TO_HREF}"([^"]*+)"')
PICTURE = re.compile(r"<(?:img|iframe|video|audio|source|embed|object) [^>]*>")
CELL = re.compile(r"<t[dh](?: [^>]*)?>")
_ATTRIBUTE = re.compile(r' ([^\s=]+)="([^"]*)"')
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f]")
_CONTACT = re.compile(r"(mailto|tel|sms|ftp|magnet|webcal):", re.I)
PIXEL = re.compile(
    r' (?:width|height)="[01](?:px)?"|[ ";]width: ?[01]px|display: ?none|visibility: ?hidden'
)
_AS_REFERENCE = "watcher-as-reference"
_SOURCES = ("data-src", "data-lazy-src", "data-original", "src", "data")

_resolve = lru_cache(maxsize=20_000)(resolve)


_STATUS = deferred(
    r"(?:not |un)?(?:available|included|supported|working)|open|closed|operational"
    r"|(?:partial |major )?outage|degraded(?: performance)?|(?:under )?maintenance|sold out|full"
    r"|(?:in|out of) stock|cancell?ed|delayed|broken|passed|failed|yes|no|ja|nein|oui|non|sí"
    r"|geöffnet|geschlossen|(?:nicht )?verfügbar|ouvert|fermé|(?:in)?disponible|abierto|cerrado",
    re.I,
)
_ICON_CLASS = deferred(
    r"(?<![\w-])(?:fa|bi|icon|glyphicon|mdi|la|ti)-(?:circle-|square-)?"
    r"(?:(check|ok|tick)|times|xmark|x|cross|remove)(?:-circle|-square|-lg)?(?:-fill|-o)?(?![\w-])"
)
_ICON_OR_CONTROL = deferred(
    r"<(?:(a|button)[ >](?:[^<]++|<(?!/?(?:a|button)[ >]))*+</\1>"
    r"|(?P<cell>td(?: [^>]*+)?>\s*+(?:<span[^>]*+>\s*+){0,3}?<)?"
    r"(?P<tag>i|span|svg)(?P<attributes> [^>]*+)>\s*+</(?P=tag)>)"
)
_EMPTY_ICON = re.compile(r"<(?:span|i|svg)( [^>]*+)>\s*+</")
_ENDS_A_CELL = deferred(r"(?:\s|</span>)*+</td>")
_CROSSED_OUT = deferred(
    r"(<(span|p|li|td|div|a|font|b|strong) [^>]*?(?<![:\w-])(?:text-decoration(?:-line)?: ?"
    r"|text-decoration-)?line-through[^>]*+>)"
)
_BACKGROUND = deferred(
    r"""<(?:div|span|a|figure|li) [^>]*?background(?:-image)?: ?url\((?:&quot;|')?"""
    r"""((?:[^'"()&]|&amp;)++)[^>]*+>(?=\s*+</)"""
)
_INLINE_TAG = deferred(r"<(/?)(?:(a|b|i|em|strong|span|bdi|font|small|su[bp]|time)\b)?")
_MOST_TAGS_CROSSED_OUT = 40
_FIXED_CHECKBOX = deferred(r'<input(?=[^>]* type="checkbox")(?=[^>]* disabled=")( [^>]*+)>')
_HIDDEN_STYLE = deferred(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_HIDING_CLASSES = frozenset(("hidden", "hide", "d-none", "is-hidden"))
_SHOWN_AT_SOME_WIDTH = deferred(r"\b(?:sm|md|lg|\d?xl)[:-]")
# Two patterns, since one that starts with a literal is searched for far sooner.
_HIDING_WORDS = (re.compile(r"hid(?:den|e)\b"), re.compile(r"none\b"))
_SPAN = deferred(r"<span( [^>]*)>((?:[^<]++|<(?!/?span)|<span[^>]*+>[^<]*+</span>){0,50}+)</span>")
_ELEMENT = deferred(
    r"<(data|a|b|i|em|strong|small|mark|font|label|button)( [^>]*?(?:hid|none)[^>]*+)>"
    r"(?:[^<]++|<(?!/\1>)){0,100}+</\1>"
)


def escape(text: str) -> str:
    """As lexbor does, so that `unescape` undoes it."""
    return html.escape(text, quote=False).replace('"', "&quot;")


def unescape(text: str) -> str:
    if "&" not in text:
        return text
    text = text.replace("&nbsp;", " ").replace("&lt;", "<").replace("&gt;", ">")
    return text.replace("&quot;", '"').replace("&amp;", "&")


def text_of(markup: str) -> str:
    text = TAG.sub("", markup) if "<" in markup else markup
    text = (unescape(text) if "&" in text else text).strip()
    # No other kind of space is printable.
    return text if text.isprintable() and "  " not in text else " ".join(text.split())


def without_controls(text: str) -> str:
    return _CONTROL.sub("", text)


def attributes_of(tag: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(tag)
    return {name: unescape(value) for name, value in found} if "&" in tag else dict(found)


def picture_of(tag: str, addresses: Addresses) -> tuple[str, str] | None:
    """A picture's address and description; None for a tracking pixel or one with no address."""
    if PIXEL.search(tag) or (tag.startswith("<iframe") and 'aria-hidden="true"' in tag):
        return None
    attributes = attributes_of(tag)
    source = next((attributes[name] for name in _SOURCES if attributes.get(name)), "")
    source = source or "".join(attributes.get("srcset", "").split()[:1]).rstrip(",")
    address = addresses.page(source) if source else None
    if address is None:
        return None
    return address, " ".join(attributes.get("alt", "").split())


def _as_reference(error: UnicodeError) -> tuple[str, int]:
    """How a browser writes, in a query, a character that the page's encoding lacks."""
    assert isinstance(error, UnicodeEncodeError)
    return f"%26%23{ord(error.object[error.start])}%3B", error.start + 1


codecs.register_error(_AS_REFERENCE, _as_reference)


class Addresses:
    """Resolves the links of one page. Pages in one folder share the work."""

    def __init__(self, base: str, encoding: str = "utf-8") -> None:
        self.base = base
        self._query_encoding = None if encoding.startswith("utf") else encoding
        self._folder = _resolve(base, "./") or base
        self._pages: dict[str, str | None] = {}

    def page(self, href: str) -> str | None:
        """Where a crawler would go."""
        href = href.partition("#")[0].strip()
        if self._query_encoding and not href.isascii():
            path, mark, query = href.partition("?")
            encoded = query.encode(self._query_encoding, _AS_REFERENCE)
            href = path + mark + quote(encoded, safe=punctuation)
        needs_whole_base = not href or href[0] in "?;" or href.endswith(":")
        return _resolve(self.base if needs_whole_base else self._folder, href)

    def link(self, href: str) -> str | None:
        """Where a reader would go; None for a script or a jump within the page."""
        path, _, fragment = href.strip().partition("#")
        if not path and not fragment.startswith(("/", "!")):
            return None
        page = self._pages.get(path) or self._pages.setdefault(path, self.page(path))
        if page is None:
            return path if _CONTACT.match(path) else None
        return f"{page}#{fragment}" if fragment else page


def spell_out_appearance(html: str) -> str:
    # Few icons mean anything, and telling which are in links and buttons is slow.
    if any(_meaning(attributes, True) for attributes in set(_EMPTY_ICON.findall(html))):
        html = _ICON_OR_CONTROL.sub(_icon_as_text, html)
    if ' disabled="' in html:
        html = _FIXED_CHECKBOX.sub(lambda box: "☑ " if ' checked="' in box[1] else "☐ ", html)
    if "url(" in html:  # An element with nothing in it is there for its background.
        html = _BACKGROUND.sub(r'\g<0><img src="\1">', html)
    return _crossed_out(html) if "line-through" in html else html


def _crossed_out(html: str) -> str:
    parts, position = [], 0
    for found in _CROSSED_OUT.finditer(html):
        if found.start() >= position and (end := _end_of_inline(html, found.end())):
            parts += [html[position : found.end()], "<s>", html[found.end() : end], "</s>"]
            position = end
    return "".join((*parts, html[position:]))


def _end_of_inline(html: str, start: int) -> int | None:
    """Where the open element ends, if it holds nothing but a line of text."""
    depth = 0
    for tag in islice(_INLINE_TAG.finditer(html, start), _MOST_TAGS_CROSSED_OUT):
        if tag[1] and not depth:
            return tag.start()
        if not tag[2]:
            break
        depth += -1 if tag[1] else 1
    return None


def _icon_as_text(found: re.Match[str]) -> str:
    """An icon on a link or a button names an action, not a status, so it is left as it is."""
    cell, attributes = found["cell"] or "", found["attributes"]
    fills_a_cell = bool(cell and _ENDS_A_CELL.match(found.string, found.end()))
    words = _meaning(attributes, fills_a_cell) if attributes else ""
    return f"<{cell}span{attributes}> {words} </span>" if words else found[0]


@lru_cache(maxsize=1024)
def _meaning(attributes: str, fills_a_cell: bool) -> str:
    """The icon in words. Next to text, its label is usually a tooltip, and a tick a bullet."""
    values = attributes_of(attributes)
    label = " ".join((values.get("aria-label") or values.get("title", "")).split())
    if label:
        return escape(label) if fills_a_cell or _STATUS.fullmatch(label) else ""
    icon = _ICON_CLASS.search(values.get("class", ""))
    if icon is None or (icon[1] and not fills_a_cell):
        return ""
    return "✓" if icon[1] else "✗"


@lru_cache(maxsize=1024)
def hides(attributes: str) -> bool:
    if "hid" not in attributes and "none" not in attributes:
        return False
    values = attributes_of(attributes)
    if "hidden" in values or _HIDDEN_STYLE.search(values.get("style", "")):
        return True
    classes = values.get("class", "")
    return not (_HIDING_CLASSES.isdisjoint(classes.split()) or _SHOWN_AT_SOME_WIDTH.search(classes))


def rename_hidden_spans(html: str) -> str:
    """The ends of spans are about to be dropped, so those that hide words become `<data>`."""
    parts, position = [], 0
    for at in sorted(
        found.start() for pattern in _HIDING_WORDS for found in pattern.finditer(html)
    ):
        start = html.rfind("<", max(position, at - 1000), at)
        if start >= 0 and (span := _SPAN.match(html, start)) and hides(span[1]):
            parts += [html[position:start], f"<data{span[1]}>{span[2]}</data>"]
            position = span.end()
    return "".join((*parts, html[position:])) if parts else html


def hidden_words(markup: str) -> str:
    return text_of(" ".join(found[0] for found in _ELEMENT.finditer(markup) if hides(found[2])))


def as_shown(block: Block) -> Block | None:
    """The block as a visitor sees it, if at all."""
    if not block.hidden:
        return block
    if block.hidden == block.text:
        return None
    markup = _ELEMENT.sub(lambda found: "" if hides(found[2]) else found[0], block.markup)
    cells = CELL.split(markup)[1:] if block.kind is BlockKind.ROW else [markup]
    text = CELL_SEPARATOR.join(map(text_of, cells))
    return replace(block, text=text, markup=markup) if text else None
