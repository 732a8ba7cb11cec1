"""Takes the noise out of a block, leaving what is compared."""

import re
import unicodedata
from functools import cache
from itertools import groupby
from operator import itemgetter

from watcher.content.patterns import deferred
from watcher.errors import UnreadableError
from watcher.noise import mask_rules
from watcher.noise.addresses import masked_link, masked_picture
from watcher.noise.dates import MARKS, marked
from watcher.noise.mask_guards import Span
from watcher.noise.mask_rules import MASKS, Mask
from watcher.noise.masked import GAP, LONGEST_LABEL, Masked, Surroundings, without_spaces
from watcher.noise.prefilter import Prefilter
from watcher.noise.rules import NOISE_PATTERN, Rules
from watcher.records import CELL_SEPARATOR, Block, BlockKind

PATTERN_SECONDS = 1.0

Taken = list[tuple[str, str]]
"""Each rule that applied, with the text that it took."""

_VARIANTS = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛′´", "'"),
        **dict.fromkeys("“”„‟«»", '"'),
        **dict.fromkeys("‐‑‒–—―−", "-"),
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0f"),
        **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},
        "…": "...",
        "ﬁ": "fi",
        "ﬂ": "fl",
    }
)
_URL = deferred(r"https?://[^\s<>\"]+")
_ODOMETER = deferred(r"0\d{4,9}")
_PATTERNS = [(mask, each) for mask in MASKS for each in (mask.pattern, mask.rare_pattern) if each]
_PREFILTER = Prefilter([source for _, source in _PATTERNS])
_CLASS_LABELS = [mask.class_label for mask in MASKS if mask.class_label]

_LONGEST_MEMBER = 200
_WORD = deferred(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]+")
_SUFFIX = deferred(r"(?: (?:at|on|date|time|datetime|timestamp|ts|utc|gmt|iso|unix|epoch|ms))+$")
_MACHINE_TIME = deferred(r"1\d{9}(?:\d{3}|\.\d+)?|\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z| ?[+-][\d:]+)?")
ANY_TIME = "2001-02-03 04:05:06"
_PAGE_WORDS = {
    "lastmod": "last modified",
    "now": "current time",
    "fetched": "retrieved",
    "generation": "generated",
}


def mask_block(block: Block, rules: Rules, label: str = "", heading: str | None = None) -> Masked:
    """`label` is the text of the block before it, and `heading` that of its section, if known."""
    if block.kind is BlockKind.BYTES:
        return Masked(block.text, (), ())
    if block.kind is BlockKind.FACT:
        return Masked(_mask_patterns(block.text, rules, []), (), (), owner=block.owner)
    if block.owner and (rule := _member_rule(block, rules)):
        return Masked(f"{block.slot}: {GAP}", (), ((rule, block.text),), owner=block.owner)
    taken: Taken = []
    text = _mask_patterns(block.text, rules, taken)
    if taken and not text.strip(f"{GAP} "):
        # A line that the user's patterns take whole goes with its links.
        return Masked(GAP, (), tuple(taken), owner=block.owner)
    has_own_pattern = bool(taken)
    if rules.on("unicode-variant") and not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_VARIANTS)
    if "://" in text:
        text = _URL.sub(lambda url: _mask_link(url[0], rules, taken), text)
    if block.kind is BlockKind.ROW and block.header and rules.on("counter"):
        text = _mask_counter_columns(text, block.header, taken)
    around = Surroundings(block, "" if block.owner else label, heading)
    text = _mask_spans(text, around, rules, taken)
    if rules.on("counter") and len(text) <= 4 * LONGEST_LABEL:
        text = _mask_counts_by_context(text, around, taken)
    if GAP not in text and not block.owner and len(text) <= 2 * LONGEST_LABEL:
        text = _mask_labelled_value(text, around, rules, taken)
    addresses = [_mask_link(_mask_patterns(x, rules, taken), rules, taken) for x in block.links]
    for image in block.images:
        image = _mask_patterns(image, rules, taken)
        addresses.append(masked_picture(image) if rules.on("image-address") else image)
    distinct = tuple(dict.fromkeys(addresses))
    return Masked(
        text,
        distinct,
        tuple(taken),
        block.struck and without_spaces(block.struck),
        block.owner,
        every_word_counts=has_own_pattern or block.kind is BlockKind.ROW,
    )


def rule_between(old: Block, new: Block, was: Masked, now: Masked) -> str:
    """The rule that makes two different blocks compare equal."""
    differing = set(was.taken) ^ set(now.taken)
    if differing:
        return next(rule for rule, text in (*now.taken, *was.taken) if (rule, text) in differing)
    if old.text != new.text:
        return "unicode-variant"
    return "link-spelling" if old.links != new.links else "image-address"


def _member_rule(block: Block, rules: Rules) -> str | None:
    """The rule that takes the whole of a member, with its key read as a label."""
    for wording in _wordings(block):
        found: Taken = []
        rest = _mask_spans(wording, Surroundings(block), rules, found)
        if found and not re.search(r"\w", rest):
            return found[0][0]
    return None


