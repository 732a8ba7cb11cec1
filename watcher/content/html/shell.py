"""Tells an app shell, which scripts have yet to fill, from a page that is simply short."""

import codecs
import re
from dataclasses import dataclass, field
from functools import cache

from watcher.content.patterns import deferred
from watcher.records import Source

_SNIFFED_BYTES = 8192
# In bytes of text outside menus, headings and links.
_MOST_TEXT = 200
_MOST_TEXT_ON_WEAK_SIGNS = 40
_MOST_LABELS = 600
_MOST_TAGS = 3000

_PROLOGUE = rb"\s*+(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+"
_WHOLE_PAGE = deferred(_PROLOGUE + rb"<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_OTHER_FORMAT = deferred(
    rb"\s*+(?:[\[{]|%PDF-|<\?xml|<(?:rss|feed|urlset|sitemapindex|svg)[\s>])|[^\0]*+\0"
)
_SCRIPT = deferred(rb"<(?:script|SCRIPT|Script)")
_TAG = deferred(rb"<(?:(!--)|(/?)([a-zA-Z][^\s<>/]*+)([^<>]*+)>|[!?][^<>]*+>)")
_UNREAD = frozenset(
    b"script noscript style title template svg select nav header footer aside dialog".split()
)
_LABELS = frozenset(b"a h1 h2 h3 h4 h5 h6 button label th".split())
_EMBEDDED = frozenset(b"img iframe frame video audio canvas object embed input".split())
_CONTAINERS = frozenset(b"div section article ul ol dl table tbody p span pre".split())
_MOUNT = deferred(
    rb"""\sid=["']?_*(?:(?:react|vue|svelte|app|main)[-_]?)?"""
    rb"""(?:root|app|application|next|nuxt|gatsby|svelte|q-app|mount)(?:["'\s]|$)"""
    rb"|\s(?:data-)?(?:ng-view|ui-view|reactroot)\b",
    re.I,
)
_MOUNT_TAG = deferred(rb"main|app-root|router-(?:view|outlet)|[\w-]+-app")
_NAMED = deferred(rb"\s(?:id|class)=", re.I)
_WAITING = deferred(
    r"(?:\W|&\w+;)*(?:loading|please wait|one moment|just a moment|redirecting|fetching|chargement"
    r"|cargando|carregando|caricamento|wird geladen|lädt|laden|Загрузка|加载中|正在加载|読み込み中)"
    r"(?:\W*|.{0,40}(?:\.\.\.|…|&hellip;|wait\W*))",
    re.I | re.S,
)
_PLACEHOLDER = deferred(r"\{\{.*\}\}|[^\W\d]{3,}( [^\W\d]+)? ?(\.\.\.|…)")
_ASKS_FOR_JAVASCRIPT = deferred(
    rb"(?:enabl|requir|need|turn on|activ|aktiv|habilit|without).{0,40}javascript"
    rb"|javascript.{0,40}(?:enabl|requir|disabl|activ|aktiv|habilit)",
    re.I | re.S,
)
_DATA_SCRIPT = deferred(rb"""\stype=["']?(?!module|[\w/-]*(?:(?:java|ecma)script|babel))\w""", re.I)
# For text in lower case, which is searched several times sooner.
_ANALYTICS = deferred(
    rb"analytics|googletagmanager|gtag\b|datalayer|_gaq|_paq|matomo|piwik|plausible|fbq\(|fbevents"
    rb"|hotjar|clarity\.ms|cloudflareinsights|statcounter|goatcounter|usefathom|umami|adsbygoogle"
)
_WRITES = deferred(rb"document\.write|innerHTML|insertAdjacentHTML")
_FETCHES = deferred(rb"\bfetch\(|XMLHttpRequest|\$\.(?:ajax|get)")
_SHORT_SNIPPET = 1500


@dataclass
class _Scan:
    """What a nearly empty page holds outside its menus."""

    text: int = 0
    labels: int = 0
    embeds: bool = False
    is_waiting: bool = False
    asks_for_javascript: bool = False
    has_empty_mount: bool = False
    has_empty_container: bool = False
    scripts: list[bytes] = field(default_factory=list)

    @property
    def is_bare(self) -> bool:
        return not (self.text or self.labels or self.embeds)


def is_html(source: Source) -> bool:
    """The Content-Type decides only when the body is not a whole page."""
    opening = _ascii_safe(source.body[:_SNIFFED_BYTES])
    if _WHOLE_PAGE.match(opening):
        return True
    content_type = source.content_type.lower()
    if _OTHER_FORMAT.match(opening) or (content_type and "html" not in content_type):
        return False
    return _TAG.search(opening) is not None


