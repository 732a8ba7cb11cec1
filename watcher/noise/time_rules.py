"""The rules for what time alone changes: countdowns, and dates with no label.

One capture cannot show that these are noise, so each rule is given both sides of an edit.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from watcher.content.html.inline import text_of
from watcher.content.patterns import caseless
from watcher.noise.dates import (
    AGO,
    DATES,
    DAY,
    DURATION,
    HOUR,
    MINUTE,
    SCHEDULED,
    TIME,
    TODAY,
    UNITS,
    Day,
    has_date,
    possible_days,
    same_day,
)
from watcher.noise.entries import Rule, RuleKind
from watcher.noise.masked import Masked, without_spaces
from watcher.records import Block

COUNTDOWN_DAYS = "countdown days"
"""The slot of the block that holds a countdown's days."""

Times = tuple[datetime, datetime]
Step = tuple[set[Day], set[Day]]
"""A date before, and after."""

_UNIT = caseless("|".join(f"({unit})" for unit in UNITS.values()))
_PART = rf"\d{{1,3}} ?(?:{'|'.join(UNITS.values())})(?![a-zà-ÿ])"
_TICKS = r"\d{1,3}:[0-5]\d:[0-5]\d(?![\d:])"
_DURATION = caseless(
    rf"(?<![\w:.,])(?:{_PART}(?:[,: ]*(?:and |und |et |y )?(?:{_PART}|{_TICKS})){{0,4}}|{_TICKS})"
    rf"|(?<=[あ-ん剩有])\d{{1,3}}[日天]"
)
_BEFORE = caseless(
    r"(?:\b(?:ends?|ending|closes?|closing|starts?|starting|begins?|opens?|launch(?:es|ing)?) in"
    r"|\b(?:time )?(?:left|remaining)|\bcountdown|\border (?:within|in the next)|\bnoch"
    r"|\b(?:endet|beginnt|startet) in|\bplus que|\b(?:termine|commence) dans|\b(?:quedan|faltan)"
    r"|\b(?:termina|comienza|empieza) en|\bmancano|\bfaltam|\bnog|あと|残り|还[剩有])[\s:：]*$"
)
_AFTER = caseless(r" ?(?:left|remaining|to go|(?<=days )until|restante?s?|verbleibend)\b")
_TIME_ELEMENT = re.compile(r'<time(?: [^>]*?)? datetime="([^"]+)"[^>]*>(.*?)</time>', re.S)
_RECENT = caseless(
    rf"{AGO}|{DURATION}|now|(?:{TODAY}|last (?:week|month))(?:,? (?:at |um |à )?{TIME})?"
)
_SCHEDULED = caseless(SCHEDULED)
_TIME = caseless(TIME)
_ZONES = [timedelta(hours=hours) for hours in range(-12, 15)]


