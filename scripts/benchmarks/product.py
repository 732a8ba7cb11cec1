"""watcher, driven through its command line as a user would."""

import sys
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks import BenchError
from benchmarks.measuring import Measured, measure


class Summary(msgspec.Struct):
    pages_ok: int
    changed: int
    changes: list[msgspec.Raw]


@dataclass(frozen=True)
class Watcher:
    """One store, in a folder of its own."""

    folder: Path

    def __post_init__(self) -> None:
        self.folder.mkdir(exist_ok=True)

    def command(self, *arguments: str) -> list[str]:
        program = Path(sys.executable).with_name("watcher")
        return [str(program), *arguments, "--db", str(self.folder / "watcher.db")]

    def measure(self, *arguments: str) -> Measured:
        return measure(self.command(*arguments), self.folder)

    def feed_file(self, watch: str, name: str) -> Path:
        return self.folder / "feeds" / watch / name

    def summary(self, watch: str) -> Summary:
        return msgspec.json.decode(self.feed_file(watch, "summary.json").read_bytes(), type=Summary)

    def expect(self, watch: str, *, read: int, changed: int) -> None:
        """A run that skipped its work must not pass for a quick one."""
        summary = self.summary(watch)
        if (summary.pages_ok, summary.changed) != (read, changed):
            raise BenchError(
                f"The watch {watch} read {summary.pages_ok} pages and found {summary.changed} "
                f"changed, not {read} and {changed}, so its figures would mislead."
            )
