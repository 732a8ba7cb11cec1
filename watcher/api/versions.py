"""A page's versions: listed, read and compared."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from watcher.api.changes import moment
from watcher.api.watches import page_address
from watcher.config.schema import Settings
from watcher.discovery.targets import watched_values
from watcher.errors import NotFoundError, UsageError
from watcher.history.side_by_side import SideBySide, side_by_side
from watcher.history.stored_files import StoredFiles
from watcher.history.timelines import PageEvent, Timelines
from watcher.history.versions import History
from watcher.provenance.sealing import ProofState, proof_of
from watcher.provenance.services import copies_of
from watcher.records import Change, Record, Version
from watcher.report.lines import Line, markdown_lines
from watcher.store import captures, pages, runs, screenshots, secrets, versions, watches
from watcher.store.database import Store, StorePath


@dataclass(frozen=True, kw_only=True)
class PageVersion(Record):
    number: int
    """Its place among the page's versions, from 1."""
    id: int
    run: int
    url: str
    title: str
    captured_at: str
    last_seen: str
    sha256: str
    pruned: bool
    has_screenshot: bool
    held_back: bool
    """It differs from the version before only in edits that were held back."""
    proof: str
    ipfs_cid: str | None
    archivebox: str | None
    archivebox_at: str | None
    """The snapshot is of the live page, and so later than the version."""
    events: list[PageEvent]
    """The page's removals, moves and returns between this version and the next."""


@dataclass(frozen=True)
class PageName:
    watch_id: str
    url: str
    target: str | None = None


@dataclass(frozen=True)
class VersionDetails:
    version: PageVersion
    page: PageName
    content_type: str
    proof: ProofState
    previous: int | None
    next: int | None


def page_id(store: Store, name: PageName) -> int:
    """The page at the address, else the only target on it; or the target that is named."""
    ids = pages.ids_at(store, name.watch_id, page_address(store, name.watch_id, name.url))
    newest = {each: own[-1] for each in ids if (own := versions.of_page(store, each))}
    found = [
        each for each, last in newest.items() if name.target in (None, last.target, last.title)
    ]
    if len(found) > 1 and newest[found[0]].target:
        current = {value.id for value in watched_values(watches.get(store, name.watch_id).settings)}
        found = [each for each in found if newest[each].target in current] or found
        if len(found) > 1:
            choices = ", ".join(f"{newest[each].target} ({newest[each].title})" for each in found)
            raise UsageError(
                f"Several targets are on that page; name one of {choices} in --target."
            )
    if found:
        return found[0]
    raise NotFoundError(
        f"There is no version of {name.target or name.url}; "
        f"`watcher pages {name.watch_id}` shows what has been read."
    )


def _versions(store: Store, name: PageName) -> list[Version]:
    return Timelines(store, name.watch_id).versions(page_id(store, name))


def list_versions(name: PageName, *, db: StorePath = None) -> list[PageVersion]:
    return [each.version for each in reversed(newest_versions(name, sys.maxsize, 0, db=db))]


def _describe(
    store: Store, settings: Settings, timelines: Timelines, own: list[Version], place: int
) -> VersionDetails:
    version = own[place]
    proof = proof_of(store, version)
    copies = copies_of(store, version.id, settings)
    described = PageVersion(
        number=place + 1,
        id=version.id,
        run=version.run,
        url=version.url,
        title=version.title,
        captured_at=version.captured_at,
        last_seen=version.last_seen,
        sha256=version.body_hash,
        pruned=version.pruned_at is not None,
        has_screenshot=screenshots.of_capture(store, version.capture) is not None,
        held_back=bool(version.is_held_back),
        proof=proof.state,
        ipfs_cid=copies.ipfs_cid,
        archivebox=copies.archivebox,
        archivebox_at=copies.archivebox_at,
        events=timelines.events(own, place),
    )
    described = secrets.redactor(store, version.watch).record(described)
    return VersionDetails(
        version=described,
        page=PageName(version.watch, described.url, version.target or None),
        content_type=version.content_type,
        proof=proof,
        previous=own[place - 1].id if place else None,
        next=own[place + 1].id if place + 1 < len(own) else None,
    )


def read_version(name: PageName, which: str | None, *, raw: bool, db: StorePath = None) -> bytes:
    """One version, by default the newest, as it was served or as Markdown."""
    with Store(db) as store:
        own = _versions(store, name)
        history = History(store, watches.get(store, name.watch_id))
        version = _pick(own, which, is_end=True) if which else own[-1]
        if raw:
            return history.raw(version)
        return f"{history.markdown(version)}\n".encode(errors="replace")


def read_screenshot(name: PageName, which: str | None, *, db: StorePath = None) -> bytes:
    with Store(db) as store:
        own = _versions(store, name)
        return screenshot_of(store, _pick(own, which, is_end=True) if which else own[-1])


def screenshot_of(store: Store, version: Version) -> bytes:
    if found := screenshots.of_capture(store, version.capture):
        return captures.body(store, found.body_hash)
    why = "it has been pruned" if version.pruned_at else "with screenshots on, HTML pages get one"
    raise NotFoundError(f"The version from {version.captured_at} has no screenshot; {why}.")