@dataclass(frozen=True)
class RewrittenBlock:
    was: Masked
    now: Masked
    slot: str
    label: str
    """The short block before it, and its table's column headings."""
    times: Times | None
    """Those of the two captures."""
    stamps: Callable[[], Step]
    """Gives the days of the page's update stamp."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TimeRule(Rule):
    kind: RuleKind = RuleKind.MASK
    test: Callable[[RewrittenBlock], bool]
    applies_to_fields: bool = True
    """Whether it is tried on the title, the first H1 and the description too."""


class _TimeLeft(NamedTuple):
    seconds: int
    step: int
    """The smallest unit that it is given in."""
    is_exact: bool


def _counts_down(edit: RewrittenBlock) -> bool:
    """Whether only a time that is left differs, and by no more than the time that has passed."""
    was, now = edit.was, edit.now
    elapsed = edit.times[1] - edit.times[0] if edit.times else timedelta()
    if edit.slot == COUNTDOWN_DAYS:
        was, now = (
            replace(each, text=f"countdown {each.text}{' days' * each.text.isdigit()}")
            for each in (was, now)
        )
    if (was.addresses, was.struck) != (now.addresses, now.struck):
        return False
    old, new = (list(_DURATION.finditer(each.text)) for each in (was, now))
    if not old or len(old) != len(new):
        return False
    if len({without_spaces(_DURATION.sub("\0", each.text)) for each in (was, now)}) > 1:
        return False
    moved = [(a, b) for a, b in zip(old, new, strict=True) if a[0] != b[0]]
    return bool(moved) and all(
        _is_time_left(b) and _has_counted_down(_left(a[0]), _left(b[0]), elapsed) for a, b in moved
    )


def _is_time_left(found: re.Match[str]) -> bool:
    if re.fullmatch(r"\d+ ?m", found[0]):  # metres, for all we know
        return False
    lead = found.string[max(found.start() - 30, 0) : found.start()]
    return bool(_BEFORE.search(lead) or _AFTER.match(found.string, found.end()))


def _has_counted_down(was: _TimeLeft, now: _TimeLeft, elapsed: timedelta) -> bool:
    is_exact = was.is_exact or now.is_exact
    if is_exact and max(was.seconds, now.seconds) < DAY:
        return True  # It starts again each day, as a shop's last order for delivery does.
    slack = DAY if is_exact else was.step
    return 0 < was.seconds - now.seconds <= elapsed.total_seconds() + slack


def _left(duration: str) -> _TimeLeft:
    parts: list[tuple[int, int]] = []
    if ticks := re.search(_TICKS, duration):
        parts += zip(map(int, ticks[0].split(":")), (HOUR, MINUTE, 1), strict=True)
    for number, name in re.findall(r"(\d+) ?([^\W\d]+)", duration):
        if unit := _UNIT.fullmatch(name):
            parts.append((int(number), list(UNITS)[(unit.lastindex or 1) - 1]))
    step = min((size for _, size in parts), default=1)
    seconds = sum(number * size for number, size in parts)
    return _TimeLeft(seconds, step, is_exact=len(parts) > 1 and step < DAY)


def has_aged(old: Block, new: Block) -> bool:
    """Whether only the wording of a `<time>` differs, which had said how long ago it was."""
    was, now = _TIME_ELEMENT.findall(old.markup), _TIME_ELEMENT.findall(new.markup)
    if not was or (old.links, old.images, old.struck) != (new.links, new.images, new.struck):
        return False
    if len({text_of(_TIME_ELEMENT.sub(r" \1 ", each.markup)) for each in (old, new)}) > 1:
        return False
    reworded = [text_of(a) for (_, a), (_, b) in zip(was, now, strict=False) if a != b]
    return bool(reworded) and all(map(_RECENT.fullmatch, reworded))


def _follows_the_captures(edit: RewrittenBlock) -> bool:
    """Tries the two captures' days in each time zone that the site could be in."""
    if not edit.times:
        return False
    before, after = (moment.astimezone(UTC) for moment in edit.times)
    days = {((before + zone).date(), (after + zone).date()) for zone in _ZONES}
    return _dates_follow(
        edit, [({(a.year, a.month, a.day)}, {(b.year, b.month, b.day)}) for a, b in days]
    )


def _follows_the_stamp(edit: RewrittenBlock) -> bool:
    return all(edit.stamps()) and _dates_follow(edit, [edit.stamps()])


def stamp_days(blocks: Iterable[Masked]) -> set[Day]:
    stamps = (text for block in blocks for rule, text in block.taken if rule == "update-stamp")
    return {day for text in stamps for date in _dates(text) for day in possible_days(date)}


def _dates_follow(edit: RewrittenBlock, steps: list[Step]) -> bool:
    """Whether the blocks differ only in dates, each of which takes one of the steps."""
    was, now = edit.was, edit.now
    if was.addresses != now.addresses or not has_date(now.text):
        return False
    if _undated(was.text) != _undated(now.text) or _SCHEDULED.search(f"{edit.label} {now.text}"):
        return False
    moved = [(a, b) for a, b in zip(_dates(was.text), _dates(now.text), strict=False) if a != b]
    return bool(moved) and all(
        any(
            same_day(possible_days(a), start) and same_day(possible_days(b), end)
            for start, end in steps
        )
        for a, b in moved
    )


def _dates(text: str) -> list[str]:
    return [match[0] for match in DATES.finditer(text)]


def _undated(text: str) -> str:
    """A line that holds nothing but a date and a time loses both; opening hours stay."""
    rest = DATES.sub("\0", text)
    timeless = _TIME.sub("", rest, count=1)
    return without_spaces(rest if any(character.isalnum() for character in timeless) else timeless)


TIME_RULES = (
    TimeRule(
        name="countdown",
        description="A time that is left, as it runs down.",
        example="{12 → 11} days left to apply",
        test=_counts_down,
        applies_to_fields=False,
    ),
    TimeRule(
        name="own-date",
        description="A date that is the day of the capture, both times.",
        example="Prices for {3 → 9} May",
        test=_follows_the_captures,
    ),
    TimeRule(
        name="stamp-date",
        description="A date that goes from and to the same days as the page's update stamp.",
        example="<p>Date: {1 → 2} May 2027</p><p>Last updated: {1 → 2} May 2027</p>",
        test=_follows_the_stamp,
    ),
)
