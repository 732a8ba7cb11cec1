"""Cuts serialised HTML into blocks.

Walking the tree node by node is several times slower than parsing it. The serialised tree is
well formed, so this visits only its block-level tags, and a block's markup is a slice.
"""

import re

from msgspec.structs import replace

from watcher.content.html.attaching import Wordless
from watcher.content.html.inline import (
    CELL,
    HREF,
    PICTURE,
    TAG,
    UP_TO_HREF,
    Addresses,
    hidden_words,
    picture_of,
    text_of,
    unescape,
)
from watcher.content.html.layout import IGNORE_SELECTOR, Region, block_slot
from watcher.content.html.selecting import SelectorMark, SelectorMarks, without_marks
from watcher.records import CELL_SEPARATOR, Block, BlockKind

_BLOCK_NAMES = (
    "p|d(?:iv|[dtl]|etails|ialog|ir)|l(?:i|egend)|[uo]l|h(?:[1-6r]|eader|group)|pre"
    "|t(?:[rdh]|able|body|head|foot|extarea)|b(?:r|lockquote|ody)|s(?:ection|ummary|elect|earch)"
    "|a(?:rticle|side|ddress)|n(?:av|oscript)|m(?:ain|enu|arquee)|c(?:enter|aption)"
    "|f(?:ooter|orm|ieldset|igure|igcaption)|opt(?:ion|group)"
)
_BOUNDARY = re.compile(rf"<(/?+)(?!a[ >]|span|code)({_BLOCK_NAMES}|[a-z]++-[\w-]++)( [^>]*+)?>\s*+")
_BREAK_IN_CELL = re.compile(r"</?(?:p|div|br|li|[uod]l|d[dt]|option|h[1-6]|pre)(?: [^>]*)?>")
_EMPTY_DIV = re.compile(r"<div( [^>]*+)>\s*+</div>")
_LINE_IN_CELL = re.compile(r"<(?:p|br|li|div)[ >]")
_SIGN_OF_LAYOUT = re.compile(
    r"<(?:table|h[1-3]|nav|aside|header|footer|main|article|marquee)[ >]"
    r'|<td [^>]*(?:class|id)="[^"]*(?:nav|menu|sidebar|footer)'
)
_BUTTON_INPUT = re.compile(
    r'<input(?=[^>]* type="(?i:submit|button|reset)")(?=[^>]* value="([^"<>]+)")( [^>]*)>'
)
_CLICKABLE = re.compile(r"<(?:a |button)[^>]*+>((?:[^<]++|<(?!/a>|/button>))*+)")
_STRUCK = re.compile(r"<(del|s|strike)(?: [^>]*)?>(.*?)(?:</\1>|$)", re.S)
_LONE_LINK = re.compile(
    rf'(<a{UP_TO_HREF}"([^"]*+)"[^>]*+>(?:<code[^>]*+>)?([^<]++)(?:</code>)?</a>)\s*+'
)
_PERMALINK_SIGNS = ("¶", "#", "§", "🔗")
_PERMALINK = re.compile(r">[¶#§🔗]</a>(?=\s*$)")
_TOUCHING_CONTROLS = re.compile(r"(?:(?<=</a>)|(?<=</button>)|(?<=</label>))<(?=a |button|label)")
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_MOST_LINES_A_CELL = 4
# Looking a member up in an enum is slow, for something done several times a block.
_PARAGRAPH, _HEADING = BlockKind.PARAGRAPH, BlockKind.HEADING
_ITEM, _CODE, _ROW = BlockKind.ITEM, BlockKind.CODE, BlockKind.ROW


