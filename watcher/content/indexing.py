"""Reads what a page's tags and headers say to search engines."""

import re
from collections.abc import Iterable

from watcher.records import NO_HEADERS, IndexingHeaders

SEARCH_ROBOTS = ("robots", "googlebot", "bingbot")

_NAME = re.compile(r"\s*([a-z][\w-]*)\s*:(.*)", re.S)
_SETTING = re.compile(r"(max-[\w-]+|unavailable_after)\s*:\s*[^\s,]*")
_LINK = re.compile(r'<([^<>]*)>((?:[^,"<]|"[^"]*")*+)')
_PARAMETER = re.compile(r';\s*(\w+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')


def says_noindex(rules: str) -> bool:
    """Of a robots tag or header. A robot's name holds for the rules that follow it.

    >>> [says_noindex(x) for x in ("NONE", "googlebot: nofollow, noindex")]
    [True, True]
    >>> [says_noindex(x) for x in ("max-image-preview: none", "otherbot: nofollow, noindex")]
    [False, False]
    """
    robot = "robots"
    for rule in _SETTING.sub("", rules.lower()).split(","):
        if named := _NAME.match(rule):
            robot, rule = named.groups()
        if robot in SEARCH_ROBOTS and {"noindex", "none"} & {*re.findall(r"[\w-]+", rule)}:
            return True
    return False


def read_headers(headers: Iterable[tuple[str, str]]) -> IndexingHeaders:
    noindex, canonical, hreflang = False, set[str](), set[tuple[str, str]]()
    for name, value in headers:
        if name.lower() == "x-robots-tag":
            # A browser joins several headers with line breaks.
            noindex = noindex or any(map(says_noindex, value.split("\n")))
        for href, rest in _LINK.findall(value) if name.lower() == "link" else ():
            given = [
                (key, quoted or bare) for key, quoted, bare in _PARAMETER.findall(rest.lower())
            ]
            relations = dict(given).get("rel", "").split()
            if "canonical" in relations:
                canonical.add(_as_utf8(href))
            if "alternate" in relations:
                hreflang.update((text, _as_utf8(href)) for key, text in given if key == "hreflang")
    found = IndexingHeaders(noindex, tuple(sorted(canonical)), tuple(sorted(hreflang)))
    return NO_HEADERS if found == NO_HEADERS else found


def _as_utf8(href: str) -> str:
    """Headers are stored as Latin-1."""
    return href.encode("latin-1", "replace").decode(errors="replace")
