"""Finds where scripts lead, by reading them. What might perform an action is left out."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.patterns import deferred

_LONGEST_SCRIPT = 600
_LONGEST_LABEL = 40
_DATA_ATTRIBUTES = ("data-href", "data-url", "data-link")
_SCRIPTED = '[onclick],a[href^="javascript:" i],area[href^="javascript:" i]'
_CONTROLS = f"{_SCRIPTED},[data-href],tr[data-url],tr[data-link],select[onchange]"
_QUOTED_DOCUMENT = deferred(
    r"""(?:(window\.open\(|location(?:\.href)?\s*=)|[(=,])\s*"""
    r"""['"]([^'"<>+]+\.(?:pdf|docx?|xlsx?|pptx?|od[tsp])(?:\?[^'"]*)?)['"]"""
    r"\s*(?=[),;]|$)",
    re.I,
)
_OPENER = r"\w{0,20}(?:open|pop|win|goto|jump|navigat|redirect)\w{0,20}\("
_QUOTED_PAGE = deferred(
    r"\b(?:(window\.open\(|location(?:\.href)?\s*=|location\.(?:assign|replace)\()"
    rf"""|{_OPENER})\s*(['"`])([^'"`<>{{}}]+)\2\s*(?=[),;}}\n]|$)""",
    re.I,
)
_JUMPS = deferred(rf"\b(?:location\b|{_OPENER})", re.I)
_PREFIX = deferred(r"""(?:location(?:\.href)?\s*=|open\()\s*['"]([^'"]+)['"]\s*\+[^+]*$""")
_ADDRESS = deferred(r"(?:https?://|\.{0,2}/|#[/!]|\?\w+=|[\w/-]+\.[a-z]{3,5}(?:[?#]|$))\S*", re.I)
_WORDS = deferred(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+(?![a-z])")
_ACTION = deferred(
    r"\b(?:(?:delete|remove|destroy|unsubscribe|addto|(?:log|sign) ?o(?:ut|ff)|l(?:ö|oe)sch"
    r"|entfern|abmeld|supprim|d[ée]connex|elimin|borrar|exclu[ií]r|удал)\w*"
    r"|(?:del|erase|trash|purge|clear|empty|reset|cancel|add|buy|pay|checkout|cart|vote|like"
    r"|subscribe|approve|reject|accept|confirm|(?:de)?activate|disable|enable|toggle|send|submit"
    r"|save|set|(?:un)?publish|restart|reboot|stop|revoke)\b)|删除|退出|削除|삭제"
)


def looks_like_action(text: str) -> bool:
    """Of a label, or of an address apart from its host."""
    path = unquote(re.sub(r"^(https?:)?//[^/]*", "", text))
    return _ACTION.search(" ".join(_WORDS.findall(path)).lower()) is not None


def scripted_links(tree: LexborHTMLParser) -> list[str]:
    """The addresses of pages. A control that opens a document is made a link in the tree."""
    found: list[str] = []
    for node in tree.css(_CONTROLS):
        href = node.attrs.sget("href").strip()
        code = unquote(href) if href.lower().startswith("javascript:") else ""
        script = f"{code};{node.attrs.sget('onclick')}"[:_LONGEST_SCRIPT].replace("\\/", "/")
        if node.tag in ("a", "button") and (code or href[:1] in "#"):
            _link_document(node, script)
        if node.tag == "select":
            found += _jumps(node)
        elif addresses := [*_opened(script), *_in_data(node)]:
            found += () if _acts(node, script) else addresses
    return [address for address in found if not looks_like_action(address)]


def _link_document(node: LexborNode, script: str) -> None:
    for opening, address in _QUOTED_DOCUMENT.findall(script):
        # A bare name that is passed to some function may be only a label.
        if opening or "/" in address:
            node.attrs["href" if node.tag == "a" else "data-opens"] = address
            return


def _opened(script: str) -> Iterator[str]:
    quoted = _QUOTED_PAGE.findall(script)
    return (address for is_sure, _, address in quoted if is_sure or _ADDRESS.fullmatch(address))


def _in_data(node: LexborNode) -> Iterator[str]:
    return filter(_ADDRESS.fullmatch, (node.attrs.sget(name).strip() for name in _DATA_ATTRIBUTES))


def _acts(node: LexborNode, script: str) -> bool:
    """Whether it asks first, opens a dialog, names an HTTP method or is labelled as an action."""
    if "confirm" in script.lower() or any(
        name.endswith(("method", "confirm", "toggle")) for name in node.attributes
    ):
        return True
    labels = (node.text(separator=" "), *map(node.attrs.sget, ("value", "title", "aria-label")))
    return any(looks_like_action(each) for each in labels if len(each.strip()) <= _LONGEST_LABEL)


def _jumps(select: LexborNode) -> Iterator[str]:
    """A list that goes to the address in the chosen option."""
    script = select.attrs.sget("onchange")[:_LONGEST_SCRIPT]
    if not _JUMPS.search(script) or "confirm" in script.lower():
        return
    prefix = found[1] if (found := _PREFIX.search(script)) else ""
    for option in select.css("option[value]"):
        value = option.attrs.sget("value").strip()
        if value and _ADDRESS.fullmatch(prefix + value) and not _acts(option, ""):
            yield prefix + value
