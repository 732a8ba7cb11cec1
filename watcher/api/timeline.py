"""A page's versions by their ids: listed, read, and laid side by side."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import zip_longest

from rapidfuzz.distance import Indel

from watcher.api.browsing import Screenful
from watcher.api.history import PageName, PageVersion, describe_version, page_id
from watcher.config.schema import Settings
from watcher.content.decoding import decode
from watcher.errors import NotFoundError, UsageError
from watcher.history.versions import History
from watcher.provenance.proving import ProofState, proof_of
from watcher.records import CELL_SEPARATOR, Source, Version
from watcher.report.lines import Line, markdown_lines
from watcher.report.words import Run, word_diff
from watcher.store import secrets, versions, watches
from watcher.store.database import Store, StorePath


@dataclass(frozen=True)
class VersionInPlace:
    version: PageVersion
    page: PageName
    content_type: str
    proof: ProofState
    previous: int | None
    next: int | None


@dataclass(frozen=True)
class Row:
    """A block as two versions have it."""

    kind: str
    runs: list[Run]

    @property
    def differs(self) -> bool:
        return any(run.kind != "same" for run in self.runs)


def newest_versions(
    name: PageName, size: int, offset: int, *, db: StorePath = None
) -> Screenful[VersionInPlace]:
    with Store(db) as store:
        own = versions.of_page(store, page_id(store, name))
        places = range(len(own))[::-1][offset : offset + size]
        settings = watches.get(store, name.watch_id).settings
        shown = [_in_place(store, settings, own, place) for place in places]
        return Screenful(shown, offset + size < len(own))


def get_version(watch_id: str, version_id: int, *, db: StorePath = None) -> VersionInPlace:
    with Store(db) as store:
        version = _get(store, watch_id, version_id)
        own = versions.of_page(store, version.page)
        settings = watches.get(store, watch_id).settings
        return _in_place(store, settings, own, [each.id for each in own].index(version_id))


def sibling_ids(watch_id: str, version_id: int, *, db: StorePath = None) -> list[int]:
    """Every version of the same page, oldest first."""
    with Store(db) as store:
        return [each.id for each in versions.of_page(store, _get(store, watch_id, version_id).page)]


def _get(store: Store, watch_id: str, version_id: int) -> Version:
    version = versions.get(store, version_id)
    if version.watch != watch_id:
        raise NotFoundError(f"The watch {watch_id!r} has no version {version_id}.")
    return version


def _in_place(store: Store, settings: Settings, own: list[Version], place: int) -> VersionInPlace:
    version = own[place]
    proof = proof_of(store, version)
    described = describe_version(store, settings, version, place + 1, proof)
    return VersionInPlace(
        version=described,
        page=PageName(version.watch, described.url, version.target or None),
        content_type=version.content_type,
        proof=proof,
        previous=own[place - 1].id if place else None,
        next=own[place + 1].id if place + 1 < len(own) else None,
    )


def version_bytes(watch_id: str, version_id: int, *, db: StorePath = None) -> bytes:
    with Store(db) as store:
        history = History(store, watches.get(store, watch_id))
        body = history.raw(_get(store, watch_id, version_id))
        return secrets.redactor(store, watch_id).body(body)


def version_source(watch_id: str, version_id: int, *, db: StorePath = None) -> str:
    """The body as text."""
    with Store(db) as store:
        watch, version = watches.get(store, watch_id), _get(store, watch_id, version_id)
        source = Source(History(store, watch).raw(version), version.url, version.content_type)
        return secrets.redactor(store, watch_id).text(decode(source)[0])


def version_lines(watch_id: str, version_id: int, *, db: StorePath = None) -> list[Line]:
    """The content of a page, or the value of a target."""
    with Store(db) as store:
        history = History(store, watches.get(store, watch_id))
        return markdown_lines(history.markdown(_get(store, watch_id, version_id)))


def side_by_side(watch_id: str, first: int, second: int, *, db: StorePath = None) -> list[Row]:
    with Store(db) as store:
        if _get(store, watch_id, first).page != _get(store, watch_id, second).page:
            raise UsageError("Those are versions of different pages; choose two of one page.")
    old, new = (version_lines(watch_id, each, db=db) for each in (first, second))
    matches = Indel.editops(*([_text(line) for line in side] for side in (old, new)))
    rows: list[Row] = []
    old_at = new_at = 0
    for match in matches.as_matching_blocks():
        rows += (_row(*pair) for pair in zip_longest(old[old_at : match.a], new[new_at : match.b]))
        old_at, new_at = match.a + match.size, match.b + match.size
        rows += map(_row, old[match.a : old_at], new[match.b : new_at])
    return rows


def _row(old: Line | None, new: Line | None) -> Row:
    before, after = _text(old), _text(new)
    # Addresses are spelt out only where nothing else differs.
    linked = _text(old, addresses=True), _text(new, addresses=True)
    if before == after and linked[0] != linked[1]:
        before, after = linked
    line = new or old
    return Row(line.kind if line else "text", word_diff(before, after))


def _text(line: Line | None, *, addresses: bool = False) -> str:
    return CELL_SEPARATOR.join(
        "".join(span.text for span in cell if addresses or not span.address)
        for cell in (line.cells if line else ())
    )
