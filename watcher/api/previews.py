"""Fetching a target's page, and previewing its value under settings that are not saved yet."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from watcher import clock
from watcher.api.logins import trial_login
from watcher.api.running import run_watch
from watcher.config.credentials import literal_secrets, with_login_of
from watcher.config.redaction import Redactor
from watcher.config.schema import Settings, Target
from watcher.config.trust import Trust
from watcher.content.selectors import select
from watcher.discovery.targets import watched_values
from watcher.errors import WatcherError
from watcher.records import Capture, Source
from watcher.store import captures, secrets, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.verdicts.policy import WatchedValue
from watcher.watches import editing

# Typing a selector asks for many previews, and the site should be asked once.
FRESH_SECONDS = 300
LONGEST_WAIT_SECONDS = 30


@dataclass(frozen=True)
class TargetPreview:
    value: str | None
    selector_type: str
    fetched_at: str


def preview_target(
    settings: Settings, trust: Trust, position: int, *, db: StorePath = None
) -> TargetPreview:
    """The value of one target of a watch, under settings that are not saved yet."""
    assert settings.id
    watched = watched_values(settings)[position]
    with Store(db) as store:
        stored = _stored(store, settings.id, watched.request)
    source, capture = stored or fetch_page(settings, trust, position, current_period(), db)
    redactor = redactor_for(settings, db)
    selection = watched.selection
    if selection.is_image and not stored:
        selection = replace(selection, extract_as="html")
    value = select(replace(source, body=redactor.source(source.body)), selection)
    if value is not None and selection is not watched.selection:
        value = "(its picture, which the next run takes)"
    return TargetPreview(
        value and redactor.text(value), watched.selection.selector_type, capture.fetched_at
    )


def current_period() -> int:
    return int(clock.now().timestamp()) // FRESH_SECONDS


def fetch_page(
    settings: Settings, trust: Trust, position: int, period: int, db: StorePath
) -> tuple[Source, Capture]:
    """The page of one target. It is fetched once in each `period`, and is not redacted."""
    watched = watched_values(settings)[position]
    return _fetched(
        msgspec.json.encode(_fetch_only(settings, watched)), trust, period, store_path(db)
    )


def redactor_for(settings: Settings, db: StorePath) -> Redactor:
    """For settings that are not saved yet, of a watch that may be."""
    if not (settings.id and store_path(db).exists()):
        return Redactor(literal_secrets(settings))
    with Store(db) as store:
        is_saved = watches.find(store, settings.id)
        former = secrets.redactor(store, settings.id).secrets if is_saved else ()
    return Redactor([*former, *literal_secrets(settings)])


def _stored(store: Store, watch_id: str, request: str | None) -> tuple[Source, Capture] | None:
    for capture in captures.in_use(store, watch_id).values():
        if request in (None, capture.request):
            body = captures.body(store, capture.body_hash)
            return Source(body, capture.url, capture.content_type), capture
    return None


def _fetch_only(settings: Settings, watched: WatchedValue) -> Settings:
    """Settings that send the target's request, with no selector and no receivers."""
    given = watched.target
    url = with_login_of(None if "authorization" in watched.headers else settings.url, given.url)
    return Settings(
        id="preview",
        targets=(
            Target(
                url=url,
                method=given.method,
                headers=watched.headers,
                body=given.body,
                steps=given.steps,
            ),
        ),
        timeout=min(settings.timeout, LONGEST_WAIT_SECONDS),
        retries=0,
        obey_robots=settings.obey_robots,
        login=settings.login,
        proxy=settings.proxy,
        ca_bundle=settings.ca_bundle,
        verify_tls=settings.verify_tls,
        render=settings.render,
        wait_for=watched.wait_for,
    )


@lru_cache(maxsize=8)
def _fetched(settings: bytes, trust: Trust, _period: int, saved_in: Path) -> tuple[Source, Capture]:
    with TemporaryDirectory() as folder:
        db = Path(folder) / "preview.db"
        with Store(db) as store:
            watch = editing.create(store, msgspec.json.decode(settings, type=Settings), trust)
        with trial_login(watch.settings, db, saved_in):
            summary = run_watch(watch.id, db=db)
        with Store(db) as store:
            if found := _stored(store, watch.id, None):
                return found
    reason = next((target.error for target in summary.targets), None)
    raise WatcherError(f"The page could not be read: {reason}." if reason else summary.error)
