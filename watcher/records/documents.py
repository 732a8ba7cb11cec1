"""A page as watcher reads it: every visible block, in order."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from msgspec import Struct, msgpack

from watcher.records.changes import HeldBack
from watcher.records.facts import Fact
from watcher.records.resources import Embed

CELL_SEPARATOR = " | "


@dataclass(frozen=True)
class Source:
    """What a fetch returned, as far as reading it needs."""

    body: bytes
    url: str
    content_type: str = ""


class Format(StrEnum):
    HTML = "html"
    TEXT = "text"
    JSON = "json"
    XML = "xml"
    FEED = "feed"
    CALENDAR = "calendar"
    PDF = "pdf"
    OFFICE = "office"
    BINARY = "binary"


class BlockKind(StrEnum):
    HEADING = "heading"
    PARAGRAPH = "paragraph"
    ITEM = "item"
    ROW = "row"
    CODE = "code"
    FIELD = "field"
    FACT = "fact"
    BYTES = "bytes"
    """Stands for what could not be read as text, by its digest. It is never masked."""


NOT_TEXT = (BlockKind.FIELD, BlockKind.FACT, BlockKind.BYTES)


class Block(Struct, frozen=True, array_like=True, gc=False):
    """Blocks are stored as arrays, so a new field goes last."""

    kind: BlockKind
    text: str
    links: tuple[str, ...] = ()
    slot: str = ""
    """The element that holds it, as `tag.class`; for a field or a member, its name."""
    chrome: str = ""
    """The rule that labelled it chrome; empty for content."""
    menu_like: bool = False
    """In a run of short internal links that one page cannot prove to be a menu."""
    pinned: bool = False
    """Chosen by `content_selectors`, so that nothing may label it chrome."""
    level: int = 0
    """A heading's level, 1 to 6."""
    images: tuple[str, ...] = ()
    """The addresses of its pictures and embedded frames."""
    struck: str = ""
    """Those of its words that are struck through."""
    markup: str = ""
    """Its inline HTML; empty when it has none."""
    base: str = ""
    """The address that the links in `markup` are relative to."""
    header: tuple[str, ...] = ()
    """For a row, the text of its table's column headings."""
    path: tuple[str, ...] = ()
    """For a member of JSON or XML, the names that lead to it. In an entry, its title."""
    owner: str = ""
    """For a member, what tells its record from the others. It is part of what is compared."""
    hidden: str = ""
    """Those of its words that the markup hides."""
    folded: bool = False
    """In a tab, an accordion or a slide that is not the open one."""
    beside: str = ""
    """The HTML of the icons and controls that it labels, where they are not in `markup`."""
    classes: str = ""
    """Those of the small elements whose first words it holds."""
    fact: Fact | None = None
    """For the kind FACT, which only edits have."""


class Document(Struct, frozen=True, kw_only=True):
    format: Format
    title: str = ""
    h1: str = ""
    description: str = ""
    noindex: bool = False
    canonical: str | None = None
    hreflang: tuple[tuple[str, str], ...] = ()
    """Each language, and its address."""
    links: tuple[str, ...] = ()
    """Every address that a crawler may follow from here: resolved, once each, in order."""
    blocks: tuple[Block, ...] = ()
    cards: tuple[tuple[int, int], ...] = ()
    """The ranges of the blocks of elements or records that repeat side by side, outermost first."""
    numbered: tuple[tuple[tuple[int, int], ...], ...] = ()
    """For each numbered list, the first block and the number of each entry."""
    main_text: tuple[int, int] | None = None
    """The range of the blocks that the page is about, if that is plain."""
    facts: tuple[Fact, ...] = ()
    too_much: str = ""
    """What it has too much of for all its facts to be read, such as "offers"."""
    has_fact_markup: bool = False
    """It has markup that may state a price or stock, even if none was found there."""
    embeds: tuple[Embed, ...] = ()
    has_password_field: bool = False
    needs_browser: bool = False
    """It has a script other than for counting visits, a `<noscript>`, or a refresh."""
    is_patched: bool = False
    """Made from another capture's Document rather than parsed; see patching.py."""
    guessed_encoding: str = ""
    """Empty unless nothing said how the bytes were to be read."""

    def __reduce__(self) -> tuple[object, ...]:
        # Several times quicker than pickling each block.
        return _unpacked, (msgpack.encode(self),)

    @property
    def is_data(self) -> bool:
        return self.format in (Format.JSON, Format.XML) or self.has_entries

    @property
    def has_entries(self) -> bool:
        """Each of its cards is an entry of a feed, or an event."""
        return self.format in (Format.FEED, Format.CALENDAR)

    def is_beside_main_text(self, index: int | None) -> bool:
        """True too for a block that is not there."""
        return index is None or bool(self.main_text and index not in range(*self.main_text))

    def field_blocks(self) -> list[Block]:
        """What is compared apart from the body, as blocks."""
        fields = {"title": self.title, "h1": self.h1, "meta_description": self.description}
        return [Block(BlockKind.FIELD, text, slot=name) for name, text in fields.items()]


