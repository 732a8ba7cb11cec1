"""What the speed table needs of a tool, and the two tools that run in the project's environment."""

import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar
from urllib.parse import urljoin

from benchmarks.measuring import Measured, measure
from benchmarks.product import Watcher


class Tool(ABC):
    """One tool's state, from its first run on."""

    label: ClassVar[str]
    is_cheap: ClassVar[bool] = True

    def __init__(self, folder: Path, urls: list[str]) -> None:
        self.folder = folder
        self.urls = urls

    @abstractmethod
    def run(self, is_first: bool) -> Measured: ...

    @abstractmethod
    def alerts(self, last: Measured) -> int | None:
        """How many alerts the last run raised."""


class BareSpider(Tool):
    label = "a bare Scrapy spider that parses nothing"

    def run(self, is_first: bool) -> Measured:
        (self.folder / "urls.txt").write_text("\n".join(self.urls))
        scrapy = Path(sys.executable).with_name("scrapy")
        spider = Path(__file__).with_name("bare_spider.py")
        off = [f"--set={part}_ENABLED=0" for part in ("LOG", "TELNETCONSOLE", "REMOTE_CONTROL")]
        return measure([scrapy, "runspider", spider, *off], self.folder)

    def alerts(self, last: Measured) -> None:
        return None


class DefaultWatcher(Tool):
    label = "watcher"

    def run(self, is_first: bool) -> Measured:
        names = (urljoin(self.urls[0], "/"), "--id", "site") if is_first else ("site",)
        return Watcher(self.folder).measure("run", *names)

    def alerts(self, last: Measured) -> int:
        return len(Watcher(self.folder).summary("site").changes)
