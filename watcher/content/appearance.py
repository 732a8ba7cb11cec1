"""Spells out what a page says by its looks: ticks, status icons, and words crossed or greyed out.

It works on HTML as lexbor serialises it.
"""

from __future__ import annotations

import re
from functools import lru_cache

from watcher.content.inline import attributes_of
from watcher.content.patterns import deferred

_STATUS = deferred(
    r"(?:not |un)?(?:available|included|supported|working)|open|closed|operational|online|offline"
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
    r"<(a|button)[ >](?:[^<]++|<(?!/?(?:a|button)[ >]))*+</\1>"
    r"|<(i|span|svg)( [^>]*+)>\s*+</\2>"
)
_EMPTY_ICONS = (re.compile(r'">\s*+</i>'), re.compile(r'">\s*+</s(?:pan|vg)>'))
_DISABLED = deferred(
    r'(<(button|option)(?: [^\s=>]*+="[^"]*+")*? disabled="[^>]*+>)((?:[^<]++|<(?!/\2>))++)'
)
_CROSSED_OUT = deferred(
    r"(<(span|p|li|td|div|a|font|b|strong) [^>]*?(?<![:\w])(?:text-decoration(?:-line)?: ?"
    r"|text-decoration-)?line-through[^>]*+>)((?:[^<]++|</?(?!\2)(?:a|b|i|em|strong|span)\b[^>]*+>)++)"
    r"(?=</\2>)"
)
_FIXED_CHECKBOX = deferred(r'<input(?=[^>]* type="checkbox")(?=[^>]* disabled=")( [^>]*+)>')


def spell_out_looks(html: str) -> str:
    if any(pattern.search(html) for pattern in _EMPTY_ICONS):
        html = _ICON_OR_CONTROL.sub(_spelt_icon, html)
    if ' disabled="' in html:
        html = _DISABLED.sub(r"\1<s>\3</s>", html)
        html = _FIXED_CHECKBOX.sub(lambda box: "☑ " if ' checked="' in box[1] else "☐ ", html)
    if "line-through" in html:
        html = _CROSSED_OUT.sub(r"\1<s>\3</s>", html)
    return html


def _spelt_icon(found: re.Match[str]) -> str:
    """On a link or a button, an icon says what a click does, and not how things stand."""
    attributes = found[3]
    if attributes is None or not (words := _meaning(attributes)):
        return found[0]
    return f"<{found[2]}{attributes}> {words} </{found[2]}>"


@lru_cache(maxsize=1024)
def _meaning(attributes: str) -> str:
    values = attributes_of(attributes)
    label = " ".join((values.get("aria-label") or values.get("title", "")).split())
    if label:
        return label if _STATUS.fullmatch(label) else ""
    icon = _ICON_CLASS.search(values.get("class", ""))
    return "" if icon is None else "✓" if icon[1] else "✗"