def diff_page(
    name: PageName, start: str | None, end: str | None, *, db: StorePath = None
) -> tuple[list[Change], str]:
    """Between two versions, each given by its number or by a time; by default the last two.

    With the changes comes a sentence that names the two.
    """
    with Store(db) as store:
        own = _versions(store, name)
        last_told = next(each for each in reversed(own) if not each.is_held_back)
        after = _pick(own, end, is_end=True) if end else last_told
        before = _pick(own, start, is_end=False) if start else own[max(own.index(after) - 1, 0)]
        found = History(store, watches.get(store, name.watch_id)).between_versions(before, after)
    ends = (f"version {own.index(each) + 1} ({each.captured_at})" for each in (before, after))
    return found, f"From {' to '.join(ends)}."


def _pick(own: list[Version], which: str, *, is_end: bool) -> Version:
    if _is_number(which):
        if not 0 < int(which) <= len(own):
            raise NotFoundError(f"There is no version {which}; the page has {len(own)}.")
        return own[int(which) - 1]
    when = moment(which, end_of_day=is_end)
    earlier = [version for version in own if version.captured_at <= when]
    if not earlier and is_end:
        raise NotFoundError(f"The page was first read at {own[0].captured_at}; give a later time.")
    return earlier[-1] if earlier else own[0]


def diff_site(
    watch_id: str, start: str | None, end: str | None, *, db: StorePath = None
) -> tuple[list[Change], str]:
    """As `diff_page`, for the whole site between two runs; by default the first and the last."""
    with Store(db) as store:
        watch = watches.get(store, watch_id)
        oldest = next(versions.of_watch(store, watch_id), None)
        if oldest is None:
            return [], ""
        newest = runs.recent(store, watch_id, 1)[0].run
        first = _run(store, watch_id, start, newest, is_end=False) if start else 0
        last = _run(store, watch_id, end, newest, is_end=True) if end else newest
        if first > last:
            raise UsageError("--from is later than --to; swap them.")
        first, last = max(first, oldest.run), max(last, oldest.run)
        records = (runs.recent(store, watch_id, 1, newest - run)[0] for run in (first, last))
        ends = " to ".join(f"run {each.run} ({each.started_at})" for each in records)
        return History(store, watch).between_runs(first, last), f"From {ends}."


def _run(store: Store, watch_id: str, which: str, newest: int, *, is_end: bool) -> int:
    if not _is_number(which):
        return runs.last_finished_by(store, watch_id, moment(which, end_of_day=is_end))
    if not 0 < int(which) <= newest:
        raise NotFoundError(f"There is no run {which}; the watch has had {newest}.")
    return int(which)


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 19


def newest_versions(
    name: PageName, limit: int, offset: int, *, db: StorePath = None
) -> list[VersionDetails]:
    with Store(db) as store:
        timelines = Timelines(store, name.watch_id)
        own = timelines.versions(page_id(store, name))
        places = range(len(own))[::-1][offset : offset + limit]
        settings = watches.get(store, name.watch_id).settings
        return [_describe(store, settings, timelines, own, place) for place in places]


def get_version(
    watch_id: str, version_id: int, *, of: PageName | None = None, db: StorePath = None
) -> VersionDetails:
    """With `of`, it must be a version of that page."""
    with Store(db) as store:
        if of and version_id not in (ids := [each.id for each in _versions(store, of)]):
            newest = ", ".join(map(str, ids[-5:]))
            raise NotFoundError(f"That page has no version {version_id}; its newest are {newest}.")
        version = stored_version(store, watch_id, version_id)
        timelines = Timelines(store, watch_id)
        own = timelines.versions(version.page)
        settings = watches.get(store, watch_id).settings
        return _describe(
            store, settings, timelines, own, [each.id for each in own].index(version_id)
        )


def sibling_ids(watch_id: str, version_id: int, *, db: StorePath = None) -> list[int]:
    """Every version of the same page, oldest first."""
    with Store(db) as store:
        page = stored_version(store, watch_id, version_id).page
        return [each.id for each in Timelines(store, watch_id).versions(page)]


def stored_version(store: Store, watch_id: str, version_id: int) -> Version:
    version = versions.get(store, version_id)
    if version.watch != watch_id:
        raise NotFoundError(f"The watch {watch_id!r} has no version {version_id}.")
    return version


@contextmanager
def version_files(watch_id: str, version_id: int, *, db: StorePath = None) -> Iterator[StoredFiles]:
    with Store(db) as store:
        watch, version = watches.get(store, watch_id), stored_version(store, watch_id, version_id)
        capture = History(store, watch).capture(version)
        yield StoredFiles(store, capture, secrets.redactor(store, watch_id))


def version_lines(watch_id: str, version_id: int, *, db: StorePath = None) -> list[Line]:
    return markdown_lines(version_markdown(watch_id, version_id, db=db))


def version_markdown(watch_id: str, version_id: int, *, db: StorePath = None) -> str:
    """The content of a page, or the value of a target."""
    with Store(db) as store:
        history = History(store, watches.get(store, watch_id))
        return history.markdown(stored_version(store, watch_id, version_id))


def compare_versions(watch_id: str, first: int, second: int, *, db: StorePath = None) -> SideBySide:
    with Store(db) as store:
        before, after = (stored_version(store, watch_id, each) for each in (first, second))
        if before.page not in Timelines(store, watch_id).pages(after.page):
            raise UsageError("Those are versions of different pages; choose two of one page.")
        return side_by_side(History(store, watches.get(store, watch_id)), before, after)
