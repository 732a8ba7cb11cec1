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
from watcher.config.checks import PLACEHOLDER
from watcher.config.credentials import (
    MIN_SECRET_LENGTH,
    Secret,
    address_of,
    literal_secrets,
    shown_url,
)
from watcher.config.parse import parse_settings, setting_names, settings_to_dict
from watcher.config.redaction import Redactor
from watcher.config.schema import Settings
from watcher.config.secrets import Secrets, request_secrets
from watcher.discovery.frontier import MAX_PAGES_IN_TURN
from watcher.discovery.logout import has_session
from watcher.discovery.robots import Robots
from watcher.discovery.scope import folder_url
from watcher.discovery.sides import Alias, prefix_of
from watcher.errors import UsageError
from watcher.records import (
    Category,
    Change,
    ChangeKind,
    Event,
    Outcome,
    PageRow,
    PageStatus,
    Subject,
    Summary,
)
from watcher.records.sites import SiteComparison, UnreadPage
from watcher.report.headlines import with_headlines
from watcher.run.summary import not_there
from watcher.store import pages, watches
from watcher.store.database import Store
from watcher.urls import origin_of, page_key, site_of
from watcher.utils import count
from watcher.verdicts.health import WAITING_REMEDY
from watcher.watches.privacy import sends_secrets

Place = str | os.PathLike[str]

_WATCH = "compare"
_FOLDER_URL = "http://site.invalid/"
"""The address under which two folders are read."""
_ONLY_FOR_WATCHES = re.compile(
    r"id|url|targets|tags|login|stability_checks|check.*|reset_state|alert_after|heartbeat_url"
    r"|share_private|schedule|paused|notify|match|when|only_changes|feed_dir|topic_prefix"
    r"|screenshots|keep_assets|timestamp.*|bitcoin_api|ipfs_api|archivebox.*"
)
_UNREAD = (PageStatus.FAILED, PageStatus.UNVERIFIED)
_NOT_COMPARED = (PageStatus.FAILED, PageStatus.BASELINE)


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

    @property
    def secrets(self) -> set[Secret]:
        """Any header may be the password of a staging site. Each `${NAME}` is hidden already."""
        values = (v for v in request_secrets(self.settings) if len(v) >= MIN_SECRET_LENGTH)
        sent = {Secret(v, v.isalpha()) for v in values if not PLACEHOLDER.search(v)}
        return sent | literal_secrets(self.settings)

    def address(self, url: str, shared: str) -> str:
        """Where this site has the page that was read as `url`."""
        if self.url:
            return Alias(self.url, shared).own_url(url)
        return url.replace(folder_url(shared), self.shown, 1)

    def text(self, text: str, shared: str) -> str:
        if self.url:
            return Alias(shared, self.url).shared_text(text, is_own=False)
        return text.replace(_FOLDER_URL, "/")

    def message(self, text: str, shared: str) -> str:
        """A run's error or warning, without its advice, which is about the temporary watch."""
        text = text.removesuffix(f" {WAITING_REMEDY}")
        text = re.sub(r"[;.] [^;.]*`watcher .*| in each run\.$", ".", text)
        text = self.text(text, shared) if self.url else text.replace(folder_url(shared), self.shown)
        return f"Site {self.name.upper()}: {text}"


