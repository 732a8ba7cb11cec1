"""Trying a refused login again, and keeping previews from doing so."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from watcher.config.schema import Settings
from watcher.errors import UsageError
from watcher.store import logins, watches
from watcher.store.database import Store, StorePath, store_path


def retry_login(watch_id: str, *, db: StorePath = None) -> None:
    """Let the watch's next run send a login that the site has refused, once."""
    with Store(db) as store:
        if watches.get(store, watch_id).settings.login is None:
            raise UsageError(f"The watch {watch_id!r} has no login; add one with `watcher edit`.")
        logins.allow_retry(store, watch_id)


@contextmanager
def trial_login(settings: Settings, trial_db: Path, db: StorePath) -> Iterator[None]:
    """Wrap a preview's run. Its temporary store cannot remember that a password was refused.

    So it may use only a login that has worked for a saved watch, which then gets the result.
    """
    if settings.login is None:
        yield
        return
    owners = []
    if store_path(db).exists():
        with Store(db) as store:
            alike = (w.id for w in watches.every(store) if w.settings.login == settings.login)
            owners = [(watch_id, logins.last(store, watch_id)) for watch_id in alike]
    if {attempt.state for _, attempt in owners if attempt} != {"accepted"}:
        raise UsageError(
            "A preview uses a login only if it worked in the last run; save the watch and run it."
        )
    try:
        yield
    finally:
        with Store(trial_db) as trial, Store(db) as store:
            for watch in watches.every(trial):
                if attempt := logins.last(trial, watch.id):
                    logins.save(store, owners[0][0], attempt)
