"""What a target's selector matches, before a web request saves it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from watcher import clock
from watcher.api.running import run_watch
from watcher.config.credentials import literal_secrets, with_login_of
from watcher.config.redaction import Redactor
from watcher.config.schema import Settings, Target
from watcher.config.trust import Trust
from watcher.content.selectors import select
from watcher.discovery.targets import watched_values
from watcher.errors import WatcherError
from watcher.records import Source
from watcher.store import captures, secrets
from watcher.store.database import Store, StorePath
from watcher.verdicts.policy import WatchedValue
from watcher.watches import create

# Typing a selector asks for many previews, and the site should be asked once.
FRESH_SECONDS = 300
LONGEST_WAIT_SECONDS = 30


@dataclass(frozen=True)
class Matched:
    value: str | None
    selector_type: str
    fetched_at: str


def preview_target(
    settings: Settings, trust: Trust, position: int, *, db: StorePath = None
) -> Matched:
    """The value of one target of a watch, under settings that are not saved yet."""
    assert settings.id
    watched = watched_values(settings)[position]
    with Store(db) as store:
        stored = _stored(store, settings.id, watched.request)
        former = secrets.redactor(store, settings.id).secrets
    source, fetched_at = stored or _fetched(
        msgspec.json.encode(_fetch_only(settings, watched)),
        trust,
        int(clock.now().timestamp()) // FRESH_SECONDS,
    )
    redactor = Redactor([*former, *literal_secrets(settings)])
    value = select(replace(source, body=redactor.source(source.body)), watched.selection)
    return Matched(value and redactor.text(value), watched.selection.selector_type, fetched_at)


def _stored(store: Store, watch_id: str, request: str | None) -> tuple[Source, str] | None:
    for capture in captures.in_use(store, watch_id).values():
        if request in (None, capture.request):
            body = captures.body(store, capture.body_hash)
            return Source(body, capture.url, capture.content_type), capture.fetched_at
    return None


def _fetch_only(settings: Settings, watched: WatchedValue) -> Settings:
    """Asks as the target would, and tells nobody."""
    given = watched.target
    url = with_login_of(None if "authorization" in watched.headers else settings.url, given.url)
    return Settings(
        id="preview",
        targets=(Target(url=url, method=given.method, headers=watched.headers, body=given.body),),
        timeout=min(settings.timeout, LONGEST_WAIT_SECONDS),
        retries=0,
        obey_robots=settings.obey_robots,
        proxy=settings.proxy,
        ca_bundle=settings.ca_bundle,
        verify_tls=settings.verify_tls,
        render=settings.render,
        wait_for=watched.wait_for,
    )


@lru_cache(maxsize=4)
def _fetched(settings: bytes, trust: Trust, _period: int) -> tuple[Source, str]:
    with TemporaryDirectory() as folder:
        db = Path(folder) / "preview.db"
        with Store(db) as store:
            watch = create.create(store, msgspec.json.decode(settings, type=Settings), trust)
        summary = run_watch(watch.id, db=db)
        with Store(db) as store:
            if found := _stored(store, watch.id, None):
                return found
    reason = next((target.error for target in summary.targets), None)
    raise WatcherError(f"The page could not be read: {reason}." if reason else summary.error)
