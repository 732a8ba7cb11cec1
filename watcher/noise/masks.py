"""Takes the noise out of a block, leaving what is compared."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, partial

from watcher.content.patterns import deferred
from watcher.errors import UnreadableError
from watcher.noise import spans
from watcher.noise.addresses import masked_link, masked_picture
from watcher.noise.catalogue import NOISE_PATTERN
from watcher.noise.cues import cued_rules
from watcher.noise.evidence import links_a_document, word_count
from watcher.noise.members import wordings
from watcher.noise.rules import Rules
from watcher.records import CELL_SEPARATOR, Block, BlockKind

PATTERN_SECONDS = 1.0

GAP = "\ufdd3"
"""Stands where a span was taken out."""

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
_GAP_AND_TRIM = deferred(rf"(?:[|·•,;:(\[-] ?)?{GAP}(?: ?[|·•,;:.)\]{GAP}])*")
_SPACE_IN_FIGURES = deferred(r" (?<=\d )(?=\d)")
_URL = deferred(r"https?://[^\s<>\"]+")
_DIGEST_LENGTHS = frozenset((32, 40, 64, 96, 128))
_LONG_AGO = deferred(r"year|jahr|\bans?\b|a[ñn]o|ann[oi]|jaar", re.I)
_ODOMETER = deferred(r"0\d{4,9}")
_LONGEST_LABEL = 40


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    addresses: tuple[str, ...]
    taken: tuple[tuple[str, str], ...]
    """Each rule that applied, with the text that it took."""
    struck: str = ""
    owner: str = ""
    every_word_counts: bool = False
    """Whether the words that are left are content, however few: they are no mask's label."""

    @property
    def words(self) -> str:
        """The text, blind to spacing except between digits."""
        text = _GAP_AND_TRIM.sub(" ", self.text) if GAP in self.text else self.text
        return squeezed(text)

    @property
    def key(self) -> str:
        return "\n".join((self.words, *self.addresses, self.struck, self.owner)).rstrip("\n")

    @property
    def is_husk(self) -> bool:
        """Whether a mask left so little that its coming or going is not news."""
        if GAP not in self.text or self.addresses or re.search(r"\d", self.text):
            return False
        words = word_count(" ".join(re.findall(r"\w+", self.text)))
        return words < (1 if self.every_word_counts else 3)


def squeezed(text: str) -> str:
    parts = _SPACE_IN_FIGURES.split(" ".join(text.split()))
    return " ".join([part.replace(" ", "") for part in parts])


def masked_key(block: Block, rules: Rules) -> str:
    """Equal for blocks whose text and links differ in noise alone."""
    return mask_block(block, rules).key


