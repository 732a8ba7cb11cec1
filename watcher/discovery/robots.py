"""robots.txt, read as RFC 9309 says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self
from urllib.parse import quote

from protego import Protego
from w3lib.encoding import read_bom

from watcher.urls import resolve

PRODUCT_TOKEN = "watcher"
MAX_ROBOTS_BYTES = 500 * 1024

_AGENT = re.compile(r"user[- ]?agent\b\s*:?\s*(\*(?!\S)|[a-z_-]*)(\w?)", re.I)
# The odd spellings are those that Protego forgives.
_RULE = re.compile(r"(allow|di[as]+l+[oa]w)\b", re.I)
_OTHER = re.compile(r"(crawl[- ]delay|site-?maps?)\b", re.I)
_ASCII = bytes(range(128))


@dataclass(frozen=True, slots=True)
class Robots:
    """What one site's robots.txt asks of watcher."""

    _rules: Protego
    crawl_delay: float | None = None
    sitemaps: tuple[str, ...] = ()

    @classmethod
    def parse(cls, body: bytes, url: str) -> Self:
        records = list(_records(body))
        # Only a rule ends a group's list of agents (2.2.4), but Protego lets Crawl-delay end it.
        rules = Protego.parse("\n".join(line for line in records if not _OTHER.match(line)))
        # That suits the delay itself, which is meant for the agents named above it.
        whole = Protego.parse("\n".join(records))
        sitemaps = filter(None, (resolve(url, sitemap) for sitemap in whole.sitemaps))
        return cls(rules, whole.crawl_delay(PRODUCT_TOKEN), tuple(dict.fromkeys(sitemaps)))

    @classmethod
    def allow_all(cls) -> Self:
        return cls(Protego.parse(""))

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, PRODUCT_TOKEN)


def _records(body: bytes) -> Iterator[str]:
    """The records, with each agent named exactly.

    Left to itself Protego takes `watch` for our token, and misses `watcher/1.0`.
    """
    for line in _lines(body):
        if agent := _AGENT.match(line):
            token = agent[1].lower()
            applies = token in ("*", PRODUCT_TOKEN) and not agent[2]
            yield f"user-agent: {token if applies else 'another'}"
        elif _RULE.match(line) or _OTHER.match(line):
            yield line


def _lines(body: bytes) -> Iterator[str]:
    encoding, _ = read_bom(body)
    if encoding and encoding != "utf-8":
        body = body[: 4 * MAX_ROBOTS_BYTES].decode(encoding, "replace").encode()
    lines = body[: MAX_ROBOTS_BYTES + 1].splitlines(keepends=True)
    if len(body) > MAX_ROBOTS_BYTES and not lines[-1].endswith((b"\n", b"\r")):
        lines.pop()  # Half a rule would cover more than the whole one.
    for line in lines:
        record = line.partition(b"#")[0]
        try:
            yield record.decode().lstrip("\ufeff").strip()
        except UnicodeDecodeError:
            # The site may spell such a path in UTF-8 or in its own bytes: the rule covers both.
            yield record.decode("cp1252", "replace").strip()
            yield quote(record.strip(), safe=_ASCII)
