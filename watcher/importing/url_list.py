"""A plain list: an address on each line, perhaps with tags after it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from watcher.errors import UsageError
from watcher.importing.job import COMMAND, ImportedJob, read_job

URL_HEADINGS = ("url", "urls", "link", "website", "address")

_BULLET = re.compile(r"^(?:[-*•]|\d+[.)])\s+")
INVISIBLE = re.compile("[\u200b\u2060\ufeff]")
ADDRESS = re.compile(
    r"[a-z][a-z0-9+.-]*://|(?://)?"
    r"(?:localhost|\d+(?:\.\d+){3}|\[[\da-f:]+\]|(?:[\w-]+\.)+[^\W\d][\w-]+\.?)(?:[:/?#]|$)",
    re.I,
)
_QUOTED = re.compile(r"""["'“‘<]\s*([^"'”’>]*?)\s*["'”’>](.*)""")
_SEPARATORS = ",; \t"
_SECOND_CELL = re.compile(r'[^\s,;|]+[,;|](?:"|[^\W\d][^=/]*$)')


def read_list(text: str) -> Iterator[ImportedJob]:
    lines = {}
    for number, typed in enumerate(text.split("\n"), 1):
        line = _BULLET.sub("", INVISIBLE.sub("", typed).strip().strip(_SEPARATORS))
        is_heading = line.strip('"').lower() in URL_HEADINGS
        if line and not is_heading and not re.match(r"#|// |-+$", line):
            lines[number] = line
    if _has_columns([line for line in lines.values() if ADDRESS.match(line)]):
        raise UsageError(
            "The file looks like CSV with no url column; start it with a row such as url,name. "
            "If the comma or semicolon is part of an address, put that address in quotes."
        )
    for number, line in lines.items():
        yield read_job(f"line {number}", partial(_fill, line))


def _has_columns(lines: list[str]) -> bool:
    """Whether a word follows each address with no space between. Queries often hold commas."""
    return all(map(_SECOND_CELL.match, lines)) and any(
        _SECOND_CELL.match(line.partition("?")[0]) for line in lines
    )


def _fill(line: str, job: ImportedJob) -> None:
    if line.startswith("|"):
        raise UsageError(f"{COMMAND}; watch a page that shows its result.")
    line = re.split(r"\s#", line)[0]
    quoted = _QUOTED.fullmatch(line)
    address, rest = quoted.groups() if quoted else (*line.split(None, 1), "")[:2]
    address, rest = address.rstrip(_SEPARATORS), rest.strip(_SEPARATORS)
    if not ADDRESS.match(address):
        raise UsageError("it does not start with a web address; put one first, or a # before it.")
    if re.search(r"[,;](https?://|www\.)", address, re.I) or re.search(r"[/=]|\w\.\w\w", rest):
        raise UsageError(
            "what follows the address may be another, or part of it; "
            "put one on each line, and write a space in it as %20."
        )
    job.locate(address)
    if rest:
        job.leave(f"tags {rest!r}", "watcher has no tags")
