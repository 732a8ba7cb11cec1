"""Narrow rules that might keep a change, and others like it, from being told."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from unicodedata import east_asian_width

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.diff.alignment import pair_up
from watcher.records import CELL_SEPARATOR, Block, BlockKind, Change
from watcher.report.lines import markdown_lines

MOST_RULES = 4
_WORDS_BEFORE = 6
_WORDS_AFTER = 2
_LONGEST_LINE = 2000
_MOST_MATCHES = 2
_LEAST_LETTERS = 10
"""In a label that has no colon. A Chinese, Japanese or Korean letter counts as two."""
_ENDS_A_LABEL = re.compile(r"[:=\N{FULLWIDTH COLON}]\W*$")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_ANY_NUMBER = r"\d[\d.,]*"
# A date or a time is one figure, so that its pattern still holds when the month turns.
_FIGURE = re.compile(r"\d+(?:[.,:/-]\d+)*")
_TOKEN = re.compile(rf"{_FIGURE.pattern}|[^\W\d]+|.")
_UNKNOWN = "\0"
"""Stands for another part that varies, where the text around a part is cut short."""
_HOLDERS_OF_RECORDS = ("table", "tbody", "tr", "ul", "ol", "dl", "li")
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
        was, now = ([Block(BlockKind.PARAGRAPH, x) for x in side] for side in (old, new))
        # A row that went must not pass for an edit of its neighbour.
        pairs += [
            ("" if i is None else old[i], "" if j is None else new[j]) for i, j in pair_up(was, now)
        ]
    return pairs


def _texts(markdown: str) -> list[str]:
    texts = (
        CELL_SEPARATOR.join("".join(s.text for s in cell if not s.address) for cell in line.cells)
        for line in markdown_lines(markdown)
    )
    return [line for text in texts for line in text.splitlines() if line.strip()]


def text_patterns(before: str, after: str) -> list[str]:
    r"""A pattern for each part that varied, if there are words beside it to anchor it.

    It matches that part alone, so the rest of the line is still compared.

    >>> print(*text_patterns("Art | Seats left: 12 | 40", "Art | Seats left: 9 | 40"))
    (?<=Seats left: )\d[\d.,]*
    """
    if max(len(before), len(after)) > _LONGEST_LINE:
        return []
    if not (before and after):
        return [f"^{_literal(before or after)}$"] if _has_word(before or after) else []
    old, new = before.split(CELL_SEPARATOR), after.split(CELL_SEPARATOR)
    if len(old) != len(new):
        return []
    found = []
    for column, (was, now) in enumerate(zip(old, new, strict=True)):
        for lead, part, tail in _varied_parts(was, now):
            if _is_label(lead, tail) if part.startswith("[^") else _has_word(lead + tail):
                found.append(_by_label(lead, part, tail, is_cell=len(new) > 1))
            elif column and old[0] == new[0] and _has_word(new[0]):
                # A bare cell is known by its row's first cell and its place in the row.
                cells = _literal(new[0]) + r" \|" + r"[^|]*\|" * (column - 1)
                within = _shape(lead).replace(_UNKNOWN, "[^|]*")
                found.append(f"(?<=^{cells} {within}){part}")
    return found


def _varied_parts(before: str, after: str) -> Iterator[tuple[str, str, str]]:
    """For each part that differs: the text before it, a pattern for it, and the text after it.

    Those texts end where the next such part starts.
    """
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    runs: list[tuple[int, int, int, int]] = []
    matcher = SequenceMatcher(None, list(map(_shape, old)), list(map(_shape, new)), autojunk=False)
    for tag, i, i_end, j, j_end in matcher.get_opcodes():
        found = [(i, i_end, j, j_end)]
        if tag == "equal":
            pairs = zip(range(i, i_end), range(j, j_end), strict=True)
            found = [(a, a + 1, b, b + 1) for a, b in pairs if old[a] != new[b]]
        for run in found:
            if runs and not "".join(new[runs[-1][3] : run[2]]).strip():
                runs[-1] = runs[-1][0], run[1], runs[-1][2], run[3]
            else:
                runs.append(run)
    for place, (i, i_end, j, j_end) in enumerate(runs):
        went, came = "".join(old[i:i_end]), "".join(new[j:j_end])
        start = runs[place - 1][3] if place else 0
        end = runs[place + 1][2] if place + 1 < len(runs) else len(new)
        lead = _UNKNOWN * bool(place) + "".join(new[start:j])
        tail = "".join(new[j_end:end]) + _UNKNOWN * (place + 1 < len(runs))
        yield lead, _any_of(went, came), tail


def _any_of(went: str, came: str) -> str:
    """The pattern matches digits only if the text had some, so a nearby fee is still reported."""
    if _shape(went) == _shape(came):
        return _shape(came)
    barred = "|" if re.search(r"\d", went + came) else r"|\d"
    is_one_word = went and came and " " not in went + came
    return rf"[^{barred}\s]+" if is_one_word else f"[^{barred}]+"


def _by_label(lead: str, part: str, tail: str, *, is_cell: bool) -> str:
    kept_lead = " ".join(lead.split(" ")[-_WORDS_BEFORE - 1 :])
    kept_tail = " ".join(tail.split(" ")[: _WORDS_AFTER + 1])
    # A target's JSON member is indented, and a report does not show by how much.
    is_anchored = not is_cell and not lead.startswith('"')
    behind = "^" * (is_anchored and kept_lead == lead and _UNKNOWN not in lead) + _shape(kept_lead)
    ahead = _shape(kept_tail) + "$" * (is_anchored and kept_tail == tail and _UNKNOWN not in tail)
    behind, ahead = behind.replace(_UNKNOWN, ""), ahead.replace(_UNKNOWN, "")
    behind = behind if behind in ("", "^") else f"(?<={behind})"
    return behind + part + (ahead if ahead in ("", "$") else f"(?={ahead})")


def _is_label(lead: str, tail: str) -> bool:
    """Whether the text around the varying words is specific enough to identify them.

    A pattern applies to the whole site, so one anchored on "The" or "by" would hide real changes.
    """
    if _has_word(lead) and _ENDS_A_LABEL.search(lead):
        return True
    letters = filter(str.isalpha, lead + tail)
    return sum(1 + (east_asian_width(each) == "W") for each in letters) >= _LEAST_LETTERS


def _has_word(text: str) -> bool:
    return re.search(r"[^\W\d_]{2}", text) is not None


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
    """For each pair of lines, a selector for the smallest named element that holds the edit."""
    tree = LexborHTMLParser(html)
    named = [
        (text, node)
        for node in tree.css("body [class], body [id]")
        if node.tag not in ("main", "article")
        for text in _texts_of(node)
    ]
    named.sort(key=lambda each: len(each[0]))
    found = []
    for pair in lines:
        line, other = map(_without_spacing, pair)
        # An ignored element is missing from reports too, so within a line a pattern is better.
        must_be_whole = bool(other and text_patterns(*pair))
        names = (
            name
            for text, node in named
            if (_is_edit(text, line, other) if other else _is_line(text, line))
            if (text == line or not must_be_whole) and not (other and _holds_more(node, *pair))
            for name in _names(node)
            if _are_alike(tree.css(name), text, lines)
        )
        found.append(next(names, None))
    return list(dict.fromkeys(filter(None, found)))


def _texts_of(node: LexborNode) -> list[str]:
    """Its text, and for a box such as "Book of the day", its text below the heading too."""
    text = _without_spacing(node.text())
    headings = node.css("h2, h3, h4, h5, h6")
    below = text.removeprefix(_without_spacing(headings[0].text())) if len(headings) == 1 else text
    return list(dict.fromkeys(filter(None, (text, below))))


def _is_line(text: str, line: str) -> bool:
    return line in text and len(text) <= 3 * len(line) + 100


def _is_edit(text: str, line: str, other: str) -> bool:
    """Whether all that differs between the lines is within `text`."""
    start, is_in, end = line.partition(text)
    return bool(is_in) and other.startswith(start) and other.endswith(end)


def _holds_more(node: LexborNode, line: str, other: str) -> bool:
    """Whether ignoring the element would also hide a record's deletion, or a figure that stayed."""
    figures = (set(_FIGURE.findall(text)) for text in (node.text(separator=" "), line, other))
    return node.tag in _HOLDERS_OF_RECORDS or bool(set.intersection(*figures))


def _are_alike(nodes: list[LexborNode], text: str, lines: list[tuple[str, str]]) -> bool:
    """Whether a name picks few elements, and none of them is something else, such as a fee."""
    if len(nodes) > max(_MOST_MATCHES, len(lines)):
        return False
    sides = [(_without_spacing(line), _without_spacing(other)) for line, other in lines]
    return all(
        own == text
        or (_has_word(own) and _shape(own) == _shape(text))
        or any(own in line and own not in other for line, other in sides)
        for own in (
            text if text in _texts_of(node) else _without_spacing(node.text()) for node in nodes
        )
    )


def _names(node: LexborNode) -> list[str]:
    given = [("#", node.attributes.get("id") or "")]
    given += [(".", name) for name in (node.attributes.get("class") or "").split()]
    return [
        sign + name
        for sign, name in given
        if _NAME.fullmatch(name) and not _LAYOUT_NAME.fullmatch(name)
    ]


def _without_spacing(text: str) -> str:
    return re.sub(r"[\s|]+", "", text)