def compare_sites(
    a: Place,
    b: Place,
    settings: Mapping[str, Any] | None = None,
    *,
    headers_a: Mapping[str, str] | None = None,
    headers_b: Mapping[str, str] | None = None,
    expect_noindex: bool = False,
    on_event: Callable[[Event], None] = lambda _: None,
) -> SiteComparison:
    """What a run would report if site `a` became site `b`. Each is an address or a folder.

    A site that cannot be read sets the result's `error`. Nothing is stored or sent. With
    `expect_noindex`, `b` is hidden from search engines on purpose, so neither a new noindex nor a
    new bar in its robots.txt is told.
    """
    given = _checked(settings or {})
    common = given.pop("headers", {})
    old, new = _site("a", a, common, headers_a), _site("b", b, common, headers_b)
    # It is easier to take a prefix out of a page's links than to put one in.
    urls = sorted(filter(None, (old.url, new.url)), key=lambda url: len(prefix_of(url)))
    shared = urls[0].partition("?")[0] if urls else _FOLDER_URL
    if len(set(map(prefix_of, urls))) > 1 and folder_url(shared) == f"{shared}/":
        shared += "/"
    if has_session(old.settings) or has_session(new.settings):
        given["headers"] = {"Cookie": "a=b"}  # Never sent. It keeps the run off logout links.
    # With alert_after = 1, lost pages are not taken for an outage that may pass.
    defaults = {"id": _WATCH, "seo": True, "alert_after": 1, "max_pages": MAX_PAGES_IN_TURN}
    if old.folder:
        # Every file is a page, and a folder's robots.txt may name sitemaps on other hosts.
        defaults |= {"obey_robots": False, "crawl_mode": "links" if new.folder else "auto"}
    with TemporaryDirectory(prefix="watcher-") as folder:
        db = Path(folder) / "compare.db"
        create_watch(shared, defaults | given, db=db)
        first = _read(old, new, shared, db, on_event)
        shared = first.shared
        second = None if first.summary.error else _read(new, old, shared, db, on_event)
    if second and expect_noindex:
        kept = [rest for change in second.summary.changes if (rest := _without_noindex(change))]
        second = replace(second, summary=replace(second.summary, changes=kept), robots=None)
    return Redactor(old.secrets | new.secrets).record(_comparison(old, new, first, second))


def _without_noindex(change: Change) -> Change | None:
    """None if a new noindex is all that it tells."""
    if change.fields.get("noindex") != {"before": "false", "after": "true"}:
        return change
    fields = {name: pair for name, pair in change.fields.items() if name != "noindex"}
    has_body = bool(change.sections or change.items or change.facts or change.note)
    if not (fields or has_body or change.to):
        return None
    category = change.category if fields else Category.BODY if has_body else None
    return replace(change, fields=fields, category=category, headline="")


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
class _SideResult:
    summary: Summary
    rows: list[PageRow]
    barred: set[str]
    """The keys of the addresses that robots.txt bars."""
    shared: str
    robots: Robots | None
    """The site's own robots.txt, even if the run set it aside. None if it was not asked for."""


def _read(
    site: _Site, other: _Site, shared: str, db: Path, on_event: Callable[[Event], None]
) -> _SideResult:
    served_robots = db.with_name(f"robots-{site.name}.txt")
    side = {
        "url": site.settings.url,
        "folder": site.folder,
        "headers": site.settings.headers,
        "shared": shared,
        "other_url": other.url,
        "other_folder": other.folder,
        "robots_file": db.with_name("robots.txt"),
        "served_robots_file": served_robots,
    }
    barred = set()
    with closing(RunProcess(_WATCH, {}, db, side=side).events()) as events:
        for event in events:
            if event.type == "page":
                if event.data["outcome"] == Outcome.BARRED.value:
                    barred.add(page_key(event.data["url"]))
                url = site.address(event.data["url"], shared)
                on_event(Event("page", {**event.data, "watch": site.name.upper(), "url": url}))
    with Store(db) as store:
        home = watches.get(store, _WATCH).memory.home or shared
        rows = list(pages.rows(store, _WATCH, None))
        start = watches.incidents(store, _WATCH).get(Subject.START)
    if site_of(home) == site_of(shared):
        # As the site itself spells it, with https or www.
        shared = origin_of(home) + shared.removeprefix(origin_of(shared))
    summary = msgspec.convert(event.data, Summary)
    if site.folder and start and start.is_waiting and not (start.has_ended or summary.error):
        # A folder need not have an index.html.
        missing = not_there(start.url, start.reason)
        summary = replace(summary, warnings=[each for each in summary.warnings if each != missing])
        rows = [row for row in rows if page_key(row.url) != page_key(shared)]
    if barred and site.name == "a":
        warning = (
            f"robots.txt keeps {count(len(barred), 'page')} out of the comparison; see obey_robots."
        )
        summary = summary.with_warnings([warning])
    if site.folder and not prefix_of(shared):
        # With two folders, the run does not request robots.txt.
        served_robots = site.folder / "robots.txt"
    return _SideResult(summary, rows, barred, shared, _robots_in(served_robots, shared))


def _robots_in(file: Path, url: str) -> Robots | None:
    try:
        return Robots.parse(file.read_bytes(), url)
    except OSError:
        return None


