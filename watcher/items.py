"""The item that goes through the pipelines, and the tidy one that comes out of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from scrapy.exporters import CsvItemExporter

from watcher.records import Document, Fetch, FetchResult
from watcher.report.records import csv_cell
from watcher.store.captures import NewCapture


@dataclass
class PageItem:
    fetch: Fetch
    look: FetchResult
    status: int | None = None
    fresh: NewCapture | None = field(default=None, repr=False)
    """The reply, unless the store has the same already."""
    key: str = ""
    document: Document | None = field(default=None, repr=False)
    """Only when the body had to be parsed."""


@dataclass
class FetchedPage:
    """What `scrapy crawl watch -O FILE` writes for a page."""

    url: str
    key: str
    http_status: int | None
    title: str | None = None
    h1: str | None = None
    meta_description: str | None = None
    body_hash: str | None = None
    content_hash: str | None = None
    error: str | None = None


class SafeCsvItemExporter(CsvItemExporter):
    """A page's title must not become a spreadsheet formula."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return csv_cell(value) if isinstance(value, str) else value
