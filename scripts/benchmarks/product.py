"""watcher, driven through its command line as a user would."""

import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import msgspec

from benchmarks import BenchError
from benchmarks.measuring import Measured, measure


class Summary(msgspec.Struct):
    run: int
    pages_ok: int
    changed: int
    error: str | None
    changes: list[msgspec.Raw]


@dataclass(frozen=True)
class Watcher:
    """One store, in a folder of its own."""

    folder: Path

    @classmethod
    def inside(cls, parent: Path) -> "Watcher":
        return cls(Path(tempfile.mkdtemp(dir=parent)))

    @property
    def db(self) -> Path:
        return self.folder / "watcher.db"

    def copy(self) -> "Watcher":
        other = self.inside(self.folder.parent)
        shutil.copytree(self.folder, other.folder, dirs_exist_ok=True)
        return other

    def command(self, *arguments: str) -> list[str]:
        program = Path(sys.executable).with_name("watcher")
        return [str(program), *arguments, "--db", str(self.db)]

    def measure(self, *arguments: str) -> Measured:
        return measure(self.command(*arguments), self.folder)

    def summary(self, watch: str) -> Summary:
        path = self.folder / "feeds" / watch / "summary.json"
        return msgspec.json.decode(path.read_bytes(), type=Summary)

    def expect(self, watch: str, *, read: int, changed: int) -> None:
        """A run that skipped its work must not pass for a quick one."""
        summary = self.summary(watch)
        if (summary.pages_ok, summary.changed) != (read, changed):
            raise BenchError(
                f"The watch {watch} read {summary.pages_ok} pages and found {summary.changed} "
                f"changed, not {read} and {changed}, so its figures would mislead. "
                + (summary.error or "")
            )
