"""The rules for what time alone changes: countdowns, and dates and times with no label.

One capture cannot show that these are noise, so each rule is given both sides of an edit.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta

from watcher.content.html.inline import text_of
from watcher.content.patterns import caseless
from watcher.noise import cldr
from watcher.noise.ages import Duration, find_ages, find_durations
from watcher.noise.cldr import DAY, WEEK
from watcher.noise.dates import (
    AGO,
    AT,
    DATE,
    MOMENT,
    PERIOD,
    SCHEDULED,
    TIME,
    TODAY,
    WEEKDAY,
    Day,
    days_in,
    find_dates,
    has_date,
    marked,
    same_day,
)
from watcher.noise.entries import Rule, RuleKind
from watcher.noise.masked import GAP, Masked, without_spaces
from watcher.noise.request_time import REQUEST_TIME, ZONES, shows_request_times
from watcher.records import Block

COUNTDOWN_DAYS = "countdown days"
"""The slot of the block that holds a countdown's days."""

Times = tuple[datetime, datetime]
Step = tuple[set[Day], set[Day]]
"""A date before, and after."""

_BEFORE = caseless(
    r"(?:\b(?:ends?|ending|closes?|closing|starts?|starting|begins?|opens?|launch(?:es|ing)?) in"
    r"|\b(?:time )?(?:left|remaining)|\bcountdown|\border (?:within|in the next)|\bnoch"
    r"|\b(?:endet|beginnt|startet) in|\bplus que|\b(?:termine|commence) dans|\b(?:quedan|faltan)"
    r"|\b(?:termina|comienza|empieza) en|\bmancano|\bfaltam|\bnog|あと|残り|还[剩有])[\s:：]*$"
)
_AFTER = caseless(r"\.? ?(?:left|remaining|to go|(?<=days )until|restante?s?|verbleibend)\b")
_TIME_ELEMENT = re.compile(r'<time(?: [^>]*?)? datetime="([^"]+)"[^>]*>(.*?)</time>', re.S)
_RECENT = caseless(rf"{AGO}|now|(?:{TODAY}|{PERIOD})(?:{AT}{TIME})?")
_WHEN = caseless(rf"({AGO}|{TODAY}|{WEEKDAY}|{DATE})(?:{AT}({TIME}))?")
_SCHEDULED = caseless(SCHEDULED)
_MOMENT_ALONE = caseless(rf"[ (\[]*{MOMENT}[ .)\]]*")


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
    old, new = (find_durations(each.text) for each in (was, now))
    if not old or len(old) != len(new) or _without(was.text, old) != _without(now.text, new):
        return False
    moved = [(a, b) for a, b in zip(old, new, strict=True) if a.seconds != b.seconds]
    return bool(moved) and all(
        _is_time_left(now.text, b) and _has_counted_down(a, b, elapsed) for a, b in moved
    )


