"""Finds a change's items among the lines of its sections, so that each is shown once."""

import json
from collections import Counter, defaultdict, deque
from contextlib import suppress

from watcher.records import ItemChange
from watcher.report.lines import Line, Span, cell_texts, letters, line_text
from watcher.report.safety import link_target, one_line, printable, shown_url


class ItemFinder:
    """For the items of one kind. Give it the sections in their order.

    With `once`, an item that runs over several sections is found in the first alone.
    """

    def __init__(self, items: list[ItemChange], kind: str, *, once: bool = False) -> None:
        self._once, self._found = once, set[int]()
        self._items = [item for item in items if item["kind"] == kind]
        self._unseen = [Counter(map(letters, item["text"].split("\n"))) for item in self._items]
        self._holders: dict[str, deque[int]] = defaultdict(deque)
        for place, keys in enumerate(self._unseen):
            for key in keys:
                self._holders[key].append(place)

    def split(self, lines: list[Line]) -> tuple[list[tuple[ItemChange, list[Line]]], list[Line]]:
        """Each item with its lines, and then the lines that belong to none."""
        if not self._items:
            return [], lines
        found: dict[int, list[Line]] = defaultdict(list)
        rest: list[Line] = []
        pictures: list[Line] = []
        place = None
        for line in members(lines):
            if line.kind == "header":
                rest.append(line)
            elif not line_text(line):
                pictures.append(line)
            else:
                place = self._holder(self._key(line), place)
                if place is None or place in self._found:
                    rest += [*pictures, line]
                else:
                    found[place] += [*pictures, line]
                pictures = []
        (found[place] if place is not None and place in found else rest).extend(pictures)
        self._found.update(found if self._once else ())
        if not found:
            return [], lines
        return [(self._items[place], own) for place, own in found.items()], rest

    def _key(self, line: Line) -> str:
        """An item's text leaves out its row's serial number."""
        key = letters(line_text(line))
        if key in self._holders or line.kind != "row" or any(map(str.isalpha, cell_texts(line)[0])):
            return key
        return letters(" ".join(cell_texts(line)[1:]))

    def _holder(self, key: str, latest: int | None) -> int | None:
        holders = self._holders.get(key, deque())
        while holders and not self._unseen[holders[0]][key]:
            holders.popleft()
        if latest is not None and self._unseen[latest][key]:
            place = latest
        elif holders:
            place = holders[0]
        else:
            # An item holds only the opening of a long text.
            is_cut = latest is not None and self._items[latest]["text"].endswith("…")
            return latest if is_cut else None
        self._unseen[place][key] -= 1
        return place


def members(lines: list[Line]) -> list[Line]:
    """With a line for each line of code, and a JSON member's string without its quotes."""
    found = []
    for line in lines:
        if line.kind == "code":
            texts = line.cells[0][0].text.split("\n")
            found += [Line("code", [[Span(_unquoted(text))]]) for text in texts]
        else:
            found.append(line)
    return found


def _unquoted(text: str) -> str:
    name, opening, rest = text.partition(': "')
    with suppress(ValueError):
        return f"{name}: {printable(json.loads(opening[2:] + rest))}" if opening else text
    return text


def item_line(item: ItemChange, lines: list[Line]) -> Line:
    """The title, as a link, and below it whatever else the item's lines say."""
    title, href = one_line(item["title"]), link_target(item["url"] or "")
    said = [cell for line in lines for cell in _named_cells(line, title, href)]
    if len(lines) == 1 and lines[0].kind != "row" and title.rstrip("…") in line_text(lines[0]):
        spans, said = lines[0].cells[0], []
        if href and not any(span.href == href for span in spans):
            spans = [*spans, Span(f" {shown_url(href)}", href)]
    else:
        spans = [Span(title, href), *[Span(f" <{shown_url(href)}>", address=True)] * bool(href)]
    details = [span for cell in said for span in (Span(" · "), *cell)][1:]
    return Line("item", [[*spans, *[Span("\n")] * bool(details), *details]], "- ")


def _named_cells(line: Line, title: str, href: str) -> list[list[Span]]:
    """The cells that say more than the title and URL. A row's cells get their column names."""
    cells = []
    for place, (cell, text) in enumerate(zip(line.cells, cell_texts(line), strict=True)):
        value = text.partition(": ")[2] if line.kind == "code" else text
        is_known = value in (title, href) and all(span.href in ("", href) for span in cell)
        if cell and not (is_known and value):
            name = "".join(line.columns[place : place + 1])
            cells.append([Span(f"{name}: "), *cell] if name else cell)
    return cells
