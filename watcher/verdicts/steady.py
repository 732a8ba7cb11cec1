"""A page's history overrules a mask: what stood still for several runs is no token or clock.

A page remembers for how many runs it has been read, and the masked spans that came lately. Any
other span has stood all that time. A run stores the spans that it overruled as evidence.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from zlib import crc32

from msgspec import structs

from watcher.diff.masked_edits import steady_runs
from watcher.errors import UnreadableError
from watcher.noise.dates import days_in, same_day
from watcher.noise.mask_rules import DATE_RUNS, MASKS
from watcher.noise.request_time import Times
from watcher.noise.time_rules import capture_days
from watcher.records import Capture, Difference, MaskedEdit, Page, PageState
from watcher.verdicts.loader import DocumentLoader, capture_times
from watcher.verdicts.sitewide import MIN_PAGES

MOST_SPANS = 16
_MOST_RUNS = max(mask.steady_runs for mask in MASKS)
_FEWEST_RUNS = min(mask.steady_runs for mask in MASKS if mask.steady_runs)


def _checksum(span: str) -> int:
    return crc32(span.encode(errors="replace"))


def with_read(state: PageState, new_spans: Sequence[str], *, is_new_run: bool) -> PageState:
    """The state once a capture with these new spans has become the reference."""
    if not new_spans and not state.recent_spans and state.steady_runs == _MOST_RUNS:
        return state
    recent = {span: runs + is_new_run for span, runs in state.recent_spans}
    recent |= dict.fromkeys(map(_checksum, new_spans), 1)
    spans = tuple((span, runs) for span, runs in recent.items() if runs < _MOST_RUNS)
    if len(spans) > MOST_SPANS:
        return structs.replace(state, steady_runs=1, recent_spans=())
    runs = min(state.steady_runs + is_new_run, _MOST_RUNS)
    return structs.replace(state, steady_runs=runs, recent_spans=spans)


def that_had_held(
    masked: Iterable[MaskedEdit], state: PageState, times: Times | None
) -> list[MaskedEdit]:
    recent = dict(state.recent_spans)
    return [
        each
        for each in masked
        if 0 < steady_runs(each) <= recent.get(_checksum(each.old), state.steady_runs)
        and (not is_date(each) or _is_a_new_date(each, times))
    ]


def is_date(masked: MaskedEdit) -> bool:
    """An update stamp or a clock, and no identifier."""
    return steady_runs(masked) == DATE_RUNS


def _is_a_new_date(stamp: MaskedEdit, times: Times | None) -> bool:
    old, new = days_in(stamp.old), days_in(stamp.new)
    is_member = stamp.edit.new is not None and bool(stamp.edit.new.owner)
    if is_member or not old or not new or same_day(old, new):
        return False
    # A page that prints today's date shows it to many runs, if they are hourly.
    steps = capture_days(times) if times and times[1] - times[0] < timedelta(days=2) else []
    return not any(same_day(old, start) and same_day(new, end) for start, end in steps)


def evidence_for(masked: Iterable[MaskedEdit]) -> tuple[int, ...]:
    return tuple(_checksum(span) for each in masked for span in (each.old, each.new))


def in_evidence(masked: Iterable[MaskedEdit], steady: Sequence[int]) -> list[MaskedEdit]:
    """Either side will do, since two versions may be many runs apart."""
    return [each for each in masked if steady and not set(evidence_for([each])).isdisjoint(steady)]


def steady_spans(
    reads: Sequence[tuple[Page, Capture]], loader: DocumentLoader
) -> dict[str, tuple[int, ...]]:
    """The evidence for each page of a run that has any, by its key."""
    known = (read for read in reads if read[0].state.steady_runs >= _FEWEST_RUNS)
    found = {
        page.key: held
        for page, difference, times in _differences(known, loader)
        if (held := that_had_held(difference.masked, page.state, times))
    }
    stamps = {key: [e for e in own if is_date(e)] for key, own in found.items()}
    stamps = {key: own for key, own in stamps.items() if own}
    for key in stamps.keys() - _alone(stamps, reads, loader):
        found[key] = [each for each in found[key] if not is_date(each)]
    return {key: evidence_for(own) for key, own in found.items() if own}


def _alone(
    stamps: dict[str, list[MaskedEdit]],
    reads: Sequence[tuple[Page, Capture]],
    loader: DocumentLoader,
) -> set[str]:
    """The pages whose date no other page took too. A site that is built anew stamps them all."""
    if len(stamps) >= MIN_PAGES:
        return set()
    steps = {key: (days_in(own[0].old), days_in(own[0].new)) for key, own in stamps.items()}
    alone = {
        key
        for key, (_, new) in steps.items()
        if sum(same_day(new, other) for _, other in steps.values()) == 1
    }
    # The others may have it in their footers.
    for page, difference, _ in _differences(reads, loader) if alone else ():
        for held in difference.held if page.key not in stamps else ():
            was, now = days_in(held.before), days_in(held.after)
            alone -= {k for k in alone if same_day(steps[k][0], was) and same_day(steps[k][1], now)}
        if not alone:
            break
    return alone


def _differences(
    reads: Iterable[tuple[Page, Capture]], loader: DocumentLoader
) -> Iterator[tuple[Page, Difference, Times | None]]:
    for page, capture in reads:
        before = page.live_reference
        if before and before.content != capture.content and before.rendered == capture.rendered:
            with suppress(UnreadableError):  # `compare` will report it.
                yield page, loader.difference(before, capture), capture_times(before, capture)
