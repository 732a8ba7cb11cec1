"""The default feed folder: it is as private as the store, and is deleted with its watch."""

import stat
from pathlib import Path

from watcher.config.schema import Settings
from watcher.report import folder as files
from watcher.store import watches
from watcher.store.database import Store


def file_mode(store: Store, settings: Settings) -> int:
    """The permissions of a feed file, before the umask is applied."""
    return files.ANYONE if settings.feed_dir else stat.S_IMODE(store.path.stat().st_mode)


def prepare(store: Store, watch_id: str, settings: Settings) -> None:
    """Make the folder that a run writes to, and check that it can."""
    folder = feed_folder(store, watch_id, settings)
    files.check_writable(folder)
    if not settings.feed_dir:
        files.restrict(folder, file_mode(store, settings))


def named_folders(store: Store) -> set[Path]:
    """A folder that any watch names as its `feed_dir` is the user's, wherever it is."""
    named = (watch.settings.feed_dir for watch in watches.every(store))
    return {Path(path).resolve() for path in named if path}


def delete_default(store: Store, watch_id: str, named: set[Path]) -> None:
    folder = feed_folder(store, watch_id, Settings())
    if folder.resolve() not in named:
        files.remove(folder)


def feed_folder(store: Store, watch_id: str, settings: Settings) -> Path:
    return Path(settings.feed_dir) if settings.feed_dir else store.path.parent / "feeds" / watch_id
