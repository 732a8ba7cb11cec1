"""Spells out what a page says by its looks: status icons, and words crossed out or hidden.

It works on HTML as lexbor serialises it.
"""

import re
from functools import lru_cache
from itertools import islice

from msgspec.structs import replace

from watcher.content.html.inline import CELL, attributes_of, escape, text_of
from watcher.content.patterns import deferred
from watcher.records import CELL_SEPARATOR, Block, BlockKind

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
_EMPTY_ICONS = (re.compile(r'">\s*+</i>'), re.compile(r'">\s*+</s(?:pan|vg)>'))
_ENDS_A_CELL = deferred(r"(?:\s|</span>)*+</td>")
_DISABLED = deferred(
    r'(<(button|option)(?: [^\s=>]*+="[^"]*+")*? disabled="[^>]*+>)((?:[^<]++|<(?!/\2>))++)'
)
# These come and go with a form's or a pager's state, and say nothing of what is on offer.
_MERE_CONTROL = deferred(
    r"[\W\d]*(?:(?:prev(?:ious)?|next|back|first|last|older|newer|submit|send|save|search|continue"
    r"|(?:load|show) more|loading|zurück|weiter|(?:ab)?senden|précédent|suivant|envoyer|anterior"
    r"|siguiente|enviar)\b.*)?",
    re.I,
)
_CROSSED_OUT = deferred(
    r"(<(span|p|li|td|div|a|font|b|strong) [^>]*?(?<![:\w-])(?:text-decoration(?:-line)?: ?"
    r"|text-decoration-)?line-through[^>]*+>)"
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


def spell_out_appearance(html: str) -> str:
    if any(pattern.search(html) for pattern in _EMPTY_ICONS):
        html = _ICON_OR_CONTROL.sub(_spelt_icon, html)
    if ' disabled="' in html:
        html = _DISABLED.sub(_greyed_out, html)
        html = _FIXED_CHECKBOX.sub(lambda box: "☑ " if ' checked="' in box[1] else "☐ ", html)
    return _crossed_out(html) if "line-through" in html else html


def _greyed_out(found: re.Match[str]) -> str:
    is_prompt = found[2] == "option" and (' value=""' in found[1] or ' selected="' in found[1])
    is_mere = found[2] == "button" and _MERE_CONTROL.fullmatch(text_of(found[3]))
    return found[0] if is_prompt or is_mere else f"{found[1]}<s>{found[3]}</s>"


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


def _spelt_icon(found: re.Match[str]) -> str:
    """On a link or a button, an icon says what a click does, and not how things stand."""
    cell, attributes = found["cell"] or "", found["attributes"]
    fills_a_cell = bool(cell and _ENDS_A_CELL.match(found.string, found.end()))
    words = _meaning(attributes, fills_a_cell) if attributes else ""
    return f"<{cell}span{attributes}> {words} </span>" if words else found[0]


@lru_cache(maxsize=1024)
def _meaning(attributes: str, fills_a_cell: bool) -> str:
    """Beside words, a label is most often a tooltip, and a tick is most often a bullet."""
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
