"""The places on a page that a person may have meant, each with a selector."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from selectolax.lexbor import LexborNode

from watcher.config.credentials import HIDDEN
from watcher.config.redaction import Redactor
from watcher.config.schema import SelectorType, Target
from watcher.content.documents.json_text import parse_json
from watcher.content.formats import decode
from watcher.content.html.shell import is_html
from watcher.content.picking.elements import Elements, ancestors, cut, whole_amount
from watcher.content.picking.json_paths import json_values
from watcher.content.picking.proposing import Proposer
from watcher.content.picking.typed import folded, pattern_for
from watcher.content.selectors import Selection, select
from watcher.errors import UnreadableError, UsageError
from watcher.records import Record, Source

MOST_CHOICES = 12
NUMBER_ATTRIBUTE = "data-watcher-element"
_MOST_MATCHES = 500
_WIDER_CHOICES = 3
_NO_SECRETS = Redactor(())
_UP_TO_A_SECRET = re.compile(rf".*{re.escape(HIDDEN)}(?:-\d+)?")


@dataclass(kw_only=True)
class Choice(Record):
    selector: str
    selector_type: SelectorType
    value: str = ""
    """What the selector finds now."""
    label: str | None = None
    """A name for the value: its label on the page, or else the page's heading or title."""
    before: str = ""
    after: str = ""
    by_position: bool = False
    """No name or label was found, so it finds another value if the page is rearranged."""
    rank: int = 0
    """Lower is likelier: hidden or struck out last, the main content first, a whole value first."""
    wait_for: str | None = None
    """The target needs this, because scripts add the value."""
    render: str | None = None
    """The watch needs this, because scripts replace the value that is served."""


def value_of(source: Source, selector: str, kind: SelectorType | None = None) -> str | None:
    return select(
        source, Selection.of(Target(url=source.url, selector=selector, selector_type=kind))
    )


def choices_for_text(
    source: Source, typed: str, redactor: Redactor = _NO_SECRETS, *, is_part: bool = False
) -> list[Choice]:
    """The likeliest first."""
    pattern, (text, _) = pattern_for(typed), decode(source)
    if is_html(source):
        page = Elements(text)
        nodes = {node.mem_id: node for node in islice(page.holding(pattern), _MOST_MATCHES)}
        ranked = sorted(((_rank(page, x, pattern), x) for x in nodes.values()), key=lambda x: x[0])
        return _of_elements(source, page, ranked[:MOST_CHOICES], redactor, is_part)
    if source.body.startswith((b"%PDF", b"PK")) or "\0" in text:
        raise UsageError("A value cannot be picked in this kind of file; watch the whole file.")
    found = sorted(
        islice(_in_data(text, pattern, redactor), _MOST_MATCHES), key=lambda each: each.rank
    )
    return _with_values(source, found[:MOST_CHOICES])


def choices_for_selector(source: Source, selector: str) -> list[Choice]:
    kind = Selection.of(Target(url=source.url, selector=selector)).selector_type
    return _with_values(source, [Choice(selector=selector, selector_type=kind)])


def numbered(source: Source) -> str:
    """The page, with a number on each element by which `choices_for_element` knows it."""
    page = Elements(decode(source)[0])
    for number, node in enumerate(page.tree.css("*")):
        node.attrs[NUMBER_ATTRIBUTE] = str(number)
    return page.tree.html or ""


def choices_for_element(
    source: Source, number: int, redactor: Redactor = _NO_SECRETS, *, is_part: bool = False
) -> list[Choice]:
    """The element, and then larger parts of the page around it."""
    page = Elements(decode(source)[0])
    nodes = page.tree.css("*")
    if not 0 <= number < len(nodes):
        raise UsageError("The page has no such element; click on it again.")
    parts: dict[range, LexborNode] = {}
    for node in ancestors(whole_amount(nodes[number])):
        if node.tag not in ("html", "body") and page.span(node):
            parts.setdefault(page.span(node), node)
    return _of_elements(
        source, page, list(enumerate(parts.values()))[: _WIDER_CHOICES + 1], redactor, is_part
    )


def _rank(page: Elements, node: LexborNode, pattern: re.Pattern[str]) -> int:
    # A few words beside a value are its label or its unit. More are a sentence that mentions it.
    is_mention = len(pattern.sub("", folded(node.text(separator=" "))).split()) > 5
    is_struck_out = any(each.tag in ("s", "del", "strike") for each in ancestors(node))
    return 4 * (page.is_hidden(node) or is_struck_out) + 2 * (not page.is_main(node)) + is_mention


def _of_elements(
    source: Source,
    page: Elements,
    ranked: list[tuple[int, LexborNode]],
    redactor: Redactor,
    is_part: bool,
) -> list[Choice]:
    proposer, found = Proposer(page, redactor), []
    for rank, node in ranked:
        selector, by_position = proposer.propose(node, is_part=is_part)
        before, after = page.surroundings(node)
        found.append(
            Choice(
                selector=selector,
                selector_type="xpath" if selector.startswith("//") else "css",
                label=proposer.label(node),
                before=before,
                after=after,
                by_position=by_position,
                rank=rank,
            )
        )
    return _with_values(source, found)


def _with_values(source: Source, found: list[Choice]) -> list[Choice]:
    """Each value is read as a run will read it."""
    values = (value_of(source, each.selector, each.selector_type) for each in found)
    return [replace(each, value=value) for each, value in zip(found, values, strict=True) if value]


def _in_data(text: str, pattern: re.Pattern[str], redactor: Redactor) -> Iterator[Choice]:
    with suppress(UnreadableError):
        for path, value in json_values(parse_json(text), redactor):
            # JSON drops the zeros that end a number, and a person does not.
            padded = re.sub(r"^(-?\d+)(?:\.(\d))?$", lambda m: f"{m[1]}.{m[2] or 0}0", value)
            spellings = (folded(value), padded)
            if any(map(pattern.search, spellings)):
                yield Choice(
                    selector=path,
                    selector_type="jsonpath",
                    by_position=re.search(r"\[\d+\]", path) is not None,
                    rank=not any(map(pattern.fullmatch, spellings)),
                )
        return
    yield from _in_lines(redactor.text(text), pattern)


def _in_lines(text: str, pattern: re.Pattern[str]) -> Iterator[Choice]:
    """In plain text, CSV or XML, a value is known by what stands before it on its line."""
    seen = set()
    for line in text.splitlines():
        if len(folded(line)) != len(line) or not (match := pattern.search(folded(line))):
            continue
        before, after = cut(line[: match.start()].lstrip(), line[match.end() :])
        lead = _UP_TO_A_SECRET.sub("", before.removeprefix("…"))
        if "<" in lead and text.count(tag := lead[lead.rindex("<") :]) == 1:
            lead = tag
        if re.search(r"[^\W\d_]", lead) and lead not in seen:
            seen.add(lead)
            label = r"\d+".join(map(re.escape, re.split(r"\d+", lead)))
            end = re.escape(after[0]) if after.startswith(("<", ",", ";", '"', "\t", "|")) else ""
            selector = rf"{label}([^\r\n{end}]+)"
            yield Choice(selector=selector, selector_type="regex", before=before, after=after)
