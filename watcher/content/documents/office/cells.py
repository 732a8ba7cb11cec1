"""Writes a cell's value as a spreadsheet shows it, and finds the cells that follow the clock."""

import re
from collections import defaultdict
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache

_LITERAL = r'"[^"]*"|\\.|[_*].|\[[^\]]*\]'
_SECTION = re.compile(rf"((?:{_LITERAL}|[^;])*);?")
_NUMBER_PART = re.compile(rf"{_LITERAL}|(?P<digits>general|[#0?.][#0?,.]*(?:e[+-]0+)?)|.", re.I)
_DATE_PART = re.compile(rf"{_LITERAL}|(?P<code>am/pm|y+|m+|d+|h+|s+)|.", re.I)
# A date in digits follows the country of whoever saved it last, so it gets one spelling.
_DATE_IN_DIGITS = re.compile(r"(?:(?:y{2,4}|mm?|dd?)\\?[-/.]){2}(?:y{2,4}|mm?|dd?)(?![ymd])", re.I)
_DATE_CODES = {"yy": "%y", "yyyy": "%Y", "mmm": "%b", "mmmm": "%B", "ddd": "%a", "dddd": "%A"}
_VOLATILE = re.compile(r"\b(?:NOW|TODAY|RAND|RANDBETWEEN|RANDARRAY|INFO)\(|CELL\(.filename", re.I)
_REFERENCE = re.compile(r"(?:('[^']+'|\w+)[!.])?\b([A-Z]{1,3}\d+)\b(?!\()")
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|[\w.]*\(|\w+|.""", re.S)
_LOOKUP = re.compile(r"[\w.]*(?:LOOKUP|MATCH|(?:COUNT|SUM|AVERAGE|MAX|MIN)IFS?)\(", re.I)
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)

Place = tuple[str, str]
"""A sheet's name, and a cell's, such as B2."""


def shown(value: object, code: str) -> str:
    """`code` is the cell's number format."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}"), code)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, time):
        value = datetime.combine(date(1900, 1, 1), value)
    elif isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    return _moment(value, code) if isinstance(value, datetime) else str(value)


@cache
def _sections(code: str) -> list[str]:
    return _SECTION.findall(code)[:-1] or ["General"]


def _literal(part: str) -> str:
    if part[0] == "[":
        return part[2:-1].partition("-")[0] if part[1] == "$" else ""
    return {'"': part[1:-1], "\\": part[1:], "_": "", "*": "", "@": ""}.get(part[0], part)


def _number(value: Decimal, code: str) -> str:
    sections = _sections(code)
    index = 1 if value < 0 and len(sections) > 1 else 2 if not value and len(sections) > 2 else 0
    parts = list(_NUMBER_PART.finditer(sections[index]))
    patterns = [part["digits"] for part in parts if part["digits"]]
    # Fractions, telephone numbers and conditions are written as plain numbers.
    if len(patterns) > 1 or (value and not patterns) or re.search(r"\[[<>=]", code):
        return f"{value:f}"
    size = abs(value) * 100 ** sum(part[0] == "%" for part in parts)
    text = "".join(_digits(size, p[0]) if p["digits"] else _literal(p[0]) for p in parts)
    return "-" * (value < 0 and not index) + text


def _digits(value: Decimal, pattern: str) -> str:
    if "e" in pattern.lower():  # "General" too
        return f"{value.normalize():f}"
    value /= 1000 ** (len(pattern) - len(pattern.rstrip(",")))
    whole, _, decimals = pattern.rstrip(",").partition(".")
    rounded = value.quantize(Decimal(10) ** -len(decimals), context=_ROUNDING)
    before, _, after = format(rounded, ",f" if "," in whole else "f").partition(".")
    after = after.rstrip("0").ljust(decimals.count("0"), "0")
    return before.lstrip("0").zfill(whole.count("0")) + (after and f".{after}")


def _moment(value: datetime, code: str) -> str:
    parts = list(_DATE_PART.finditer(_DATE_IN_DIGITS.sub("yyyy-mm-dd", _sections(code)[0])))
    codes = [(part["code"] or "").lower() for part in parts]
    hour = value.hour % 12 or 12 if "am/pm" in codes else value.hour
    numbers = {"y": value.year, "m": value.month, "d": value.day, "h": hour, "s": value.second}
    text = ""
    for index, (part, each) in enumerate(zip(parts, codes, strict=True)):
        before, after = "".join(codes[:index]), "".join(codes[index + 1 :])
        if not each:
            text += _literal(part[0])
        elif each[:4] in _DATE_CODES or each == "am/pm":
            text += value.strftime(_DATE_CODES.get(each[:4], "%p"))
        elif each[0] == "m" and (before.endswith("h") or after.startswith("s")):
            text += f"{value.minute:02}"
        else:
            text += str(numbers[each[0]]).zfill(2 if each[0] == "h" else len(each))
    return text


def volatile_cells(formulas: dict[Place, str]) -> set[Place]:
    """Those that calculate with NOW() or the like, or with a cell that does."""
    if not any(map(_VOLATILE.search, formulas.values())):
        return set()
    formulas = {place: _without_choices(formula) for place, formula in formulas.items()}
    waiting = [place for place, formula in formulas.items() if _VOLATILE.search(formula)]
    users = defaultdict(list)
    for place, formula in formulas.items():
        for sheet, cell in _REFERENCE.findall(formula.replace("$", "")):
            users[sheet.strip("'") or place[0], cell].append(place)
    found = set()
    while waiting:
        found.add(place := waiting.pop())
        waiting += users.pop(place, ())
    return found


def _without_choices(formula: str) -> str:
    """Without its comparisons and lookups. A fee that the date only chooses is news.

    >>> _without_choices("=IF(TODAY()>A1,B1,B2)+VLOOKUP(TODAY(),C1:D9,2)")
    'IF(,B1,B2)+'
    """
    calls, text, is_test = [], "", False
    for token in _TOKEN.findall(formula.removeprefix("=")):
        if token.endswith("("):
            calls.append((text, is_test, [token]))
            text, is_test = "", False
        elif calls and token in (",", ";", ")"):
            calls[-1][2].append(token if is_test else text + token)
            text, is_test = "", False
            if token == ")":
                text, is_test, call = calls.pop()
                text += "" if _LOOKUP.fullmatch(call[0]) else "".join(call)
        else:
            text, is_test = text + token, is_test or token in ("<", ">", "=")
    return "" if is_test else text


def steady(text: str, formula: str) -> str:
    """For a volatile cell. A word such as "Closed" is news, but today's date is not."""
    if not any(map(str.isdigit, text)):
        return text
    # The names of cells change whenever a row is put in above them.
    return _REFERENCE.sub("…", formula.replace("$", "")).replace(" ", "")
