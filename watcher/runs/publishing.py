"""Writing the feed folder, and only then moving the watch's published cursor."""

from __future__ import annotations

from pathlib import Path

from watcher.model import Summary
from watcher.report.feeds import FEED_ENTRIES, FeedInfo
from watcher.report.folder import write_folder
from watcher.runs.feed_folders import file_mode
from watcher.runs.making import main_url
from watcher.runs.state import RunState
from watcher.store import changes, pages, watches
from watcher.store.changes import Selection
from watcher.store.watches import StoredWatch


def feed_info(watch: StoredWatch) -> FeedInfo:
    return FeedInfo(watch.id, watch.id, main_url(watch.settings), watch.created_at)


def publish(state: RunState, summary: Summary, folder: Path) -> None:
    """The summary gets every change not yet published, those of a killed run included."""
    store, watch = state.store, state.watch
    summary.changes = changes.oldest(store, Selection(watch=watch.id, after=watch.published_cursor))
    summary.usage["events_emitted"] = sum(change.event is not None for change in summary.changes)
    write_folder(
        folder,
        feed_info(watch),
        summary,
        lambda: changes.newest(store, Selection(watch=watch.id), FEED_ENTRIES),
        pages.rows(store, watch.id, state.number if state.settings.only_changes else None),
        file_mode(store, state.settings),
    )
    if summary.changes:
        watches.mark_published(store, watch.id, summary.changes[-1].cursor)
