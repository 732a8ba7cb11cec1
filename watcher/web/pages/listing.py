"""The list of watches, with its filters."""

from collections import Counter
from collections.abc import Sequence

from flask import request
from werkzeug.wrappers import Response

from watcher.api.changes import activity
from watcher.api.listing import BriefWatch, brief_watches, get_watches, site_addresses
from watcher.api.review import recent_entries
from watcher.config.tags import has_any, tag_key
from watcher.records import Watch
from watcher.web.context import server
from watcher.web.pages.display import DAYS, short_url
from watcher.web.pages.requests import offset, show

WATCHES_PER_PAGE = 50
RECENT_CHANGES = 2


def show_list(error: str | None = None) -> Response:
    db, start = server().db, offset(WATCHES_PER_PAGE)
    every = brief_watches(db=db)
    found = sorted(_wanted(every), key=lambda watch: not watch.has_problem)
    unread = sum(watch.unreviewed for watch in found)
    if request.args.get("unreviewed"):
        found = [watch for watch in found if watch.unreviewed]
    if request.args.get("sort") == "unreviewed":
        found.sort(key=lambda watch: -watch.unreviewed)
    shown = get_watches([w.id for w in found[start : start + WATCHES_PER_PAGE]], db=db)
    return show(
        "watches.html",
        error=error,
        total=len(every),
        tags=tag_counts(every),
        found=[watch.id for watch in found],
        watches=shown,
        has_more=start + WATCHES_PER_PAGE < len(found),
        unread=unread,
        recent=recent_entries(shown, RECENT_CHANGES, db=db),
        activity=activity([watch.id for watch in shown], DAYS, db=db),
    )


def _wanted(watches: list[BriefWatch]) -> list[BriefWatch]:
    if tag := request.args.get("tag"):
        watches = [watch for watch in watches if has_any(watch.tags, [tag])]
    if not (words := request.args.get("q", "").casefold().split()):
        return watches
    addresses = site_addresses(db=server().db)

    def has_words(watch: BriefWatch) -> bool:
        address = addresses.get(watch.id, "")
        text = " ".join((watch.id, address, short_url(address), *watch.tags)).casefold()
        return all(word in text for word in words)

    return list(filter(has_words, watches))


def tag_counts(watches: Sequence[Watch | BriefWatch]) -> dict[str, int]:
    """How many watches have each tag. Of its spellings, the one that is asked for comes first."""
    tags = [tag for watch in watches for tag in watch.tags]
    spelling = {tag_key(tag): tag for tag in reversed([request.args.get("tag", ""), *tags])}
    return {spelling[key]: n for key, n in sorted(Counter(map(tag_key, tags)).items())}
