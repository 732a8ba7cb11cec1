"""Job files of urlwatch and webchanges: YAML, with a job and its filters in each document."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from watcher.config.files import decode_text_file
from watcher.config.parse import bare_key
from watcher.config.schema import SelectorType
from watcher.config.yaml_text import YamlError, read_yaml
from watcher.content.html.selecting import is_valid_selector
from watcher.content.selectors import Selection
from watcher.errors import UsageError
from watcher.importing import rules
from watcher.importing.job import COMMAND, Fields, ImportedJob, as_text, first_word, read_job

_MAX_VALUES = 10_000
_CONFIG_FILES = ("urlwatch.yaml", "config.yaml")  # urlwatch's, and that of webchanges
_JOB_KEY = re.compile(r"""^[ \t-]*["']?(url|navigate|command)["']?[ \t]*:(\s|$)""", re.I | re.M)
_SEPARATOR = re.compile(r"---(\s|$)|\s+---\s*$")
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
_REASONS = {
    "diff_tool": COMMAND,
    "encoding": "watcher finds a page's encoding itself",
    "user_visible_url": "reports link to the address that is fetched",
    "ignore_connection_errors": "a failure is told once, after alert_after runs",
}


def is_job_file(text: str) -> bool:
    return _JOB_KEY.search(text) is not None


def read_jobs(text: str, folder: Path | None = None) -> Iterator[ImportedJob]:
    """Each document is parsed alone, so that a broken one costs no other.

    `folder` holds the job file, and may hold the configuration with its `job_defaults`.
    """
    defaults = _job_defaults(folder) if folder else {}
    for line, document in _documents(text):
        try:
            found = read_yaml(document)
        except YamlError as error:
            yield _refused(line + error.line - 1, str(error))
        except (ValueError, RecursionError):
            yield _refused(line, "it holds a value too deep or odd to read; simplify it")
        else:
            for each in found:
                for table in each if isinstance(each, list) else [each]:
                    yield read_job(f"line {line}", partial(_fill, table, defaults))


def _job_defaults(folder: Path) -> dict[str, dict[str, object]]:
    """By kind of job. Raises UsageError, since without them a job may go without its proxy."""
    for file in (folder / name for name in _CONFIG_FILES):
        try:
            text = decode_text_file(file.read_bytes()) if file.is_file() else ""
            if re.search(r"(?m)^job_defaults\s*:", text):
                kinds = Fields(read_yaml(text)[0], "it").table("job_defaults")
                return {kind: kinds.entries(kind) for kind in ("all", "url", "browser")}
        except (OSError, ValueError, RecursionError, UsageError) as error:
            raise UsageError(
                f"{file} may hold job_defaults, but cannot be read ({str(error).rstrip('.')}); "
                "mend it, or import a copy of the job file from another folder."
            ) from None
    return {}


def _with_defaults(table: object, defaults: Mapping[str, object]) -> object:
    """The job's own values win. In a table such as `headers`, they win name by name."""
    if not isinstance(table, Mapping):
        return table
    merged, own_keys = dict(table), {bare_key(key): key for key in table}
    for name, value in defaults.items():
        key = own_keys.get(bare_key(name), name)
        if merged.get(key) is None and not name.startswith("_"):  # `_note` is a comment.
            merged[key] = value
        elif name in ("headers", "cookies") and isinstance(value, Mapping):
            merged[key] = {**value, **Fields({name: merged[key]}, "a job").entries(name)}
    return merged


def _refused(line: int, cause: str) -> ImportedJob:
    return ImportedJob(f"line {line}", not_carried=[f"line {line}: {cause}."])


def _documents(text: str) -> Iterator[tuple[int, str]]:
    """Each with the number of its first line that is neither blank nor a comment."""
    first, lines = 0, list[str]()
    for number, line in enumerate([*text.split("\n"), "---"], 1):
        if separator := _SEPARATOR.match(line):
            if lines:
                yield first, "\n".join(lines)
            line, lines = line[separator.end() :], []
        if lines or not re.match(r"\s*(#|$)|%YAML", line):
            first = first if lines else number
            lines.append(line.rstrip())


def _fill(table: object, defaults: dict[str, dict[str, object]], job: ImportedJob) -> None:
    for kind in ("browser" if _uses_browser(Fields(table, "a job")) else "url", "all"):
        table = _with_defaults(table, defaults.get(kind, {}))
    _check_size(table)
    fields = Fields(table, "a job")
    if name := fields.text("name"):
        job.name = name
        job.place += f" ({name})"
    if fields.get("command"):
        raise UsageError(f"{COMMAND}; watch a page that shows its result.")
    job.set_url(_with_query(fields.text("url", "navigate"), fields.get("params")))
    _import_request(job, fields)
    _import_browser(job, fields)
    if not fields.flag("enabled", default=True):
        job.set("paused", True, "enabled")
    if tries := fields.text("max_tries"):
        job.set("alert_after", 1 if tries == "0" else tries, "max_tries")
    _import_filters(job, fields.get("filter", "filters"))
    for key in fields.unread():
        word = first_word(key)
        job.skip(word, _REASONS.get(word.lower(), "watcher has no such setting"))


def _check_size(table: object) -> None:
    """Aliases can make a few lines stand for millions of values, or for themselves."""
    waiting = [table]
    for _ in range(_MAX_VALUES):
        if not waiting:
            return
        value = waiting.pop()
        if isinstance(value, Mapping | list | tuple):
            waiting += value.values() if isinstance(value, Mapping) else value
    raise UsageError(f"it holds over {_MAX_VALUES:,} values; simplify it.")


def _with_query(url: str, params: object) -> str:
    if not url or not params:
        return url
    address, mark, fragment = url.partition("#")
    return f"{address}{'&' if '?' in address else '?'}{_form(params, 'params')}{mark}{fragment}"


def _form(value: object, name: str) -> str:
    if not isinstance(value, Mapping | list):
        return as_text(value, name)
    try:
        pairs = value.items() if isinstance(value, Mapping) else value
        return urlencode([(key, item) for key, item in pairs], doseq=True)
    except (TypeError, ValueError):
        raise UsageError(f"{name} must be text or a table of names and values.") from None


def _import_request(job: ImportedJob, fields: Fields) -> None:
    for name, value in fields.pairs("headers").items():
        job.header(name, value)
    if cookies := [f"{name}={value}" for name, value in fields.pairs("cookies").items()]:
        job.header("Cookie", "; ".join(filter(None, (job.header_value("Cookie"), *cookies))))
    data, is_json = fields.get("data"), fields.flag("data_as_json")
    job.method = fields.text("method").upper() or ("GET" if data is None else "POST")
    if data is not None:
        job.body = _json(data) if is_json and not isinstance(data, str) else _form(data, "data")
        if not job.header_value("Content-Type"):
            kind = "json" if is_json else "x-www-form-urlencoded"
            job.header("Content-Type", f"application/{kind}")
    if fields.flag("ssl_no_verify"):
        job.set("verify_tls", False, "ssl_no_verify")
    for name in ("timeout", "retries"):
        if value := fields.text(name):
            job.set(name, value, name)
    proxies = {scheme: fields.text("proxy", f"{scheme}_proxy") for scheme in ("http", "https")}
    if proxy := proxies[(job.url or "").partition(":")[0]]:
        job.proxy(proxy)


def _json(data: object) -> str:
    try:
        return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    except TypeError:
        raise UsageError("data cannot be written as JSON; give it as text.") from None


def _uses_browser(fields: Fields) -> bool:
    # webchanges also takes the name of a browser here.
    is_asked = fields.text("use_browser").lower() not in ("", "false", "no", "off", "0")
    return fields.text("kind").lower() == "browser" or is_asked or bool(fields.get("navigate"))


def _import_browser(job: ImportedJob, fields: Fields) -> None:
    if _uses_browser(fields):
        job.set("render", "always", "use_browser")
    if selector := fields.text("wait_for_selector", "wait_for"):
        if is_valid_selector(selector):
            job.set("wait_for", selector, "wait_for")
        else:
            job.skip("wait_for", "watcher waits only for a CSS selector")


@dataclass(frozen=True)
class _Filter:
    name: str
    value: object

    def options(self, default: str) -> Fields:
        is_table = isinstance(self.value, Mapping)
        return Fields(self.value if is_table else {default: self.value}, self.name)


def _import_filters(job: ImportedJob, given: object) -> None:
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
