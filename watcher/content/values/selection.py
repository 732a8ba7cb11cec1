"""What a target selects, with everything that it left out worked out and checked."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from watcher.config.schema import SelectorType, Target
from watcher.content.selecting import is_valid_selector
from watcher.content.values.inference import infer_type
from watcher.errors import UsageError


@dataclass(frozen=True)
class Selection:
    selector: str | None = None
    selector_type: SelectorType = "wholeBody"
    mode: Literal["text", "json"] = "text"
    extract_as: Literal["text", "html"] = "text"
    join_with: str = "\n"
    ignored: tuple[str, ...] = ()
    """CSS selectors for elements to leave out of the value."""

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
        _check_syntax(selector, kind)
        return selection


def _implied_type(selector: str, mode: str | None) -> SelectorType:
    if not selector:
        return "wholeBody"
    kind = "jsonpath" if mode == "json" else infer_type(selector)
    if kind is None:
        raise UsageError(
            f"It is not clear what kind of selector {selector!r} is; "
            "set selector_type to css, xpath, regex or jsonpath."
        )
    return kind


def _check_fields(selection: Selection) -> None:
    kind, is_json = selection.selector_type, selection.mode == "json"
    if kind == "wholeBody" and selection.selector:
        raise UsageError("A wholeBody target takes no selector; remove one of the two.")
    if kind != "wholeBody" and not selection.selector:
        raise UsageError(f"A {kind} target needs a selector; add one, or remove selector_type.")
    if kind != "wholeBody" and is_json != (kind == "jsonpath"):
        raise UsageError(f"A {kind} selector does not work in {selection.mode} mode; remove mode.")
    if selection.extract_as == "html" and (is_json or kind == "regex"):
        given = "JSON" if is_json else "A regex"
        raise UsageError(f"{given} has no elements to extract as html; remove extract_as.")


def _check_syntax(selector: str, kind: SelectorType) -> None:
    if kind == "css" and not is_valid_selector(selector):
        raise UsageError(f"{selector!r} is not a CSS selector; write one like '#plans .price'.")
    if kind == "xpath":
        from watcher.content.values.xpath import check_xpath

        check_xpath(selector)
    elif kind == "regex":
        from watcher.content.values.patterns import compile_pattern

        compile_pattern(selector)
    elif kind == "jsonpath":
        from watcher.content.values.json_path import compile_path

        compile_path(selector)
