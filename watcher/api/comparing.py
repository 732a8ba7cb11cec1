"""Comparing two captures, with no network and no store."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from watcher.config.parse import parse_settings
from watcher.diff.page import Comparison, compare_sources
from watcher.noise.rules import Rules
from watcher.records import Source
from watcher.urls import start_address


def compare(
    before: bytes | str,
    after: bytes | str,
    url: str = "https://example.invalid/",
    *,
    content_type: str = "",
    settings: Mapping[str, Any] | None = None,
) -> Comparison:
    """What a run would tell of one page. `url` is what its relative links are resolved against."""
    rules = Rules.from_settings(parse_settings(settings or {}))
    address = start_address(url)
    return compare_sources(
        _source(before, address, content_type), _source(after, address, content_type), rules
    )


def _source(body: bytes | str, url: str, content_type: str) -> Source:
    if isinstance(body, str):
        # The byte order mark outranks any charset that the text names.
        return Source(body.encode("utf-8-sig", "replace"), url, content_type)
    return Source(bytes(body), url, content_type)
