"""Sitemaps in every form that sites serve, told apart by content and read as a stream."""

import codecs
import html
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from xml.parsers import expat

from w3lib.encoding import html_body_declared_encoding, read_bom

from watcher.errors import UnreadableError
from watcher.urls import MAX_URL_LENGTH, resolve

# The protocol allows 50 MB and 50,000 addresses.
MAX_INFLATED_BYTES = 256 * 1024 * 1024
MAX_ADDRESSES = 1_000_000
MAX_GZIP_LAYERS = 4
MAX_DEPTH = 200
MAX_TAG_CHARACTERS = 1_000_000

_CHUNK = 64 * 1024
_GZIP = b"\x1f\x8b"
_CUT_OFF = "it is cut off"
_ROOT = re.compile(
    r"<!--.*?(?:-->|\Z)|(?P<page><(?:!doctype\s+html|html|head|body)[\s>])"
    r"|<(?:[\w.-]+:)?(?P<root>urlset|sitemapindex|rss|rdf|feed)[\s/>]",
    re.I | re.S | re.A,
)
_HTML_TAG = re.compile(r"<(meta|script|title|div|p|h1|a|br)[\s/>]", re.I)
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_AMPERSAND = re.compile(r"&(?:(amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});)?")
_OTHER_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)[A-Za-z_][\w.-]*;")
_PLAIN_ROOT = re.compile(r'<urlset(?:[ \t\r\n]++(?!xml:base)[\w:]++="[^"<]*+")*+[ \t\r\n]*+>', re.A)
_PLAIN_ENTRY = re.compile(
    r"[ \t\r\n]*+<url>\s*+<loc>([^<>&\s]{1,4000}+)</loc>\s*+"
    r"(?:<(lastmod|changefreq|priority)>[^<>]*+</\2>\s*+)*+</url>"
)
_ENTRY_NAMES = {
    "urlset": ("url", "sitemap"),
    "sitemapindex": ("url", "sitemap"),
    "rss": ("item",),
    "rdf": ("item",),
    "feed": ("entry",),
}


class NotASitemapError(UnreadableError):
    """A web page came instead, as it does from sites that answer every address."""


@dataclass(frozen=True, slots=True)
class Sitemap:
    """`problem` is a short reason, in lower case, when the sitemap was faulty but not useless."""

    pages: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    problem: str | None = None


def parse_sitemap(body: bytes, url: str) -> Sitemap:
    """The pages and further sitemaps listed in `body`, which was served from `url`."""
    listed = _Listed(url)
    try:
        _read(_decoded(_unpacked(body)), listed)
    except _StoppedError as stop:
        listed.problem = str(stop)
    if listed.problem and not listed.pages and not listed.children:
        raise UnreadableError(listed.problem)
    listed.children.pop(resolve("", url) or url, None)
    return Sitemap(tuple(listed.pages), tuple(listed.children), listed.problem)


class _StoppedError(Exception):
    """Nothing after this point can be read."""


@dataclass(slots=True)
class _Listed:
    url: str
    pages: dict[str, None] = field(default_factory=dict)
    children: dict[str, None] = field(default_factory=dict)
    problem: str | None = None

    def add(self, address: str | None, *, is_child: bool = False) -> None:
        if address is None:
            self.problem = self.problem or "it lists something that is not a web address"
            return
        if len(self.pages) + len(self.children) >= MAX_ADDRESSES:
            raise _StoppedError(f"it lists over {MAX_ADDRESSES:,} addresses")
        (self.children if is_child else self.pages)[address] = None


def _unpacked(body: bytes) -> Iterator[bytes]:
    chunks: Iterator[bytes] = (body[at : at + _CHUNK] for at in range(0, len(body), _CHUNK))
    for _ in range(MAX_GZIP_LAYERS + 1):
        first = next(chunks, b"")
        chunks = chain([first], chunks)
        if not first.startswith(_GZIP):
            return chunks
        chunks = _inflated(chunks)
    raise _StoppedError("it is gzipped too many times")


