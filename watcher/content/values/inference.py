"""Tells a selector's type from its spelling, where it cannot be mistaken."""

from __future__ import annotations

import re

from watcher.config.schema import SelectorType
from watcher.content.selecting import is_valid_selector

_JSONPATH = re.compile(r"\$(?:$|[.\[])")
_XPATH = re.compile(r"(?:[a-z-]*\(\s*)*(?:\.?//[\w*@]|/[A-Za-z*])")
_REGEX_LITERAL = re.compile(r"/[^/]+/[gimsux]*")
_CHARACTER_CLASS = re.compile(r"\[(?:\w|(?:[^\W_]-[^\W_]|_)+)\]")
_NOT_A_NAME = re.compile(r"\\.|\"[^\"]*\"|'[^']*'")
_BRACKETED = re.compile(r"\[[^\]]*\]|\([^()]*\)")
_ELEMENT_NAME = re.compile(r"(?:^|[\s>+~,])([^\s>+~,.#:\[*]+)")
_HTML_TAG = re.compile(
    "a|abbr|address|area|article|aside|audio|b|bd[io]|big|blockquote|body|br|button|canvas|caption"
    "|center|cite|code|col|colgroup|data|datalist|d[dlt]|del|details|dfn|dialog|div|em|embed"
    "|fieldset|figcaption|figure|font|footer|form|h[1-6r]|head|header|hgroup|html|i|iframe|img"
    "|input|ins|kbd|label|legend|li|link|main|map|mark|marquee|math|menu|meta|meter|nav|noscript"
    "|object|[ou]l|optgroup|option|output|p|picture|pre|progress|q|r[pt]|ruby|s|samp|script|search"
    "|section|select|small|source|span|strike|strong|style|su[bp]|summary|svg|table|tbody|t[dhrt]"
    "|template|textarea|tfoot|thead|time|title|u|var|video"
)


def infer_type(selector: str) -> SelectorType | None:
    if _JSONPATH.match(selector):
        return "jsonpath"
    if _XPATH.match(selector) and not _REGEX_LITERAL.fullmatch(selector):
        return "xpath"
    return "css" if _is_plainly_css(selector) else None


def _is_plainly_css(selector: str) -> bool:
    """Almost any words are valid CSS, so the elements that it names must be real ones."""
    if _CHARACTER_CLASS.match(selector) or not is_valid_selector(selector):
        return False
    outline = _NOT_A_NAME.sub("_", selector)
    while _BRACKETED.search(outline):
        outline = _BRACKETED.sub(":", outline)
    may_be_custom = re.search(r"[.#:>]", outline) is not None
    return all(
        _HTML_TAG.fullmatch(name.lower() if name.isupper() else name)
        or (may_be_custom and "-" in name and name.islower())
        for name in _ELEMENT_NAME.findall(outline)
    )
