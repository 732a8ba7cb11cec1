"""The item that carries one reply through the pipelines."""

from collections.abc import Callable, Mapping
from dataclasses import InitVar, dataclass, field
from typing import Any

from scrapy.exporters import CsvItemExporter

from watcher.errors import WatcherError
from watcher.records import Document, Fetch, FetchResult, Reply
from watcher.report.records import csv_cell

_SET_ONCE = ("fetch", "reply", "parsed")


@dataclass
class PageItem:
    """Its fields are plain values, which an `ItemAdapter` sees and a pipeline may edit.

    The run ignores such edits and uses the frozen records, because history is rebuilt from bytes.
    """

    asked: InitVar[Fetch]
    answer: InitVar[Reply | FetchResult]
    url: str = ""
    key: str = ""
    http_status: int | None = None
    title: str | None = None
    h1: str | None = None
    meta_description: str | None = None
    body_hash: str | None = None
    content_hash: str | None = None
    error: str | None = None
    annotations: dict[str, Any] = field(default_factory=dict)
    """For other pipelines. watcher neither reads nor stores them."""

    def __post_init__(self, asked: Fetch, answer: Reply | FetchResult) -> None:
        self.fetch = asked
        self.reply = answer if isinstance(answer, Reply) else None
        """None when no reply came."""
        self.to_store = self.reply
        """The reply, with its frames and pictures."""
        self.result = None if isinstance(answer, Reply) else answer
        """The result of the fetch. Each of watcher's pipelines adds to it."""
        self.parsed: Document | None = None
        """Set only when the body had to be parsed."""
        self.load_patched: Callable[[], Document] | None = None
        self.url, self.http_status = answer.url, self.reply.status if self.reply else None

    @property
    def document(self) -> Document | None:
        """None for a body that was read before. A patched one is unpacked only on demand."""
        return self.load_patched() if self.load_patched else self.parsed

    def __setattr__(self, name: str, value: object) -> None:
        if name == "document" or (
            name in _SET_ONCE and self.__dict__.get(name, value) not in (None, value)
        ):
            raise WatcherError(
                f"A pipeline tried to replace item.{name}, which is read-only; "
                "let it write to item.annotations."
            )
        super().__setattr__(name, value)


class SafeCsvItemExporter(CsvItemExporter):
    """A page's title must not become a spreadsheet formula."""

    def serialize_field(self, field: Mapping[str, Any], name: str, value: Any) -> Any:
        return csv_cell(value) if isinstance(value, str) else value
