"""Matches a value as a person types it with the way that a page writes it."""

import re
import unicodedata

from watcher.errors import UsageError

LONGEST_TEXT = 300
JOINT = "\0"
"""Stands where one inline element ends and the next begins."""
_PLAIN = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2212", "''\"\"----", "\xad\u200b\u200e\u200f\u2060"
)
_LETTER = "[a-z\xdf-\u052f]"
_TOKEN = re.compile(r"(?P<mark>(?<=\d)[., ](?=\d))|(?P<digit>(?<=\d)\d)|\S")


def folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().translate(_PLAIN)


def pattern_for(typed: str) -> re.Pattern[str]:
    """For folded text. Spaces do not count, and part of a word or of a number is no match.

    >>> [bool(pattern_for("£49.99").search(x)) for x in ("£ 49,99", "£49.995", "£4999")]
    [True, False, False]
    """
    text = " ".join(folded(typed).split())
    if not 0 < len(text) <= LONGEST_TEXT:
        raise UsageError(f"Type the value as the page shows it, in 1 to {LONGEST_TEXT} characters.")
    pattern = ""
    for token in _TOKEN.finditer(text):
        if token["mark"]:
            # Shops raise the pence and leave out the point, and thousands need no mark.
            pattern += r"(?:[\0 ]*+[.,'][\0 ]*+|[\0 ]++|(?=\d{3}(?!\d)))"
        elif token["digit"]:
            pattern += rf"(?:\0*+|[., '](?=\d{{3}}(?!\d))){token[0]}"
        else:
            pattern += r"[\s\0]*+" * bool(pattern) + re.escape(token[0])
    if text[0].isdigit():
        pattern = rf"(?<!\d)(?<!\d[.,]){pattern}"
    elif re.match(_LETTER, text):
        pattern = f"(?<!{_LETTER}){pattern}"
    if text[-1].isdigit():
        pattern += r"(?!\d|[.,](?!00?(?!\d))\d)"
    elif re.match(_LETTER, text[-1]):
        pattern += f"(?!{_LETTER})"
    return re.compile(pattern)
