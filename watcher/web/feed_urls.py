"""The addresses of feeds, each with the secret that opens it."""

from typing import cast

from flask import g, url_for

from watcher.api.feeds import list_feed_keys
from watcher.store.secrets import FeedKey
from watcher.web import credentials
from watcher.web.context import server
from watcher.web.security import FEED_ENDPOINT, own_origin


def feed_url(watch_id: str | None, fmt: str = "atom") -> str:
    """The whole address of a watch's feed, or of the feed of all, for a feed reader."""
    if "own_origin" not in g:
        g.own_origin = own_origin()
    # Neither value needs quoting, which would be much of the cost of listing watches.
    values = {"format": None if fmt == "atom" else fmt, "secret": feed_secret(watch_id)}
    query = "&".join(f"{name}={value}" for name, value in values.items() if value)
    return f"{g.own_origin}{url_for(FEED_ENDPOINT, watch_id=watch_id)}?{query}".removesuffix("?")


def feed_secret(watch_id: str | None) -> str | None:
    """None for a watch that does not exist."""
    if watch_id is None:
        return credentials.feed_secret(server().token, None)
    key = _feed_keys().get(watch_id)
    return credentials.feed_secret(server().token, key.ids[0], key.salt) if key else None


def feeds_at(watch_id: str | None) -> list[str | None]:
    """The watches that have this id, or had it before they were renamed."""
    if watch_id is None:
        return [None]
    return [each for each, key in _feed_keys().items() if watch_id in key.ids]


def _feed_keys() -> dict[str, FeedKey]:
    if "feed_keys" not in g:
        g.feed_keys = list_feed_keys(db=server().db)
    return cast(dict[str, FeedKey], g.feed_keys)
