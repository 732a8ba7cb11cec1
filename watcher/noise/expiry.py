"""What a page drops or adds only because it has aged: a "New" badge, and a status page's days."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from msgspec.structs import replace

from watcher.content.html.inline import CELL, escape, text_of
from watcher.content.patterns import caseless, deferred
from watcher.noise.dates import find_dates, possible_days
from watcher.noise.entries import Rule, RuleKind
from watcher.records import CELL_SEPARATOR, Block, BlockKind, Document

EXPIRED_BADGE = Rule(
    name="expired-badge",
    kind=RuleKind.ARRANGEMENT,
    description='A "New" or "Updated" badge that goes. Any other badge is news.',
    example="<ul><li>Notice of fees {<b>New</b> → }</ul>",
)
ROLLING_DAYS = Rule(
    name="rolling-days",
    kind=RuleKind.ARRANGEMENT,
    description="In a log of days, a new day that says the usual, and the old days that drop off.",
    example="<ul>{ → <li>9 May: all well}<li>8 May: all well<li>7 May: all well"
    "{<li>6 May: all well → }</ul>",
)

# Nothing but its word tells this badge from "Sold out".
_NEW = (
    "new|updated|neu|nouveau|nuev[oa]|n(?:u?ov[oa])|nieuw|ny|nowość|uusi|yeni|baru|новое|新着?|신규"
)
_BADGE_WORD = caseless(rf"[\W_]*(?:{_NEW})[\W_]*")
_BADGE = caseless(
    rf'<img [^>]*?(?:alt="\W*(?:{_NEW})\W*"|/(?:{_NEW})(?:[-_]?icon|\d)?\.(?:gif|png|svg))[^>]*+>'
    rf'|<(icon|i) class="(?:[^"]*[-_ ])?(?:{_NEW})(?:[-_ ][^"]*)?"[^>]*+>\s*</\1>'
    # In an element of its own or at the end, in brackets, or set off at the start.
    rf"|(?<![^>])\s*(?:{_NEW})!*\s*(?=<)|(?<![^>\s])(?:{_NEW})!*(?=\s*(?:</[^>]*>\s*)*$)"
    rf"|[(\[](?:{_NEW})!*[)\]]|^(?:{_NEW})[!:]+|🆕"
)
_TRIM = " .:,|–—-"
_FIGURE = deferred(r"\d")
_LEAP_YEAR = 2000
_LONGEST_DATE = 50
_FEWEST_DAYS = 3


def without_badge(block: Block) -> Block | None:
    """None if it has no such badge. In "Condition: New" and "New rules apply" the word is text."""
    markup, count = _BADGE.subn("", block.markup or escape(block.text))
    cells = CELL.split(markup)[1:] if block.kind is BlockKind.ROW else [markup]
    text = CELL_SEPARATOR.join(map(text_of, cells))
    if not count or text.endswith(":") or (text[:1].islower() and not block.text[:1].islower()):
        return None
    kept = tuple(x for x in block.images if x.rpartition("/")[2].partition("?")[0] in markup)
    return replace(block, text=text, markup=markup, images=kept)


def is_badge(block: Block, around: Sequence[Block]) -> bool:
    """Whether it is a badge and no more. One of a list of choices has its like beside it."""
    alike = sum(each.slot == block.slot for each in around)
    is_value = block.slot.partition(".")[0] in ("dd", "td") or around[0].text.endswith(":")
    own_links = set(block.links).difference(*(each.links for each in around if each is not block))
    if block.level or alike > 1 or is_value or own_links:
        return False
    return _BADGE_WORD.fullmatch(block.text) is not None


@dataclass
class _Day:
    dates: set[date]
    """03/04/2027 is either of two."""
    blocks: range
    says: str
    """All but its date, with its links."""


def with_rolling_days(before: Document, after: Document) -> tuple[Document, Document] | None:
    """Both, with the days that only rolled by labelled as chrome. None if there are none."""
    labels: tuple[set[int], set[int]] = set(), set()
    for old, new in zip(_logs(before), _logs(after), strict=False):
        usual, count = Counter(day.says for day in old).most_common(1)[0]
        kept = {each for day in new for each in day.dates}
        has_begun, has_dropped = new[0].dates != old[0].dates, not old[-1].dates & kept
        # A log that only grows is a list of changes, unless it marks the day that is under way.
        has_rolled = has_dropped or (has_begun and _is_today(new[0], usual))
        # A figure is a reading, even if it repeats.
        if count < 2 or not usual or _FIGURE.search(usual) or not has_rolled:
            continue
        for days, found in zip((old, new), labels, strict=True):
            for day in days:
                is_usual = day.says == usual or (day is days[0] and _is_today(day, usual))
                if is_usual or (has_begun and not day.dates & kept):
                    found.update(day.blocks)
    if not any(labels):
        return None
    return _labelled(before, labels[0]), _labelled(after, labels[1])


def _is_today(day: _Day, usual: str) -> bool:
    """The latest day may add a word: "No incidents reported today"."""
    more = day.says.removeprefix(f"{usual} ")
    return more != day.says and usual.count(" ") > 1 and more.isalpha()


def _labelled(document: Document, indices: set[int]) -> Document:
    blocks = (
        replace(block, chrome=ROLLING_DAYS.name) if index in indices and not block.pinned else block
        for index, block in enumerate(document.blocks)
    )
    return replace(document, blocks=tuple(blocks))


def _logs(document: Document) -> Iterator[list[_Day]]:
    """The runs of days that go back one day at a time. A calendar of events goes forward."""
    blocks = document.blocks
    runs: list[list[tuple[int, tuple[set[date], int]]]] = []
    # By slot, since the updates of an incident have dates too.
    latest: dict[str, int] = {}
    for index, block in enumerate(blocks):
        if not (found := leading_date(block)):
            continue
        later = runs[latest[block.slot]][-1][1][0] if block.slot in latest else set()
        is_next = any((a - b).days in (1, -365) for a in later for b in found[0])
        if not is_next and any(
            a.strftime("%m%d") == b.strftime("%m%d") for a in later for b in found[0]
        ):
            continue
        if not is_next:
            latest[block.slot] = len(runs)
            runs.append([])
        runs[latest[block.slot]].append((index, found))
    for run in (run for run in runs if len(run) >= _FEWEST_DAYS):
        starts = [start for start, _ in run]
        # Nothing marks the end of the last day, so it is taken to be as long as the shortest.
        ends = [*starts[1:], starts[-1] + min(b - a for a, b in pairwise(starts))]
        ends[-1] = max((ends[-1], *(end for start, end in document.cards if start == starts[-1])))
        days = []
        for (start, (dates, length)), end in zip(run, ends, strict=True):
            text = " ".join(block.text for block in blocks[start:end])[length:].strip(_TRIM)
            links = (x for block in blocks[start:end] for x in (*block.links, *block.images))
            days.append(_Day(dates, range(start, end), " ".join((text, *links))))
        yield days


def leading_date(block: Block) -> tuple[set[date], int] | None:
    """The date that the block begins with, and its length."""
    opening = block.text[:_LONGEST_DATE]
    start, end = (-1, 0) if block.chrome else next(iter(find_dates(opening)), (-1, 0))
    if start:
        return None
    dates = set()
    for year, month, day in possible_days(opening[:end]):
        with suppress(ValueError):
            dates.add(date(year or _LEAP_YEAR, month, day))
    return dates, end