def _comparison(
    old: _Site, new: _Site, first: _SideResult, second: _SideResult | None
) -> SiteComparison:
    shared, readings = first.shared, [(old, first), *([(new, second)] if second else [])]
    site, last = readings[-1]
    error = last.summary.error and site.message(last.summary.error, shared)
    found = _changes(first, second) if second and second.summary.pages_ok else ()
    return SiteComparison(
        a=old.shown,
        b=new.shown,
        private=any(site.url and sends_secrets(site.settings) for site in (old, new)),
        pages_a=first.summary.pages_ok,
        pages_b=second.summary.pages_ok if second else 0,
        stopped_by=first.summary.stopped_by or last.summary.stopped_by,
        error=error,
        warnings=[
            site.message(warning, shared)
            for site, reading in readings
            for warning in reading.summary.warnings
        ],
        unread=[
            UnreadPage(site.name, site.address(row.url, shared), site.text(row.error or "", shared))
            for site, reading in readings
            for row in reading.rows
            if row.status in _UNREAD and reading.summary.pages_ok
        ],
        changes=with_headlines(
            _with_own_addresses(change, old, new, shared) for change in sorted(found, key=_rank)
        ),
    )


def _changes(first: _SideResult, second: _SideResult) -> Iterator[Change]:
    """The second run's changes, with those that a watch would report only in a later run."""
    before = {page_key(row.url): row for row in first.rows}

    def is_new(url: str) -> bool:
        """Site A may have the page too, if it failed there, was barred or was past a limit."""
        key = page_key(url)
        return not (key in before or key in first.barred or first.summary.stopped_by)

    yield from _newly_barred(first, second)
    for change in second.summary.changes:
        if change.kind is ChangeKind.ADDED:
            if is_new(change.url):
                yield replace(change, backfill=False, headline="") if change.backfill else change
        elif change.kind not in (ChangeKind.UNREACHABLE, ChangeKind.RECOVERED):
            yield change
    for row in second.rows:
        was = before.get(page_key(row.url))
        if row.status is PageStatus.BASELINE and is_new(row.url):
            yield Change(kind=ChangeKind.ADDED, url=row.url, title=row.title or "")
        elif was and was.status not in _UNREAD and row.status in _NOT_COMPARED:
            note = f"Site B: {row.error or 'it needs the browser there; set render to always'}."
            yield Change(kind=ChangeKind.UNREACHABLE, url=row.url, title=was.title or "", note=note)


def _newly_barred(first: _SideResult, second: _SideResult) -> Iterator[Change]:
    """One entry for the pages that B's robots.txt hides from crawlers, and A's did not."""
    if second.robots is None:
        return
    old = first.robots or Robots.allow_all()
    read = (row.url for row in first.rows if row.status not in _UNREAD)
    # A page that the run skipped because of robots.txt is already reported as unreachable.
    urls = [url for url in read if page_key(url) not in second.barred]
    if barred := [url for url in urls if old.allows(url) and not second.robots.allows(url)]:
        yield Change(
            kind=ChangeKind.SITEWIDE,
            url=barred[0],
            title=f"robots.txt now bars {count(len(barred), 'page')}",
            fields={"robots": {"before": "allowed", "after": "barred"}},
            pages=barred,
        )


def _rank(change: Change) -> tuple[int, bool]:
    """What fails a deploy comes first."""
    order = (ChangeKind.REMOVED, ChangeKind.UNREACHABLE, ChangeKind.MOVED)
    place = order.index(change.kind) if change.kind in order else len(order)
    return place, not change.fields


def _with_own_addresses(change: Change, old: _Site, new: _Site, shared: str) -> Change:
    """Restore each site's own addresses, and clear the fields of the temporary watch."""
    site = old if change.kind is ChangeKind.REMOVED else new

    def sided(pair: Any) -> Any:
        # Use one host for both sides. Otherwise every internal link would look edited.
        return {**pair, **{key: site.text(pair[key], shared) for key in ("before", "after")}}

    def on(site: _Site, url: str | None) -> Any:
        return url and site.address(url, shared)

    return replace(
        change,
        watch="",
        run=0,
        cursor=0,
        detected_at="",
        headline=site.text(change.headline, shared).replace(site_of(_FOLDER_URL), ""),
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
