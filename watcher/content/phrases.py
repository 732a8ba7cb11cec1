"""How a word is found in a text, for search and for `match`.

A word is found by its start. Where a language writes words together, it is found inside one too.
"""

import re
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from watcher.content.patterns import deferred
from watcher.content.terms import MARKS, PAUSE, composed, spaced_terms

_ASCII_GAPS = r"\x00-/:-`{-\x7f"
_GAP = f"[{_ASCII_GAPS}]"
_LETTER = f"[^{_ASCII_GAPS}{''.join(MARKS)}]"

_SAMPLE = 5000
_WORD = deferred(r"\w+")
_UMLAUT = deferred("[äöüßåøæőű]")
_ENGLISH = frozenset("the and of to with from this that are will has have by be your".split())  # noqa: SIM905
# The commonest words of German, Dutch, the Nordic languages and Hungarian that English lacks.
_COMPOUNDING = frozenset(
    "der das und mit von den dem ist zur zum im vom wird het een voor op zijn wordt naar bij "  # noqa: SIM905
    "och att av og af til er ikke ja ei egy az".split()
)

# These are written as they fold. Arabic and Hebrew join "and", "in" and "the" to the next word.
_ARABIC, _HEBREW = deferred("[\u0621-\u064a]"), deferred("[\u05d0-\u05ea]")
_ARABIC_ARTICLE = "\u0627\u0644"
_ARABIC_PREFIXES = "[\u0648\u0641]?[\u0628\u0643\u0644]?(?:\u0627?\u0644){0,2}"
_HEBREW_PREFIXES = "\u05d5?[\u05e9\u05de\u05db\u05dc\u05d1]{0,3}\u05d4?"
# Last letters that the plural replaces: Arabic's and Hebrew's feminine, and Hindi's long i.
_ENDINGS = {
    "\u0647": "(?:\u0647|\u0627?\u062a)",
    "\u05d4": "(?:\u05d4|\u05d5?\u05ea)",
    "\u0940": "(?:\u0940|\u093f\u092f)",
}


class Language(Enum):
    ENGLISH = "english"
    COMPOUNDING = "compounding"
    OTHER = "other"
    """Also a text that is too short to tell."""


def language_of(text: str) -> Language:
    """A text in two languages counts as compounding, so that nothing in it is missed."""
    words = _WORD.findall(text[:_SAMPLE].lower())
    english = sum(map(_ENGLISH.__contains__, words))
    compounding = sum(map(_COMPOUNDING.__contains__, words))
    compounding += len(_UMLAUT.findall(text[:_SAMPLE]))
    if 2 * compounding > english:
        return Language.COMPOUNDING
    return Language.ENGLISH if english else Language.OTHER


@dataclass(frozen=True)
class Phrase:
    """Terms that must stand next to each other. A single word is a phrase of one."""

    terms: tuple[str, ...]
    is_exact: bool = False
    """It was in quotes, so its terms are whole words."""
    has_star: bool = False
    """Its last term is a prefix, however short."""
    has_umlaut: bool = False
    """It is no English word, so it is found in a compound in any text."""

    @property
    def is_prefix(self) -> bool:
        return self.has_star or self.stem(self.terms[-1]) is not None

    def stem(self, term: str) -> str | None:
        """What every form of the term holds. None if it is found only whole, as a figure is."""
        if self.is_exact or len(term) < (3 if term.isascii() else 2) or term.isdigit():
            return None
        if len(term) > 4:
            term = term.removeprefix(_ARABIC_ARTICLE)
        return term[:-1] if len(term) > 3 and term[-1] in _ENDINGS else term

    def is_inside_english(self, term: str) -> bool:
        """Whether it is found inside a word even in a text that is mostly English."""
        return self.has_umlaut or not term.isascii()

    @lru_cache(maxsize=1000)  # noqa: B019 - a phrase is a small value
    def pattern(self, language: Language) -> re.Pattern[str]:
        """Finds it in folded text."""
        parts = [self._term_pattern(term, language) for term in self.terms]
        if self.has_star and self.terms[-1] not in MARKS:
            parts[-1] = parts[-1].removesuffix(f"(?!{_LETTER})") + f"{_LETTER}*+"
        return re.compile(f"{_GAP}*".join(parts))

    def _term_pattern(self, term: str, language: Language) -> str:
        if term in MARKS:
            return term
        if (stem := self.stem(term)) is None:
            return f"{term}(?<!{_LETTER}{term})(?!{_LETTER})"
        rest = ("" if term.endswith(stem) else _ENDINGS[term[-1]]) + f"{_LETTER}*+"
        for script, prefixes in ((_ARABIC, _ARABIC_PREFIXES), (_HEBREW, _HEBREW_PREFIXES)):
            if script.match(stem):
                return f"(?<!{_LETTER}){prefixes}{stem}{rest}"
        # The stem comes first, which lets the regular expression skip ahead to it.
        starts = f"(?<!{_LETTER}{stem})"
        if self.has_umlaut or language is Language.COMPOUNDING:
            starts += f"|(?<={_LETTER}{{{max(2, 6 - len(stem))}}}{stem})"
        elif len(stem) >= 6 and (language is Language.OTHER or self.is_inside_english(term)):
            starts += f"|(?<={_LETTER}{{3}}{stem})"
        return f"{stem}(?:{starts}){rest}"


QUOTES = '"“”„«»「」『』\uff02'


def phrase_of(typed: str) -> Phrase | None:
    """None if it holds no word."""
    text = composed(typed).strip()
    terms = tuple(spaced_terms(text).strip(f" {PAUSE}").split())
    if not terms:
        return None
    return Phrase(
        terms,
        is_exact=text[0] in QUOTES and text.rstrip("*")[-1] in QUOTES,
        has_star=text.rstrip(QUOTES).endswith("*"),
        has_umlaut=bool(_UMLAUT.search(text.lower())),
    )
