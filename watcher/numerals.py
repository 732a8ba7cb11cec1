"""Finds the numbers in a short text, each with its currency, however they are written."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

DECIMAL_POINT = "\u2396"
"""Unicode's decimal separator. It is inserted where only the markup shows that cents follow."""

_SPELLINGS = str.maketrans(
    {"٫": DECIMAL_POINT, "٬": "'", "’": "'", "ʼ": "'", "−": "-", "–": "-", "—": "-"}
)
_RAISED_CENTS = re.compile(r"(?<=[\d.,])(?=[⁰¹²³⁴-⁹]{2})")
_MARKED_POINT = re.compile(rf"\s?[.,]?\s?{DECIMAL_POINT}|(?<=\d) [.,] ?(?=\d\d\b)")
_FOOTNOTE = re.compile(r"(?<![⁰¹²³⁴-⁹])[¹²³⁴-⁹](?![⁰¹²³⁴-⁹])")
_EURO_AS_POINT = re.compile(r"(?<![€\d.,])(\d+(?:[ .]\d{3})*) ?€ ?(\d\d)(?![\d.,]| ?[€%\w])")
_NUMBER = re.compile(
    rf"(?:\d{{1,3}}(?: \d{{3}}(?!\d))+|\d+|(?<![^\s$£€])(?<!\d[$£€])(?=\.\d))"
    rf"(?:[.,'{DECIMAL_POINT}]\d+)*(?P<no_cents>[.,:]-+|/-)?"
)
_FIGURE = re.compile(r"\d+(?:[.,'’]\d+|\s\d{3}(?!\d))*(?:\s\d\d(?![.,]?\d))?")
_LONGEST_FIGURE = 30
_SEPARATOR = re.compile(rf"[ .,'{DECIMAL_POINT}]")
# Groups of three digits, or Indian groups (12,34,567). A leading 0 rules out grouping.
_GROUPED = re.compile(r"\d*|(?!0)\d{1,3}([ .,'])(?:\d{3}\1)*\d{3}|(?!0)\d\d?(?:,\d\d)+,\d{3}")
_WORD_BEFORE = re.compile(r"([^\s\d(:~*/-]+) ?-?$")
_WORD_AFTER = re.compile(r" ?([^\s\d,;)*/-]+)")
_MINUS = re.compile(r"(?:^|[ (:])-$")
# Signs that CLDR's English data lacks, and that stand for one currency each.
_LOCAL_SIGNS = {
    "US$": "USD", "zł": "PLN", "Kč": "CZK", "Ft": "HUF", "₽": "RUB", "руб": "RUB", "₴": "UAH",
    "грн": "UAH", "₺": "TRY", "TL": "TRY", "฿": "THB", "円": "JPY", "元": "CNY", "원": "KRW",
    "Rp": "IDR", "RM": "MYR", "Euro": "EUR", "euro": "EUR", "euros": "EUR", "R": "ZAR",
    "ر.س": "SAR", "د.إ": "AED", "đ": "VND",
}  # fmt: skip
# With these currencies, a comma is almost never a decimal point.
_COMMA_GROUPS = frozenset(("$", "USD", "GBP", "INR", "Rs", "¥", "CNY", "AUD", "NZD", "HKD"))
_SHARED_SIGNS = {
    "$": "USD CAD AUD NZD MXN SGD HKD TWD ARS BRL CLP COP UYU",
    "kr": "SEK NOK DKK ISK",
    "¥": "JPY CNY",
    "Rs": "INR PKR LKR NPR",
}


@dataclass(frozen=True)
class Number:
    digits: str
    """As written, with its separators."""
    is_negative: bool
    currency: str | None
    start: int
    end: int
    """With `start`, its place in the text, sign and currency included."""

    def values(self, language: Callable[[], str]) -> tuple[float, ...]:
        """No value for text such as 1.2.3. Two values if the text is ambiguous, such as 1.299."""
        found = _readings(self.digits)
        if len(found) > 1:
            point = self._decimal_point(language)
            found = {point: found[point]} if point else found
        values = (-each if self.is_negative else each for each in found.values())
        return tuple(sorted(filter(math.isfinite, values)))

    def _decimal_point(self, language: Callable[[], str]) -> str | None:
        from babel.numbers import get_currency_precision

        has_comma = "," in self.digits
        has_no_cents = self.currency and not get_currency_precision(self.currency)
        if has_no_cents or (has_comma and self.currency in _COMMA_GROUPS):
            return "." if has_comma else ","
        return _decimal_point(language())


def may_be_same_currency(one: str | None, other: str | None) -> bool:
    """A missing currency matches every other. "$" matches any dollar or peso."""
    if not one or not other or one == other:
        return True
    return (
        one in _SHARED_SIGNS.get(other, "").split() or other in _SHARED_SIGNS.get(one, "").split()
    )


