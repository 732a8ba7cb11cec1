"""Turns the filters of a urlwatch or webchanges job into selectors and ignore rules."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from watcher.config.schema import SelectorType
from watcher.content.selectors import Selection
from watcher.errors import UsageError
from watcher.importing import rules
from watcher.importing.fields import Fields, as_text
from watcher.importing.job import COMMAND, ImportedJob

_TO_TEXT = ("html2text", "pdf2text", "pypdf")
# These only tidy or digest a page, which watcher's own reading makes needless.
_NEEDLESS = (
    *_TO_TEXT,
    *("strip", "striplines", "beautify", "absolute-links", "sha1sum", "sha256sum", "hexdump"),
    *("format-json", "jsontoyaml", "format-xml", "pretty-xml"),
)
_CONTENT_IS_IN_ATTRIBUTES = re.compile(
    r"(^|[\s>/])(a|img|meta|link|input|iframe|source)([.#][\w-]+|\[[^\]]*\])*$"
)


@dataclass(frozen=True)
class _Filter:
    name: str
    value: object

    def options(self, default: str) -> Fields:
        is_table = isinstance(self.value, Mapping)
        return Fields(self.value if is_table else {default: self.value}, self.name)


def import_filters(job: ImportedJob, given: object) -> None:
    chain = _chain(given)
    for position, step in enumerate(chain):
        try:
            _import_filter(job, step, is_first=position == 0)
        except UsageError as error:
            job.skip(f"filter {step.name}", str(error))
    if not any(step.name in _TO_TEXT for step in chain):
        job.selections = [_with_markup_if_needed(each) for each in job.selections]


def _chain(given: object) -> list[_Filter]:
    if isinstance(given, Mapping):
        given = [given]
    elif not isinstance(given, list):
        given = re.split(r",(?=\s*[\w.-]+\s*(?:[:,]|$))", as_text(given, "filter"))
    pairs: list[tuple[object, object]] = []
    for item in given:
        if isinstance(item, Mapping):
            pairs += item.items()
        elif text := as_text(item, "filter").strip():
            pairs.append(text.partition(":")[::2])
    return [_Filter(_filter_name(str(name)), value) for name, value in pairs]


def _filter_name(name: str) -> str:
    """What follows a name's first word may be a command that was typed into it."""
    return re.split(r"[^\w.-]", name.strip())[0].lower().replace("_", "-")


def _import_filter(job: ImportedJob, step: _Filter, *, is_first: bool) -> None:
    match step.name:
        case "css":
            _select(job, "css", step.options("selector"))
        case "xpath":
            _select(job, "xpath", step.options("path"))
        case "element-by-id" | "element-by-class" | "element-by-style" | "element-by-tag":
            by = step.name.removeprefix("element-by-")
            value = step.options(by).text(by)
            css = value if by == "tag" else rules.attribute_selector(by, value)
            _narrow(job, rules.selection("css", css))
        case "jq":
            _narrow(job, rules.jq_selection(step.options("query").text("query")))
        case "grepi" | "delete-lines-containing":
            job.add("noise_patterns", _line_pattern(step), f"filter {step.name}")
        case "grep" | "keep-lines-containing":
            if not is_first:
                raise UsageError("watcher cannot keep only some lines of a text; all are watched")
            # With no group of its own in front, a group in the pattern would be the value.
            _narrow(job, rules.selection("regex", f"({_line_pattern(step)})"))
        case "re.sub":
            _delete(job, step.options("pattern"))
        case "shellpipe" | "execute":
            raise UsageError(COMMAND)
        case name if name not in _NEEDLESS and (name != "sort" or job.selections):
            raise UsageError("watcher has no such step")


def _select(job: ImportedJob, kind: SelectorType, options: Fields) -> None:
    _narrow(job, rules.selection(kind, options.text("selector", "path")))
    if excluded := options.text("exclude"):
        rules.ignore_elements(job, kind, excluded, "exclude")
    options.get("method")  # XML is told from HTML by its content.
    for name in options.unread():
        job.skip(f"{name} of filter {kind}", "watcher has no such option")


def _narrow(job: ImportedJob, inner: Selection) -> None:
    """Each selector of a chain looks within what the last one chose."""
    if job.selections:
        outer, within = job.selections[0], inner.selector or ""
        match outer.selector_type, inner.selector_type:
            case "css", "css":
                inner = rules.selection("css", f":is({outer.selector}) :is({within})")
            case "xpath", "xpath" if within.startswith("//") and "|" not in within:
                inner = rules.selection("xpath", f"({outer.selector}){within}")
            case "jsonpath", "jsonpath":
                inner = rules.selection("jsonpath", f"{outer.selector}{within[1:]}")
            case _:
                raise UsageError("it cannot follow the selector before it, which is watched whole")
    job.selections = [inner]


def _line_pattern(step: _Filter) -> str:
    options = step.options("re" if step.name.startswith("grep") else "text")
    pattern = as_text(options.get("re"), "re") or rules.literal(
        as_text(options.get("text"), "text")
    )
    if not pattern:
        raise UsageError("it names no text")
    return rules.whole_line(rules.scoped(pattern))


def _delete(job: ImportedJob, options: Fields) -> None:
    pattern = as_text(options.get("pattern"), "pattern")
    if options.text("repl") or not pattern:
        raise UsageError("watcher can leave text out, but does not rewrite it")
    if re.search(r"(?<!\?)(?<!\?P)</?[a-z!]|^\(\?[a-z]*s|(?<!\^)(\\n|\n)(?![?*]?$)", pattern):
        raise UsageError("noise patterns see a line of text at a time, and no markup")
    pattern = re.sub(r"(?<![\\^])(\\n|\n)$", "$", pattern)
    job.add("noise_patterns", rules.scoped(pattern), "filter re.sub")


def _with_markup_if_needed(selection: Selection) -> Selection:
    is_element = selection.selector_type in ("css", "xpath")
    if is_element and _CONTENT_IS_IN_ATTRIBUTES.search(selection.selector or ""):
        return replace(selection, extract_as="html")
    return selection
