"""Other monitors' selectors and ignore rules, in watcher's terms."""

import json
import re
from contextlib import suppress

from cssselect import HTMLTranslator, SelectorError

from watcher.config.schema import SelectorType, Target
from watcher.content.html.selecting import is_valid_selector
from watcher.content.selectors import Selection
from watcher.errors import UsageError
from watcher.importing.job import ImportedJob

_LEADING_FLAGS = re.compile(r"\(\?([aimsux]+)\)")
_JQ_STEP = re.compile(r'\.([A-Za-z_]\w*)|\.("[^"\\]*")|\.?\[(-?\d+|"[^"\\]*"|)\]')
_XPATH_STEP = re.compile(
    r"(//?)([A-Za-z][\w-]*|\*)"
    r"""(?:\[@([\w-]+)(?:\s*=\s*("[^"\\]*"|'[^'\\]*'))?\]"""
    r"""|\[contains\(@([\w-]+),\s*("[^"\\]*"|'[^'\\]*')\)\]|\[(\d+)\])?"""
)


def selection(kind: SelectorType, selector: str) -> Selection:
    """Raises UsageError."""
    if kind == "css" and not is_valid_selector(selector):
        # XPath can say some of what other tools add to CSS.
        with suppress(SelectorError):
            spelt = selector.replace(":-soup-contains(", ":contains(")
            kind, selector = "xpath", HTMLTranslator().css_to_xpath(spelt)
    return Selection.of(Target(url="", selector=selector, selector_type=kind))


def jq_selection(query: str) -> Selection:
    """Raises UsageError for a query that is more than a path."""
    path = "$"
    for stage in query.split("|"):
        rest = stage.strip()
        while step := _JQ_STEP.match(rest):
            path += f".{step[1]}" if step[1] else f"[{step[2] or step[3] or '*'}]"
            rest = rest[step.end() :].removeprefix("?")
        if rest not in ("", ".") or not stage.strip().startswith("."):
            raise UsageError("only a plain jq path such as .items[0].name has a JSONPath")
    return selection("jsonpath", path)


def attribute_selector(name: str, value: str) -> str:
    return f"[{name}={json.dumps(value, ensure_ascii=False)}]"


def ignore_elements(job: ImportedJob, kind: SelectorType, selector: str, what: str) -> None:
    css = _xpath_as_css(selector) if kind == "xpath" else selector
    if css and is_valid_selector(css):
        job.add("ignore_selectors", css, what)
    else:
        job.skip(f"{what} {selector!r}", "ignore_selectors takes CSS as a browser reads it")


def _xpath_as_css(path: str) -> str | None:
    choices = []
    for choice in path.split("|"):
        rest = choice.strip()
        rest, css = rest if rest.startswith("/") else f"//{rest}", ""
        while step := _XPATH_STEP.match(rest):
            axis, tag, name, value, searched, part, position = step.groups()
            css += (" > " if css and axis == "/" else " ") + tag
            if name:
                css += f"[{name}={value}]" if value else f"[{name}]"
            elif searched:
                css += f"[{searched}*={part}]"
            elif position:
                css += f":nth-{'child' if tag == '*' else 'of-type'}({position})"
            rest = rest[step.end() :]
        if rest:
            return None
        choices.append(css.strip())
    return ", ".join(choices)


def literal(text: str) -> str:
    """A pattern for the text with any spacing, as pages are compared with spaces collapsed."""
    return r"\s+".join(re.escape(word) for word in re.split(r"\s+", text))


def scoped(pattern: str, flags: str = "") -> str:
    """A group that keeps its own flags. Noise patterns otherwise ignore case."""
    if leading := _LEADING_FLAGS.match(pattern):
        pattern, flags = pattern[leading.end() :], flags + leading[1]
    kept = "".join(flag for flag in "imsx" if flag in flags)
    end = "\n)" if "x" in kept else ")"
    return f"(?{kept}{'' if 'i' in kept else '-i'}:{pattern}{end}"


def whole_line(pattern: str) -> str:
    return f"(?m)^.*{pattern}.*"
