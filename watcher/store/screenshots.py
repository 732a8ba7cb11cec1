"""Screenshots. Each is a resource of a version's capture."""

import hashlib
from typing import NamedTuple

from watcher.records import Capture, Resource, Role
from watcher.store import captures, resources
from watcher.store.database import Store


class Lacking(NamedTuple):
    page: int
    capture: Capture
    is_newest: bool


def add(store: Store, watch_id: str, capture: Capture, png: bytes) -> None:
    body_hash = hashlib.sha256(png).hexdigest()
    resource = Resource(Role.SCREENSHOT, capture.url, capture.url, "image/png", body_hash)
    resources.add_later(store, watch_id, capture.id, [resource], {body_hash: png})


def of_capture(store: Store, capture_id: int | None) -> Resource | None:
    return next(
        (r for r in resources.of_capture(store, capture_id) if r.role is Role.SCREENSHOT), None
    )


def lacking(store: Store, watch_id: str, run: int) -> list[Lacking]:
    """The versions without one that the run made or that are their page's newest, newest first."""
    rows = store.execute(
        f"SELECT page, is_newest, {captures.COLUMNS} FROM ("
        "  SELECT id AS version, page, capture AS kept, run AS made,"
        "  id = max(id) OVER (PARTITION BY page) AS is_newest FROM versions WHERE watch = ?)"
        " JOIN captures ON captures.id = kept WHERE (is_newest OR made = ?) AND NOT EXISTS"
        " (SELECT 1 FROM resources WHERE capture = kept AND role = ?) ORDER BY made DESC, version",
        [watch_id, run, Role.SCREENSHOT],
    )
    return [Lacking(page, captures.from_row(rest), is_newest) for page, is_newest, *rest in rows]
