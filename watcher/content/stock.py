"""The words in which shops say what is in stock, in their text and in their data."""

import re
from functools import lru_cache

from watcher.content.patterns import deferred
from watcher.records import Availability

# These count inside a sentence too.
IN_STOCK_PHRASES = ("in stock", "add to cart", "add to basket")
SOLD_OUT_PHRASES = ("out of stock", "sold out", "unavailable", "coming soon")
_LONGEST_STATE = 80
_SCHEMA_ORG = deferred(r"https?://(?:www\.)?schema\.org/|schema:")
_STATES = {
    Availability.IN_STOCK: r"in ?stock|available(?: ?for ?order)?|online ?only|in ?store ?only"
    r"|made ?to ?order"
    r"|(?:\d+\+? |back |now )in stock|in stock (?:now|online|\d+ available)"
    r"|auf lager|(?:sofort )?(?:lieferbar|verf[üu]gbar)|en stock|disponib(?:le|ile)"
    r"|op voorraad|i lager",
    Availability.LIMITED: r"limited ?(?:availability|stock)|low ?stock"
    r"|(?:only \d+ left|only \d+(?= in)|\d+ left(?= in))(?: in stock)?(?: order soon)?",
    Availability.PRE_ORDER: r"pre ?(?:order|sale)",
    Availability.BACK_ORDER: r"(?:(?:available )?on ?)?back ?order(?:ed)?",
    Availability.OUT_OF_STOCK: r"(?:currently |temporarily )?"
    r"(?:out ?of ?stock|sold ?out|(?:not|0) in stock|(?:un|not ?)available|oos|reserved)"
    r"|ausverkauft|nicht (?:auf lager|lieferbar|verfügbar)|rupture de stock|épuisé|agotado"
    r"|esaurito|uitverkocht|niet op voorraad",
    Availability.DISCONTINUED: r"discontinued|no longer available",
}


def stock_words(line: str) -> str:
    words = re.sub(r"^(?:availability|stock|status):", "", _SCHEMA_ORG.sub("", line).lower())
    return " ".join(re.findall(r"[^\W_]+\+?|[?✗✘❌]", words))


@lru_cache(maxsize=64)
def availability_of(line: str) -> Availability | None:
    """If the line says that and nothing else."""
    if len(line) > _LONGEST_STATE:
        return None
    words = stock_words(line)
    found = [state for state, said in _STATES.items() if re.fullmatch(said, words)]
    return found[-1] if found else None
