"""Versions as WARC, or as a folder of Markdown."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from watcher.api.archive import new_file
from watcher.config.redaction import Redactor
from watcher.errors import UnreadableError, UsageError
from watcher.history.versions import History
from watcher.provenance.warc import Archived, write_warc
from watcher.records import Version
from watcher.report.records import json_text
from watcher.report.safety import printable
from watcher.store import captures, secrets, versions, watches
from watcher.store.database import PRIVATE_MODE, Store, StorePath
from watcher.store.watches import StoredWatch
from watcher.watches.privacy import has_private_pages

_LONGEST_NAME = 60


def _chosen(store: Store, watch_id: str | None) -> list[StoredWatch]:
    return [watches.get(store, watch_id)] if watch_id else watches.every(store)


def export_warc(
    watch_id: str | None, output: Path, *, force: bool = False, db: StorePath = None
) -> int:
    """Returns the number of versions written. A name that ends in .gz is compressed."""
    with Store(db) as store:
        chosen = _chosen(store, watch_id)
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
            status, headers = captures.head(store, capture_id)
            body = captures.body(store, capture.body_hash)
            shown = [(name, redactor.address(value)) for name, value in headers]
            yield Archived(
                *(redactor.address(capture.url), capture.fetched_at, status, shown),
                *(capture.content_type, redactor.body(body), capture.rendered),
            )


def export_markdown(watch_id: str | None, folder: Path, *, db: StorePath = None) -> int:
    """A folder for each page, with a file for each version. Returns how many were written."""
    if folder.is_file():
        raise UsageError(f"{folder} is a file, and Markdown is written as a folder; name a folder.")
    written = 0
    with Store(db) as store:
        for watch in _chosen(store, watch_id):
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
    """Readable, and yet safe and distinct on any file system."""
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
            path.touch(PRIVATE_MODE)
            path.chmod(PRIVATE_MODE)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}); name another folder."
        ) from error
