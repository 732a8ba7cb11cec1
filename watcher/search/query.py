"""What a person typed into search. No character is a syntax error."""

import re
from dataclasses import dataclass
from functools import cached_property
from unicodedata import category

from watcher.content.terms import MARKS, PAUSE, composed, spaced_terms
from watcher.errors import UsageError

MAX_QUERY_LENGTH = 1000

_QUOTES = '"“”„«»「」『』\uff02'
_PARTS = re.compile(rf"[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]\*?|[^\s{_QUOTES}]+")
_SURROGATES = re.compile("[\ud800-\udfff]")
_ASCII_GAPS = r"\x00-/:-`{-\x7f"
_GAP = f"[{_ASCII_GAPS}]"
_LETTER = f"[^{_ASCII_GAPS}{''.join(MARKS)}]"


@dataclass(frozen=True)
class Phrase:
    """Terms that must stand next to each other. A single word is a phrase of one."""

    terms: tuple[str, ...]
    is_prefix: bool = False

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Finds it in folded text, just where the index would."""
        parts = [
            term if term in MARKS else f"{term}(?<!{_LETTER}{term})(?!{_LETTER})"
            for term in self.terms
        ]
        if self.is_prefix and (last := self.terms[-1]) not in MARKS:
            parts[-1] = f"{last}(?<!{_LETTER}{last}){_LETTER}*"
        return re.compile(f"{_GAP}*".join(parts))


@dataclass(frozen=True)
class Query:
    """A version matches when it holds every phrase and every symbol."""

    phrases: tuple[Phrase, ...]
    symbols: tuple[str, ...]
    """Text with no word in it, such as `->` or `€`, which is looked for as it stands."""


def parse_query(typed: str) -> Query:
    """Raises UsageError when it is blank or far too long."""
    if len(typed) > MAX_QUERY_LENGTH:
        raise UsageError(f"The search is too long; keep it to {MAX_QUERY_LENGTH} characters.")
    text = composed(_SURROGATES.sub(" ", typed))
    if not text.strip():
        raise UsageError("There is nothing to search for; give a word or a phrase.")
    phrases: list[Phrase] = []
    wordless: list[str] = []
    for part in _PARTS.findall(text):
        if terms := spaced_terms(part).strip(f" {PAUSE}").split():
            phrases.append(Phrase(tuple(terms), part.rstrip(_QUOTES).endswith("*")))
        elif symbol := part.strip(_QUOTES).strip():
            wordless.append(symbol)
    if phrases:
        # Beside words, a dash or a colon is only punctuation; a currency or an emoji is meant.
        symbols = [each for each in "".join(wordless) if category(each) in ("Sc", "So")]
    else:
        symbols = wordless or text.split()
    return Query(tuple(dict.fromkeys(phrases)), tuple(dict.fromkeys(symbols)))