def is_shell(source: Source) -> bool:
    """Whether the page as served has next to nothing to read, and scripts that would fill it."""
    body = _ascii_safe(source.body)
    scan = _scan(body) if _SCRIPT.search(body) else None
    if scan is None or not is_html(source):
        return False
    code = list(filter(may_build, scan.scripts))
    if not code:
        return False
    if scan.is_bare or scan.has_empty_mount or scan.is_waiting:
        return True
    if not scan.text and (scan.has_empty_container or any(map(_WRITES.search, code))):
        return True
    return scan.text <= _MOST_TEXT_ON_WEAK_SIGNS and (
        scan.asks_for_javascript or (scan.has_empty_container and any(map(_FETCHES.search, code)))
    )


def is_unfilled(rendered: bytes) -> bool:
    """Whether a page whose scripts have run still has nothing to read."""
    scan = _scan(rendered)
    if scan is None or scan.text or not scan.scripts:
        return False
    return scan.is_bare or scan.has_empty_mount or scan.is_waiting


def _ascii_safe(body: bytes) -> bytes:
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body.decode("utf-16", "replace").encode()
    return body.removeprefix(codecs.BOM_UTF8)


def may_build(script: bytes) -> bool:
    """Whether the element, with its opening tag, is more than data or a counter of visits."""
    attributes, _, code = script.partition(b">")
    if _DATA_SCRIPT.search(attributes) or _ANALYTICS.search(attributes.lower()):
        return False
    return len(code) > _SHORT_SNIPPET or not _ANALYTICS.search(code.lower())


def _scan(body: bytes) -> _Scan | None:
    """None as soon as the page proves to have content, which is quicker than parsing it all."""
    scan, position, label = _Scan(), 0, b""
    opened: list[tuple[bytes, bytes]] = []  # since the last text
    for _ in range(_MOST_TAGS):
        tag = _TAG.search(body, position)
        text = body[position : tag.start() if tag else None].strip()
        if text and _count(scan, text, is_label=bool(label)):
            if scan.text > _MOST_TEXT or scan.labels > _MOST_LABELS:
                return None
            opened.clear()
        if tag is None:
            return scan
        comment, closes, name, attributes = tag.groups(b"")
        name, position = comment or name.lower(), tag.end()
        if closes:
            label = b"" if name == label else label
            _close(scan, opened, name)
        elif comment or (name in _UNREAD and not (name == b"svg" and attributes.endswith(b"/"))):
            if not (end := _end_of(name).search(body, position)):
                return None
            inside = body[position : end.start()]
            if name == b"script":
                scan.scripts.append(tag[0] + inside)
            elif name == b"noscript":
                scan.asks_for_javascript |= _asks_for_javascript(inside)
            position = end.end()
        elif name in _EMBEDDED:
            scan.embeds = True
        else:
            label = label or (name if name in _LABELS else b"")
            opened.append((name, attributes))
    return None


def _count(scan: _Scan, text: bytes, *, is_label: bool) -> bool:
    """Returns whether the text is more than a placeholder."""
    if len(text) < 80 and _WAITING.fullmatch(text.decode(errors="replace")):
        scan.is_waiting = True
        return False
    if len(text) < _MOST_TEXT and _asks_for_javascript(text):
        scan.asks_for_javascript = True
        return False
    if text.startswith(b"{{") and text.endswith(b"}}"):
        scan.is_waiting = True
        return False
    if is_label:
        scan.labels += len(text)
    elif text not in (b"&nbsp;", b"|", "·".encode()):
        scan.text += len(text)
    return True


def is_placeholder(text: str) -> bool:
    """Whether the words only hold a place: "Loading", a slot, or up to two words and dots."""
    return len(text) < 80 and bool(_WAITING.fullmatch(text) or _PLACEHOLDER.fullmatch(text))


def _asks_for_javascript(text: bytes) -> bool:
    return b"javascript" in text.lower() and _ASKS_FOR_JAVASCRIPT.search(text) is not None


def _close(scan: _Scan, opened: list[tuple[bytes, bytes]], name: bytes) -> None:
    while opened:
        last, attributes = opened.pop()
        if last == name:
            if _MOUNT_TAG.fullmatch(name) or _MOUNT.search(attributes):
                scan.has_empty_mount = True
            elif b"-" in name or (name in _CONTAINERS and _NAMED.search(attributes)):
                scan.has_empty_container = True
            return


@cache
def _end_of(name: bytes) -> re.Pattern[bytes]:
    return re.compile(b"-->" if name == b"!--" else rb"</(?i:%s)\s*>" % name)
