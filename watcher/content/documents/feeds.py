"""Reads RSS and Atom as entries. Nothing is fetched, and no declared entity is expanded."""

import html
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from html.entities import html5
from typing import Any

import feedparser
from lxml import etree

from watcher.content.documents.data import check_size
from watcher.content.documents.entries import (
    PUBLISHED,
    UPDATED,
    Entry,
    attachments,
    document_of,
    field,
    paragraphs,
    timed_field,
    written,
)
from watcher.content.documents.xml_tree import local_name, parse_leniently
from watcher.content.html.inline import Addresses
from watcher.content.html.selecting import Selectors
from watcher.errors import TruncatedError
from watcher.records import Block, Document, Format
from watcher.text import one_line

_END = re.compile(r"</(?:channel|rss|(?:\w+:)?feed|rdf:RDF)\s*>")
_DECLARED = re.compile(r"<!ENTITY\s+([^\s%]+)")
_MISTAKE = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z))"
    r"|&(?!(?:amp|lt|gt|quot|apos);)(?:#?\w{1,32};)?|<(?![^\W\d]|[/!?])",
    re.S,
)
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_OFFSET = re.compile(r":\d\d(?:\.\d+)? ?([+-]\d\d:?\d\d)$")
_EXCERPT_LENGTH = 40
_MOST_ELEMENTS_WHEN_EMPTY = 60

# These are read by feedparser, or say nothing to a reader.
_STANDARD_ELEMENT = re.compile(
    "title|link|description|summary|content|encoded|guid|id|identifier|pub[Dd]ate|published|issued"
    "|created|date|updated|modified|edited|author|creator|contributor|category|subject|enclosure"
    "|source|comments"
)
# Comment counts, ratings, thumbnails and the notes that a generator makes for itself.
_BOOKKEEPING = re.compile(
    r"\{[^}]*(?:modules/slash|syndication/thread|wellformedweb|feedburner|com-wordpress"
    r"|yahoo\.com/mrss|itunes\.com|youtube\.com/xml|blogger\.com|schemas\.google\.com/(?:g|blogger)/)",
    re.I,
)


def read_feed(text: str, start: int, url: str, selectors: Selectors) -> Document | None:
    """`start` is where the root element opens. None if the file must be read in another way."""
    if any(f"{name};" not in html5 for name in _DECLARED.findall(text, 0, start)):
        return None  # Part of its text is in the declarations.
    check_size(characters=len(text), blocks=text.count("<", start) - text.count("</"))
    if not _END.search(text, start):
        raise TruncatedError("the feed is cut off before its end")
    # Without its prologue, it has no DTD and no encoding of its own.
    body = _MISTAKE.sub(_repaired, _NOT_XML.sub("", text[start:])).encode()
    root = parse_leniently(body)
    holders = (root, *root.iterchildren("{*}channel"))
    elements = [each for holder in holders for each in holder.iterchildren("{*}item", "{*}entry")]
    if not elements and root.xpath(f"count(//*) > {_MOST_ELEMENTS_WHEN_EMPTY}"):
        return None  # Its records have some other name.
    try:
        feed = feedparser.parse(
            io.BytesIO(body),  # It would take bytes or text for an address or a file's name.
            response_headers={"content-type": "application/xml; charset=utf-8"},
            resolve_relative_uris=False,
            sanitize_html=False,  # The HTML is only read, as a page's is.
        )
    except Exception:  # It has no error class, and trips over some misplaced elements.
        return None
    if len(elements) > len(feed.entries):
        return None
    links = Counter(entry.get("link") for entry in feed.entries)
    entries = []
    for index, entry in enumerate(feed.entries):
        title, link = _title(entry), entry.get("link", "")
        # feedparser takes any id for the link of an entry that has none.
        is_address = link != entry.get("id") or link.startswith(("http:", "https:"))
        address = Addresses(url).link(link) if link and is_address else None
        blocks = _blocks(entry, address or url, selectors)
        if len(elements) == len(feed.entries):
            blocks += _extensions(elements[index])
        identity = entry.get("id") or (link if link and links[link] == 1 else f"{link} {title}")
        entries.append(Entry(str(identity), title, address, blocks))
    about = _text(feed.feed.get("subtitle_detail"), url, selectors)
    return document_of(Format.FEED, _title(feed.feed), about, entries)


def _repaired(match: re.Match[str]) -> str:
    """After one stray `&`, feedparser would read every entry in a slightly different way."""
    return match[1] or html.escape(_NOT_XML.sub("", html.unescape(match[0])))


def _title(holder: Any) -> str:
    return " ".join(b.text for b in _text(holder.get("title_detail"), "", Selectors()) if b.text)


def _text(detail: Any, base: str, selectors: Selectors) -> list[Block]:
    if not detail:
        return []
    is_html = "html" in detail.get("type", "")
    return paragraphs(
        detail.get("value", ""), detail.get("base") or base, selectors, is_html=is_html
    )


def _blocks(entry: Any, base: str, selectors: Selectors) -> list[Block]:
    texts: list[Block] = []
    for detail in (*entry.get("content", ()), entry.get("summary_detail")):
        blocks = _text(detail, base, selectors)
        whole, opening = (" ".join(b.text for b in each) for each in (texts, blocks))
        # A summary is often only the start of the content.
        if not texts or opening[:_EXCERPT_LENGTH].rstrip(" .…[]") not in whole:
            texts += blocks
    authors = (each.get("name") or each.get("email", "") for each in entry.get("authors", ()))
    tags = (each.get("label") or each.get("term") or "" for each in entry.get("tags", ()))
    files = [
        each.get("href", "") for each in entry.get("links", ()) if each.get("rel") == "enclosure"
    ]
    media = (each for each in entry.get("media_content", ()) if each.get("medium") != "image")
    return [
        *texts,
        *_date(entry),
        *field("Author", ", ".join(dict.fromkeys(filter(None, authors)))),
        *field("Categories", ", ".join(sorted({*filter(None, tags)}))),
        *attachments([*files, *(each.get("url", "") for each in media)], base),
    ]


def _date(entry: Any) -> list[Block]:
    """In the feed's own time zone."""
    name = PUBLISHED if "published" in entry else UPDATED
    if name.lower() not in entry:
        return []
    given, parsed = str(entry[name.lower()]), entry.get(f"{name.lower()}_parsed")
    with suppress(ValueError, OverflowError, TypeError):
        moment = datetime(*parsed[:6]).replace(tzinfo=UTC)  # noqa: DTZ001
        if ":" not in given:
            return timed_field(name, written(moment.date()), moment, moment)
        if offset := _OFFSET.search(given):
            moment = moment.astimezone(datetime.strptime(offset[1], "%z").tzinfo)
        return timed_field(name, f"{written(moment)} ({moment:%Z})", moment, moment)
    return field(name, given)


def _extensions(entry: etree._Element) -> Iterator[Block]:
    """A price, a salary or a closing date. feedparser keeps only some of these elements' text."""
    for child in entry.iterchildren("{*}*"):
        if _STANDARD_ELEMENT.fullmatch(local_name(child.tag)) or _BOOKKEEPING.match(child.tag):
            continue
        for element in child.iter("{*}*"):
            text = one_line(" ".join([element.text or "", *(x.tail or "" for x in element)]))
            values = sorted(f"{local_name(k)} {v!s}" for k, v in element.attrib.items())
            yield from field(local_name(element.tag), ", ".join(filter(None, (text, *values))))
