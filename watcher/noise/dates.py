"""Dates, times and lengths of time as pages write them."""

import re
from functools import lru_cache

from watcher.content.patterns import caseless

# English, German, French, Spanish, Italian, Portuguese, Dutch, Nordic, Polish, Russian, Indonesian.
_MONTHS = (
    "jan(?:uary?|uari|vier|v|eiro)?|jänner|ene(?:ro)?|gen(?:naio)?|stycz(?:nia|eń)|январ[ья]",
    "feb(?:ruary?|ruari|rero|braio)?|f[ée]v(?:rier|r|ereiro)?|lut(?:ego|y)|феврал[ья]",
    "mar(?:ch|s|zo|ço|ts|ca|zec|et)?|märz?|mrz|maart|mrt|марта?",
    "apr(?:ile?)?|avr(?:il)?|abr(?:il)?|kwie(?:tnia|cień)|апрел[ья]",
    "ma(?:yo?|io?|ja?)|mag(?:gio)?|mei|ма[йя]",
    "jun(?:e|i|io|ho)?|juin|giu(?:gno)?|czerw(?:ca|iec)|июн[ья]",
    "jul(?:y|i|io|ho)?|juil(?:let)?|lug(?:lio)?|lip(?:ca|iec)|июл[ья]",
    "aug(?:ust(?:us|i)?)?|ao[ûu]t|ago(?:sto)?|agustus|sierp(?:nia|ień)|августа?",
    "sep(?:t|tember|tembre|tiembre)?|set(?:tembre|embro)?|wrze(?:śnia|sień)|сентябр[ья]",
    "o[ck]t(?:ober|obre|ubre)?|ott(?:obre)?|out(?:ubro)?|października?|октябр[ья]",
    "nov(?:ember|embre|iembre|embro)?|listopada?|ноябр[ья]",
    "d[eé][czs](?:ember|embre|embro)?|dic(?:iembre|embre)?|grud(?:nia|zień)|декабр[ья]",
)
_MONTH = rf"(?<![^\W\d])(?:{'|'.join(_MONTHS)})(?![^\W\d])\.?"
WEEKDAY = (
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|mittwoch"
    r"|(?:mon|diens|donners|frei|sams|sonn)tag|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes"
    r"|martes|miércoles|jueves|viernes|s[áa]ba[dt]o|domingo|(?:lune|marte|mercole|giove|vener)dì"
    r"|domenica|\w+-feira|\w{2,6}dag|senin|selasa|rabu|kamis|jum'?at|sabtu|minggu)\b\.?"
)
_DAY = r"(?<!\d)[0-3]?\d(?!\d)(?:st|nd|rd|th|er|[.º°])?"
_YEAR = r"(?:19|20)\d\d(?!\d)"
_IN_FIGURES = (
    rf"{_YEAR}[-/.][01]?\d[-/.][0-3]?\d(?!\d)"
    rf"|[0-3]?\d(?:[-/]|\. ?)[0-3]?\d(?:[-/]|\. ?){_YEAR}"
    r"|[0-3]?\d/[0-3]?\d/\d\d(?!\d)|[0-3]\d[-.][0-3]\d[-.]\d\d(?![\d]|\.\d)"
    r"|(?:(?:令和)?\d{1,4} ?[年년] ?)?\d\d? ?[月월] ?\d\d? ?[日일]"
)
_DAY_OF_YEAR = (
    rf"(?<![\d.])(?:{_IN_FIGURES}"
    rf"|{_DAY}[ -]?(?:of |de )?{_MONTH}(?:,?[ -]?(?:del? )?{_YEAR}(?: ?[гr]\.)?)?)"
    rf"|{_MONTH} ?{_DAY}(?!:\d)(?:,? ?{_YEAR})?"
)
DATE = rf"(?:{WEEKDAY},? (?:the |den |le )?)?(?:{_DAY_OF_YEAR})"
MONTH_OF_YEAR = rf"{_MONTH},? (?:de )?{_YEAR}"
# A minus after bare minutes is a range of hours, not an offset.
ZONE = (
    r"(?: ?\(?(?-i:Z|UTC|GMT|[A-Z]{1,3}[SDE]?T|MES?Z|WIB)\b\)?)?"
    r"(?:(?: ?\+|(?:(?<=:\d\d:\d\d)|(?<=[CT])|(?<=\.\d{3})) ?-)\d\d:?\d\d)?"
)
TIME = (
    r"(?<![\d:])(?:[0-2]?\d[:h][0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?(?!\d)(?: ?[ap]\.?m\b\.?)?"
    r"|[01]?\d(?:\.[0-5]\d)? ?[ap]\.?m\b\.?|[0-2]?\d(?:\.[0-5]\d)?(?= ?(?:uhr|uur)\b)"
    rf"|\d\d?[時时]\d\d?分)(?: ?(?:uhr|uur|hrs|h)\b)?{ZONE}"
)
_JOIN = r"(?:T|[\s,|@–-]*(?:(?:at|on|um|à|a las|às|alle(?: ore)?|om|kl\.?|o|в) )?)"
MOMENT = rf"(?:(?:{DATE})(?:{_JOIN}{TIME}(?: {_YEAR})?)?|{TIME}(?:{_JOIN}(?:{DATE}))?)"

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
# By their length in seconds: the words, and then the East Asian ones, which need no space.
_UNITS = {
    1: (
        "s|secs?|second(?:[eio]?s?|en)|sek(?:unden?)?|segundos?|секунд[уы]?|saniye",
        "秒|초",
    ),
    MINUTE: (
        "m|mins?|minut(?:[eoi][sn]?|ys?|ami|ou|t?er)|minuut|minuuttia|минут[уы]?|хвилин[уи]?"
        "|menit|dakika",
        "分[钟鐘]?|분",
    ),
    HOUR: (
        r"h|h(?:ou)?rs?|stunden?|std\.?|heures?|horas?|or[ae]|uur|uren|timm(?:e|ar)|timer|tuntia"
        "|godzin[ęy]?|hodin(?:ami|ou)|час(?:а|ов)?|годин[уи]?|jam|saat",
        "小[时時]|時間|시간",
    ),
    DAY: (
        "[dj]|days?|tage?n?|jours?|d[ií]as?|giorn[oi]|dag(?:en|ar|e)?|dn[iy]|dzień|zile|päivää"
        "|дн(?:я|ей|ів?)|день|hari|gün",
        "[天日일]",
    ),
    WEEK: (
        "weeks?|wochen?|semaines?|semanas?|settiman[ae]|weken|недел[иью]|hafta",
        "週間|周",
    ),
}
UNITS = {seconds: "|".join(words) for seconds, words in _UNITS.items()}
"""The units that a countdown may be given in."""
_MONTH_OR_YEAR = (
    "months?|monat(?:en)?|mois|mes(?:es|[ei])?|mês|maand(?:en)?"
    "|years?|jahr(?:en)?|ans?|a[ñn]os?|ann[oi]|jaar"
)
_UNIT = rf"(?:{'|'.join(words for words, _ in _UNITS.values())}|{_MONTH_OR_YEAR}|mo|yrs?|[wy])\b"
_EAST_ASIAN_UNIT = "|".join(words for _, words in _UNITS.values()) + "|[个ヶか]月"
_SOME = (
    r"(?:\d{1,3}\+?|an?|one|two|three|four|five|six|a few|several|eine[mr]|wenigen|un[eao]?|uma?"
    r"|quelques|een)"
)
_ABOUT = r"(?:(?:about|over|almost|less than|more than|etwa|environ|plus de|más de|circa) )?"
DURATION = rf"{_ABOUT}{_SOME} ?{_UNIT}(?:,? (?:and )?\d\d? ?{_UNIT})?"
AGO = (
    rf"(?:\b{DURATION} (?:ago|fa|geleden|sedan|siden|temu|назад|тому|önce(?! [^\W\d])|sitten|atrás"
    r"|(?:yang )?lalu)\b"
    rf"|\b(?:vor|il y a|hace|há|před|acum) {DURATION}(?! (?:de[rms]?|nach|vor)\b)"
    rf"|\d{{1,3}} ?(?:{_EAST_ASIAN_UNIT}) ?[前전](?![\u3040-\u30ff\u3400-\u9fff])"
    r"|\b(?:just now|moments ago|gerade eben|à l'instant|ahora mismo|только что)\b|刚刚|たった今)"
)
TODAY = r"(?:today|yesterday|heute|gestern|aujourd'hui|hier|hoy|ayer|oggi|ieri|hoje|ontem|vandaag)"
SCHEDULED = (
    r"deadline|\bdue\b|closing|closes|expir|effective|until|\bexam|\bevent|meeting|hearing|starts"
    r"|begins|frist|termin|date limite|échéance|plazo|fecha límite|scadenza|prazo|締切|截止"
)
"""Words that show a date or a time to be one that somebody set."""

