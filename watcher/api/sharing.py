"""Whether a watch may be run where others read its output and its store."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from watcher.api.jobs import job_named
from watcher.store import copying, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.watches.privacy import has_private_pages, sends_secrets


def why_not_shareable(name: str, watch_id: str | None, *, db: StorePath = None) -> str | None:
    """Why others must not see what a run of `name` prints and stores. The store is only read."""
    with TemporaryDirectory() as folder:
        # A settings file or a URL makes or edits its watch, so that is done in a copy.
        copy = Path(folder) / "copy.db"
        if store_path(db).exists():
            copying.snapshot(store_path(db), copy)
        job = job_named(name, {}, copy, watch_id)
        with Store(copy) as store:
            watch = watches.get(store, job.watch_id)
            if watch.settings.share_private:
                return None
            if sends_secrets(watch.settings):
                reason = "fetches its pages with a secret"
            elif has_private_pages(store, watch):
                reason = "has stored pages that were fetched with a secret, or may have been"
            else:
                return None
    return (
        f"The watch {watch.id!r} {reason}; to let others read them, "
        "put share_private = true in its settings."
    )
