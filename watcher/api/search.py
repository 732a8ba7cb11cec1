"""Searching everything that the watched pages have ever said."""

from contextlib import suppress

from watcher.api.changes import Moment, moment
from watcher.api.watches import one_or_all
from watcher.errors import UsageError, WatcherError
from watcher.search.indexing import index_versions
from watcher.search.query import parse_query
from watcher.search.results import SearchResult, find_pages
from watcher.store.database import Store, StorePath

_END_OF_TIME = "9999-12-31T23:59:59Z"


def search(
    query: str,
    *,
    watch: str | None = None,
    since: Moment | None = None,
    until: Moment | None = None,
    limit: int = 20,
    offset: int = 0,
    db: StorePath = None,
) -> SearchResult:
    """The pages that have held every word of the query, best first.

    `since` and `until` are times, dates or ages such as "7d". They keep the pages on which the
    words appeared at some time between the two.
    """
    parsed = parse_query(query)
    if limit < 0 or offset < 0:
        raise UsageError("limit and offset cannot be negative; give 0 or more.")
    start = moment(since) if since else ""
    end = moment(until, end_of_day=True) if until else _END_OF_TIME
    if start > end:
        raise UsageError(f"since ({start}) is later than until ({end}); swap them.")
    with Store(db) as store:
        chosen = one_or_all(store, watch)
        for each in chosen:
            # A store that cannot be written is searched as it is.
            with suppress(WatcherError):
                index_versions(store, each)
        return find_pages(store, parsed, [each.id for each in chosen], start, end, limit, offset)
