"""Reading what changed, as records, text or feeds."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

from watcher import clock
from watcher.config.schedule import UnclearUnitError, parse_age
from watcher.errors import NotFoundError, UsageError
from watcher.records import Change, ChangeKind, Summary
from watcher.report.entries import entries
from watcher.report.feeds import FeedInfo, feed_info, render_feed
from watcher.report.headlines import with_headlines
from watcher.report.markdown import changes_markdown
from watcher.report.records import events_of, json_array, json_lines
from watcher.report.text import changes_text
from watcher.store import changes, watches
from watcher.store.changes import ChangeFilter
from watcher.store.database import Store, StorePath
from watcher.utils import timestamp
from watcher.watches.selection import select

Moment = str | date | timedelta

CHANGE_FORMATS = ("text", "md", "json", "events", "atom", "rss", "jsonfeed")


def list_changes(
    watch_id: str | None = None,
    *,
    tags: Collection[str] = (),
    since: Moment | None = None,
    after: int | None = None,
    topic: str | None = None,
    unreviewed: bool = False,
    limit: int | None = None,
    db: StorePath = None,
) -> list[Change]:
    """The changes of one watch, of those with any of the `tags`, or of all. Oldest first.

    `since` is a time, a date or an age such as "7d"; `after` is a change's cursor; `topic` is
    a pattern such as "change.example-com.*", which only targets' changes match.
    """
    with Store(db) as store:
        selection = _selection(store, watch_id, tags, since, after, topic)
        found = changes.oldest(store, replace(selection, unreviewed=unreviewed), limit)
    return with_headlines(found)


def export_changes(
    watch_id: str | None = None,
    fmt: str = "json",
    *,
    tags: Collection[str] = (),
    since: Moment | None = None,
    after: int | None = None,
    topic: str | None = None,
    unreviewed: bool = False,
    limit: int | None = None,
    parts: bool = False,
    db: StorePath = None,
) -> str:
    """The same changes as text, md, json, events, atom, rss or jsonfeed.

    With `parts`, text and md show the parts of each entry in full.
    """
    with Store(db) as store:
        topic = topic or ("*" if fmt == "events" else None)
        selection = _selection(store, watch_id, tags, since, after, topic)
        found = changes.oldest(store, replace(selection, unreviewed=unreviewed), limit)
        return render_changes(info_for(store, watch_id), with_headlines(found), fmt, parts)


def render_changes(info: FeedInfo, changes: Sequence[Change], fmt: str, parts: bool = False) -> str:
    """The text ends in a newline."""
    match fmt:
        case "text":
            return changes_text(changes, parts=parts)
        case "md":
            return changes_markdown(changes, parts=parts)
        case "json":
            return "".join(json_array(changes))
        case "events":
            return "".join(json_lines(events_of(changes)))
        case "atom" | "rss" | "jsonfeed":
            return render_feed(info, changes, fmt)
    raise UsageError(f"There is no format {fmt!r}; use one of {', '.join(CHANGE_FORMATS)}.")


def newest_changes(
    watch_id: str | None,
    limit: int,
    *,
    before: int | None = None,
    kind: ChangeKind | None = None,
    run: int | None = None,
    db: StorePath = None,
) -> list[Change]:
    """Entries, newest first. Older pages that were read for the first time are left out."""
    selection = ChangeFilter(
        watch=watch_id, before=before, entry_kind=kind, run=run, backfill=False
    )
    with Store(db) as store:
        return entries(changes.newest_entries(store, selection, limit))[::-1]


def get_change(watch_id: str, cursor: int, *, db: StorePath = None) -> Change:
    with Store(db) as store:
        selection = ChangeFilter(watch=watch_id, after=cursor - 1, before=cursor + 1)
        for change in changes.oldest(store, selection):
            return change
    raise NotFoundError(f"The watch {watch_id!r} has no change {cursor}.")


def entry_of(change: Change, *, db: StorePath = None) -> Change:
    """The change with its parts. If it is a part itself, its parent with all the parts."""
    with Store(db) as store:
        parent = ChangeFilter(watch=change.watch, id=change.part_of)
        parents = changes.oldest(store, parent) if change.part_of else []
        found = changes.with_parts(store, parents or [change])
    return entries(found)[0] if len(found) > 1 else change


def count_entries(summary: Summary, *, db: StorePath = None) -> dict[str, int]:
    """Count a run's entries by kind. A stored summary does not hold its changes."""
    with Store(db) as store:
        return changes.entries_by_kind(store, summary.watch, summary.run)