def _inflated(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Unlike the gzip module, this gives all that came before a cut."""
    inflater, size = zlib.decompressobj(wbits=31), 0
    for chunk in chunks:
        while chunk:
            if inflater.eof:
                if not _GZIP.startswith(chunk[:2]):
                    return
                inflater = zlib.decompressobj(wbits=31)
            try:
                data = inflater.decompress(chunk, _CHUNK)
            except zlib.error:
                raise _StoppedError("its gzip data is damaged") from None
            size += len(data)
            if size > MAX_INFLATED_BYTES:
                raise _StoppedError(f"it inflates to over {MAX_INFLATED_BYTES >> 20} MB")
            if data:
                yield data
            chunk = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if not inflater.eof:
        raise _StoppedError(_CUT_OFF)


def _decoded(chunks: Iterator[bytes]) -> Iterator[str]:
    first = next(chunks, b"")
    marked, bom = read_bom(first)
    # Never a guess: the protocol says UTF-8, and one stray byte must not change every address.
    encoding = marked or html_body_declared_encoding(first.lstrip()) or "utf-8"
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    for chunk in chain([first.removeprefix(bom or b"")], chunks):
        try:
            yield _CONTROL.sub("", decoder.decode(chunk))
        except UnicodeError:
            raise _StoppedError("it is not in the encoding that it names") from None


def _read(chunks: Iterator[str], listed: _Listed) -> None:
    head = next(chunks, "")
    tag = next((tag for tag in _ROOT.finditer(head) if tag["page"] or tag["root"]), None)
    if tag and tag["root"]:
        # Starting at the root leaves out stray output before it, and any DTD.
        rest = _after_plain_entries(head[tag.start() :], chunks, listed)
        _XmlReader(listed, tag["root"].lower()).read(chain(rest, chunks))
        return
    if tag or _HTML_TAG.search(head):
        raise NotASitemapError("it is a web page, not a sitemap")
    if not head.lstrip().startswith("<"):
        _read_lines(chain([head], chunks), listed)
    if not listed.pages:
        raise UnreadableError("it is not a sitemap or a feed" if head.strip() else "it is empty")


def _after_plain_entries(text: str, chunks: Iterator[str], listed: _Listed) -> Iterator[str]:
    """Takes the leading entries that need no XML parser, which is slow. Yields the text around."""
    if root := _PLAIN_ROOT.match(text):
        yield root[0]
        chunks, text = chain([text[root.end() :]], chunks), ""
        for chunk in chunks:
            text, at = text + chunk, 0
            while entry := _PLAIN_ENTRY.match(text, at):
                listed.add(resolve(listed.url, entry[1]))
                at = entry.end()
            text = text[at:]
            # Only one unfinished entry may wait, as the next chunk may prove to be damaged.
            if "</url>" in text or text.count("</") > 4 or len(text) > _CHUNK:
                break
    yield text


def _read_lines(chunks: Iterator[str], listed: _Listed) -> None:
    unfinished = ""
    for chunk in chain(chunks, ["\n"]):
        *lines, unfinished = re.split(r"[\r\n]+", unfinished + chunk)
        unfinished = unfinished[: MAX_URL_LENGTH + 1]
        for line in map(str.strip, lines):
            if line and not line.startswith("#"):
                listed.add(resolve("", line))


class _XmlReader:
    """Takes one address from each entry. Namespaces are often wrong, so only prefixes count."""

    def __init__(self, listed: _Listed, root: str) -> None:
        self._listed = listed
        self._entry_names = _ENTRY_NAMES[root]
        self._bases = [listed.url]  # One for each open element, and one for the file.
        self._is_complete = False
        self._entry = ""
        self._entry_depth = 0
        self._has_address = False
        self._fallback = ""
        self._collecting = ""
        self._text = ""

    def read(self, chunks: Iterator[str]) -> None:
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._characters
        unparsed, position, is_at_end = 0, 0, False
        try:
            for chunk in chunks:
                # The parser sees no references, so a bare & cannot stop it and no entity expands.
                parser.Parse(chunk.replace("&", "&amp;"), False)
                # With each chunk it reads an unfinished tag from its start again.
                # Newer ones put that off, and then give -1 for their position.
                unparsed = 0 if parser.CurrentByteIndex > position else unparsed + len(chunk)
                position = max(position, parser.CurrentByteIndex)
                if unparsed > MAX_TAG_CHARACTERS:
                    raise _StoppedError("its XML has a tag or comment that is too long")
            is_at_end = True
            parser.Parse("", True)
        except expat.ExpatError as error:
            if not self._is_complete:
                broken = f"its XML is broken: {expat.ErrorString(error.code)}"
                raise _StoppedError(_CUT_OFF if is_at_end else broken) from None

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        base = self._bases[-1]
        if "xml:base" in attributes:
            base = resolve(base, attributes["xml:base"]) or base
        self._bases.append(base)
        depth = len(self._bases)
        if depth > MAX_DEPTH:
            raise _StoppedError("its XML is nested too deeply")
        prefix, _, local = name.lower().rpartition(":")
        if not self._entry and local in self._entry_names:
            self._entry, self._entry_depth = name.lower(), depth
            self._has_address, self._fallback = False, attributes.get("rdf:about", "")
            # Some sitemaps put the address straight into the entry.
            self._collecting, self._text = local if local in ("url", "sitemap") else "", ""
            return
        self._collecting = self._text = ""
        is_field = depth == self._entry_depth + 1 and prefix == self._entry.rpartition(":")[0]
        if self._entry and is_field:
            self._start_field(local, attributes)

    def _start_field(self, name: str, attributes: dict[str, str]) -> None:
        if name == "link" and "href" in attributes:
            if self._entry.endswith("entry") and attributes.get("rel", "alternate") == "alternate":
                self._take(attributes["href"])
        elif name in ("loc", "link") or (
            name == "guid" and attributes.get("isPermaLink", "").lower() != "false"
        ):
            self._collecting = name

    def _characters(self, text: str) -> None:
        if self._collecting and len(self._text) < _CHUNK:
            self._text += text

    def _end(self, _name: str) -> None:
        if self._collecting == "guid":
            self._fallback = self._text
        elif self._collecting:
            self._take(self._text)
        self._collecting = ""
        if self._entry and len(self._bases) == self._entry_depth:
            if self._fallback and resolve("", self._fallback):
                self._take(self._fallback)
            self._entry = ""
        self._bases.pop()
        self._is_complete = len(self._bases) == 1

    def _take(self, text: str) -> None:
        if self._has_address or not text.strip():
            return
        self._has_address = True
        address = None
        if "&" not in text:
            address = resolve(self._bases[-1], text)
        elif not _OTHER_ENTITY.search(text):
            address = resolve(self._bases[-1], _AMPERSAND.sub(self._unescaped, text))
        self._listed.add(address, is_child=self._entry.endswith("sitemap"))

    def _unescaped(self, reference: re.Match[str]) -> str:
        if not reference[1]:
            self._listed.problem = self._listed.problem or "an address holds a bare &"
        return html.unescape(reference[0])
