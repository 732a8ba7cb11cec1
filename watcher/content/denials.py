"""Whether a text denies a word: "Not in stock" and "Tell me when it is in stock" do."""

from collections.abc import Iterator
from functools import lru_cache
from re import Match

from watcher.content.patterns import deferred
from watcher.content.phrases import Language, Phrase
from watcher.content.stock import SOLD_OUT_PHRASES, availability_of
from watcher.records import IN_STOCK

_DENIAL = deferred(
    r"(?<![\w·])(?:not|no|none|nothing|\w+n.t|never|0|when|once|nicht|keine?|pas|n.est plus|non"
    r"|niet|nie|nao|inte|ikke)"
    r"(?: +(?:yet|currently|longer|it|is|s|back|mehr|meer|plus|esta))*[ -]+$"
)
_NONE_LEFT = deferred(r"\b(?:no (?:more )?\w+s|keine \w+)(?: +(?:are|currently|left|mehr))* +$")
# In "Reviews: 0 In stock" the zero may belong to what stands before it.
_LABELLED_ZERO = deferred(r"\w[:, ]+0[ -]+$")
_REACH = 40


def is_denied(folded: str, at: int) -> bool:
    """For the word that starts there."""
    return bool(_DENIAL.search(folded, max(0, at - _REACH), at))


def mentions(phrase: Phrase, folded: str, language: Language) -> Iterator[Match[str]]:
    """The places where a text is about the phrase.

    "No exam today" is news about exams, and "We do not sell data" about selling. But someone who
    asks for "in stock" is waiting for that state, and its opposite is not a mention.
    """
    if not _names_availability(phrase):
        return phrase.pattern(language).finditer(folded)
    # Not inside a compound, since "unavailable" is one.
    found = phrase.pattern(Language.ENGLISH).finditer(folded)
    return (each for each in found if not _says_the_opposite(folded, each.start()))


def _says_the_opposite(folded: str, at: int) -> bool:
    start = max(0, at - _REACH)
    if _LABELLED_ZERO.search(folded, start, at):
        return False
    return is_denied(folded, at) or bool(_NONE_LEFT.search(folded, start, at))


@lru_cache(maxsize=1000)
def _names_availability(phrase: Phrase) -> bool:
    """As "sold out" and "tickets available" do."""
    ends = (" ".join(phrase.terms[at:]) for at in range(len(phrase.terms)))
    return any(availability_of(end) in IN_STOCK or end in SOLD_OUT_PHRASES for end in ends)
