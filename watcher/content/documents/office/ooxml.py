"""Reads Word, PowerPoint and Excel files."""

import re
from collections.abc import Iterator

from watcher.content.documents.office.archive import Archive, Element, attribute, broken
from watcher.content.documents.office.blocks import html_of, line, margins, with_pictures
from watcher.content.documents.office.text import Text, outline_level
from watcher.records import Block


def _read_text(files: Archive, main: str) -> Iterator[Block]:
    text = Text(files, main, _levels(files, main))
    for kind in ("footnote", "endnote", "comment"):
        for part in files.related(main, f"{kind}s"):
            for note in files.xml(part):
                key = f"{kind}Reference", attribute(note, "id")
                text.notes[key] = list(Text(files, part).blocks(note))
    yield from with_pictures(text.read(), text.pictures)
    parts = files.related(main, "header") + files.related(main, "footer")
    yield from margins(block for part in parts for block in Text(files, part).read())


def _levels(files: Archive, main: str) -> dict[str, int]:
    """A table of contents has -1. A style's id is in the writer's language, but not its name."""
    parts = files.related(main, "styles")
    styles = {attribute(s, "styleId"): s for p in parts for s in files.xml(p).iter("{*}style")}

    def level(style: Element | None, depth: int = 0) -> int:
        if style is None or depth > 9:
            return 0
        name = attribute(style.find("{*}name"), "val").lower()
        if match := re.fullmatch(r"title|heading (\d)|(toc|contents) \d", name):
            return -1 if match[2] else int(match[1] or 1)
        if style.find("{*}pPr/{*}outlineLvl") is not None:
            return outline_level(style)
        return level(styles.get(attribute(style.find("{*}basedOn"), "val")), depth + 1)

    return {name: level(style) for name, style in styles.items()}


def _read_slides(files: Archive, main: str) -> Iterator[Block]:
    layouts = set()
    for entry in files.xml(main).iterfind("{*}sldIdLst/{*}sldId"):
        part = files.target(main, attribute(entry, "id"))
        if part not in files.names:
            raise broken()
        text, slide = Text(files, part), files.xml(part)
        titles = _shapes(slide, "title", "ctrTitle")
        heading = line(html_of(text.blocks(titles)), level=2) or line("Untitled slide", level=2)
        for shape in titles:
            shape.clear()
        yield from with_pictures([*heading, *text.blocks(slide)], text.pictures)
        for notes in files.related(part, "notesSlide"):
            yield from Text(files, notes).blocks(_shapes(files.xml(notes), "body", None))
        for comments in files.related(part, "comments"):
            yield from Text(files, comments).read()
        layouts.update(files.related(part, "slideLayout"))
    masters = {master for layout in layouts for master in files.related(layout, "slideMaster")}
    shared = (Text(files, p).blocks(_shapes(files.xml(p), None)) for p in layouts | masters)
    yield from margins(block for blocks in shared for block in blocks)


def _shapes(slide: Element, *kinds: str | None) -> list[Element]:
    """Those that fill these kinds of placeholder. None stands for a shape that fills none."""
    found = ((shape, shape.find("{*}nvSpPr/{*}nvPr/{*}ph")) for shape in slide.iter("{*}sp"))
    return [s for s, ph in found if (None if ph is None else ph.get("type", "body")) in kinds]


def _read_sheets(files: Archive, main: str) -> Iterator[Block]:
    from watcher.content.documents.office.xlsx import read_sheets

    return read_sheets(files, main)


READERS = {"document": _read_text, "presentation": _read_slides, "workbook": _read_sheets}
