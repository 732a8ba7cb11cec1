"""Offering to ignore a place that has raised several alerts in a row."""

from collections.abc import MutableSequence
from dataclasses import replace
from itertools import islice

from watcher.history.proposals import MOST_RULES, changed_lines, text_patterns
from watcher.records import Change, ChangeKind
from watcher.store import changes
from watcher.store.database import Store

ALERTS_IN_A_ROW = 5
# Each costs a look at the page's history.
_MOST_OFFERS = 20
_CHANGES_LOOKED_BACK = 10_000


def add_offers(store: Store, found: MutableSequence[Change]) -> None:
    """History alone never silences a figure, since it may be the very thing that is watched."""
    edits = (ChangeKind.CHANGED, ChangeKind.SITEWIDE)
    places = (place for place, c in enumerate(found) if c.kind in edits and _may_be_ignored(c))
    after = (changes.last_cursor(store) or 0) - _CHANGES_LOOKED_BACK
    for place in islice(places, _MOST_OFFERS):
        if _repeats(store, found[place], after):
            found[place] = _with_offer(found[place])


def _may_be_ignored(change: Change) -> bool:
    """A rule never takes the whole of a target's value."""
    has_more = not change.event or "\n" in (change.event["newValue"] or "")
    is_small = sum(len(each["after"]) for each in change.sections) < 1000
    return has_more and is_small and not change.part_of and len(change.sections) <= MOST_RULES


def _repeats(store: Store, change: Change, after: int) -> bool:
    """Whether all that it tells of was edited in each of the page's last alerts too."""
    lines = changed_lines(change)
    patterns = [text_patterns(*line) if all(line) else [] for line in lines]
    own = {pattern for each in patterns for pattern in each}
    if not own or len(own) > MOST_RULES or not all(patterns):
        return False
    topic = change.event["topic"] if change.event else None
    wanted = changes.ChangeFilter(watch=change.watch, url=change.url, topic=topic, after=after)
    earlier = changes.newest(store, wanted, ALERTS_IN_A_ROW - 1)
    return len(earlier) == ALERTS_IN_A_ROW - 1 and all(
        own <= _places(changed_lines(each)) for each in earlier
    )


def _places(lines: list[tuple[str, str]]) -> set[str]:
    """A place is known by the pattern that would hide its edit."""
    return {pattern for line in lines[: 10 * MOST_RULES] for pattern in text_patterns(*line)}


def _with_offer(change: Change) -> Change:
    offer = (
        f"The last {ALERTS_IN_A_ROW} alerts for this page all came from this place. "
        f"To ignore it, run: watcher ignore {change.id}"
    )
    return replace(change, note=" ".join(filter(None, (change.note, offer))))
