"""What follows a run's commit, apart from its messages: feeds, proofs, the index and the log."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from watcher import clock
from watcher.config.schema import Settings
from watcher.history.value_index import ValueIndex
from watcher.provenance import services
from watcher.provenance.sealing import seal
from watcher.records import Change, LogLine, Summary, Usage
from watcher.report import wording
from watcher.report.entries import lazy_entries
from watcher.report.feeds import FEED_ENTRIES, feed_info
from watcher.report.folder import drop_revealing_feeds, write_folder
from watcher.report.headlines import headline, with_headline, with_headlines
from watcher.run.health import HealthRecorder
from watcher.run.run import Run
from watcher.search.indexing import index_versions
from watcher.store import changes, pages, runs, secrets, watches
from watcher.store.database import Store
from watcher.store.spool import SpooledList
from watcher.store.watches import StoredWatch
from watcher.utils import LazySequence
from watcher.verdicts.loader import fits_in_memory
from watcher.watches.feed_folders import feed_folder, file_mode
from watcher.watches.privacy import label_captures


def with_unpublished(store: Store, watch: StoredWatch, summary: Summary) -> Summary:
    """With every change that was not published before the run, those of a killed run too."""
    wanted = changes.ChangeFilter(watch=watch.id, after=watch.published_cursor)
    found: Sequence[Change]
    if not fits_in_memory(changes.total(store, wanted)):
        spooled = SpooledList(Change, store.path.parent)
        spooled += map(with_headline, changes.stream(store, wanted))
        found = LazySequence(range(len(spooled)), spooled.__getitem__)
    else:
        found = with_headlines(changes.stream(store, wanted))
    events = sum(change.event is not None for change in found)
    usage = Usage(targets_registered=len(summary.targets), events_emitted=events)
    return replace(summary, changes=found, usage=usage)


def publish(store: Store, watch: StoredWatch, settings: Settings, summary: Summary) -> None:
    """Write the feed folder, and only then move the watch's published cursor."""
    folder, redactor = feed_folder(store, watch.id, settings), secrets.redactor(store, watch.id)
    drop_revealing_feeds(folder, redactor)
    write_folder(
        folder,
        feed_info(watch),
        redactor.record(summary),
        # A summary with changes holds the latest run already.
        lambda: with_headlines(
            changes.newest_entries(store, changes.ChangeFilter(watch=watch.id), FEED_ENTRIES)
            if summary.changes
            else changes.for_feed(store, watch.id, FEED_ENTRIES)
        ),
        pages.rows(store, watch.id, summary.run if settings.only_changes else None),
        file_mode(store, settings),
    )
    if summary.changes:
        watches.mark_published(store, watch.id, summary.changes[-1].cursor)


def load_changes(run: Run, summary: Summary) -> Summary:
    return with_unpublished(run.store, run.watch, summary)


def write_feeds(run: Run, summary: Summary) -> Summary:
    publish(run.store, run.watch, run.settings, summary)
    return summary


def _seal(run: Run, summary: Summary) -> Summary:
    label_captures(run.store, run.watch.id, run.settings, run.number)
    seal(run.store, run.watch.id, clock.stamp())
    return summary


def _index(run: Run, summary: Summary) -> Summary:
    index_versions(run.store, run.watch, run.documents)
    ValueIndex(run.store, run.watch, run.documents).catch_up()
    return summary


def _hand_to_services(run: Run, summary: Summary) -> Summary:
    return summary.with_warnings(services.after_run(run.store, run.watch.id, run.settings))


ARCHIVING = (_seal, _index, _hand_to_services)


def tell_health(run: Run, summary: Summary) -> Summary:
    """Whether the run and its receivers have failed is known only now."""
    if HealthRecorder(run.store, run.watch, run.settings, run.number).ended(run.error):
        return write_feeds(run, load_changes(run, summary))
    return summary


def save_log(store: Store, lines: list[LogLine], summary: Summary) -> None:
    at, told = clock.stamp(), lazy_entries(summary.changes)
    headlines = (LogLine(at, "info", headline(change), change.url) for change in told)
    ending = [
        *(LogLine(at, "warning", warning) for warning in summary.warnings),
        *([LogLine(at, "error", summary.error)] if summary.error else []),
        LogLine(at, "info", f"Ended: {wording.outcome(summary)}; {wording.coverage(summary)}."),
    ]
    runs.save_log(store, summary.watch, summary.run, chain(lines, headlines, ending))
