"""Writing the feed folder, and only then moving the watch's published cursor."""

from __future__ import annotations

from watcher.config.credentials import main_url, shown_url
from watcher.config.schema import Settings
from watcher.records import Summary
from watcher.report.feeds import FEED_ENTRIES, FeedInfo
from watcher.report.folder import drop_revealing_feeds, write_folder
from watcher.store import changes, pages, secrets, watches
from watcher.store.changes import ChangeFilter
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.watches.feed_folders import feed_folder, file_mode


def feed_info(watch: StoredWatch) -> FeedInfo:
    return FeedInfo(watch.id, watch.id, shown_url(main_url(watch.settings)), watch.created_at)


def publish(store: Store, watch: StoredWatch, settings: Settings, summary: Summary) -> None:
    """The summary gets every change not published before the run, those of a killed run too."""
    summary.changes = changes.oldest(
        store, ChangeFilter(watch=watch.id, after=watch.published_cursor)
    )
    summary.usage["events_emitted"] = sum(change.event is not None for change in summary.changes)
    folder, redactor = feed_folder(store, watch.id, settings), secrets.redactor(store, watch.id)
    drop_revealing_feeds(folder, redactor)
    write_folder(
        folder,
        feed_info(watch),
        redactor.record(summary),
        lambda: changes.for_feed(store, watch.id, FEED_ENTRIES),
        pages.rows(store, watch.id, summary.run if settings.only_changes else None),
        file_mode(store, settings),
    )
    if summary.changes:
        watches.mark_published(store, watch.id, summary.changes[-1].cursor)
