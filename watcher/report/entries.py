"""What people are shown: one entry for a change and its parts, and one for a run's backfill."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace

from watcher.records import Change, ChangeKind
from watcher.utils import LazySequence, stable_id

_BY_IMPORTANCE = (
    ChangeKind.ADDED,
    ChangeKind.UNREACHABLE,
    ChangeKind.CHANGED,
    ChangeKind.SITEWIDE,
    ChangeKind.REMOVED,
    ChangeKind.MOVED,
    ChangeKind.RECOVERED,
)


@dataclass(frozen=True, kw_only=True, slots=True)
class Entry(Change):
    """A change with the changes whose `part_of` names it."""

    parts: Sequence[Change]


def parts_of(change: Change) -> Sequence[Change]:
    return change.parts if isinstance(change, Entry) else ()


def is_unread(entry: Change) -> bool:
    """A part that comes late makes its entry unread again."""
    return any(not (each.reviewed_at or each.backfill) for each in (entry, *parts_of(entry)))


def entries(
    changes: Sequence[Change], *, opened: bool = False, first_ids: Mapping[str, str] = {}
) -> list[Change]:
    """In the same order. A part whose parent is not among `changes` is an entry of its own.

    With `opened`, each entry is followed by its parts. `first_ids` has the ids that watches had
    before a rename, which must not change an entry's id.
    """
    return list(lazy_entries(changes, opened=opened, first_ids=first_ids))


def lazy_entries(
    changes: Sequence[Change], *, opened: bool = False, first_ids: Mapping[str, str] = {}
) -> Sequence[Change]:
    """As `entries`, for a run's changes, which may be too many to hold in memory."""
    parts: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for change in changes:
        if change.part_of:
            parts[change.watch, change.part_of].append(change)
    keys = ((change.watch, change.id) for change in changes)
    parents = parts.keys() & keys if parts else set()
    found: list[Change | int] = []  # A change that is an entry as it stands has only its place.
    backfill: dict[tuple[str, int], list[str]] = {}
    for place, change in enumerate(changes):
        if (change.watch, change.part_of) in parents:
            continue
        if (key := (change.watch, change.id)) in parents:
            own = {field.name: getattr(change, field.name) for field in fields(Change)}
            found.append(Entry(**own, parts=parts[key]))
            found += parts[key] if opened else ()
        elif not change.backfill:
            found.append(place)
        elif (run := (change.watch, change.run)) in backfill:
            backfill[run].append(change.url)
        else:
            pages = backfill[run] = [change.url]
            entry_id = stable_id("backfill", first_ids.get(change.watch, change.watch), change.run)
            found.append(replace(change, id=entry_id, headline="", pages=pages, sections=[]))
    return LazySequence(found, lambda each: changes[each] if isinstance(each, int) else each)


def most_important_first(found: Sequence[Change]) -> list[Change]:
    """A value that was asked for comes first, and then what is new."""

    def rank(entry: Change) -> int:
        if entry.event:
            return -1
        if entry.backfill or (entry.kind is ChangeKind.SITEWIDE and parts_of(entry)):
            return len(_BY_IMPORTANCE) + entry.backfill
        has_new_item = any(item["kind"] == "added" for item in entry.items)
        return 0 if has_new_item else _BY_IMPORTANCE.index(entry.kind)

    return sorted(found, key=rank)


def newest_first(found: Sequence[Change]) -> Sequence[Change]:
    """Reverses entries, except that a redesign stays below the other news of its run."""
    ends = {(entry.watch, entry.run): -place for place, entry in enumerate(found)}

    def rank(place: int) -> tuple[int, bool, int]:
        entry = found[place]
        is_redesign = entry.kind is ChangeKind.SITEWIDE and bool(parts_of(entry))
        return ends[entry.watch, entry.run], is_redesign, -place

    return LazySequence(sorted(range(len(found)), key=rank), found.__getitem__)
