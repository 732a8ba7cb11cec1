"""The feeds that the web app serves."""

import hashlib
from dataclasses import dataclass

from watcher.api.changes import info_for
from watcher.report.feeds import FEED_ENTRIES, FeedFormat, render_feed
from watcher.store import changes, secrets
from watcher.store.database import Store, StorePath
from watcher.version import VERSION

# How far back a feed looks for changes that match.
FEED_REACH = 2000


@dataclass(frozen=True)
class Feed:
    watch_id: str | None
    fmt: FeedFormat
    words: tuple[str, ...]
    db: StorePath

    def fingerprint(self) -> str:
        """An ETag that is cheaper to compute than the text."""
        with Store(self.db) as store:
            state = info_for(store, self.watch_id), changes.extent(store, self.watch_id)
        digest = hashlib.sha256(repr((VERSION, self.fmt, self.words, state)).encode())
        return digest.hexdigest()[:32]

    def text(self) -> str:
        with Store(self.db) as store:
            info = info_for(store, self.watch_id)
            reach = FEED_REACH if self.words else FEED_ENTRIES
            recent = changes.for_feed(store, self.watch_id, reach)
            if self.words:
                # Imported late: it loads the noise rules and the diff.
                from watcher.history.matching import mentioning

                recent = mentioning(store, recent, self.words)
        return render_feed(info, recent, self.fmt)


def list_feed_keys(*, db: StorePath = None) -> dict[str, secrets.FeedKey]:
    """By watch id."""
    with Store(db) as store:
        return secrets.feed_keys(store)