def _without(text: str, spans: Iterable[tuple[int, ...]]) -> str:
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    rest = (text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return without_spaces("\0".join(rest))


def _is_time_left(text: str, found: Duration) -> bool:
    # "3 m" may be metres.
    if found.largest > WEEK or re.fullmatch(r"\d+ ?m", text[found.start : found.end]):
        return False
    lead = text[max(found.start - 30, 0) : found.start]
    return bool(_BEFORE.search(lead) or _AFTER.match(text, found.end))


def _has_counted_down(was: Duration, now: Duration, elapsed: timedelta) -> bool:
    is_exact = any(each.step < min(each.largest, DAY) for each in (was, now))
    if is_exact and max(was.seconds, now.seconds) < DAY:
        return True  # It starts again each day, as a shop's last order for delivery does.
    slack = DAY if is_exact else was.step
    return 0 < was.seconds - now.seconds <= elapsed.total_seconds() + slack


def has_aged(old: Block, new: Block) -> bool:
    """Whether only the wording of a `<time>` differs, which had said how long ago it was."""
    was, now = _TIME_ELEMENT.findall(old.markup), _TIME_ELEMENT.findall(new.markup)
    if not was or (old.links, old.images, old.struck) != (new.links, new.images, new.struck):
        return False
    if len({text_of(_TIME_ELEMENT.sub(r" \1 ", each.markup)) for each in (old, new)}) > 1:
        return False
    reworded = [text_of(a) for (_, a), (_, b) in zip(was, now, strict=False) if a != b]
    return bool(reworded) and all(
        _RECENT.fullmatch(marked(each)) or _without(each, find_durations(each)) == "\0"
        for each in reworded
    )


def _has_receded(edit: RewrittenBlock) -> bool:
    """Whether one moment is now put in other words, as when "today" has become "yesterday"."""
    if find_ages(edit.was.text):  # Its mask took it for content.
        return False
    texts = [_with_ages(each) for each in (edit.was, edit.now)]
    olds, news = (list(_WHEN.finditer(marked(text))) for text in texts)
    if edit.was.addresses != edit.now.addresses or len(olds) != len(news):
        return False
    old_rest = _without(texts[0], (match.span() for match in olds))
    if old_rest != _without(texts[1], (match.span() for match in news)):
        return False
    moved = [
        (was, now, old[2], new[2])
        for old, new in zip(olds, news, strict=True)
        for was, now in [(texts[0][slice(*old.span(1))], texts[1][slice(*new.span(1))])]
        if (was, old[2]) != (now, new[2])
    ]
    return bool(moved) and all(
        (old_time == new_time and _is_respelled(was, now))
        or (
            (not old_time or new_time in (old_time, None))
            and _is_the_same_day(was, now, edit.times)
        )
        for was, now, old_time, new_time in moved
    )


def _is_respelled(was: str, now: str) -> bool:
    """`3 May 2027` is `May 03, 2027`, but `03/04/2027` is not `04/03/2027`."""
    words = [sorted(cldr.key_of(each).split()) for each in (was, now)]
    return len(days_in(was)) == 1 and days_in(was) == days_in(now) and words[0] == words[1]


def _with_ages(masked: Masked) -> str:
    """The text, with its one age put back."""
    ages = [text for rule, text in masked.taken if rule == "relative-time"]
    is_alone = len(ages) == 1 == masked.text.count(GAP)
    return masked.text.replace(GAP, ages[0]) if is_alone else masked.text


def _days_ago(written: str) -> range:
    """Empty unless it is an age, or a word such as "yesterday"."""
    for age in find_ages(written):
        return range(age.seconds // DAY, (age.seconds + age.step) // DAY + 2)
    days = cldr.DAYS.values.get(cldr.key_of(written))
    return range(0) if days is None else range(days, days + 1)


def _is_the_same_day(was: str, now: str, times: Times | None) -> bool:
    then, since = _days_ago(was), _days_ago(now)
    if not then or since:
        return bool(then) and then[0] < since[-1]
    if not times:
        return False
    days = {_local(times[0], zone) - timedelta(ago) for zone in ZONES for ago in then}
    if has_date(now):
        return same_day(days_in(now), {(day.year, day.month, day.day) for day in days})
    return cldr.WEEKDAYS.values.get(cldr.key_of(now)) in {day.weekday() for day in days}


def _local(moment: datetime, zone: int) -> date:
    return (moment.astimezone(UTC) + timedelta(seconds=zone)).date()


def capture_days(times: Times) -> list[Step]:
    """The days of two captures, in each time zone that the site could be in."""
    days = {(_local(times[0], zone), _local(times[1], zone)) for zone in ZONES}
    return [({(a.year, a.month, a.day)}, {(b.year, b.month, b.day)}) for a, b in days]


def _follows_the_captures(edit: RewrittenBlock) -> bool:
    return edit.times is not None and _dates_follow(edit, capture_days(edit.times))


def _is_request_time(edit: RewrittenBlock) -> bool:
    was, now = edit.was, edit.now
    return was.addresses == now.addresses and shows_request_times(
        was.text, now.text, edit.times, edit.label
    )


def _follows_the_stamp(edit: RewrittenBlock) -> bool:
    return all(edit.stamps()) and _dates_follow(edit, [edit.stamps()])


def stamp_days(blocks: Iterable[Masked]) -> set[Day]:
    stamps = (text for block in blocks for rule, text in block.taken if rule == "update-stamp")
    return {day for text in stamps for day in days_in(text)}


def _dates_follow(edit: RewrittenBlock, steps: list[Step]) -> bool:
    """Whether the blocks differ only in dates, each of which takes one of the steps."""
    was, now = edit.was, edit.now
    if was.addresses != now.addresses or not has_date(now.text):
        return False
    if _undated(was.text) != _undated(now.text) or _SCHEDULED.search(f"{edit.label} {now.text}"):
        return False
    moved = [(a, b) for a, b in zip(_dates(was.text), _dates(now.text), strict=False) if a != b]
    return bool(moved) and all(
        any(same_day(days_in(a), start) and same_day(days_in(b), end) for start, end in steps)
        for a, b in moved
    )


def _dates(text: str) -> list[str]:
    return [text[start:end] for start, end in find_dates(text)]


def _undated(text: str) -> str:
    """A line that holds nothing but a date and a time loses both; opening hours stay."""
    is_bare = _MOMENT_ALONE.fullmatch(marked(text))
    return "\0" if is_bare else _without(text, find_dates(text))


TIME_RULES = (
    TimeRule(
        name="countdown",
        description="A time that is left, as it runs down.",
        example="{12 → 11} days left to apply",
        test=_counts_down,
        applies_to_fields=False,
    ),
    TimeRule(
        name=REQUEST_TIME,
        description="A time that is the time of the capture, both times, whatever its label.",
        example="Checked {2027-05-03T11:59:58Z → 2027-05-09T11:59:59Z}",
        test=_is_request_time,
    ),
    TimeRule(
        name="same-day",
        description="The same day in other words, as when it recedes into the past.",
        example="{Heute → Gestern}, 14:02 Uhr",
        test=_has_receded,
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
