"""Writes watcher/noise/cldr.json: the words for dates and lengths of time, from Babel's CLDR data.

A page's `lang` cannot be trusted, so every language is tried. Babel takes most of a second to
load them all, and this extract takes a few milliseconds. Run it again after upgrading Babel.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import takewhile
from pathlib import Path
from typing import Any

from babel import Locale, localedata
from babel.core import get_cldr_version, get_global

from watcher.noise.cldr import DAY, HOUR, MINUTE, MONTH, WEEK, YEAR, key_of

EXTRACT = Path(__file__).parent.parent / "watcher" / "noise" / "cldr.json"

_UNITS = {"second": 1, "minute": MINUTE, "hour": HOUR, "day": DAY}
_UNITS |= {"week": WEEK, "month": MONTH, "year": YEAR}
# Common on the web, but not in CLDR: the words around a length of time, and others.
_MORE_FRAMES = {"ar": [("منذ", "")], "es": [("", "atrás")], "pt": [("", "atrás")]}
_MORE_LENGTHS = {("hi", "year"): ["0 साल"]}
_JUST_NOW = "just now|moments ago|gerade eben|à l'instant|ahora mismo|только что|刚刚|たった今"


def languages() -> dict[str, list[Locale]]:
    """Each official language with its locales. The most spoken is first, and wins a clash."""
    regions = Counter[str]()
    for spoken in get_global("territory_languages").values():
        for name, facts in spoken.items():
            if facts["official_status"]:
                regions[name.partition("_")[0]] += facts["population_percent"]
    found = defaultdict(list)
    for name in sorted(localedata.locale_identifiers()):
        if not name.startswith(("en_Dsrt", "en_Shaw")):  # alphabets that nobody uses
            found[name.partition("_")[0]].append(name)
    return {
        language: [Locale.parse(name) for name in found[language]]
        for language, _ in regions.most_common()
        # The data of a language that lacks "Sundays ago" is still a draft.
        if language in found and any(_ages([Locale.parse(language)], "sun", ""))
    }


def _data(locale: Locale) -> localedata.LocaleDataDict:
    return localedata.LocaleDataDict(localedata.load(str(locale)))


def _leaves(tree: Any) -> Iterator[str]:
    if isinstance(tree, Mapping):
        for name in tree:
            yield from () if name == "per" else _leaves(tree[name])
    else:
        yield tree


def _keys(patterns: Iterable[str]) -> list[str]:
    return [key_of(re.sub(r" \(\{0\}\)", "", each)) for each in patterns]


def _ages(locales: list[Locale], unit: str, width: str) -> list[str]:
    found = (_data(each)["date_fields"][unit + width].get("past", {}) for each in locales)
    keys = _keys(each for tree in found for each in _leaves(tree) if not re.match("[-−‑–]", each))
    # Some narrow forms are only a sign and a unit.
    return [k for k in keys if not re.fullmatch("0 [a-z]{1,3}", k) and ("0" in k or not width)]


def _frames(locale: Locale) -> Iterator[tuple[str, str]]:
    """What stands before and after the length of time in an age, such as `vor` or `ago`."""
    for width in ("", "-short"):
        ages = [age for unit in ("minute", "hour") for age in _ages([locale], unit, width)]
        sides = [age.partition("0") for age in ages if "0" in age]
        before = {side[0].strip() for side in sides}
        endings = zip(*(side[2].split()[::-1] for side in sides), strict=False)
        after = [words[0] for words in takewhile(lambda each: len(set(each)) == 1, endings)][::-1]
        if len(before) == 1 and (after or (any(before) and not width)):
            yield before.pop(), " ".join(after)


def _names(locales: list[Locale], kind: str, width: str) -> Iterator[tuple[str, int]]:
    for locale in locales:
        # Hebrew joins a preposition to the month, and Thai one to the weekday.
        field = "MMMM" if kind == "months" else "EEEE"
        pattern = locale.date_formats["full"].pattern
        joined = re.search(rf"([\u0590-\u0e7f]*){field}([\u0590-\u0e7f]*)", pattern)
        before, after = joined.groups() if joined else ("", "")
        for context in ("format", "stand-alone"):
            for number, name in getattr(locale, kind)[context][width].items():
                if not re.search(r"\d", name):
                    yield key_of(name), number
                    yield key_of(before + name + after), number


def _lengths(language: str, locales: list[Locale]) -> Iterator[tuple[str, str, int]]:
    frames = {frame for locale in locales for frame in _frames(locale)}
    frames.update(_MORE_FRAMES.get(language, ()))
    for unit, seconds in _UNITS.items():
        ages = {age for width in ("", "-short", "-narrow") for age in _ages(locales, unit, width)}
        widths = (_data(each)["unit_patterns"][f"duration-{unit}"] for each in locales)
        trees = (each[width] for each in widths for width in ("long", "short", "narrow"))
        lengths = set(_keys(each for tree in trees for each in _leaves(tree)))
        lengths.update(_MORE_LENGTHS.get((language, unit), ()))
        for before, after in frames:
            inner = (re.fullmatch(f"{before} ?(0 .+?) ?{after}", age) for age in ages)
            lengths.update(match[1] for match in inner if match)
        # A lone letter is more often a gram or a litre.
        lengths = set(filter(re.compile("0 (?![a-zα-ωа-я]$).+|0 [smhdjч]").fullmatch, lengths))
        ages.update(f"{a} {each} {b}".strip() for a, b in frames for each in lengths)
        # An age such as "two hours ago" may have no figure.
        ages |= {age.replace("قبل", "منذ") for age in ages}
        yield from (("ages", each, seconds) for each in ages)
        yield from (("durations", each, seconds) for each in lengths - ages)


def _entries(language: str, locales: list[Locale]) -> Iterator[tuple[str, str, int]]:
    yield from (("months", *each) for each in _names(locales, "months", "wide"))
    yield from (("short_months", *each) for each in _names(locales, "months", "abbreviated"))
    yield from (("weekdays", *each) for each in _names(locales, "days", "wide"))
    for width in ("abbreviated", "short"):
        yield from (("short_weekdays", *each) for each in _names(locales, "days", width))
    yield from _lengths(language, locales)
    for locale in locales:
        for unit in ("day", "week", "month"):
            for ago, name in _data(locale)["date_fields"][unit].get("relative", {}).items():
                if ago <= 0:
                    yield "days" if unit == "day" else "periods", key_of(name), -ago
        for length in ("full", "long", "medium"):
            for word in re.findall("'([^']+)'", locale.date_formats[length].pattern):
                yield "date_fillers", word.strip(" .,").lower(), 0
        for pattern in _leaves(locale.datetime_formats_relative):
            yield "time_fillers", key_of(re.sub(r"\{\d\}", "", pattern)), 0


def extract() -> str:
    users = defaultdict(set)
    for language, locales in languages().items():
        for table, key, value in sorted(_entries(language, locales)):
            # "o 3 d" is Gaelic, and much else.
            if key.strip("0 ") and not re.match("[a-z] 0", key):
                users[table, key, value].add(language)
    tables: dict[str, dict[int, set[str]]] = defaultdict(lambda: defaultdict(set))
    tables["ages"][1].update(_keys(_JUST_NOW.split("|")))
    for (table, key, value), languages_of_it in users.items():
        if table.endswith("months"):
            # An abbreviation that few languages use is often a word in another, as in "15 Pro".
            in_full = users.get(("months", key, value), set())
            is_common = len(in_full | languages_of_it) > 2
            is_clear = is_common or not key.isascii() or (in_full and len(key) > 3)
            tables["months" if is_clear else "short_months"][value].add(key)
        elif not any(key in keys for keys in tables[table].values()):
            tables[table][value].add(key)
    lines = [f'"source": "Unicode CLDR {get_cldr_version()}, © Unicode, Inc., Unicode License v3"']
    for name, table in sorted(tables.items()):
        rows = [f'"{value}": "{"|".join(sorted(table[value]))}"' for value in sorted(table)]
        lines.append(f'"{name}": {{\n  ' + ",\n  ".join(rows) + "\n}")
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    EXTRACT.write_text(extract(), encoding="utf-8")