DATES = caseless(DATE)
_MONTH_NAME = caseless("|".join(f"({month})" for month in _MONTHS))
_DATE_IN_FIGURES = caseless(rf"(?<![\d.])(?:{_IN_FIGURES})")
_DAY_NUMBER = re.compile(r"(?<!\d)\d\d?(?!\d)")
_WORD = re.compile(r"[^\W\d]{3,}")

Day = tuple[int | None, int, int]
"""Year, if it is given, month and day."""


@lru_cache(maxsize=4096)
def has_date(text: str) -> bool:
    """Every link of every menu is asked, so the full pattern is the last resort."""
    if not _DAY_NUMBER.search(text):
        return False
    if any(map(_month_named, _WORD.findall(text))):
        return DATES.search(text) is not None
    return _DATE_IN_FIGURES.search(text) is not None


@lru_cache(maxsize=4096)
def _month_named(word: str) -> int | None:
    match = _MONTH_NAME.fullmatch(word)
    return match.lastindex if match else None


def possible_days(written: str) -> set[Day]:
    """The days that a match of DATE may mean: 03/04/2027 is either of two.

    >>> possible_days("Monday, 4 January 2027")
    {(2027, 1, 4)}
    """
    numbers = [int(number) for number in re.findall(r"\d+", written)]
    for word in reversed(_WORD.findall(written)):
        if month := _month_named(word):
            return {(numbers[1] if len(numbers) > 1 else None, month, numbers[0])}
    if len(numbers) < 3:
        return {(None, numbers[0], numbers[-1])}
    first, second, third = numbers[:3]
    if first > 31:
        return {(first, second, third)}
    year = third if third > 99 else 2000 + third
    return {(year, first, second), (year, second, first)}


def same_day(these: set[Day], those: set[Day]) -> bool:
    return any(
        this[1:] == that[1:] and (this[0] == that[0] or None in (this[0], that[0]))
        for this in these
        for that in those
    )