def _unpacked(packed: bytes) -> Document:
    return msgpack.decode(packed, type=Document)


def first_h1(blocks: Iterable[Block]) -> Block | None:
    """The page's own heading: an H1 in chrome is the site's name."""
    return next((block for block in blocks if block.level == 1 and not block.chrome), None)


class Outline(Struct, frozen=True, gc=False):
    title: str
    h1: str
    description: str
    canonical: str | None
    links: tuple[str, ...]
    content_hash: str
    """A digest of the words of the content, without chrome and fields."""
    embeds: tuple[Embed, ...] = ()
    too_much: str = ""
    lacks_facts: bool = False


def outline_of(document: Document) -> Outline:
    content = "\n".join([block.text for block in document.blocks if not block.chrome])
    return Outline(
        title=document.title,
        h1=document.h1,
        description=document.description,
        canonical=document.canonical,
        links=document.links,
        embeds=document.embeds,
        too_much=document.too_much,
        lacks_facts=not document.facts,
        content_hash=hashlib.sha256(content.encode(errors="replace")).hexdigest()[:32],
    )


ANCHOR_LENGTH = 60


@dataclass(frozen=True, slots=True)
class Item:
    """A record of a list that came, went or was edited."""

    kind: Literal["added", "edited", "removed"]
    title: str
    url: str | None
    text: str
    is_pushed_off: bool = False
    """It left the end of its list as others entered."""
    shares_a_line: bool = False
    """It is one of the links of a ticker."""
    facts: tuple[Fact, ...] = ()
    """Those of a product that is new to its list."""


@dataclass(frozen=True, slots=True)
class Edit:
    """One block that came (`old` is None), went (`new` is None) or was rewritten.

    The title, first H1, description and INDEXING_FIELDS are edits too, of blocks of kind FIELD.
    So are prices and stock, of kind FACT.
    """

    path: tuple[str, ...]
    old: Block | None
    new: Block | None
    section_kind: Literal["added", "removed", "edited"] = "edited"
    place: int = 0
    """Edits with no unchanged block between them share a place."""
    anchor: str = ""
    """The end of the text of the last unchanged content block before it."""
    positions: tuple[int | None, int | None] = field(default=(None, None), compare=False)
    """The indexes of `old` and `new` among their documents' blocks, where they are known."""
    is_beside_main_text: bool = field(default=False, compare=False)
    items: tuple[Item, ...] = field(default=(), compare=False)
    """Those that the blocks are part of. A removed one goes with `old`, an added one with `new`."""

    @property
    def facts(self) -> tuple[Fact | None, Fact | None]:
        return self.old.fact if self.old else None, self.new.fact if self.new else None


@dataclass(frozen=True, slots=True)
class MaskedEdit:
    """A span that a mask took was replaced by another."""

    rule: str
    old: str
    new: str
    edit: Edit
    """What is told if the mask is overruled."""


@dataclass(frozen=True, slots=True)
class Difference:
    edits: tuple[Edit, ...] = ()
    held: tuple[HeldBack, ...] = ()
    masked: tuple[MaskedEdit, ...] = ()
    """Those of the held edits that the page's history may overrule."""
    new_spans: tuple[str, ...] = ()
    """The spans of that kind which only the later document has."""
