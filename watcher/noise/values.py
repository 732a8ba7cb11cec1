"""Takes the noise out of a target's value, a line at a time."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from watcher.content.html.inline import unescape
from watcher.content.patterns import deferred
from watcher.content.selectors import Selection
from watcher.noise.mask_rules import MASKS
from watcher.noise.masked import GAP, LONGEST_LABEL
from watcher.noise.masks import ANY_TIME, mask_block
from watcher.noise.request_time import Times, shows_request_times, without_times
from watcher.noise.rules import Rules
from watcher.records import Block, BlockKind
from watcher.urls import resolve

_LONGEST_RUN = 2000
_LABEL_WORDS = (
    "last|latest|current|posted|published|added|edited|changed|checked|seen|released|created"
    "|updated|synced|active|commit|revision|ref|build|version|hash|key|token|id|on|at|is|about"
)
_MEMBER = deferred(r' +"((?:[^"\\]++|\\.)*+)": (.*?),?')
_NUMBER = deferred(r"(?!\d\d?\.\d\d?\.\d{4}$)[-+]?[\d.,]+")
_EPOCH = deferred(r"1\d{9}(?:\d{3}|\.\d+)?")
_WORD_BREAK = deferred(r"[_.-]+|(?<=[a-z])(?=[A-Z])")
_LAST_NAME = deferred(r"([^\W\d][\w-]*)['\"\]\[*\d]*$")
_END_OF_RUN = deferred(r'(?<=[.!?;] )(?=\D)|(?<=>)|(?<=",)')
_TAG = deferred(r"(<[^<>]*>)")
_ADDRESS = deferred(r' (href|src|action)="([^"]*)"')
_ANY_PAGE = "https://page.invalid/"
_WORD = deferred(r"\w")
_SIGN = deferred(rf"[^\s|·•,;:.()\[\]{{}}{GAP}-]")
_SAYS_SOMETHING = deferred(rf"[^\s|·•,;:./()\[\]{{}}\"#%$£€¥{GAP}-]")
# "Commit: GAP", `"views": GAP` and "Posted GAP"; but in "Open (GAP)" the word is the value.
_LABEL_OF_GAP = deferred(
    rf'^(?:"[^"]*": |[^\d:{GAP}]{{1,{LONGEST_LABEL}}}: ?)(?=\W*{GAP})'
    rf"|(?i:\b(?:{_LABEL_WORDS}) )+(?={GAP})|(?<={GAP}) by \D{{1,{LONGEST_LABEL}}}$"
)
_TEXT_MASKS = frozenset(mask.name for mask in MASKS)
_DIGIT = deferred(r"\d")
_DIGITS_ALIKE = str.maketrans("23456789", "11111111")


@dataclass(frozen=True)
class MaskedValue:
    key: str
    """Equal for values that differ in noise alone."""
    rules: tuple[str, ...]
    taken: tuple[tuple[str, str], ...] = field(default=(), compare=False)
    """The spans of its text that masks took, each with its rule."""


def mask_value(value: str, selection: Selection, rules: Rules) -> MaskedValue:
    if selection.is_image:
        return MaskedValue(value, ())
    masker = _Masker(selection, rules_for([value], selection, rules))
    keys = [key for key in masker.line_keys(value) if key is not None]
    key = "\n".join(keys) or (GAP if masker.took_text else "")
    return MaskedValue(key, tuple(sorted(masker.used)), tuple(masker.taken))


def line_keys(value: str, selection: Selection, rules: Rules) -> list[str | None]:
    """What is compared of each line; None for one whose coming or going is not news."""
    return list(_Masker(selection, rules).line_keys(value))


def differs_in_request_times(old: str, new: str, times: Times | None, selection: Selection) -> bool:
    """Of two keys. A selector that picks nothing but a time is meant to watch it."""
    was, now = old.split("\n"), new.split("\n")
    pairs = (pair for pair in zip(was, now, strict=True) if pair[0] != pair[1])
    if len(was) != len(now) or not all(shows_request_times(*pair, times) for pair in pairs):
        return False
    rest = (_LABEL_OF_GAP.sub("", without_times(_TAG.sub("", line), GAP)) for line in now)
    return selection.selector is None or any(map(_SAYS_SOMETHING.search, rest))


def rules_for(values: Sequence[str], selection: Selection, rules: Rules) -> Rules:
    """The rules without any masks that would swallow all of a value that a selector picked.

    The built-in masks are dropped first, and then the user's own patterns.
    """
    if selection.selector is None:
        return rules
    unmasked = replace(rules, active=rules.active - _TEXT_MASKS)
    for tried in (rules, unmasked):
        if not any(_is_fully_masked(value, selection, tried) for value in values):
            return tried
    return replace(unmasked, patterns=())


def _is_fully_masked(value: str, selection: Selection, rules: Rules) -> bool:
    """Whether the masks leave nothing but labels and punctuation."""
    masker = _Masker(selection, rules)
    if selection.join_with.strip():
        value = value.replace(selection.join_with, "\n")
    label = ""
    for line, key in zip(value.split("\n"), masker.line_keys(value), strict=True):
        text = GAP if key is None and line.strip() else _TAG.sub("", key or "").strip()
        if not text:
            continue
        if label and not (text == GAP and masker.is_label_of(label, _TAG.sub("", line).strip())):
            return False
        is_said = _SAYS_SOMETHING.search(_LABEL_OF_GAP.sub("", text)) is not None
        if is_said and (GAP in text or len(text) > LONGEST_LABEL):
            return False
        label = text if is_said else ""
    return masker.took_text and not label


class _Masker:
    def __init__(self, selection: Selection, rules: Rules) -> None:
        self.used: set[str] = set()
        self.taken: list[tuple[str, str]] = []
        self.took_text = False
        self._selection = selection
        self._rules = replace(rules, patterns=())
        self._patterns = replace(rules, active=frozenset())
        self._spellings = replace(self._rules, active=rules.active & {"unicode-variant"})
        self._may_be_json = selection.selector_type in ("jsonpath", "wholeBody")
        self._spacing_is_noise = rules.on("unicode-variant")
        name = _LAST_NAME.search(selection.selector or "")
        self._name = _words(name[1]) if name and selection.mode == "json" else ""
        # A large value says the same things many times.
        self._line_key = cache(self._read_line)
        self._rule_for = cache(self._find_rule)

    def line_keys(self, value: str) -> Iterator[str | None]:
        label = ""
        for line in value.split("\n"):
            yield self._line_key(line, label)
            is_label = len(line) <= LONGEST_LABEL and '"' not in line and not _DIGIT.search(line)
            label = line if is_label else ""

    def is_label_of(self, label: str, line: str) -> bool:
        """Whether a masked line is the value of the line before it, and no remark on that."""
        if label.endswith(":") or _LABEL_OF_GAP.sub("", f"{label} {GAP}") == GAP:
            return True
        return not _SIGN.search(self._mask_text(f"{label}: {line}"))

    def _read_line(self, line: str, label: str) -> str | None:
        if self._patterns.patterns:
            line = self._mask(line, self._patterns)
        if self._may_be_json and (member := _MEMBER.fullmatch(line)):
            return f'"{member[1]}": {self._mask_member(member[1], member[2])}'
        if self._selection.extract_as == "html":
            text = "".join(map(self._mask_markup, _TAG.split(line)))
        elif self._is_spared_by_name(line):
            text = self._mask(line, self._spellings)
        else:
            text = self._mask_text(line, label)
        if GAP in text and not _SIGN.search(text):
            return None
        if not self._spacing_is_noise:
            return text
        return " ".join(text.split()) or ("" if self._selection.mode == "json" else None)

    def _is_spared_by_name(self, line: str) -> bool:
        """A path that ends in `published_at` shows that its time is no clock."""
        if not self._name or len(line) > _LONGEST_RUN or _NUMBER.fullmatch(line):
            return False
        return not self._find_rule(self._name, line, whole=False)

    def _mask_member(self, name: str, written: str) -> str:
        """A JSON member is judged as a page would put it: `updated at: 4 May 2027`."""
        value = written[1:-1] if written.startswith('"') else written
        if _EPOCH.fullmatch(value):
            rule = self._rule_for(name, ANY_TIME) or self._rule_for(name, value)
        elif _NUMBER.fullmatch(value):
            rule = self._rule_for(name, value.translate(_DIGITS_ALIKE).replace("0", "1"))
        elif value is written:
            return written
        else:
            lead = f"{_words(name)}: "
            masked = self._mask_text(lead + value).removeprefix(lead)
            return GAP if GAP in masked and not _WORD.search(masked) else f'"{masked}"'
        if rule:
            self.used.add(rule)
            self.took_text = True
        return GAP if rule else written

    def _find_rule(self, name: str, value: str, *, whole: bool = True) -> str:
        """The rule that takes a value with this label: all of it, if `whole`."""
        block = Block(BlockKind.PARAGRAPH, f"{_words(name)}: {value}")
        masked = mask_block(block, self._rules)
        is_taken = masked.taken and (masked.text.endswith(GAP) or not whole)
        return masked.taken[0][0] if is_taken else ""

    def _mask_markup(self, piece: str) -> str:
        if not piece.startswith("<"):
            return self._mask_text(piece)
        piece = _ADDRESS.sub(lambda m: self._mask_address(m, piece.startswith("<img")), piece)
        parts = piece.split('"')
        parts[1::2] = [self._mask_text(part) for part in parts[1::2]]
        return '"'.join(parts)

    def _mask_address(self, attribute: re.Match[str], is_picture: bool) -> str:
        address = resolve(_ANY_PAGE, unescape(attribute[2]))
        if not address or "#" in attribute[2]:
            return attribute[0]
        images, links = ((address,), ()) if is_picture else ((), (address,))
        block = Block(BlockKind.PARAGRAPH, "", links, images=images)
        masked = mask_block(block, self._rules)
        self.used.update(rule for rule, _ in masked.taken)
        return f" {attribute[1]}={masked.addresses[0].replace(chr(34), '%22')}"

    def _mask_text(self, text: str, label: str = "") -> str:
        if not text or _NUMBER.fullmatch(text.strip()):
            return text
        if len(text) <= _LONGEST_RUN:
            return self._mask(text, self._rules, label)
        # Some masks look at their whole block for each span that they find.
        runs = (run for run in _END_OF_RUN.split(text) if run)
        return "".join(self._mask(run, self._rules) for run in runs)

    def _mask(self, text: str, rules: Rules, label: str = "") -> str:
        masked = mask_block(Block(BlockKind.PARAGRAPH, text), rules, label)
        if masked.taken:
            self.used.update(rule for rule, _ in masked.taken)
            self.taken += masked.taken
            self.took_text |= GAP in masked.text
        elif masked.text != text:
            self.used.add("link-spelling" if text.isascii() else "unicode-variant")
        return masked.text


@lru_cache(maxsize=4096)
def _words(name: str) -> str:
    words = _WORD_BREAK.sub(" ", name).strip().lower()
    return "current time" if words == "now" else words