def _wordings(block: Block) -> list[str]:
    """The ways to read a member of JSON or XML as a label and a value.

    >>> _wordings(Block("code", 'viewCount: 7', slot="viewCount"))
    ['view count: 7']
    """
    if not block.slot or len(block.text) > _LONGEST_MEMBER:
        return []
    value = block.text[len(block.slot) + 2 :].strip('"')
    value = ANY_TIME if _MACHINE_TIME.fullmatch(value) else value
    words = " ".join(_WORD.findall(block.slot)).lower()
    labels = dict.fromkeys((words, _SUFFIX.sub("", words)))
    return [f"{_PAGE_WORDS.get(label, label)}: {value}" for label in labels]


def pattern_spans(text: str, rules: Rules) -> list[tuple[int, int]]:
    """What the user's patterns cover, in order.

    Each pattern sees the whole text, so that one may look behind at what another takes.
    """
    found: list[tuple[int, int]] = []
    for pattern in rules.patterns:
        try:
            found += [m.span() for m in pattern.finditer(text, timeout=PATTERN_SECONDS) if m[0]]
        except TimeoutError:
            raise UnreadableError(f"the noise pattern {pattern.pattern!r} took too long") from None
    merged: list[tuple[int, int]] = []
    for start, end in sorted(found):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _mask_patterns(text: str, rules: Rules, taken: Taken) -> str:
    if not rules.patterns:
        return text
    found = pattern_spans(text, rules)
    taken.extend((NOISE_PATTERN, text[start:end]) for start, end in found)
    edges = [0, *(edge for span in found for edge in span), len(text)]
    return GAP.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _mask_link(link: str, rules: Rules, taken: Taken) -> str:
    try:
        masked, used = masked_link(link, rules.active)
    except ValueError:  # text that only looks like an address
        return link
    taken.extend((rule, link) for rule in sorted(used))
    return masked


def _mask_spans(text: str, around: Surroundings, rules: Rules, taken: Taken) -> str:
    candidates = (_PATTERNS[index] for index in _PREFILTER.candidates(text))
    for mask, patterns in groupby(candidates, itemgetter(0)):
        if rules.on(mask.name) and mask.may_match(text):
            pattern = _compiled(*(source for _, source in patterns))
            text = _mask_with(mask, pattern, text, around, taken)
    return text


def _mask_with(
    mask: Mask, pattern: re.Pattern[str], text: str, around: Surroundings, taken: Taken
) -> str:
    pieces, done = [], 0
    for match in pattern.finditer(marked(text) if MARKS in pattern.pattern else text):
        start, end = match.span()
        lead = text[max(start - LONGEST_LABEL, 0) : start]
        span = Span(text[start:end], lead, text[end : end + 4 * LONGEST_LABEL])
        is_news = mask.unless_after and _compiled(mask.unless_after).search(lead)
        if not (is_news or mask.is_content(around, span)):
            taken.append((mask.name, span.text))
            pieces += [text[done:start], match.groupdict().get("kept") or "", GAP]
            done = end
    return "".join(pieces) + text[done:]


@cache
def _compiled(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.I)


def _mask_counts_by_context(text: str, around: Surroundings, taken: Taken) -> str:
    """Masks numbers that are counters because of their heading, or of a counter beside them."""
    heading = around.heading or ""
    if text.endswith(")") and around.block.links and mask_rules.INDEX_HEADING.fullmatch(heading):
        pattern = mask_rules.POSTS_IN_A_CATEGORY
    elif text[-1:].isdigit() and (
        any(rule == "counter" for rule, _ in taken) or mask_rules.TALLY_HEADING.fullmatch(heading)
    ):
        pattern = mask_rules.TALLY
    else:
        return text
    taken.extend(("counter", found[0]) for found in pattern.finditer(text))
    return pattern.sub(GAP, text)


def _mask_labelled_value(text: str, around: Surroundings, rules: Rules, taken: Taken) -> str:
    """A bare date or number is noise when its label is the block before it, or its class."""
    if not re.search(r"\d", text):
        return text
    is_label = 0 < len(around.label) <= LONGEST_LABEL and not re.search(r"\d", around.label)
    labels = [around.label] if is_label else []
    names = f"{around.block.slot} {around.block.markup[:200].partition(text)[0]}".lower()
    labels += [label for pattern, label in _CLASS_LABELS if _compiled(pattern).search(names)]
    if "counter" in names and _ODOMETER.fullmatch(text):
        labels.append("Views")
    for label in labels:
        found: Taken = []
        whole = f"{label.rstrip(': ')}: {text}"
        if not re.search(r"\w", _mask_spans(whole, around, rules, found)):
            taken.extend((rule, text) for rule, _ in found)
            return GAP if found else text
    return text


def _mask_counter_columns(text: str, header: tuple[str, ...], taken: Taken) -> str:
    cells = text.split(CELL_SEPARATOR)
    if len(cells) != len(header):
        return text
    for column, name in enumerate(header):
        if mask_rules.COUNTER_COLUMN.fullmatch(name) and re.fullmatch(r"[\d,. ]+k?", cells[column]):
            taken.append(("counter", cells[column]))
            cells[column] = GAP
    return CELL_SEPARATOR.join(cells)
