"""Atom, RSS and JSON Feed. The same changes always give the same bytes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Literal

from watcher.config.credentials import main_url, shown_url
from watcher.records import Change
from watcher.report.entries import lazy_entries, newest_first, parts_of
from watcher.report.headlines import headline, with_headlines
from watcher.report.html import change_html
from watcher.report.records import json_array, json_text
from watcher.report.safety import link_target, one_line
from watcher.store.watches import StoredWatch
from watcher.utils import stable_id, timestamp

FEED_ENTRIES = 200
_ENTRY_ROOM = 5000
_TAG_OPENING = re.compile(r"<(?=[A-Za-z/!?])")

FeedFormat = Literal["atom", "rss", "jsonfeed"]


@dataclass(frozen=True)
class FeedInfo:
    id: str
    title: str
    link: str
    created_at: str
    first_ids: Mapping[str, str] = field(default_factory=dict)
    """For each watch, the id that it had before any rename."""


@dataclass(frozen=True)
class FeedEntry:
    id: str
    title: str
    link: str
    html: str
    kind: str
    date: datetime
    parts: Sequence[Change]


def render_feed(info: FeedInfo, changes: Sequence[Change], fmt: FeedFormat) -> str:
    """A feed of the newest of `changes`, which are given oldest first."""
    return "".join(render_entries(info, feed_entries(info, changes), fmt))


def feed_entries(
    info: FeedInfo, changes: Sequence[Change], unpublished: int = 0
) -> Iterator[FeedEntry]:
    """Newest first: the latest changes, and all of each watch's latest run.

    The last `unpublished` changes are all kept too. A killed run may have left some of them.
    """
    whole_from = {change.watch: change.run for change in changes if not change.part_of}
    if unpublished:
        whole_from[changes[-unpublished].watch] = changes[-unpublished].run
    entries = newest_first(lazy_entries(changes, first_ids=info.first_ids))
    return (
        _entry(info, change)
        for place, change in enumerate(entries)
        if place < FEED_ENTRIES or change.run >= whole_from.get(change.watch, 0)
    )


def render_entries(info: FeedInfo, entries: Iterator[FeedEntry], fmt: FeedFormat) -> Iterator[str]:
    """In pieces, so that a run with 50,000 changes is never one tree or one string."""
    return _json_feed(info, entries) if fmt == "jsonfeed" else _xml_feed(info, entries, fmt)


def _entry(info: FeedInfo, change: Change) -> FeedEntry:
    return FeedEntry(
        id=f"urn:uuid:{change.id}",
        title=headline(change),
        link=link_target(change.to or change.url) or link_target(info.link),
        html=change_html(change, _ENTRY_ROOM),
        kind=change.kind.value,
        date=_moment(change.detected_at or info.created_at),
        # A feed's address may be handed to others, and review notes are not for them.
        parts=with_headlines(
            replace(part, reviewed_at=None, review_note=None) for part in parts_of(change)
        ),
    )


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text) if text else datetime.fromtimestamp(0, UTC)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _title(info: FeedInfo) -> str:
    return one_line(info.title, 200) or one_line(info.id, 200) or "watcher"


def _xml_feed(info: FeedInfo, entries: Iterator[FeedEntry], fmt: FeedFormat) -> Iterator[str]:
    from feedgen.entry import FeedEntry as Item
    from feedgen.feed import FeedGenerator
    from lxml import etree

    def text(title: str) -> str:
        # RSS cannot say that a title is plain text, and many readers take it for HTML.
        return _TAG_OPENING.sub("＜", title) if fmt == "rss" else title

    feed = FeedGenerator()
    feed.id(f"urn:uuid:{stable_id('feed', info.id, info.created_at)}")
    feed.title(text(_title(info)))
    feed.description(text(f"What changed: {_title(info)}"))
    feed.author(name="watcher")
    feed.generator("watcher")
    # Not the latest date, which one run under a wrong clock would fix in the future.
    first = list(islice(entries, 1))
    feed.updated(first[0].date if first else _moment(info.created_at))
    if (link := link_target(info.link)) or fmt == "rss":  # RSS must have one
        feed.link(href=link or "about:blank", rel="alternate")
    empty: bytes = feed.atom_str(pretty=True) if fmt == "atom" else feed.rss_str(pretty=True)
    head, *tail = empty.decode().rpartition("</feed>" if fmt == "atom" else "</channel>")
    yield head
    for entry in chain(first, entries):
        item = Item()
        item.guid(entry.id, permalink=False)
        item.title(text(entry.title))
        item.content(entry.html, type="html")
        item.category(term=entry.kind)
        item.published(entry.date)
        item.updated(entry.date)
        if entry.link:
            item.link(href=entry.link, rel="alternate")
        element = item.atom_entry() if fmt == "atom" else item.rss_entry()
        yield etree.tostring(element, pretty_print=True, encoding="unicode")
    yield from tail


def _json_feed(info: FeedInfo, entries: Iterator[FeedEntry]) -> Iterator[str]:
    home = link_target(info.link)
    feed = {
        "version": "https://jsonfeed.org/version/1.1",
        "title": _title(info),
        **({"home_page_url": home} if home else {}),
    }
    yield json_text(feed).removesuffix("}") + ', "items": '
    yield from json_array(
        {
            "id": entry.id,
            **({"url": entry.link} if entry.link else {}),
            "title": entry.title,
            "content_html": entry.html,
            "date_published": timestamp(entry.date),
            "tags": [entry.kind],
            **({"_watcher": {"parts": entry.parts}} if entry.parts else {}),
        }
        for entry in entries
    )
    yield "}\n"


def feed_info(watch: StoredWatch) -> FeedInfo:
    link = shown_url(main_url(watch.settings))
    return FeedInfo(watch.first_id, watch.id, link, watch.created_at, {watch.id: watch.first_id})
