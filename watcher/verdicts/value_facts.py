"""The price, number or availability that a target's value states."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from watcher.content.selectors import Selection
from watcher.content.selectors.prices import json_currency, page_language, price_texts
from watcher.content.stock import availability_of, stock_words
from watcher.noise.dates import has_date
from watcher.numerals import Number, find_numbers, plain
from watcher.records import Fact, Source

_LONGEST_TEXT = 400
_WORDS_FOR_A_PRICE = 7
_MOST_IN_DOUBT = 3
"""More numbers than these are plainly a list."""

_WORD = re.compile(r"[^\W\d_]{2,}")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,99})(?:\.\d+)?(?:[eE][+-]?\d\d?)?")
_LABEL = re.compile(r"(?:(?!.*(?:version|release|build))\D{1,40}:\s*|only )?[(+~≈]?", re.I)
_UNIT = re.compile(r"(?:\s*[%°][^\W\d]?)?(?:[ /]?[^\W\d]+\.?){0,3}[).!*]?(?<! ago)")
_MULTIPLE = re.compile(r" ?(?:[kKM]|bn|Mio|Mrd|[mb]illion|lakh|crore)\b|m\b| ?[万萬億亿만]")


@dataclass(frozen=True)
class ValueFacts:
    facts: tuple[Fact, ...] = ()
    """Their `product` is empty."""
    doubt: str | None = None
    """Why a number in the value was not read, and what to do about it."""


_SEVERAL = ValueFacts(
    doubt="The value holds several numbers, so none was read. "
    "To follow one, narrow the selector to it."
)


def read_value_facts(text: str, source: Source, selection: Selection) -> ValueFacts:
    """`text` is the value that the selection has in the source."""
    if selection.is_image:
        return ValueFacts()
    is_json = selection.mode == "json"
    lines = dict.fromkeys(text.split(selection.join_with or "\n"))
    if sum(map(len, lines)) > _LONGEST_TEXT or (is_json and text.startswith(("{", "["))):
        return ValueFacts()
    unit = json_currency(source, selection) if is_json and text else None
    if is_json and all(map(_JSON_NUMBER.fullmatch, lines)):
        return _one_of({_fact(float(line), unit) for line in lines})
    text, struck = "\n".join(lines), ""
    if selection.extract_as == "html":
        source, selection = Source(text.encode(), source.url, "text/html"), Selection("body", "css")
    if re.search(r"\d|<", text):
        text, struck = price_texts(source, selection) or (text, "")
    text, language = plain(text), cache(partial(page_language, source))
    number = _number(text, plain(struck), unit, language)
    return ValueFacts(number.facts + _availability(text), number.doubt)


def _number(text: str, struck: str, unit: str | None, language: Callable[[], str]) -> ValueFacts:
    numbers = find_numbers(text)
    prices = [each for each in numbers if each.currency]
    numbers = prices or numbers
    is_bare = len(numbers) == 1 and _stands_alone(numbers[0], text)
    is_sentence = len(_WORD.findall(text)) > _WORDS_FOR_A_PRICE * len(numbers)
    if not is_bare and (is_sentence or not (prices or struck)):
        return ValueFacts()
    # By its digits, since a shop may repeat the old price in words for screen readers.
    old = {each.digits for each in find_numbers(struck)}
    numbers = [each for each in numbers if each.digits not in old] or numbers
    facts = set()
    for number in numbers:
        values, written = number.values(language), text[number.start : number.end]
        if not values or _MULTIPLE.match(text, number.end):
            return ValueFacts()
        if len(values) > 1:
            return ValueFacts(
                doubt=f"{written!r} may mean {values[0]:g} or {values[1]:g}, and the page does not "
                "say what language it is in. Select a number that shows its decimals, or the "
                "price in the page's data, such as $.offers.price."
            )
        facts.add(_fact(values[0], unit or number.currency))
    if any(_adjoins_number(each, text) for each in prices):
        return _SEVERAL
    return _one_of(facts)


def _fact(number: float, unit: str | None) -> Fact:
    return Fact("", "price" if unit else "value", number, unit)


def _one_of(facts: set[Fact]) -> ValueFacts:
    if len(facts) > _MOST_IN_DOUBT:
        return ValueFacts()
    return _SEVERAL if len(facts) > 1 else ValueFacts(tuple(facts))


def _adjoins_number(price: Number, text: str) -> bool:
    """As in the range "10-20 €", or in "19 99 €". But "€20 -10%" is a discount."""
    before, after = text[: price.start], text[price.end :]
    return bool(
        re.search(r"\d ?- ?$", before)
        or re.match(r" ?- ?\d[\d.,]*+(?! ?%)| \d\d$", after)
        or (re.search(r"\d $", before) and re.match(r"\d\d(?![\d.,])", text[price.start :]))
    )


def _stands_alone(number: Number, text: str) -> bool:
    """With a label or a unit at most. A date, a version or a sentence is no number."""
    before, after = text[: number.start], text[number.end :]
    is_code = re.match(r"0\d", number.digits) or re.match(r"(?:st|nd|rd|th)\b", after)
    return bool(_LABEL.fullmatch(before) and _UNIT.fullmatch(after)) and not (
        is_code or has_date(text)
    )


def _availability(text: str) -> tuple[Fact, ...]:
    """Only lines that say nothing else count: "Tell me when it is in stock" says the opposite."""
    states = set()
    for line in text.splitlines():
        found = availability_of(line)
        has_other_words = not found and _WORD.search(stock_words(line))
        if has_other_words and not any(n.currency for n in find_numbers(line)):
            return ()
        states.update([found] if found else [])
    return (Fact("", "availability", states.pop().value),) if len(states) == 1 else ()