def activity(ids: Iterable[str], days: int, *, db: StorePath = None) -> dict[str, dict[date, int]]:
    """For each watch, the number of changes on each of the last days, oldest first."""
    today = clock.now().date()
    dates = [today - timedelta(days=back) for back in reversed(range(days))]
    with Store(db) as store:
        counts = {each: changes.per_day(store, each, dates[0].isoformat()) for each in ids}
    return {each: {day: own.get(str(day), 0) for day in dates} for each, own in counts.items()}


def latest_changes(watch_id: str, *, db: StorePath = None) -> list[Change]:
    """The changes of the last run that found any."""
    with Store(db) as store:
        watches.get(store, watch_id)
        run = changes.last_run_with_changes(store, watch_id)
        found = changes.oldest(store, ChangeFilter(watch=watch_id, run=run)) if run else []
    return with_headlines(found)


def with_changes(summary: Summary, *, db: StorePath = None) -> Summary:
    """A stored summary, with the changes that are stored apart from it."""
    with Store(db) as store:
        found = changes.oldest(store, ChangeFilter(watch=summary.watch, run=summary.run))
    return replace(summary, changes=with_headlines(found))


def info_for(store: Store, watch_id: str | None) -> FeedInfo:
    if watch_id:
        return feed_info(watches.get(store, watch_id))
    every = watches.every(store)
    info = feed_info(every[0]) if every else FeedInfo("", "", "", "1970-01-01T00:00:00Z")
    first_ids = {watch.id: watch.first_id for watch in every}
    return FeedInfo("*", "All watches", info.link, info.created_at, first_ids)


def _selection(
    store: Store,
    watch_id: str | None,
    tags: Collection[str],
    since: Moment | None,
    after: int | None,
    topic: str | None,
) -> ChangeFilter:
    if watch_id:
        watches.get(store, watch_id)
    check_cursor(after)
    return ChangeFilter(
        watch=watch_id or None,
        watches=[w.id for w in select(store, watch_id or (), tags)] if tags else None,
        since=moment(since) if since else None,
        after=after,
        topic=topic or None,
    )


def check_cursor(cursor: int | None) -> None:
    if cursor is not None and not 0 <= cursor < 2**63:
        raise UsageError(f"{cursor} is no cursor; give the `cursor` of a change.")


def moment(given: Moment, *, end_of_day: bool = False, deletes: bool = False) -> str:
    """A timestamp from a time, a date or an age. One with no zone is in UTC."""
    if isinstance(given, timedelta):
        given = f"{round(given.total_seconds())}s"
    if not isinstance(given, datetime):
        text = str(given).strip()
        try:
            if "-" not in text[1:]:
                return timestamp(clock.now() - parse_age(text, deletes=deletes))
            is_date = len(text) == len("2027-01-04")
            given = datetime.fromisoformat(f"{text}T23:59:59" if is_date and end_of_day else text)
        except UnclearUnitError:
            raise
        except (ValueError, UsageError):
            raise UsageError(
                f"{text!r} is not a time; give one like 7d, 2027-01-04 or 2027-01-04T06:00:00Z."
            ) from None
    try:
        return timestamp(given if given.tzinfo else given.replace(tzinfo=UTC))
    except OverflowError:
        raise UsageError(f"{given} is too far from today; give a nearer time.") from None
