"""The list of watches, with its filters."""

from collections import Counter
from collections.abc import Sequence

from flask import request
from werkzeug.wrappers import Response

from watcher.api.changes import activity
from watcher.api.review import newest_news
from watcher.api.watches import list_watches
from watcher.config.tags import has_any, tag_key
from watcher.records import Watch
from watcher.web.context import server
from watcher.web.pages.display import DAYS, short_url, site_address
from watcher.web.pages.requests import offset, show

WATCHES_PER_PAGE = 50
RECENT_CHANGES = 2


def show_list(error: str | None = None) -> Response:
    db, start = server().db, offset(WATCHES_PER_PAGE)
    every = list_watches(db=db)
    found = sorted(filter(_is_wanted, every), key=lambda watch: not watch.has_problem)
    unread = sum(watch.unreviewed for watch in found)
    if request.args.get("unreviewed"):
        found = [watch for watch in found if watch.unreviewed]
    if request.args.get("sort") == "unreviewed":
        found.sort(key=lambda watch: -watch.unreviewed)
    shown = found[start : start + WATCHES_PER_PAGE]
    return show(
        "watches.html",
        error=error,
        total=len(every),
        tags=tag_counts(every),
        found=[watch.id for watch in found],
        watches=shown,
        has_more=start + WATCHES_PER_PAGE < len(found),
        unread=unread,
        recent={w.id: newest_news(w, RECENT_CHANGES, db=db) for w in shown},
        activity={w.id: activity(w.id, DAYS, db=db) for w in shown},
    )


def _is_wanted(watch: Watch) -> bool:
    tag, words = request.args.get("tag"), request.args.get("q", "").casefold().split()
    address = site_address(watch)
    text = " ".join((watch.id, address, short_url(address), *watch.tags)).casefold()
    return (not tag or has_any(watch.tags, [tag])) and all(word in text for word in words)


def tag_counts(watches: Sequence[Watch]) -> dict[str, int]:
    """How many watches have each tag. Of its spellings, the one that is asked for comes first."""
    tags = [tag for watch in watches for tag in watch.tags]
    spelling = {tag_key(tag): tag for tag in reversed([request.args.get("tag", ""), *tags])}
    return {spelling[key]: n for key, n in sorted(Counter(map(tag_key, tags)).items())}
