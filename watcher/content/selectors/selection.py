"""A target's selector, checked, and with the defaults filled in."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from watcher.config.schema import SelectorType, Target
from watcher.content.html.selecting import is_valid_selector
from watcher.errors import UsageError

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


@dataclass(frozen=True)
class Selection:
    selector: str | None = None
    selector_type: SelectorType = "wholeBody"
    mode: Literal["text", "json"] = "text"
    extract_as: Literal["text", "html", "image"] = "text"
    join_with: str = "\n"
    ignored: tuple[str, ...] = ()
    """CSS selectors for elements to leave out of the value."""

    @property
    def is_image(self) -> bool:
        return self.extract_as == "image"

    @classmethod
    def of(cls, target: Target) -> Selection:
        """Raises UsageError for a selector that is unclear, unparsable or contradicted."""
        selector = target.selector or ""
        if target.selector_type != "regex":
            selector = selector.strip()
        kind = target.selector_type or _implied_type(selector, target.mode)
        mode = target.mode or ("json" if kind == "jsonpath" else "text")
        selection = cls(selector or None, kind, mode, target.extract_as, target.join_with)
        _check_fields(selection)
        if selection.is_image and target.method != "GET":
            raise UsageError("A browser opens a page with GET; remove method or extract_as.")
        _check_syntax(selector, kind)
        return selection


def is_selector(typed: str) -> bool:
    """Whether it is plainly a selector. Anything else may be a value, as the page shows it."""
    try:
        return bool(_implied_type(typed.strip(), None))
    except UsageError:
        return False


def _implied_type(selector: str, mode: str | None) -> SelectorType:
    if not selector:
        return "wholeBody"
    if mode == "json" or _JSONPATH.match(selector):
        return "jsonpath"
    if _XPATH.match(selector) and not _REGEX_LITERAL.fullmatch(selector):
        return "xpath"
    if _is_plainly_css(selector):
        return "css"
    raise UsageError(
        f"It is not clear what kind of selector {selector!r} is; "
        "set selector_type to css, xpath, regex or jsonpath, or give a value as --text."
    )


def _check_fields(selection: Selection) -> None:
    kind, is_json = selection.selector_type, selection.mode == "json"
    if kind == "wholeBody" and selection.selector:
        raise UsageError("A wholeBody target takes no selector; remove one of the two.")
    if kind != "wholeBody" and not selection.selector:
        raise UsageError(f"A {kind} target needs a selector; add one, or remove selector_type.")
    if kind != "wholeBody" and is_json != (kind == "jsonpath"):
        raise UsageError(f"A {kind} selector does not work in {selection.mode} mode; remove mode.")
    if selection.extract_as != "text" and (is_json or kind == "regex"):
        given = "JSON" if is_json else "A regex"
        raise UsageError(
            f"{given} has no elements to extract as {selection.extract_as}; remove extract_as."
        )


def _check_syntax(selector: str, kind: SelectorType) -> None:
    if kind == "css" and not is_valid_selector(selector):
        raise UsageError(f"{selector!r} is not a CSS selector; write one like '#plans .price'.")
    if kind == "xpath":
        from watcher.content.selectors.xpath import check_xpath

        check_xpath(selector)
    elif kind == "regex":
        from watcher.content.selectors.patterns import compile_pattern

        compile_pattern(selector)
    elif kind == "jsonpath":
        from watcher.content.selectors.json_path import compile_path

        compile_path(selector)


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
