"""Reads settings files in TOML, JSON or YAML, in any common encoding."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from pathlib import Path

from watcher.config.parse import bare_key
from watcher.errors import UsageError

MAX_FILE_BYTES = 20 * 1024 * 1024

_PATH_KEYS = frozenset(map(bare_key, ("feed_dir", "ca_bundle", "archivebox_dir")))
# Characters that come with pasted text. A parser's own message does not explain them.
_PASTED = (
    (r"^\s*```", "``` is a Markdown fence; take the line out"),
    (r"^[^\"'#]*\xa0", "there is a no-break space; type a plain one"),
    (r"^[^\"'#]*=\s*[“‘]|^\s*\{?“", "there is a curly quote; type a straight one"),
)
_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*")(\s*:)?|[{}]')


def decode_text_file(data: bytes) -> str:
    """The text of a file that a person saved, with plain line ends and no byte-order mark."""
    try:
        text = data.decode(json.detect_encoding(data))  # UTF-8, UTF-16 or UTF-32
    except UnicodeDecodeError as error:
        if error.encoding != "utf-8":
            raise UsageError("The file is cut off or is not text; save it as UTF-8.") from None
        # Settings are too short to guess from: w3lib reads "£5" as "Ł5".
        text = error.object.decode("cp1252", "replace")
    return re.sub(r"\r+\n|\r", "\n", text.lstrip("\ufeff"))


def load_config(file_or_json: str | os.PathLike[str]) -> dict[str, object]:
    """The unchecked settings in a TOML, JSON or YAML file, or in JSON given inline."""
    if isinstance(file_or_json, str) and re.match(r'\s*(\{|\[\s*[{"])', file_or_json):
        return _read(_json, file_or_json, "The inline JSON")
    path = Path(os.path.expanduser(file_or_json))  # noqa: PTH111 - Path's raises on ~nobody
    text = _text_of(path)
    reader = _BY_ENDING.get(path.suffix.lower()) or _by_content(text)
    settings = _read(reader, text, str(path))
    for key, value in settings.items():
        if bare_key(key) in _PATH_KEYS and isinstance(value, str | int) and str(value).strip():
            named = os.path.expanduser(str(value).strip())  # noqa: PTH111
            settings[key] = os.path.normpath(path.absolute().parent / named)
    return settings


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).lower()
        raise UsageError(f"Cannot read {path} ({cause}); name a TOML, JSON or YAML file.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is too large to be settings; name a TOML, JSON or YAML file.")
    try:
        return decode_text_file(data)
    except UsageError:
        raise UsageError(f"{path} is cut off or is not text; save it as UTF-8.") from None


def _read(reader: Callable[[str, str], object], text: str, source: str) -> dict[str, object]:
    if not text.strip():
        raise UsageError(f"{source} is empty; put at least one setting in it.")
    try:
        table = reader(text, source)
    except (RecursionError, ValueError):
        raise UsageError(f"{source} holds a value too deep or odd to read; simplify it.") from None
    if not isinstance(table, dict):
        raise UsageError(f"{source} holds no table of settings; give names with their values.")
    return {str(key): value for key, value in table.items()}


def _by_content(text: str) -> Callable[[str, str], object]:
    first = re.search(r"^[ \t]*([^#\s].*)", text, re.M)
    line = first[1] if first else ""
    if line.startswith("{"):
        return _json
    return _toml if re.match(r"""\[|[\w"'. \t-]+=""", line) else _yaml


def _error_at(source: str, text: str, line: int, cause: str) -> UsageError:
    # YAML notices such a fault a line late.
    for number, typed in enumerate(text.split("\n")[:line], 1):
        for pasted, advice in _PASTED:
            if number >= line - 1 and "twice" not in cause and re.search(pasted, typed):
                return UsageError(f"{source}, line {number}: {advice}.")
    return UsageError(f"{source}, line {line}: {cause[0].lower()}{cause[1:]}.")


def _json(text: str, source: str) -> object:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        advice = (
            "double each backslash"
            if "escape" in error.msg
            else "JSON needs double quotes, and allows no comment or comma at the end"
        )
        cause = re.sub(r"( starting)? at$", "", error.msg)
        raise _error_at(source, text, error.lineno, f"{cause}; {advice}") from None
    open_tables: list[set[str]] = []
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == "{":
            open_tables.append(set())
        elif token[0] == "}":
            open_tables.pop()
        elif token[2]:
            key = json.loads(token[1])
            if key in open_tables[-1]:
                line = text.count("\n", 0, token.start()) + 1
                raise _error_at(source, text, line, f"{key!r} is given twice; keep one")
            open_tables[-1].add(key)
    return value


def _toml(text: str, source: str) -> object:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
        number = re.match(r"line (\d+)", place)
        line = int(number[1]) if number else text.rstrip().count("\n") + 1
        if re.search("overwrite|twice|Duplicate", cause):
            cause = "this key is given twice; keep one"
        elif re.search(r"\\'|hex value", cause):
            cause = "a backslash in double quotes is an escape; use single quotes"
        else:
            cause += '; write name = "text", name = 5 or name = true'
        raise _error_at(source, text, line, cause) from None


def _yaml(text: str, source: str) -> object:
    from watcher.config.yaml_text import YamlError, read_yaml

    try:
        documents = read_yaml(text)
    except YamlError as error:
        raise _error_at(source, text, error.line, str(error)) from None
    if len(documents) > 1:
        raise UsageError(
            f"{source} holds several YAML documents; keep one watch in a file or, "
            f"if these are urlwatch's jobs, add them with `watcher import {source}`."
        )
    if documents and isinstance(documents[0], dict) and _is_urlwatch_job(set(documents[0])):
        raise UsageError(
            f"{source} looks like a job of urlwatch's; add it with `watcher import {source}`."
        )
    return documents[0] if documents else {}


def _is_urlwatch_job(keys: set[object]) -> bool:
    return keys == {"name", "url"} or not keys.isdisjoint(("filter", "navigate", "command"))


_BY_ENDING = {".json": _json, ".toml": _toml, ".yaml": _yaml, ".yml": _yaml}
