"""A version's original bytes, its text and its proof, as files with useful names."""

from contextlib import suppress
from typing import NamedTuple

from watcher.api.proofs import prove_version
from watcher.api.versions import screenshot_of, stored_version
from watcher.errors import UnreadableError
from watcher.history.file_names import file_name
from watcher.history.timelines import Timelines
from watcher.history.versions import History
from watcher.records import Version
from watcher.store import captures, secrets, watches
from watcher.store.database import Store, StorePath


class Download(NamedTuple):
    name: str
    body: bytes


def download_original(watch_id: str, version_id: int, *, db: StorePath = None) -> Download:
    with Store(db) as store:
        version = stored_version(store, watch_id, version_id)
        body = History(store, watches.get(store, watch_id)).raw(version)
        return Download(_name(store, version), secrets.redactor(store, watch_id).body(body))


def download_markdown(watch_id: str, version_id: int, *, db: StorePath = None) -> Download:
    with Store(db) as store:
        version = stored_version(store, watch_id, version_id)
        text = History(store, watches.get(store, watch_id)).markdown(version)
        return Download(_name(store, version, ".md"), f"{text}\n".encode(errors="replace"))


def download_screenshot(watch_id: str, version_id: int, *, db: StorePath = None) -> Download:
    with Store(db) as store:
        version = stored_version(store, watch_id, version_id)
        return Download(_name(store, version, ".png"), screenshot_of(store, version))


def download_proof(watch_id: str, version_id: int, *, db: StorePath = None) -> Download:
    with Store(db) as store:
        name = _name(store, stored_version(store, watch_id, version_id), ".proof.json")
    return Download(name, prove_version(version_id, db=db))


def _name(store: Store, version: Version, ending: str = "") -> str:
    history, fmt = History(store, watches.get(store, version.watch)), None
    capture = history.capture(version)
    with suppress(UnreadableError):
        fmt = None if ending else history.documents.document(capture).format
    headers = {
        name.lower(): value for name, value in captures.status_and_headers(store, capture.id)[1]
    }
    number = Timelines(store, version.watch).versions(version.page).index(version) + 1
    redactor = secrets.redactor(store, version.watch)
    disposition = redactor.address(headers.get("content-disposition", ""))
    return file_name(redactor.record(version), number, disposition, fmt, ending)
