"""Decodes a source, tells its format from its bytes, and hands it to that format's reader."""

import codecs
import re

from msgspec.structs import replace
from w3lib.encoding import (
    html_body_declared_encoding,
    html_encoding,
    http_content_type_encoding,
    read_bom,
)

from watcher.content.documents.data import check_size, data_document
from watcher.content.documents.json_text import parse_json
from watcher.content.documents.opaque import ENCRYPTED, NO_TEXT, read_opaque
from watcher.content.gzipped import gunzipped
from watcher.content.html.layout import Layout, OnParse
from watcher.content.html.selecting import Selectors
from watcher.content.patterns import deferred
from watcher.errors import TooLargeError, UnreadableError
from watcher.file_types import is_picture_type
from watcher.records import Block, BlockKind, Document, Format, Source

_KEEP_BYTES = "watcher-keep-bytes"
_SAMPLE_BYTES = 200_000
# Browsers read GBK as GB18030. Python has no codec for the other two.
_CODECS = {"gbk": "gb18030", "replacement": "utf-8", "x-user-defined": "utf-8"}

_SNIFFED_LENGTH = 4096
_PROLOGUE = r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+"
_WHOLE_PAGE = deferred(rf"{_PROLOGUE}<(?:!doctype\s+html|html|head|body)[\s>]", re.I | re.S)
_HTML_TAG = deferred(
    r"<(?:!doctype|html|head|body|title|meta|script|style|p|div|span|a|b|i|br|h[1-6]|table|[uo]l"
    r"|li|pre|img|main|nav|header|footer|section|article|form|font|center|frameset|iframe)[\s>/]",
    re.I,
)
_XML_START = deferred(rf"<\?xml|{_PROLOGUE}<(?:rss|feed|rdf:RDF|urlset|sitemapindex)[\s>]", re.S)
_JSON_START = deferred(r"[\s\ufeff]*[\[{]")
_FEED_ROOT = (
    r"(?P<root><(?:rss[\s>]|rdf:RDF\s[^>]*?(?:purl\.org/rss/1|my\.netscape\.com)"
    r"|(?:\w+:)?feed(?:\s[^>]*?(?:/2005/Atom|/atom/ns)|(?:\s[^>]*)?>(?=.*?<entry[\s>]))))"
)
_XML_PROLOGUE = r"(?:[\s\ufeff]|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+"
_FEED = deferred(_XML_PROLOGUE + _FEED_ROOT, re.S)
_DRAWING = deferred(rf"{_XML_PROLOGUE}<svg\s[^>]*?xmlns=", re.S)
_CALENDAR = deferred(r"[\s\ufeff]*BEGIN:VCALENDAR\s", re.I)
_FOLD = deferred(rb"\r?\n[ \t]")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_OFFICE = "EncryptedPackage".encode("utf-16-le")
# The name of a part in the header of a zip's member, or the type that opens an OpenDocument.
_OFFICE_PART = deferred(
    rb"PK\x03\x04.{26}(?:\[Content_Types\]\.xml|_rels/\.rels|(?:word|xl|ppt)/[\w/]+\.xml"
    rb"|mimetype.{0,64}application/vnd\.oasis\.opendocument|content\.xml)",
    re.S,
)
# Zip (docx, xlsx, odt), the older office formats, RTF and gzip.
_BINARY_STARTS = (b"PK\x03\x04", _OLD_OFFICE, b"{\\rtf", b"\x1f\x8b")
_PICTURE_START = deferred(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,9}[\0-\x08\x80-\xff]|RIFF....WEBP|\0...ftypavi[fs]", re.S
)
_WIDE_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_CONTROL_BYTE = deferred(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def _keep_bytes(error: UnicodeError) -> tuple[str, int]:
    """`html_to_unicode` writes U+FFFD for every bad byte, so different words would look equal."""
    assert isinstance(error, UnicodeDecodeError)
    bad = error.object[error.start : error.end]
    return "".join(bytes([b]).decode("cp1252", "ignore") or f"\\x{b:02x}" for b in bad), error.end


codecs.register_error(_KEEP_BYTES, _keep_bytes)


def decode(source: Source) -> tuple[str, str]:
    """The text, and the encoding if it had to be guessed."""
    text, encoding, is_guess = _decoded(source)
    return text, encoding if is_guess else ""


def _decoded(source: Source) -> tuple[str, str, bool]:
    body, header = gunzipped(source).body, source.content_type
    encoding = html_encoding(header, body)
    is_guess = encoding != "utf-8" and not (
        read_bom(body)[0] or http_content_type_encoding(header) or html_body_declared_encoding(body)
    )
    codec = "utf-8" if is_guess and _is_mostly_utf8(body) else _CODECS.get(encoding, encoding)
    return body.decode(codec, _KEEP_BYTES).removeprefix("\ufeff"), codec, is_guess


def _is_mostly_utf8(body: bytes) -> bool:
    """One character cut in two is enough for w3lib to take a UTF-8 page for Windows-1252."""
    sample = body[:_SAMPLE_BYTES].decode(errors="replace")
    return len(re.findall(r"[^\x00-\x7f\ufffd]", sample)) > 4 * sample.count("\ufffd")


def reread(text: str, wrong: str, right: str) -> str:
    """Text that was decoded as `wrong`, as `right` would have read the same bytes."""
    try:
        return text.encode(wrong).decode(right, _KEEP_BYTES)
    except UnicodeError:
        return text


def extract(source: Source, selectors: Selectors, on_parse: OnParse | None = None) -> Layout:
    """Every visible block of the source. Only what `ignore_selectors` match is chrome so far."""
    source = gunzipped(source)
    if is_raster(source):
        from watcher.content.documents.pictures import read_picture

        return Layout.of(read_picture(source))
    if is_pdf(source.body):
        from watcher.content.documents.pdf import read_pdf

        return Layout.of(read_pdf(source))
    if is_office_file(source.body):
        from watcher.content.documents.office.reading import read_office

        return Layout.of(read_office(source))
    if source.body.startswith(_OLD_OFFICE) and _ENCRYPTED_OFFICE in source.body:
        return Layout.of(read_opaque(source, ENCRYPTED))
    if _is_binary(source):
        return Layout.of(read_opaque(source, NO_TEXT))
    text, encoding, is_guess = _decoded(source)
    is_html = _is_html(text, source.content_type)
    if document := (
        _read_json(text)
        or _read_drawing(text, source.content_type)
        or _read_feed(text, source, selectors)
        or _read_calendar(text, source, selectors)
        or _read_xml(text, source.content_type, is_html)
    ):
        layout = Layout.of(document)
    elif is_html:
        from watcher.content.html.parsing import read_html

        layout = read_html(text, source.url, selectors, encoding, on_parse)
    else:
        layout = Layout.of(_read_text(text))
    layout.fields = replace(layout.fields, guessed_encoding=encoding if is_guess else "")
    return layout


def is_raster(source: Source) -> bool:
    """Whether it is a picture made of pixels, or is sent as one."""
    kind = source.content_type.lower()
    return bool(_PICTURE_START.match(source.body)) or (is_picture_type(kind) and "svg" not in kind)


def is_pdf(body: bytes) -> bool:
    """A few stray bytes may come before a PDF. A page that only quotes `%PDF-` is not one."""
    start = body.find(b"%PDF-", 0, 1024)
    if start < 0 or body.startswith(_BINARY_STARTS):
        return False
    return not body[:start].strip(b"\xef\xbb\xbf \t\r\n") or b"%%EOF" in body[-32:]


def is_office_file(body: bytes) -> bool:
    """Also one that is cut short, and so has lost the list of its parts."""
    return body.startswith(b"PK\x03\x04") and _OFFICE_PART.search(body) is not None


def _is_binary(source: Source) -> bool:
    opening = source.body[:_SNIFFED_LENGTH]
    if opening.startswith(_BINARY_STARTS):
        return True
    if opening.startswith(_WIDE_MARKS) or re.search("utf-?(16|32)", source.content_type, re.I):
        return False
    # A page or a log may have a stray control character or two.
    controls = len(_CONTROL_BYTE.findall(opening))
    return controls > len(opening) / 50 and not _HTML_TAG.search(opening.decode("latin-1"))


def _read_json(text: str) -> Document | None:
    if not _JSON_START.match(text):
        return None
    check_size(characters=len(text))
    try:
        return data_document(parse_json(text), Format.JSON)
    except TooLargeError:
        raise
    except UnreadableError:
        return None


def _read_drawing(text: str, content_type: str) -> Document | None:
    if "html" in content_type.lower() or not _DRAWING.match(text[:_SNIFFED_LENGTH]):
        return None
    from watcher.content.documents.drawings import read_drawing

    return read_drawing(text)


def _read_feed(text: str, source: Source, selectors: Selectors) -> Document | None:
    opening = text[:_SNIFFED_LENGTH]
    # A script's warnings may come before the feed that it writes.
    may_have_warnings = opening.lstrip().startswith("<br") or "xml" in source.content_type.lower()
    start = max(opening.find("<?xml "), 0) if may_have_warnings else 0
    if not (match := _FEED.match(opening, start)):
        return None
    from watcher.content.documents.feeds import read_feed

    return read_feed(text, match.start("root"), source.url, selectors)


def _read_calendar(text: str, source: Source, selectors: Selectors) -> Document | None:
    if not _CALENDAR.match(text):
        return None
    from watcher.content.documents.calendars import read_calendar

    # A line may be folded between two bytes of one character.
    unfolded, _ = decode(Source(_FOLD.sub(b"", source.body), source.url, source.content_type))
    return read_calendar(unfolded, source.url, selectors)


def _read_xml(text: str, content_type: str, is_html: bool) -> Document | None:
    opening = text[:_SNIFFED_LENGTH].lstrip()
    if not opening.startswith("<") or _WHOLE_PAGE.match(opening):
        return None
    is_sent_as_xml = "xml" in content_type.lower() and "html" not in content_type.lower()
    if is_html and not is_sent_as_xml and not _XML_START.match(opening):
        return None
    from watcher.content.documents.xml_tree import parse_xml

    check_size(characters=len(text))
    tree = parse_xml(text)
    return None if tree is None else data_document(tree, Format.XML)


def _is_html(text: str, content_type: str) -> bool:
    """The Content-Type decides only when the text is not a whole page."""
    opening = text[:_SNIFFED_LENGTH]
    if _WHOLE_PAGE.match(opening):
        return True
    if "html" in content_type.lower():
        return opening.lstrip().startswith("<") or _HTML_TAG.search(text) is not None
    if content_type.lower().startswith("text/"):
        return False
    if opening.lstrip().startswith("<"):
        return _HTML_TAG.search(text) is not None
    return not content_type and re.search(r"</(?:body|html|p|div)>", text, re.I) is not None


def _read_text(text: str) -> Document:
    check_size(blocks=max(text.count("\n"), text.count("\r")), characters=len(text))
    lines = (line.rstrip() for line in text.splitlines())
    blocks = tuple(Block(BlockKind.CODE, line) for line in lines if line)
    return Document(format=Format.TEXT, blocks=blocks)
