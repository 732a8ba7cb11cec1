"""What a block's markup says beside its words, such as "disabled", and how to spell that out.

An *icon* is an element with no words, whose class, colour or label is all that it shows.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from watcher.content.html.classes import SCRAMBLED, stable_classes
from watcher.content.html.inline import CELL, PIXEL, attributes_of, escape, hides, text_of
from watcher.content.patterns import deferred
from watcher.records import CELL_SEPARATOR, Block, BlockKind

NO_WORDS = "\u2060"
"""An invisible label, for an icon or a control that has none."""

_BLANK = r"(?:[\s•■-◿★☆⬤]|&nbsp;)*+"
# In highlighted code, a span of the class "w" holds each space.
_END_OF_EMPTY_SPAN = re.compile(rf'">(?<!"w">){_BLANK}</span>')
_WRAPPER = re.compile(
    r'<(span|div|td)( class="[^>]*+)>(?=\s*+(?:<(i|span)(?: [^>]*+)?>\s*+</\3>'
    r"|<svg(?:[^<>]*+>\s*+<){1,12}?/svg>)\s*+</\1>)"
)
_ICON = deferred(
    r"<button[ >](?:[^<]++|<(?!/?button))*+|<a [^>]*+>(?:\s|<(?!/?a[ >])[^>]*+>)*+</a>"
    rf"|<(icon|wrapper|i|em|b|td|\w++-[\w-]++)( [^>]*+)>{_BLANK}(?=</\1>)"
    r"|<svg([^>]*+)>((?:\s|<(?!/?svg)[^>]*+>)*+)(?=</svg>)"
)
_SPRITE = deferred(r'href="[^"#]*#([^"]*)"')
_COLOUR = deferred(
    r"(?<![\w-])(?:background(?:-color)?|color|fill): ?(#?\w+(?:\([^()]*\))?) ?(?:;|!|$)"
)
# Sizes and margins ("mr-2"), styles for one kind of screen ("md:flex") and minified names.
_NO_STATE = deferred(r"-?[a-z]{1,2}-\d.*|.*:.*|[a-z]{2}_\w\w")
_CONTROL = deferred(
    r"<(input|button|option|optgroup|select|textarea|fieldset|progress|meter"
    r"|[\w-]++(?=[^>]* aria-[cd]))( [^>]*+)>([^<]*+)"
)
_PICTURE = deferred(r"<(?:img|area|input) [^>]*+>")
_SCRIPT = deferred(r"<su([bp])(?: [^>]*+)?>(?=[-−+]?\d|[a-z]<)")
_SPANNING_CELL = deferred(r'<t[dh]( [^>]*?span="[^>]*+)>(?:[^<]++|<(?!/t[dh]>))*+')
_MOST_ICONS_A_CELL = 5


class State(Enum):
    PICTURE = auto()
    CONTROL = auto()
    ICON = auto()
    SCRIPT = auto()
    """A superscript or a subscript."""
    SPAN = auto()


class Statement(NamedTuple):
    at: int
    """Where in the markup its words belong."""
    words: str


def rename_empty_spans(html: str) -> str:
    """The ends of spans are about to be dropped, so those with no words become `<icon>`."""
    # The state is often in the class of the element around an icon.
    html = _WRAPPER.sub(r"\g<0><wrapper\2></wrapper>", html)
    parts, position = [], 0
    for found in _END_OF_EMPTY_SPAN.finditer(html):
        start = html.rfind("<", position, found.start())
        if start >= 0 and html.startswith("<span ", start):
            inner = html[start + len("<span") : found.end() - len("</span>")]
            parts += [html[position:start], f"<icon{inner}</icon>"]
            position = found.end()
    return "".join((*parts, html[position:]))


def markup_of(block: Block) -> str:
    """With the icons and controls that stand beside it."""
    return (block.markup or escape(block.text)) + block.beside


def statements(block: Block, state: State) -> list[Statement]:
    markup = block.markup if state is State.PICTURE else markup_of(block)
    return list(_READERS[state](markup)) if "<" in markup else []


def spelled_out(block: Block, states: Iterable[State]) -> Block:
    """The block with these states in its text: "Add to basket (disabled)"."""
    found = sorted(
        (each.at, _wording(state, each)) for state in states for each in statements(block, state)
    )
    return with_words(block, found)


def with_words(block: Block, found: list[tuple[int, str]]) -> Block:
    """The block with more words, each at its place in the markup."""
    if not found:
        return block
    markup = markup_of(block)
    edges = [0, *(at for at, _ in found)]
    parts = (
        markup[start:at] + escape(words) for start, (at, words) in zip(edges, found, strict=False)
    )
    markup = "".join((*parts, markup[edges[-1] :]))
    cells = CELL.split(markup)[1:] if block.kind is BlockKind.ROW else [markup]
    return replace(block, text=CELL_SEPARATOR.join(map(text_of, cells)), markup=markup, beside="")


def _wording(state: State, statement: Statement) -> str:
    if state is State.SCRIPT:
        return statement.words
    name = f"{state.name.lower()}: " if state in (State.PICTURE, State.ICON) else ""
    return f" ({name}{statement.words}) "


def _pictures(markup: str) -> Iterator[Statement]:
    for found in _PICTURE.finditer(markup):
        values = attributes_of(found[0])
        alt = " ".join((values.get("alt") or values.get("title", "")).split())
        if alt and not PIXEL.search(found[0]):
            yield Statement(found.end(), alt)


def _controls(markup: str) -> Iterator[Statement]:
    for found in _CONTROL.finditer(markup):
        tag, values = found[1], attributes_of(found[2])
        kind = values.get("type", "").lower()
        is_box = kind in ("checkbox", "radio")
        is_disabled = "disabled" in values or values.get("aria-disabled") == "true"
        is_prompt = tag == "option" and values.get("value") == ""
        if kind == "hidden" or is_prompt or hides(found[2]):
            continue
        is_checked = (is_box and "checked" in values) or values.get("aria-checked") == "true"
        states = {"disabled": is_disabled, "checked": is_checked, "selected": "selected" in values}
        if tag in ("progress", "meter"):
            states[f"{values.get('value')} of {values.get('max', 1)}"] = "value" in values
        if words := ", ".join(name for name, holds in states.items() if holds):
            yield Statement(found.end(), words)


def _icons(markup: str) -> Iterator[Statement]:
    """An icon on a button or alone in a link names an action. A long row of icons is a chart."""
    cells: dict[int, list[Statement]] = defaultdict(list)
    counts: Counter[int] = Counter()
    cell = last = 0
    for found in _ICON.finditer(markup):
        if look := _look(found[2] or found[3] or "", found[4] or ""):
            cell += bool(CELL.search(markup, last, found.end()))
            # Within <i>, the words would be shown in italics.
            is_styled = found[1] in ("i", "em", "b")
            last = markup.index(">", found.end()) + 1 if is_styled else found.end()
            cells[cell].append(Statement(last, look))
            counts[cell] += found[1] != "wrapper"
    return (each for n, icons in cells.items() if counts[n] <= _MOST_ICONS_A_CELL for each in icons)


@lru_cache(maxsize=4096)
def class_names(attributes: str) -> str:
    """Those that may name a state. An attribute that is made for one counts as a class."""
    value = attributes_of(attributes).get
    words = _state_classes(value("class", "")), value("data-status"), value("data-state")
    return " ".join(filter(None, words))


@lru_cache(maxsize=4096)
def _state_classes(classes: str) -> str:
    """Elements whose ids differ still share their classes."""
    names = stable_classes(classes.split())
    return " ".join(n.lower() for n in names if not (SCRAMBLED.search(n) or _NO_STATE.fullmatch(n)))


@lru_cache(maxsize=1024)
def _look(attributes: str, drawing: str) -> str:
    if hides(attributes):
        return ""
    values = attributes_of(attributes)
    words = [
        class_names(attributes),
        *_SPRITE.findall(drawing),
        *_COLOUR.findall(values.get("style", "")),
        values.get("data-icon", ""),
        values.get("aria-label") or values.get("title", ""),
    ]
    return " ".join(dict.fromkeys(" ".join(words).split()))


def _scripts(markup: str) -> Iterator[Statement]:
    """Only a figure or one letter: "1st" and "®" mean the same when they are raised."""
    for found in _SCRIPT.finditer(markup):
        yield Statement(found.end(), "^" if found[1] == "p" else "_")


def _spans(markup: str) -> Iterator[Statement]:
    for found in _SPANNING_CELL.finditer(markup):
        values = attributes_of(found[1])
        for name, unit in (("colspan", "columns"), ("rowspan", "rows")):
            count = values.get(name, "").strip().lstrip("0")
            if count.isdecimal() and count != "1":
                yield Statement(found.end(), f"spans {count} {unit}")


_READERS: dict[State, Callable[[str], Iterator[Statement]]] = {
    State.PICTURE: _pictures,
    State.CONTROL: _controls,
    State.ICON: _icons,
    State.SCRIPT: _scripts,
    State.SPAN: _spans,
}
