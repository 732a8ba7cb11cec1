"""Tells the wording of a notice from a menu's label."""

from __future__ import annotations

import re
from functools import lru_cache

from watcher.noise.dates import MONTH_OF_YEAR, WEEKDAY
from watcher.noise.patterns import Lazy

_FIGURE = re.compile(r"\d")
_NUMBER = re.compile(r"(?<![\w(\[.-])#?\d[\d/.-]*|(?<=[A-Z]{2}[/-])\d{3,}|(?<=[^\x00-\u2fff])\d+")
_PAGER_OR_ARCHIVE = Lazy(
    rf"(?:\W|\d{{1,4}}\b|page|seite|página|next|prev(?:ious)?|first|last|{MONTH_OF_YEAR}"
    r"|\d{4}年\d\d?月)*+"
)
_VERSION = Lazy(r"v?\d+(?:\.\d+)+\S*")
_PHONE = re.compile(r"\d(?:[ ().-]{0,2}\d){6}")
_HOURS = Lazy(
    r"(?<![\d:.])[0-2]?\d(?:[:.h][0-5]\d(?: ?[ap]\.?m\.?)?| ?[ap]\.?m\.?|h|時(?:\d\d分)?)"
    r" ?(?:[-–~〜～]|to|bis|[àa]) ?[0-2]?\d(?:[:.h][0-5]\d| ?[ap]\.?m|h|時| uhr)"
    r"|\b[0-2]?\d ?(?:[-–]|bis) ?[0-2]?\d ?(?:uhr|pm)\b"
    rf"|{WEEKDAY}:? [0-2]?\d ?[-–] ?[0-2]?\d(?![\d-])"
)
_CALLED_OFF = (
    "closed cancelled canceled postponed suspended rescheduled geschlossen abgesagt verschoben"
    " fermé fermée fermés annulé annulée reporté reportée cerrado cerrada cancelado cancelada"
    " aplazado suspendido chiuso chiusa fechado gesloten"
)
_PAPERS = (
    "circular tender vacancy corrigendum notification ausschreibung bekanntmachung arrêté"
    " communiqué convocatoria resolución licitación edital avviso bando"
)
_DONE = (
    "announced extended declared released published revised awarded opens closes begins starts"
    " due verlängert"
)
_CALLING_OFF = frozenset(_CALLED_OFF.split())
_NAMING_A_PAPER = frozenset(_PAPERS.split())
_ANNOUNCING = _CALLING_OFF.union(_NAMING_A_PAPER, _DONE.split())
_ANNOUNCING_UNSPACED = Lazy("のお知らせ|について|ました|します|の募集|休[校館業]|中止|关于|的通知")
_NOTICE_OF = Lazy(r"^(?:notice|avis|aviso)(?: (?:of|to|for|on|de|sobre)\b(?! priva)|:)")


@lru_cache(maxsize=8192)
def announces(text: str, links: int) -> bool:
    """Whether a link carries a reference number, a year or a notice word; of a row, most do."""
    if _FIGURE.search(text):
        if _VERSION.fullmatch(text):
            return True
        if _PAGER_OR_ARCHIVE.fullmatch(text):
            return "-" in text and _PHONE.search(text) is not None
        if 2 * len(_NUMBER.findall(text)) > max(links, 1) or has_hours_or_phone(text):
            return True
    if links > 1:
        return False
    if not text.isascii() and _ANNOUNCING_UNSPACED.search(text):
        return True
    if " " not in text:
        return False
    return not _ANNOUNCING.isdisjoint(text.lower().split()) or bool(_NOTICE_OF.search(text))


@lru_cache(maxsize=8192)
def calls_off(text: str) -> bool:
    """Whether it says that something is closed or will not happen."""
    words = text.lower().rstrip(".!").split()
    return len(words) > 2 and not _CALLING_OFF.isdisjoint(words[1:])


def names_a_paper(text: str) -> bool:
    return not _NAMING_A_PAPER.isdisjoint(text.lower().split())


def has_hours(text: str) -> bool:
    return _FIGURE.search(text) is not None and _HOURS.search(text) is not None


def has_hours_or_phone(text: str) -> bool:
    return _PHONE.search(text) is not None or has_hours(text)
