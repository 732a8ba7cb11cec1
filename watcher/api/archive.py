"""Backing up, exporting and pruning versions."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from watcher import clock
from watcher.api.output_files import make_private, new_file
from watcher.api.watches import one_or_all
from watcher.config.redaction import Redactor
from watcher.errors import UnreadableError, UsageError, WatcherError
from watcher.history.stored_files import StoredFiles
from watcher.history.value_index import ValueIndex
from watcher.history.versions import History
from watcher.provenance.sealing import seal
from watcher.provenance.warc import Archived, write_warc
from watcher.records import Record, Role, Version
from watcher.report.records import json_text
from watcher.report.safety import printable
from watcher.search.indexing import index_versions
from watcher.store import captures, copying, database, runs, secrets, versions, watches
from watcher.store.database import PRIVATE_MODE, Store, StorePath
from watcher.store.watches import StoredWatch
from watcher.watches.privacy import has_private_pages

_LONGEST_NAME = 60


def backup(
    output: Path, watch_id: str | None = None, *, force: bool = False, db: StorePath = None
) -> None:
    """Copy the store, or one watch with its history, while runs go on. The copy is a store."""
    with Store(db) as store, new_file(output, store, force=force) as draft:
        if watch_id is None:
            copying.snapshot(store.path, draft)
            return
        settings = watches.get(store, watch_id).settings
        with Store(draft) as copy:
            copying.copy_watch(store.path, copy, watch_id, settings)
            copying.leave_wal(copy)


@dataclass(frozen=True)
class Pruned(Record):
    watch: str
    versions: int


def prune(
    watch_id: str | None, before: str | None, keep: int | None, *, dry_run: bool, db: StorePath
) -> list[Pruned]:
    """Drop the bodies of versions that were last seen `before`, except the `keep` newest."""
    if before is None and keep is None:
        raise UsageError("Say what to prune, with --older-than 90d or --keep 10.")
    limits = keep or 1, before or "9999"
    done = []
    with Store(db) as store:
        for watch in one_or_all(store, watch_id):
            if dry_run:
                done.append(Pruned(watch.id, len(versions.prunable(store, watch.id, *limits))))
                continue
            with runs.locked(store, watch.id):
                # These need the bodies that are about to go.
                seal(store, watch.id, clock.stamp())
                index_versions(store, watch)
                ValueIndex(store, watch).catch_up()
                pruned = versions.prune(store, watch.id, *limits, clock.stamp())
            done.append(Pruned(watch.id, pruned))
    return done


def give_back_space(*, db: StorePath = None) -> None:
    """Shrink the store after pruning. Raises WatcherError if that fails."""
    with Store(db) as store:
        if unused := database.give_back_space(store):
            raise WatcherError(
                f"The disk did not get its room back: {store.path} could not be shrunk, and keeps "
                f"{unused / 1e6:,.1f} MB for later runs to use. Shrinking needs room for two "
                "copies of what is left; make that room, and run `watcher prune` again."
            )


def export_warc(
    watch_id: str | None, output: Path, *, force: bool = False, db: StorePath = None
) -> int:
    """Returns the number of versions written. A name that ends in .gz is compressed."""
    with Store(db) as store:
        chosen = one_or_all(store, watch_id)
        is_private = any(has_private_pages(store, watch) for watch in chosen)
        records = (each for watch in chosen for each in _archived(store, watch))
        with new_file(output, store, force=force) as draft, draft.open("wb") as file:
            if is_private:
                draft.chmod(PRIVATE_MODE)
            return write_warc(file, output.name, records, gzip=output.suffix == ".gz")


def _archived(store: Store, watch: StoredWatch) -> Iterator[Archived]:
    redactor = secrets.redactor(store, watch.id)
    for capture_id in dict.fromkeys(each.capture for each in versions.of_watch(store, watch.id)):
        if capture_id is not None:
            capture = captures.get(store, capture_id)
            status, headers = captures.status_and_headers(store, capture_id)
            body = captures.body(store, capture.body_hash)
            shown = [(name, redactor.address(value)) for name, value in headers]
            yield Archived(
                *(redactor.address(capture.url), capture.fetched_at, status, shown),
                *(capture.content_type, redactor.body(body), capture.rendered),
            )
            yield from _archived_parts(StoredFiles(store, capture, redactor), redactor)


def _archived_parts(files: StoredFiles, redactor: Redactor) -> Iterator[Archived]:
    """A version's frames, pictures and assets. Only their type and final URL are stored."""
    for each in files.resources:
        at = (each.role is Role.ASSET and files.assets_at) or files.capture.fetched_at
        url, final_url = redactor.address(each.url), redactor.address(each.final_url)
        if url != final_url:
            yield Archived(url, at, 302, [("Location", final_url)], "", b"", is_version=False)
        if body := files.body(each):
            headers = [("Content-Type", redactor.address(each.content_type))]
            yield Archived(final_url, at, 200, headers, each.content_type, body, is_version=False)


def export_markdown(watch_id: str | None, folder: Path, *, db: StorePath = None) -> int:
    """A folder for each page, with a file for each version. Returns how many were written."""
    if folder.is_file():
        raise UsageError(f"{folder} is a file, and Markdown is written as a folder; name a folder.")
    written = 0
    with Store(db) as store:
        for watch in one_or_all(store, watch_id):
            history, numbers = History(store, watch), Counter[int]()
            is_private = has_private_pages(store, watch)
            redactor = secrets.redactor(store, watch.id)
            for version in versions.of_watch(store, watch.id):
                numbers[version.page] += 1
                if version.capture is not None:
                    name = f"{numbers[version.page]:04}-{version.captured_at.replace(':', '')}.md"
                    path = folder / watch.id / _folder_name(version, redactor) / name
                    _write(path, _page(history, redactor.record(version)), is_private)
                    written += 1
    return written


def _folder_name(version: Version, redactor: Redactor) -> str:
    """A readable name that is safe and unique on any file system."""
    words = "-".join(re.findall(r"\w+", unquote(redactor.address(version.key))))
    short = words.encode()[-_LONGEST_NAME * 2 :].decode(errors="ignore").strip("-")
    return f"{short}-{hashlib.sha256(f'{version.key} {version.target}'.encode()).hexdigest()[:8]}"


def _page(history: History, version: Version) -> str:
    facts = {
        "url": version.url,
        "title": version.title,
        "captured_at": version.captured_at,
        "last_seen": version.last_seen,
        "sha256": version.body_hash,
    }
    front = "".join(f"{name}: {json_text(value)}\n" for name, value in facts.items())
    try:
        text = printable(history.markdown(version))
    except UnreadableError as error:
        text = f"(This version cannot be read under today's settings: {error}.)"
    return f"---\n{front}---\n\n{text}\n"


def _write(path: Path, text: str, is_private: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if is_private:
            # The watch's folder too: the names in it are made of the pages' addresses.
            path.parents[1].chmod(0o700)
            make_private(path)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}); name another folder."
        ) from error
