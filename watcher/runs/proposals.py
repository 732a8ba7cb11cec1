"""Narrow rules that might keep a change, and others like it, from being told."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.document import CELL_SEPARATOR
from watcher.model import Change
from watcher.report.lines import markdown_lines

MOST_RULES = 4
_CONTEXT_WORDS = 6
_LONGEST_LINE = 2000
_MOST_MATCHES = 2
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_ANY_NUMBER = r"\d[\d.,]*"
_NAME = re.compile(r"[A-Za-z][A-Za-z_-]{2,}")
_LAYOUT_NAME = re.compile(
    r"(.*[-_])?(content|container|wrap|wrapper|main|page|body|inner|outer|row|col|column|grid|flex"
    r"|block|text|entry|post|article|section|active|first|last|odd|even|left|right|center|small"
    r"|large|bold|muted|clearfix|root|app)|(text|font|bg|is|has)-.*",
    re.I,
)


def changed_lines(change: Change) -> list[tuple[str, str]]:
    """Each block's text before and after; empty on the side that lacks it."""
    pairs = [(sides["before"], sides["after"]) for sides in change.fields.values()]
    for section in change.sections:
        old, new = _texts(section["before"]), _texts(section["after"])
        old, new = [x for x in old if x not in new], [x for x in new if x not in old]
        if len(old) == len(new):
            pairs += zip(old, new, strict=True)
        else:
            pairs += [(text, "") for text in old] + [("", text) for text in new]
    return pairs


def _texts(markdown: str) -> list[str]:
    texts = (
        CELL_SEPARATOR.join("".join(s.text for s in cell if not s.address) for cell in line.cells)
        for line in markdown_lines(markdown)
    )
    return [line for text in texts for line in text.splitlines() if line.strip()]


def text_pattern(before: str, after: str) -> str | None:
    r"""What stayed, with what varied generalised. None if no word would hold it in place.

    >>> print(text_pattern("Seats left: 12", "Seats left: 9"))
    ^Seats left: \d[\d.,]*$
    """
    if max(len(before), len(after)) > _LONGEST_LINE:
        return None
    if not (before and after):
        words = (before or after).split()
        pieces = [(_shape(word), False) for word in words]
    else:
        pieces = list(_pieces(before.split(), after.split()))
    varied = [place for place, (_, varies) in enumerate(pieces) if varies] or [0, len(pieces)]
    start, end = max(varied[0] - _CONTEXT_WORDS, 0), varied[-1] + _CONTEXT_WORDS + 1
    body = re.sub(r" ?\.\* ?", ".*", " ".join(piece for piece, _ in pieces[start:end]))
    if not re.search(r"[^\W\d_]{2}", re.sub(r"\\.", " ", body)):
        return None
    return "^" * (start == 0) + body + "$" * (end >= len(pieces))


def _pieces(old: list[str], new: list[str]) -> Iterator[tuple[str, bool]]:
    matcher = SequenceMatcher(None, list(map(_shape, old)), list(map(_shape, new)), autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        went, came = old[old_start:old_end], new[new_start:new_end]
        if tag == "equal":
            for was, now in zip(went, came, strict=True):
                yield (_literal(now), False) if was == now else (_shape(now), True)
        elif len(went) == len(came) == 1:
            yield r"\S+", True
        else:
            yield ".+" if went and came else ".*", True


def _literal(text: str) -> str:
    return re.sub(r"[\\.^$*+?()\[\]{}|]", r"\\\g<0>", text)


def _shape(text: str) -> str:
    return _ANY_NUMBER.join(map(_literal, _NUMBER.split(text)))


def page_pattern(url: str) -> str:
    return f"^{_literal(url)}$"


def family_pattern(url: str) -> str | None:
    """For the addresses that differ from this one in their numbers alone."""
    origin, rest = re.split(r"(?<=[^/:])(?=[/?]|$)", url, maxsplit=1)
    parts = re.split(r"(%[0-9A-Fa-f]{2})", rest)
    shape = "".join(p if p.startswith("%") else re.sub(r"\d+", r"\\d+", _literal(p)) for p in parts)
    return None if shape == _literal(rest) else f"^{_literal(origin)}{shape}$"


def selectors(html: str, lines: list[tuple[str, str]]) -> list[str]:
    """For each line, the smallest well-named element that holds what differs from its other."""
    tree = LexborHTMLParser(html)
    named = [
        (text, node)
        for node in tree.css("body [class], body [id]")
        if node.tag not in ("main", "article") and (text := _squeezed(node.text()))
    ]
    named.sort(key=lambda each: len(each[0]))
    found = []
    for line, other in ((_squeezed(line), _squeezed(other)) for line, other in lines):
        names = (
            name
            for text, node in named
            if (line in text and len(text) <= 3 * len(line) + 100) or _is_edit(text, line, other)
            for name in _names(node)
            if len(tree.css(name)) <= max(_MOST_MATCHES, len(lines))
        )
        found.append(next(names, None))
    return list(dict.fromkeys(filter(None, found)))


def _is_edit(text: str, line: str, other: str) -> bool:
    """Whether all that differs between the lines is within `text`."""
    start, is_in, end = line.partition(text)
    return bool(is_in) and other.startswith(start) and other.endswith(end)


def _names(node: LexborNode) -> list[str]:
    given = [("#", node.attributes.get("id") or "")]
    given += [(".", name) for name in (node.attributes.get("class") or "").split()]
    return [
        sign + name
        for sign, name in given
        if _NAME.fullmatch(name) and not _LAYOUT_NAME.fullmatch(name)
    ]


def _squeezed(text: str) -> str:
    return re.sub(r"[\s|]+", "", text)