def plain(text: str) -> str:
    """Normalise the digits, spaces, dashes and separators in a text."""
    text = _RAISED_CENTS.sub(DECIMAL_POINT, _FOOTNOTE.sub("", text))
    letters = (
        str(unicodedata.decimal(letter, letter))
        for letter in unicodedata.normalize("NFKC", text).translate(_SPELLINGS)
        if unicodedata.category(letter) != "Cf"
    )
    text = "\n".join(" ".join(line.split()) for line in "".join(letters).splitlines())
    return _EURO_AS_POINT.sub(rf"\1{DECIMAL_POINT}\2 €", _MARKED_POINT.sub(DECIMAL_POINT, text))


def find_numbers(text: str) -> list[Number]:
    """The text must have been normalised by `plain`.

    >>> [(each.digits, each.currency) for each in find_numbers("2 for 1.299,00 €")]
    [('2', None), ('1.299,00', 'EUR')]
    """
    numbers: list[Number] = []
    for match in _NUMBER.finditer(text):
        if not match[0]:
            continue
        taken = numbers[-1].end if numbers else 0
        start, end = match.span()
        is_negative = bool(_MINUS.search(text[:start]))
        before, after = _WORD_BEFORE.search(text, taken, start), _WORD_AFTER.match(text, end)
        currency = None
        if before and (sign := _sign_in(before[1], at_end=True)):
            currency, start = _currency(sign), before.end(1) - len(sign)
            is_negative = before[0].endswith("-") or bool(_MINUS.search(text[:start]))
        if after and (sign := _sign_in(after[1], at_end=False)):
            # In "$20 CAD" the code wins. In "2 $20" the sign belongs to the next number.
            stop = after.start(1) + len(sign)
            is_next = text[end] == " " and text[stop : stop + 1].isdigit()
            if not is_next and (not currency or (len(currency) < 3 and sign.isupper())):
                currency, end = _currency(sign), stop
        digits = match[0]
        if match["no_cents"]:
            digits = f"{digits.removesuffix(match['no_cents'])}{DECIMAL_POINT}0"
        numbers.append(Number(digits, is_negative, currency, start - is_negative, end))
    return numbers


def possible_amounts(text: str) -> set[float]:
    """Every amount that a figure in a text of any length and language may stand for.

    Cents that only the styling sets apart arrive as "49 99" or "4999".

    >>> sorted(possible_amounts("1.299,00 € or $4999"))
    [49.99, 1299.0, 4999.0]
    """
    found = set()
    for figure in _FIGURE.findall(text):
        for each in {figure, *figure.split()}:
            *groups, last = re.split(r"\D", each[:_LONGEST_FIGURE])
            whole = "".join(groups)
            if groups:
                found.add(float(f"{whole}.{last}"))
            if not groups or len(last) == 3:
                found.add(float(whole + last))
            if len(last) > (3 if groups else 2):
                found.add(float(f"{whole}{last[:-2]}.{last[-2:]}"))
    return found


def _readings(digits: str) -> dict[str, float]:
    """Maps each possible decimal point to the value that the digits would then have."""
    found = {}
    for point in (DECIMAL_POINT, ".", ",") if DECIMAL_POINT in digits else ".,":
        whole, _, fraction = digits.partition(point)
        if _GROUPED.fullmatch(whole) and not _SEPARATOR.search(fraction):
            found[point] = float(f"{_SEPARATOR.sub('', whole)}.{fraction}0")
    return found if len(set(found.values())) > 1 else dict(list(found.items())[:1])


@cache
def _decimal_point(language: str) -> str | None:
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol

    tag = language.strip().replace("-", "_")
    for name in (tag, tag.partition("_")[0]):
        try:
            point = get_decimal_symbol(Locale.parse(name))
        except (ValueError, UnknownLocaleError):
            continue
        return point if point in ".," and name != "und" else None
    return None


def _sign_in(word: str, *, at_end: bool) -> str | None:
    """The currency that a word is. A symbol may also be joined to other text, as in "from€"."""
    if _currency(word):
        return word
    edge = word[-1 if at_end else 0]
    is_symbol = unicodedata.category(edge) == "Sc" or edge in "円元원"
    return edge if is_symbol else None


def _currency(word: str) -> str | None:
    """Its code, or its sign where that stands for several currencies."""
    from price_parser import Price

    sign = word.rstrip(".")
    code = _codes().get(sign) or (_codes().get(sign[:3]) if sign[3:] == "$" else None)
    if code or (len(sign) == 1 and unicodedata.category(sign) == "Sc"):
        return code or sign
    if sign.lower() == "kr":
        return "kr"
    is_sign = (Price.fromstring(word).currency or "").rstrip(".") == sign
    return sign if sign and is_sign else None


@cache
def _codes() -> dict[str, str]:
    from babel import Locale

    english = Locale("en")
    signs = {sign: code for code, sign in english.currency_symbols.items() if sign not in "$¥"}
    known = {code: code for code in english.currencies} | signs
    return {str(sign): str(code) for sign, code in known.items()} | _LOCAL_SIGNS
