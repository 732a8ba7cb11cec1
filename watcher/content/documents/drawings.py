"""Reads SVG: its words as text, and its shapes by their digest."""

import hashlib
from collections.abc import Iterator

from lxml import etree

from watcher.content.documents.data import check_size
from watcher.content.documents.xml_tree import local_name, parse_leniently
from watcher.errors import DamagedError
from watcher.records import Block, BlockKind, Document, Format

_SVG = "{http://www.w3.org/2000/svg}"
_UNSEEN = ("metadata", "title", "desc", "script")


def read_drawing(text: str) -> Document:
    check_size(blocks=text.count("<"), characters=len(text))
    if "svg>" not in text[text.rfind("</") :] and not text.rstrip().endswith("/>"):
        raise DamagedError("the picture is damaged or cut short")
    elements = list(_drawn(parse_leniently(text.lstrip().encode(errors="replace"))))
    # An editor may number the ids anew each time it saves.
    ids = {name: f"#{n}" for n, name in enumerate(filter(None, (e.get("id") for e in elements)))}
    shapes, lines = hashlib.sha256(), []
    for element in elements:
        name, words = local_name(element.tag), ""
        if name in ("text", "foreignObject", "style"):
            words = " ".join(" ".join(map(str, element.itertext())).split())
        if words and name != "style":
            lines.append(Block(BlockKind.PARAGRAPH, words))
        values = sorted(
            (local_name(key), ids.get(value.removeprefix("url(").strip("#)"), value.split()))
            for key, value in element.items()
            if isinstance(key, str) and isinstance(value, str)
            if key.endswith("}href") or not (key.startswith(("{", "data-")) or key == "id")
        )
        shapes.update(ascii((name, values, words if name == "style" else "")).encode())
    drawing = Block(
        BlockKind.BYTES, f"The drawing's shapes and colours ({shapes.hexdigest()[:16]})"
    )
    return Document(format=Format.TEXT, blocks=(*lines, drawing))


def _drawn(element: etree._Element) -> Iterator[etree._Element]:
    """Without what an editor notes for itself, in a namespace of its own."""
    tag = element.tag if isinstance(element.tag, str) else "{"
    if not (name := tag.removeprefix(_SVG)).startswith("{") and name not in _UNSEEN:
        yield element
        for child in element:
            yield from _drawn(child)
