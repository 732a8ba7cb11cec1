"""A version's screenshot and other pictures, and where they differ from another version's."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from watcher.api.versions import stored_version
from watcher.api.watches import page_address
from watcher.errors import NotFoundError, UnreadableError, UsageError
from watcher.file_types import media_type
from watcher.history.timelines import Timelines
from watcher.records import Change, Resource, Role, Version
from watcher.store import captures, pages, resources, versions
from watcher.store.database import Store, StorePath

_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/avif")
"""Not SVG, which may hold a script."""
_MOST_PENDING = 10
"""The most versions that are searched for the older side of a change."""


class Picture(NamedTuple):
    content_type: str
    body: bytes


@dataclass(frozen=True)
class MarkedPicture:
    version: int
    sha256: str
    size: tuple[int, int]
    regions: Sequence[tuple[int, int, int, int]]
    """The left, top, right and bottom of each that changed."""


@dataclass(frozen=True)
class BeforeAndAfter:
    role: Role
    before: MarkedPicture | None
    after: MarkedPicture | None


def _pictures(store: Store, version: Version) -> list[Resource]:
    """If the version is a picture itself, that comes first."""
    own = Resource(Role.PICTURE, "", "", version.content_type, version.body_hash)
    found = [own, *resources.of_capture(store, version.capture)] if version.capture else []
    shown = (each for each in found if each.role in (Role.PICTURE, Role.SCREENSHOT))
    return [each for each in shown if media_type(each.content_type) in _TYPES]


def pictures_of(watch_id: str, version_id: int, *, db: StorePath = None) -> list[Resource]:
    with Store(db) as store:
        return _pictures(store, stored_version(store, watch_id, version_id))


def get_picture(watch_id: str, version_id: int, sha256: str, *, db: StorePath = None) -> Picture:
    with Store(db) as store:
        for each in _pictures(store, stored_version(store, watch_id, version_id)):
            if each.body_hash == sha256:
                return Picture(media_type(each.content_type), captures.body(store, sha256))
    raise NotFoundError("The version has no such picture.")


def between_versions(
    watch_id: str, first: int, second: int, *, db: StorePath = None
) -> list[BeforeAndAfter]:
    with Store(db) as store:
        return _compared(
            store, *(stored_version(store, watch_id, each) for each in (first, second))
        )


def of_change(change: Change, *, db: StorePath = None) -> list[BeforeAndAfter]:
    """The pictures that differ. For a change to many pages, only those at `change.url`."""
    target = change.event["watcherId"] if change.event else ""
    with Store(db) as store, suppress(NotFoundError, UsageError):
        for page in pages.ids_at(
            store, change.watch, page_address(store, change.watch, change.url)
        ):
            if any(each.target == target for each in versions.of_page(store, page)):
                own = Timelines(store, change.watch).versions(page)
                return _compared(store, *_sides(change, [v for v in own if v.run <= change.run]))
    return []


def _sides(change: Change, own: list[Version]) -> tuple[Version | None, Version | None]:
    """Find the versions of a change's captures. A capture with only noise has no new version."""
    after = None
    if change.after_hash and own:
        new = (each for each in own[::-1] if each.run == change.run)
        after = next((each for each in new if each.body_hash == change.after_hash), own[-1])
        own = own[: own.index(after)]
    if not (change.before_hash and own):
        return None, after
    named = (each for each in own[::-1][:_MOST_PENDING] if each.body_hash == change.before_hash)
    return next(named, own[-1]), after


def _compared(store: Store, before: Version | None, after: Version | None) -> list[BeforeAndAfter]:
    olds, news = (_pictures(store, each) if each else [] for each in (before, after))
    found = []
    for role in (Role.PICTURE, Role.SCREENSHOT):
        same = {r.body_hash for r in olds} & {r.body_hash for r in news if r.role is Role.PICTURE}
        sides = (
            [r for r in each if r.role is role and r.body_hash not in same] for each in (olds, news)
        )
        for pair in zip_longest(*sides):
            with suppress(UnreadableError):
                found.append(BeforeAndAfter(role, *_marked(store, (before, after), pair)))
    return found


def _marked(
    store: Store, sides: Sequence[Version | None], pair: Sequence[Resource | None]
) -> list[MarkedPicture | None]:
    from watcher.content.documents.pictures import frames_of
    from watcher.diff.pixels import changed_regions
    from watcher.diff.screenshots import shifted_regions

    bodies = [captures.body(store, each.body_hash) if each else b"" for each in pair]
    regions: Sequence[Sequence[tuple[int, int, int, int]]] = [], []
    if pair[1] and all(bodies):
        is_ours = pair[1].role is Role.SCREENSHOT or _is_rendered(store, sides[1])
        regions = (
            shifted_regions(*bodies)
            if is_ours
            else (changed_regions(*bodies[::-1]), changed_regions(*bodies))
        )
    return [
        MarkedPicture(version.id, picture.body_hash, frames_of(body)[0].size, own)
        if version and picture
        else None
        for version, picture, body, own in zip(sides, pair, bodies, regions, strict=True)
    ]


def _is_rendered(store: Store, version: Version | None) -> bool:
    return bool(version and version.target and captures.get(store, version.capture or 0).rendered)