def mask_block(block: Block, rules: Rules, label: str = "", heading: str | None = None) -> Masked:
    """`label` is the text of the block before it, and `heading` that of its section, if known."""
    if block.kind is BlockKind.BYTES:
        return Masked(block.text, (), ())
    if block.owner and (rule := _member_rule(block, rules)):
        return Masked(f"{block.slot}: {GAP}", (), ((rule, block.text),), owner=block.owner)
    taken: list[tuple[str, str]] = []
    text = _mask_patterns(block.text, rules, taken)
    if taken and not text.strip(f"{GAP} "):
        # A line that the user's patterns take whole goes with its links.
        return Masked(GAP, (), tuple(taken), owner=block.owner)
    has_own_pattern = bool(taken)
    if rules.on("unicode-variant") and not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_VARIANTS)
    if "://" in text:
        text = _URL.sub(lambda url: _mask_link(url[0], rules, taken), text)
    if block.kind is BlockKind.ROW and block.header:
        text = _mask_counter_columns(text, block.header, rules, taken)
    setting = _Setting(block, "" if block.owner else label, heading)
    text = _mask_spans(text, setting, rules, taken)
    if rules.on("counter") and len(text) <= 4 * _LONGEST_LABEL:
        text = _mask_tallies(text, setting, taken)
    if GAP not in text and not block.owner and len(text) <= 2 * _LONGEST_LABEL:
        text = _mask_labelled_value(text, setting, rules, taken)
    addresses = [_mask_link(_mask_patterns(x, rules, taken), rules, taken) for x in block.links]
    for image in block.images:
        image = _mask_patterns(image, rules, taken)
        addresses.append(masked_picture(image) if rules.on("image-address") else image)
    distinct = tuple(dict.fromkeys(addresses))
    return Masked(
        text,
        distinct,
        tuple(taken),
        block.struck and squeezed(block.struck),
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


@dataclass(frozen=True)
class _Setting:
    block: Block
    label: str
    heading: str | None

    def vouches_for(self, rule: str, span: str) -> bool:
        """Whether what surrounds a span shows it to be content after all."""
        block = self.block
        if rule == "relative-time":
            is_prose = word_count(block.text) > 6 or spans.HISTORY.search(block.text) is not None
            return is_prose and _LONG_AGO.search(span) is not None
        if rule == "counter" and "downloads" in span.lower():
            return not links_a_document(block)  # what a plan allows
        if rule == "build-stamp":
            return block.level > 0  # a release, in a changelog
        if rule == "clock" and len(self.label) <= _LONGEST_LABEL:
            return spans.TIMED.search(self.label) is not None
        if rule not in spans.BLOBS:
            return False
        if rule == "hex-blob" and len(span) in _DIGEST_LENGTHS:
            is_quoted = block.kind in (BlockKind.CODE, BlockKind.ROW) or "<code" in block.markup
            if is_quoted or span == block.text or self.heading is None:
                return True
        return self._is_published

    @cached_property
    def _is_published(self) -> bool:
        around = (self.block.text, self.label, self.heading or "", *self.block.header)
        return spans.PUBLISHED.search(" ".join(around)) is not None


def _member_rule(block: Block, rules: Rules) -> str | None:
    """The rule that takes the whole of a member, with its key read as a label."""
    for wording in wordings(block):
        found: list[tuple[str, str]] = []
        rest = _mask_spans(wording, _Setting(block, "", None), rules, found)
        if found and not re.search(r"\w", rest):
            return found[0][0]
    return None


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


def _mask_patterns(text: str, rules: Rules, taken: list[tuple[str, str]]) -> str:
    if not rules.patterns:
        return text
    found = pattern_spans(text, rules)
    taken.extend((NOISE_PATTERN, text[start:end]) for start, end in found)
    edges = [0, *(edge for span in found for edge in span), len(text)]
    return GAP.join(text[a:b] for a, b in zip(edges[::2], edges[1::2], strict=True))


def _mask_link(link: str, rules: Rules, taken: list[tuple[str, str]]) -> str:
    try:
        masked, used = masked_link(link, rules.active)
    except ValueError:  # text that only looks like an address
        return link
    taken.extend((rule, link) for rule in sorted(used))
    return masked


def _mask_spans(text: str, setting: _Setting, rules: Rules, taken: list[tuple[str, str]]) -> str:
    def take(mask: spans.Mask, match: re.Match[str]) -> str:
        lead = match.string[max(match.start() - _LONGEST_LABEL, 0) : match.start()]
        if mask.unless_after and mask.unless_after.search(lead):
            return match[0]
        if setting.vouches_for(mask.rule, match[0]):
            return match[0]
        taken.append((mask.rule, match[0]))
        return (match.groupdict().get("kept") or "") + GAP

    cued = cued_rules(text)
    for mask in spans.MASKS if cued else ():
        if mask.rule in cued and rules.on(mask.rule):
            text = mask.pattern_for(text).compiled.sub(partial(take, mask), text)
    return text


def _mask_tallies(text: str, setting: _Setting, taken: list[tuple[str, str]]) -> str:
    """Counts that only their heading, or a counter beside them, shows to be such."""
    heading = setting.heading or ""
    if text.endswith(")") and setting.block.links and spans.INDEX_HEADING.fullmatch(heading):
        pattern = spans.POSTS_IN_A_CATEGORY
    elif text[-1:].isdigit() and (
        any(rule == "counter" for rule, _ in taken) or spans.TALLY_HEADING.fullmatch(heading)
    ):
        pattern = spans.TALLY
    else:
        return text
    taken.extend(("counter", found[0]) for found in pattern.compiled.finditer(text))
    return pattern.compiled.sub(GAP, text)


def _mask_labelled_value(
    text: str, setting: _Setting, rules: Rules, taken: list[tuple[str, str]]
) -> str:
    """A bare date or number is noise when its label is the block before it, or its class."""
    if not re.search(r"\d", text):
        return text
    is_label = 0 < len(setting.label) <= _LONGEST_LABEL and not re.search(r"\d", setting.label)
    labels = [setting.label] if is_label else []
    names = f"{setting.block.slot} {setting.block.markup[:200].partition(text)[0]}".lower()
    if any(cue in names for cue in spans.CLASS_CUES):
        labels += [label for name, label in spans.LABELS_BY_CLASS if name.search(names)]
    if "counter" in names and _ODOMETER.fullmatch(text):
        labels.append("Views")
    for label in labels:
        found: list[tuple[str, str]] = []
        whole = f"{label.rstrip(': ')}: {text}"
        if not re.search(r"\w", _mask_spans(whole, setting, rules, found)):
            taken.extend((rule, text) for rule, _ in found)
            return GAP if found else text
    return text


def _mask_counter_columns(
    text: str, header: tuple[str, ...], rules: Rules, taken: list[tuple[str, str]]
) -> str:
    cells = text.split(CELL_SEPARATOR)
    if len(cells) != len(header) or not rules.on("counter"):
        return text
    for column, name in enumerate(header):
        if spans.COUNTER_COLUMN.fullmatch(name) and re.fullmatch(r"[\d,. ]+k?", cells[column]):
            taken.append(("counter", cells[column]))
            cells[column] = GAP
    return CELL_SEPARATOR.join(cells)
