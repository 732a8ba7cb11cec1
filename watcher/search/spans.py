"""When the words that were searched for stood on each page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from watcher.history.timelines import Timelines
from watcher.records import Record
from watcher.store import search_index
from watcher.store.database import Store
from watcher.store.search_index import Match


@dataclass(frozen=True)
class SearchSpan(Record):
    """A time through which every run found the words."""

    first_seen: str
    last_seen: str
    version: int
    """The newest in that time."""


def matches_by_page(store: Store, version_ids: Iterable[int]) -> Iterator[list[Match]]:
    """The matching versions of each page, oldest first, across its moves and removals."""
    timelines_of = cache(lambda watch_id: Timelines(store, watch_id))
    by_page: dict[int, list[Match]] = defaultdict(list)
    for match in search_index.matches(store, sorted(version_ids)):
        by_page[timelines_of(match.watch).pages(match.page)[0]].append(match)
    for page, own in by_page.items():
        timelines = timelines_of(own[0].watch)
        if timelines.is_unbroken(page):
            yield own
        else:
            found = {match.version: match for match in own}
            periods = (period for period in timelines.periods(page) if period.version in found)
            yield [found[period.version]._replace(**period._asdict()) for period in periods]


def without_gaps(own: list[Match]) -> list[Match]:
    """Words that two versions in a row hold were there between the two runs as well."""
    joined = own[:]
    for place, after in enumerate(own[1:]):
        if after.follows == own[place].version:
            end = max(own[place].last_seen, after.first_seen)
            joined[place] = own[place]._replace(last_seen=end)
    return joined


def spans_of(own: list[Match]) -> list[SearchSpan]:
    spans: list[SearchSpan] = []
    for match in own:
        goes_on = spans and match.follows == spans[-1].version
        start = spans.pop().first_seen if goes_on else match.first_seen
        spans.append(SearchSpan(start, match.last_seen, match.version))
    return spans
