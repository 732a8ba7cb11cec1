"""Comparing two sites: one watch in a temporary store reads the first, and then the second."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec

from watcher.api.editing import create_watch
from watcher.api.running import RunProcess
from watcher.config.credentials import address_of, literal_secrets, shown_url
from watcher.config.parse import parse_settings, setting_names, settings_to_dict
from watcher.config.redaction import Redactor
from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.discovery.frontier import MAX_PAGES_IN_TURN
from watcher.discovery.logout import has_session
from watcher.discovery.scope import folder_url
from watcher.discovery.sides import Alias, prefix_of
from watcher.errors import UsageError
from watcher.records import Change, ChangeKind, Event, PageRow, PageStatus, Summary
from watcher.records.sites import SiteComparison, UnreadPage
from watcher.report.headlines import with_headlines
from watcher.store import pages, watches
from watcher.store.database import Store
from watcher.urls import origin_of, page_key, site_of
from watcher.watches.privacy import sends_secrets

Place = str | os.PathLike[str]

_WATCH = "compare"
_NOWHERE = "http://site.invalid/"
"""The address under which two folders are read."""
_ONLY_FOR_WATCHES = re.compile(
    r"id|url|targets|tags|login|stability_checks|check.*|reset_state|alert_after|heartbeat_url"
    r"|share_private|schedule|paused|notify|match|when|only_changes|feed_dir|topic_prefix"
    r"|screenshots|keep_assets|timestamp.*|bitcoin_api|ipfs_api|archivebox.*"
)
_UNREAD = (PageStatus.FAILED, PageStatus.UNVERIFIED)


@dataclass(frozen=True)
class _Site:
    name: Literal["a", "b"]
    settings: Settings
    """Only its own address and headers."""
    folder: Path | None

    @property
    def url(self) -> str | None:
        return self.settings.url and address_of(self.settings.url)

    @property
    def shown(self) -> str:
        return f"{self.folder.as_uri()}/" if self.folder else shown_url(self.url or "")

    def address(self, url: str, shared: str) -> str:
        """Where this site has the page that was read as `url`."""
        if self.url:
            return Alias(self.url, shared).own_url(url)
        return url.replace(folder_url(shared), self.shown, 1)

    def text(self, text: str, shared: str) -> str:
        if self.url:
            return Alias(shared, self.url).shared_text(text, is_own=False)
        return text.replace(_NOWHERE, "/")


def compare_sites(
    a: Place,
    b: Place,
    settings: Mapping[str, Any] | None = None,
    *,
    headers_a: Mapping[str, str] | None = None,
    headers_b: Mapping[str, str] | None = None,
    on_event: Callable[[Event], None] = lambda _: None,
) -> SiteComparison:
    """What a run would report if site `a` became site `b`. Each is an address or a folder.

    A site that cannot be read sets the result's `error`. Nothing is stored or sent.
    """
    given = _checked(settings or {})
    common = given.pop("headers", {})
    old, new = _site("a", a, common, headers_a), _site("b", b, common, headers_b)
    # It is easier to take a prefix out of a page's links than to put one in.
    urls = sorted(filter(None, (old.url, new.url)), key=lambda url: len(prefix_of(url)))
    shared = urls[0].partition("?")[0] if urls else _NOWHERE
    if has_session(old.settings) or has_session(new.settings):
        given["headers"] = {"Cookie": "a=b"}  # Never sent. It keeps the run off logout links.
    # With alert_after = 1, lost pages are not taken for an outage that may pass.
    defaults = {"id": _WATCH, "alert_after": 1, "max_pages": MAX_PAGES_IN_TURN}
    with TemporaryDirectory(prefix="watcher-") as folder:
        db = Path(folder) / "compare.db"
        create_watch(shared, defaults | given, db=db)
        first = _read(old, new, shared, db, on_event)
        shared = first.shared
        second = None if first.summary.error else _read(new, old, shared, db, on_event)
    secrets = literal_secrets(old.settings) | literal_secrets(new.settings)
    return Redactor(secrets).record(_comparison(old, new, first, second))


def _checked(settings: Mapping[str, Any]) -> dict[str, Any]:
    parsed = parse_settings(settings)
    if names := list(filter(_ONLY_FOR_WATCHES.fullmatch, setting_names(settings))):
        raise UsageError(f"A comparison has no use for {', '.join(names)}; leave that out.")
    plain = settings_to_dict(parsed, defaults=True)
    return {name: plain[name] for name in setting_names(settings) if plain.get(name) is not None}


def _site(
    name: Literal["a", "b"], place: Place, common: Mapping[str, str], own: Mapping[str, str] | None
) -> _Site:
    text = os.fspath(place)
    if text.startswith("file://"):
        text = url2pathname(urlsplit(text).path)
    is_url = "://" in text
    if text and not is_url and Path(text).is_dir():
        return _Site(name, Settings(), Path(text).resolve())
    is_path = not isinstance(place, str) or re.match(r"[.~]|(?!localhost)[\w-]*(/|$)", text)
    if not is_url and (is_path or Path(text).exists()):
        raise UsageError(f"{text!r} is no folder; give a folder of built files, or a web address.")
    headers = {key.lower(): value for each in (common, own or {}) for key, value in each.items()}
    settings = parse_settings({"url": text, "headers": headers})
    Secrets(settings, os.environ).check()
    return _Site(name, settings, None)


@dataclass(frozen=True)
class _Reading:
    summary: Summary
    rows: list[PageRow]
    shared: str


def _read(
    site: _Site, other: _Site, shared: str, db: Path, on_event: Callable[[Event], None]
) -> _Reading:
    side = {
        "url": site.settings.url,
        "folder": site.folder,
        "headers": site.settings.headers,
        "shared": shared,
        "other_url": other.url,
        "other_folder": other.folder,
        "robots_file": db.with_name("robots.txt"),
    }
    with closing(RunProcess(_WATCH, {}, db, side=side).events()) as events:
        for event in events:
            if event.type == "page":
                url = site.address(event.data["url"], shared)
                on_event(Event("page", {**event.data, "watch": site.name.upper(), "url": url}))
    with Store(db) as store:
        home = watches.get(store, _WATCH).memory.home or shared
        rows = list(pages.rows(store, _WATCH, None))
    if site_of(home) == site_of(shared):
        # As the site itself spells it, with https or www.
        shared = origin_of(home) + shared.removeprefix(origin_of(shared))
    return _Reading(msgspec.convert(event.data, Summary), rows, shared)


def _comparison(old: _Site, new: _Site, first: _Reading, second: _Reading | None) -> SiteComparison:
    shared, readings = first.shared, [(old, first), *([(new, second)] if second else [])]
    site, last = readings[-1]
    error = last.summary.error and site.text(last.summary.error, shared)
    found = _changes(first, second) if second and second.summary.pages_ok else ()
    return SiteComparison(
        a=old.shown,
        b=new.shown,
        private=any(site.url and sends_secrets(site.settings) for site in (old, new)),
        pages_a=first.summary.pages_ok,
        pages_b=second.summary.pages_ok if second else 0,
        stopped_by=first.summary.stopped_by or last.summary.stopped_by,
        error=error and f"Site {site.name.upper()}: {_without_remedy(error)}",
        warnings=[
            f"Site {site.name.upper()}: {_without_remedy(site.text(warning, shared))}"
            for site, reading in readings
            for warning in reading.summary.warnings
        ],
        unread=[
            UnreadPage(site.name, site.address(row.url, shared), row.error or "not read")
            for site, reading in readings
            for row in reading.rows
            if row.status in _UNREAD and reading.summary.pages_ok
        ],
        changes=with_headlines(_placed(change, old, new, shared) for change in found),
    )


def _without_remedy(message: str) -> str:
    """Some advice is about the watch, which is gone by the time that anyone reads it."""
    return re.sub(r"[;.] [^;.]*`watcher .*| in each run\.$", ".", message)


def _changes(first: _Reading, second: _Reading) -> Iterator[Change]:
    before = {page_key(row.url): row for row in first.rows}
    for change in second.summary.changes:
        if change.kind is ChangeKind.ADDED:
            # A may have the page too, if it failed there or lay beyond a limit.
            if page_key(change.url) not in before and not first.summary.stopped_by:
                yield replace(change, backfill=False, headline="")
        elif change.kind not in (ChangeKind.UNREACHABLE, ChangeKind.RECOVERED):
            yield change
    for row in second.rows:
        was = before.get(page_key(row.url))
        if row.status is PageStatus.FAILED and was and was.status not in _UNREAD:
            title, note = was.title or "", f"Site B: {row.error}."
            yield Change(kind=ChangeKind.UNREACHABLE, url=row.url, title=title, note=note)


def _placed(change: Change, old: _Site, new: _Site, shared: str) -> Change:
    """With each site's own addresses, and nothing of the watch."""

    def sided(pair: Any) -> Any:
        texts = old.text(pair["before"], shared), new.text(pair["after"], shared)
        return {**pair, "before": texts[0], "after": texts[1]}

    def on(site: _Site, url: str | None) -> Any:
        return url and site.address(url, shared)

    site = old if change.kind is ChangeKind.REMOVED else new
    return replace(
        change,
        watch="",
        run=0,
        cursor=0,
        detected_at="",
        headline=site.text(change.headline, shared).replace(site_of(_NOWHERE), ""),
        url=on(site, change.url),
        to=on(new, change.to),
        pages=[on(site, url) for url in change.pages],
        fields={name: sided(pair) for name, pair in change.fields.items()},
        sections=list(map(sided, change.sections)),
        items=[
            {**item, "url": on(old if item["kind"] == "removed" else new, item["url"])}
            for item in change.items
        ],
    )
