"""Differences that time alone makes: a countdown runs down, and "yesterday" becomes a date."""

from __future__ import annotations

import re
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from watcher.content.html.inline import text_of
from watcher.noise.masks import Masked, squeezed
from watcher.noise.patterns import Lazy
from watcher.noise.spans import RELATIVE
from watcher.noise.widgets import DAYS_DIAL
from watcher.records import Block

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_UNITS = {
    r"weeks?|wochen?|semaines?|semanas?|settiman[ae]|weken": 7 * _DAY,
    r"d|days?|tage?n?|jours?|j|d[ií]as?|giorn[oi]|dag(?:en)?|dni|日|天": _DAY,
    r"h|h(?:ou)?rs?|stunden?|std|heures?|horas?|or[ae]|uur|時間|小时": _HOUR,
    r"m|min(?:ut[eoi][sn]?|s)?|分钟?": _MINUTE,
    r"s|sec(?:ond[eio]?s?|s)?|sek(?:unden?)?|segundos?|秒": 1,
}
_UNIT = Lazy("|".join(f"({unit})" for unit in _UNITS))
_PART = rf"\d{{1,3}} ?(?:{'|'.join(_UNITS)})(?![a-zà-ÿ])"
_TICKS = r"\d{1,3}:[0-5]\d:[0-5]\d(?![\d:])"
_DURATION = Lazy(
    rf"(?<![\w:.,])(?:{_PART}(?:[,: ]*(?:and |und |et |y )?(?:{_PART}|{_TICKS})){{0,4}}|{_TICKS})"
    rf"|(?<=[あ-ん剩有])\d{{1,3}}[日天]"
)
_BEFORE = Lazy(
    r"(?:\b(?:ends?|ending|closes?|closing|starts?|starting|begins?|opens?|launch(?:es|ing)?) in"
    r"|\b(?:time )?(?:left|remaining)|\bcountdown|\border (?:within|in the next)|\bnoch"
    r"|\b(?:endet|beginnt|startet) in|\bplus que|\b(?:termine|commence) dans|\b(?:quedan|faltan)"
    r"|\b(?:termina|comienza|empieza) en|\bmancano|\bfaltam|\bnog|あと|残り|还[剩有])[\s:：]*$"
)
_AFTER = Lazy(r" ?(?:left|remaining|to go|(?<=days )until|restante?s?|verbleibend)\b")
_TIME_ELEMENT = re.compile(r'<time(?: [^>]*?)? datetime="([^"]+)"[^>]*>(.*?)</time>', re.S)


class _Left(NamedTuple):
    seconds: int
    step: int
    """The smallest unit that it is given in."""
    is_exact: bool


def counts_down(was: Masked, now: Masked, elapsed: timedelta, slot: str) -> bool:
    """Whether only a time that is left differs, and by no more than the time that has passed."""
    if slot == DAYS_DIAL:
        was, now = (
            replace(each, text=f"countdown {each.text}{' days' * each.text.isdigit()}")
            for each in (was, now)
        )
    old, new = (list(_DURATION.compiled.finditer(each.text)) for each in (was, now))
    if (
        not old
        or len(old) != len(new)
        or (was.addresses, was.struck) != (now.addresses, now.struck)
    ):
        return False
    if len({squeezed(_DURATION.compiled.sub("\0", each.text)) for each in (was, now)}) > 1:
        return False
    moved = [(a, b) for a, b in zip(old, new, strict=True) if a[0] != b[0]]
    return bool(moved) and all(
        _is_time_left(b) and _has_run_down(_left(a[0]), _left(b[0]), elapsed) for a, b in moved
    )


def _is_time_left(found: re.Match[str]) -> bool:
    if re.fullmatch(r"\d+ ?m", found[0]):  # metres, for all we know
        return False
    lead = found.string[max(found.start() - 30, 0) : found.start()]
    return bool(_BEFORE.search(lead) or _AFTER.compiled.match(found.string, found.end()))


def _has_run_down(was: _Left, now: _Left, elapsed: timedelta) -> bool:
    is_exact = was.is_exact or now.is_exact
    if is_exact and max(was.seconds, now.seconds) < _DAY:
        return True  # It starts again each day, as a shop's last order for delivery does.
    slack = _DAY if is_exact else was.step
    return 0 < was.seconds - now.seconds <= elapsed.total_seconds() + slack


def _left(duration: str) -> _Left:
    ticks = re.search(_TICKS, duration)
    parts = (
        list(zip(map(int, ticks[0].split(":")), (_HOUR, _MINUTE, 1), strict=True)) if ticks else []
    )
    for number, name in re.findall(r"(\d+) ?([^\W\d]+)", duration):
        if unit := _UNIT.fullmatch(name):
            parts.append((int(number), list(_UNITS.values())[(unit.lastindex or 1) - 1]))
    step = min((size for _, size in parts), default=1)
    return _Left(sum(number * size for number, size in parts), step, len(parts) > 1 and step < _DAY)


def has_aged(old: Block, new: Block) -> bool:
    """Whether only the wording of a `<time>` differs, which had said how long ago it was."""
    was, now = _TIME_ELEMENT.findall(old.markup), _TIME_ELEMENT.findall(new.markup)
    if not was or (old.links, old.images, old.struck) != (new.links, new.images, new.struck):
        return False
    if len({text_of(_TIME_ELEMENT.sub(r" \1 ", each.markup)) for each in (old, new)}) > 1:
        return False
    reworded = [text_of(a) for (_, a), (_, b) in zip(was, now, strict=False) if a != b]
    return bool(reworded) and all(map(RELATIVE.fullmatch, reworded))
