"""A watch's receivers as its settings change."""

from __future__ import annotations

from watcher.config.receivers import is_http, receiver_key, scheme_of, successors
from watcher.config.schema import Settings, receivers
from watcher.config.trust import Trust
from watcher.errors import UsageError
from watcher.report.notifying.errands import Errand, run_errand
from watcher.store import outbox
from watcher.store.database import Store


def check_new(settings: Settings, old: Settings | None = None) -> None:
    """Raises UsageError for an address that is new and that apprise cannot use."""
    known = _urls(old) if old else []
    for number, url in enumerate(_urls(settings), 1):
        if url in known or is_http(url) or not scheme_of(url):
            continue
        if problem := run_errand(Errand(url=url, trust=Trust(environment=True))).problem:
            raise UsageError(
                f"Entry {number} of notify {problem}; see apprise's manual for the form it takes."
            )


def follow_edit(store: Store, watch_id: str, old: Settings, new: Settings) -> None:
    """A mended receiver keeps what waited for it, and a removed one loses it."""
    for gone, mended in successors(_urls(old), _urls(new)):
        if mended:
            outbox.readdress(store, watch_id, receiver_key(gone), receiver_key(mended))
        else:
            outbox.drop(store, watch_id, receiver_key(gone))


def _urls(settings: Settings) -> list[str]:
    return [receiver.url for receiver in receivers(settings)]