class Splitter:
    def __init__(self, addresses: Addresses, marks: SelectorMarks | None) -> None:
        self.blocks: list[Block] = []
        self.link_lengths: list[int] = []
        self.regions: list[Region] = []
        self.wordless: list[Wordless] = []
        self._addresses = addresses
        self._marks = marks
        self._open = Region("", "", None, 0)
        self._open_link = ""
        self._headers: dict[Region, tuple[str, ...]] = {}

    def split(self, html: str) -> None:
        start = position = 0
        search = _BOUNDARY.search
        while match := search(html, position):
            closing, tag, attributes = match.groups("")
            end, position = match.span()
            if "-" in tag and self._is_inline(tag, closing):
                continue
            if start < end and not (html[start] == "<" and self._add_lone_link(html, start, end)):
                self._add_run(html[start:end], _PARAGRAPH)
            if closing:
                if (region := self._open).tag == tag and region.parent:
                    region.end, self._open = len(self.blocks), region.parent
            elif tag != "br" and tag != "hr":
                self._open = Region(tag, attributes, self._open, len(self.blocks))
                self.regions.append(self._open)
                if tag == "tr":
                    position = self._read_row(html, position)
                elif tag == "pre" or tag in _LEVELS:
                    position = self._read_whole(html, html.index(">", end) + 1, tag)
            start = position

    def _is_inline(self, tag: str, closing: str) -> bool:
        """A custom element is a container, except within a line of text."""
        return self._open.tag != tag if closing else self._open.tag in ("p", "li", "dd", "dt")

    def _read_whole(self, html: str, start: int, tag: str) -> int:
        """A heading or a code block is one block, unless it was left open around others."""
        end = html.find(f"</{tag}>", start)
        if end < 0:
            return start
        inner = html[start:end]
        if tag == "pre":
            if "<pre" in inner:
                return start
            self._add_run(_BREAK_IN_CELL.sub("\n", inner), BlockKind.CODE)
        elif len(_LINE_IN_CELL.findall(inner)) > 2 or _SIGN_OF_LAYOUT.search(inner):
            return start
        else:
            self._add_run(_BREAK_IN_CELL.sub(" ", inner), BlockKind.HEADING)
        return end

    def _read_row(self, html: str, start: int) -> int:
        """A row of data is one block. A row that lays the page out is only a container."""
        table = self._open
        while table.tag != "table" and table.parent:
            table = table.parent
        end = html.find("</tr>", start)
        if end < 0:
            return start
        inner = html[start:end]
        if 'role="presentation"' in table.attributes or _SIGN_OF_LAYOUT.search(inner):
            return start
        cells = len(CELL.findall(inner))
        header = self._headers.get(table)
        if cells < 2:
            return start
        if not header and len(_LINE_IN_CELL.findall(inner)) > _MOST_LINES_A_CELL * cells:
            return start
        if "</div>" in inner:
            inner = _EMPTY_DIV.sub(r" <icon\1></icon> ", inner)
        inner = _BREAK_IN_CELL.sub(" ", inner)
        in_head = self._open.parent is not None and self._open.parent.tag == "thead"
        if in_head or "<td" not in inner or (header is None and _is_all_bold(inner)):
            header = tuple(text_of(cell) for cell in CELL.split(without_marks(inner))[1:])
        self._headers[table] = header or ()
        self._add_run(inner, _ROW, header or ())
        return end

    def _add_lone_link(self, html: str, start: int, end: int) -> bool:
        """A third of all runs are one link and no more, which a single pattern can read."""
        match = _LONE_LINK.fullmatch(html, start, end)
        if not match or self._open_link or self._marks:
            return False
        markup, href, words = match.groups()
        text = text_of(words)
        if not text or text in _PERMALINK_SIGNS:
            return False
        link = self._addresses.link(unescape(href))
        hidden = hidden_words(markup) if "hid" in markup or "none" in markup else ""
        links = (link,) if link else ()
        self._place(_PARAGRAPH, text, len(text), links, markup, self._addresses.base, hidden)
        return True

    def _add_run(self, run: str, kind: BlockKind, header: tuple[str, ...] = ()) -> None:
        if self._open_link and run.startswith("</a>"):
            run = run.removeprefix("</a>")  # The next card's picture is not in this card's link.
        elif self._open_link:
            run = self._open_link + run
        elif kind is _PARAGRAPH and self._marks is None and "<" not in run:
            if text := text_of(run):  # plain words, with nothing more to read
                self._place(kind, text)
            return
        opened = run.rfind("<a ")
        # A link may be wrapped around several blocks; each of them gets it.
        is_open = opened >= 0 and run.find("</a>", opened) < 0
        self._open_link = run[opened : run.find(">", opened) + 1] if is_open else ""
        if self._marks is None:
            self._add_block(run, kind, header)
            return
        for mark, part in self._marks.divide(run):
            is_cut_out = kind is _ROW and not CELL.search(part)
            self._add_block(part, _PARAGRAPH if is_cut_out else kind, header, mark)

    def _add_block(
        self, run: str, kind: BlockKind, header: tuple[str, ...], mark: SelectorMark | None = None
    ) -> None:
        if "<input" in run:
            run = _BUTTON_INPUT.sub(r" <button\2>\1</button> ", run)
        if "a><a " in run or "</button><" in run or "</label><" in run:
            run = _TOUCHING_CONTROLS.sub(" <", run)
        text = text_of(run) if kind is _PARAGRAPH else _text(run, kind)
        if text.endswith(_PERMALINK_SIGNS) and "</a>" in run:
            run = _PERMALINK.sub("></a>", run)
            text = _text(run, kind)
        markup = run.strip() if "<" in run and kind is not _CODE else ""
        links: tuple[str, ...] = ()
        images: tuple[str, ...] = ()
        base, link_length = "", 0
        if "<" in run and (
            "src=" in run or "srcset=" in run or "data-original=" in run or "<object" in run
        ):
            found = (picture_of(tag, self._addresses) for tag in PICTURE.findall(run))
            pictures = list(filter(None, found))
            images, base = tuple(address for address, _ in pictures), self._addresses.base
            text = text or " ".join(alt for _, alt in pictures if alt)
        if not text and not images:
            if markup and not (mark is SelectorMark.IGNORE or kind is _ROW):
                self.wordless.append((self._open, len(self.blocks), markup))
            return
        if "<a " in run or "<button" in run:
            link, base = self._addresses.link, self._addresses.base
            links = tuple([to for href in HREF.findall(run) if (to := link(unescape(href)))])
            link_length = _link_length(run, markup, text, has_images=bool(images))
        hidden = hidden_words(markup) if "hid" in run or "none" in run else ""
        self._place(kind, text, link_length, links, markup, base, hidden)
        has_struck = "</del>" in run or "</s>" in run or "</strike>" in run
        struck = _STRUCK.findall(run) if has_struck else ()
        if images or header or mark or struck:  # Most blocks have none of these.
            self.blocks[-1] = replace(
                self.blocks[-1],
                images=images,
                header=header,
                struck=text_of(" ".join(words for _, words in struck)),
                pinned=mark is SelectorMark.CONTENT,
                chrome=IGNORE_SELECTOR if mark is SelectorMark.IGNORE else "",
            )

    def _place(
        self,
        kind: BlockKind,
        text: str,
        link_length: int = 0,
        links: tuple[str, ...] = (),
        markup: str = "",
        base: str = "",
        hidden: str = "",
    ) -> None:
        """Adds a block. The element that holds it decides its kind, level and slot."""
        holder, level = self._open, 0
        slot = block_slot(holder.tag, holder.attributes) if holder.attributes else holder.tag
        if holder.tag in _LEVELS and holder.start == len(self.blocks) and text:
            kind, level = _HEADING, _LEVELS[holder.tag]
        elif kind is _HEADING:
            kind = _PARAGRAPH
        elif kind is _PARAGRAPH and (holder.tag == "li" or _opens_an_item(holder)):
            kind = _ITEM
        self.blocks.append(
            Block(kind, text, links, slot, level=level, markup=markup, base=base, hidden=hidden)
        )
        self.link_lengths.append(link_length)


def _link_length(run: str, markup: str, text: str, *, has_images: bool) -> int:
    """How much of the text can be clicked."""
    if run.startswith("<a ") and run.find("</a>") in (-1, len(markup) - len("</a>")):
        return len(text)
    clickable = text_of(" ".join(_CLICKABLE.findall(run)))
    is_a_picture = not clickable and has_images and not text_of(run)
    return len(text) if is_a_picture else min(len(clickable), len(text))


def _text(run: str, kind: BlockKind) -> str:
    if kind is _ROW:
        cells = [text_of(cell) for cell in CELL.split(run)[1:]]
        return CELL_SEPARATOR.join(cells) if any(cells) else ""
    if kind is _CODE:
        return unescape(TAG.sub("", run)).rstrip().lstrip("\n")
    return text_of(run)


def _opens_an_item(holder: Region) -> bool:
    parent = holder.parent
    return parent is not None and parent.tag == "li" and parent.start == holder.start


def _is_all_bold(row: str) -> bool:
    return all("<b>" in cell or "<strong" in cell for cell in CELL.split(row)[1:])
