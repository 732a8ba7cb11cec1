"""What a person typed into search. No character is a syntax error."""

import re
from dataclasses import dataclass, replace
from unicodedata import category

from watcher.content.phrases import QUOTES, Phrase, phrase_of
from watcher.content.terms import composed
from watcher.errors import UsageError

MAX_QUERY_LENGTH = 1000

_PARTS = re.compile(rf"[{QUOTES}][^{QUOTES}]*[{QUOTES}]\*?|[^\s{QUOTES}]+")
_SURROGATES = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Query:
    """A version matches when it holds every phrase and every symbol."""

    phrases: tuple[Phrase, ...]
    symbols: tuple[str, ...]
    """Text with no word in it, such as `->` or `€`, which is looked for as it stands."""
    in_a_row: tuple[Phrase, ...] = ()
    """Several words as one phrase, which ranks higher: with any ending, and then exactly."""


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
        if phrase := phrase_of(part):
            phrases.append(phrase)
        elif symbol := part.strip(QUOTES).strip():
            wordless.append(symbol)
    if phrases:
        # Beside words, a dash or a colon is only punctuation; a currency or an emoji is meant.
        symbols = [each for each in "".join(wordless) if category(each) in ("Sc", "So")]
    else:
        symbols = wordless or text.split()
    in_a_row: list[Phrase] = []
    if len(phrases) > 1 and (whole := phrase_of(text.replace("*", " "))):
        in_a_row = [
            replace(whole, is_exact=True, has_star=each) for each in (phrases[-1].is_prefix, False)
        ]
    return Query(
        tuple(dict.fromkeys(phrases)), tuple(dict.fromkeys(symbols)), tuple(dict.fromkeys(in_a_row))
    )
