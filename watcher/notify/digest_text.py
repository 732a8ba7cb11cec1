"""A digest as messages for a person: the degraded watches, then each watch's changes."""

import html
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby

from watcher.notify import formatting
from watcher.notify.formatting import Fits, MessageFormat, escaped
from watcher.notify.messages import Detail, Notification
from watcher.records import Change
from watcher.report.entries import entries
from watcher.report.safety import one_line
from watcher.store.digests import DegradedWatch, Overview
from watcher.utils import count

MOST_MESSAGES = 10
# A service with less room, such as SMS, gets one message.
_SHORTEST_TO_SPLIT = 400
_PROBLEM_LENGTHS = (500, 120)
_TRIAL = "This is a trial message from watcher. The digest will arrive here."


def by_watch(changes: Sequence[Change]) -> list[Change]:
    """The entries in the order in which a digest has them."""
    return entries(sorted(changes, key=lambda each: (each.watch, each.cursor)))


def title(notification: Notification) -> str:
    """For example "11 changes in 7 watches, 2 watches degraded — vendors"."""
    overview, found = notification.overview, by_watch(notification.changes)
    if overview is None:
        return f"Trial message — {notification.digest}"
    watches = count(len({each.watch for each in found}), "watch")
    said = [f"{count(len(found), 'change')} in {watches}"] if found else []
    if overview.degraded:
        said.append(f"{count(len(overview.degraded), 'watch')} degraded")
    quiet = "No changes" if overview.checked else "No watch was checked"
    part = f" ({overview.part} of {overview.parts})" if overview.parts > 1 else ""
    return f"{', '.join(said) or quiet} — {notification.digest}{part}"


def body(notification: Notification, form: MessageFormat, fits: Fits, *, is_push: bool) -> str:
    """The longest text that fits. Try shorter excerpts, then only headlines, then fewer of them."""
    overview, found = notification.overview, by_watch(notification.changes)
    if overview is None:
        return _TRIAL
    opening = _opening(overview, form, fits)
    if notification.detail is not Detail.FULL:
        # The receiver has refused it, perhaps for a page's text.
        return "\n\n".join([*opening, _rest(found, form)])
    for length in (0,) if is_push else formatting.TEXT_LENGTHS:
        parts = list(opening)
        for part in _parts(found, form, length):
            parts.append(part)
            if not fits("\n\n".join(parts)):
                break
        else:
            any_cut = any(formatting.is_cut(change, length) for change in found)
            if fits(text := formatting.joined(parts, form, 0, any_cut)):
                return text
    named = _how_many_fit(opening, found, form, fits)
    text = _headlines(opening, found, named, form)
    return text if fits(text) or not found else _rest(found, form)


def split(notification: Notification, form: MessageFormat, fits: Fits) -> list[int]:
    """How many entries each message takes. The last takes the rest, and counts what it omits."""
    assert notification.overview
    found, sizes = by_watch(notification.changes), list[int]()
    opening = _opening(notification.overview, form, fits)
    most = MOST_MESSAGES if fits("x" * _SHORTEST_TO_SPLIT) else 1
    while found:
        is_last = len(sizes) == most - 1
        sizes.append(len(found) if is_last else _how_many_fit(opening, found, form, fits) or 1)
        found, opening = found[sizes[-1] :], []
    return sizes


def _how_many_fit(opening: list[str], found: list[Change], form: MessageFormat, fits: Fits) -> int:
    def is_too_long(named: int) -> bool:
        return not fits(_headlines(opening, found, named, form))

    return bisect_left(range(1, len(found) + 1), True, key=is_too_long)


def _headlines(opening: list[str], found: list[Change], named: int, form: MessageFormat) -> str:
    rest = [_rest(found[named:], form)] if found[named:] else []
    return "\n\n".join([*opening, *_parts(found[:named], form, 0), *rest])


def _rest(found: list[Change], form: MessageFormat) -> str:
    after = min(each.cursor for each in found) - 1
    watch = f"{found[0].watch} " if found[0].watch == found[-1].watch else ""
    where = f"See: watcher changes {watch}--after {after}"
    return escaped(f"{count(len(found), 'change')} left out to fit. {where}", form)


def _parts(found: list[Change], form: MessageFormat, length: int) -> Iterator[str]:
    for watch, changes in groupby(found, key=lambda each: each.watch):
        yield _heading(watch, form)
        yield from (formatting.change_text(change, form, length) for change in changes)


def _opening(overview: Overview, form: MessageFormat, fits: Fits) -> list[str]:
    """It takes at most half of the first message, unless it only counts the degraded watches."""
    if overview.part > 1:
        return []
    since, until = (f"{each[:10]} {each[11:16]}" for each in (overview.since, overview.until))
    checked = f"{overview.checked:,} of {count(overview.watches, 'watch')} had a good run"
    coverage = escaped(f"From {since} to {until} UTC, {checked}.", form)
    if not overview.degraded:
        return [coverage]
    for lines in _degraded_lists(overview.degraded):
        parts = [coverage, _heading("Degraded", form), *(escaped(line, form) for line in lines)]
        if fits("\n\n".join(parts * 2)):
            break
    return parts


def _degraded_lists(degraded: Sequence[DegradedWatch]) -> Iterator[list[str]]:
    """Lists of the degraded watches, from the longest form to the shortest."""
    for length in _PROBLEM_LENGTHS:
        yield [f"{e.watch} ({e.health}): {one_line(e.problem, length)}" for e in degraded]
    yield [f"{', '.join(each.watch for each in degraded)}. See: watcher status"]
    yield [f"{count(len(degraded), 'watch')}. See: watcher status"]


def _heading(text: str, form: MessageFormat) -> str:
    if form is MessageFormat.HTML:
        return f"<h1>{html.escape(text)}</h1>"
    return f"{text}:" if form is MessageFormat.TEXT else f"**{escaped(text, form)}**"
