"""ImportedJob files of urlwatch and webchanges: YAML, with a job in each document."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from functools import partial
from urllib.parse import urlencode

from watcher.config.yaml_text import YamlError, read_yaml
from watcher.content.html.selecting import is_valid_selector
from watcher.errors import UsageError
from watcher.importing.fields import Fields, as_text
from watcher.importing.job import COMMAND, ImportedJob, read_job
from watcher.importing.urlwatch_filters import carry_filters

_MOST_VALUES = 10_000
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


def read_jobs(text: str) -> Iterator[ImportedJob]:
    """Each document is parsed alone, so that a broken one costs no other."""
    for line, document in _documents(text):
        try:
            found = read_yaml(document)
        except YamlError as error:
            yield _refused(line + error.line - 1, str(error))
        except (ValueError, LookupError, AttributeError, TypeError, RecursionError):
            # PyYAML's constructors raise these for a value that does not fit its !!tag.
            yield _refused(line, "it holds a value too deep or odd to read; simplify it")
        else:
            for each in found:
                for table in each if isinstance(each, list) else [each]:
                    yield read_job(f"line {line}", partial(_fill, table))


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


def _fill(table: object, job: ImportedJob) -> None:
    _check_size(table)
    fields = Fields(table, "a job")
    if name := fields.text("name"):
        job.name = name
        job.place += f" ({name})"
    if fields.get("command"):
        raise UsageError(f"{COMMAND}; watch a page that shows its result.")
    job.locate(_with_query(fields.text("url", "navigate"), fields.get("params")))
    _carry_request(job, fields)
    _carry_browser(job, fields)
    if not fields.flag("enabled", default=True):
        job.set("paused", True, "enabled")
    if tries := fields.text("max_tries"):
        job.set("alert_after", 1 if tries == "0" else tries, "max_tries")
    carry_filters(job, fields.get("filter", "filters"))
    for key in fields.unread():
        word = re.split(r"[^\w-]", key)[0]
        job.leave(word, _REASONS.get(word.lower(), "watcher has no such setting"))


def _check_size(table: object) -> None:
    """Aliases can make a few lines stand for millions of values, or for themselves."""
    waiting = [table]
    for _ in range(_MOST_VALUES):
        if not waiting:
            return
        value = waiting.pop()
        if isinstance(value, Mapping | list | tuple):
            waiting += value.values() if isinstance(value, Mapping) else value
    raise UsageError(f"it holds over {_MOST_VALUES:,} values; simplify it.")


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


def _carry_request(job: ImportedJob, fields: Fields) -> None:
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


def _carry_browser(job: ImportedJob, fields: Fields) -> None:
    # webchanges also takes the name of a browser here.
    is_asked = fields.text("use_browser").lower() not in ("", "false", "no", "off", "0")
    if fields.text("kind").lower() == "browser" or is_asked or fields.get("navigate"):
        job.set("render", "always", "use_browser")
    if selector := fields.text("wait_for_selector", "wait_for"):
        if is_valid_selector(selector):
            job.set("wait_for", selector, "wait_for")
        else:
            job.leave("wait_for", "watcher waits only for a CSS selector")
