"""What differs between two runs or two versions, and its redline."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from watcher.api.changes import latest_changes
from watcher.api.output_files import new_file
from watcher.api.versions import PageName, diff_page, diff_site
from watcher.errors import UsageError
from watcher.records import Change
from watcher.report.entries import parts_of
from watcher.report.redline import OPENING, redline
from watcher.store import watches
from watcher.store.database import PRIVATE_MODE, Store, StorePath
from watcher.watches.privacy import has_private_pages


@dataclass(frozen=True)
class Diff:
    watch_id: str
    changes: Sequence[Change]
    period: str
    """A sentence that says what was compared."""

    def html(self) -> str:
        return redline(f"Changes in {self.watch_id}", self.period, self.changes)


def diff(
    watch_id: str,
    url: str | None = None,
    *,
    target: str | None = None,
    start: str | None = None,
    end: str | None = None,
    db: StorePath = None,
) -> Diff:
    """Compare a page, or the site if there is no `url`. The default is the latest changes."""
    if url:
        return Diff(watch_id, *diff_page(PageName(watch_id, url, target), start, end, db=db))
    if start or end:
        return Diff(watch_id, *diff_site(watch_id, start, end, db=db))
    found = latest_changes(watch_id, db=db)
    return Diff(watch_id, found, _found_in(found[0]) if found else "")


def diff_of_entry(entry: Change) -> Diff:
    return Diff(entry.watch, [entry, *parts_of(entry)], _found_in(entry))


def _found_in(change: Change) -> str:
    return f"Found in run {change.run} ({change.detected_at})."


def save_diff(watch_id: str, text: str, path: Path, *, force: bool, db: StorePath = None) -> None:
    """Without `force` it replaces only an earlier redline."""
    with Store(db) as store, new_file(path, store, force=True) as draft:
        if path.exists():
            with path.open("rb") as file:
                start = file.read(len(OPENING))
            if start and start != OPENING.encode() and not force:
                raise UsageError(f"{path} exists; name another file, or add --force to replace it.")
        draft.touch(
            PRIVATE_MODE if has_private_pages(store, watches.get(store, watch_id)) else 0o666
        )
        draft.write_bytes(text.encode(errors="replace"))
