"""Job files of urlwatch and webchanges: YAML, with a job and its filters in each document."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

from watcher.config.files import decode_text_file
from watcher.config.parse import bare_key
from watcher.config.yaml_text import YamlError, read_yaml
from watcher.content.html.selecting import is_valid_selector
from watcher.errors import UsageError
from watcher.importing.fields import Fields, as_text
from watcher.importing.job import COMMAND, ImportedJob, first_word, read_job
from watcher.importing.urlwatch_filters import import_filters

_MAX_VALUES = 10_000
_CONFIG_FILES = ("urlwatch.yaml", "config.yaml")  # urlwatch's, and that of webchanges
_JOB_KEY = re.compile(r"""^[ \t-]*["']?(url|navigate|command)["']?[ \t]*:(\s|$)""", re.I | re.M)
_SEPARATOR = re.compile(r"---(\s|$)|\s+---\s*$")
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
    import_filters(job, fields.get("filter", "filters"))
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
