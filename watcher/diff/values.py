"""How two values of a target differ, and how far that can be trusted."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from watcher.content.documents.json_lines import line_paths
from watcher.content.markdown import blocks_markdown
from watcher.content.selectors import Selection
from watcher.diff.alignment import changed_characters, differing_ranges
from watcher.noise.request_time import REQUEST_TIME, Times, shows_request_times
from watcher.noise.rules import Rules
from watcher.noise.values import line_keys, rules_for
from watcher.records import Block, BlockKind, SectionChange

MOST_LINES = 200
LONGEST_LINE = 1000

_MOST_DIFF_LINES = 3 * MOST_LINES
_CONTEXT_LINES = 2
_LEAD = 100
_ALIGNED_WHOLE = 5000
_FEW_EDITS = 500

_BASE_CONFIDENCE = 0.99
_PLACES = 4
_PENALTY_FOR_ONE_FETCH = 0.15
_SHORT, _LARGE = 200, 1000
_SLIGHT, _SWEEPING = 0.02, 0.8
_MOST_PENALTY_FOR_SIZE = 0.3
_LOST, _EMPTIED, _APPEARED = 0.4, 0.5, 0.9

Ranges = tuple[range, range]
"""The lines of each side that lie between two equal lines."""
LineNumbers = tuple[Sequence[int], Sequence[int]]


@dataclass(frozen=True)
class ValueDiff:
    similarity: float
    added_lines: list[str]
    removed_lines: list[str]
    unified_diff: str
    changed_characters: int
    truncated: bool
    """Whether lines were left out or cut short. The two numbers are of the whole values."""


def diff_values(old: str | None, new: str | None) -> ValueDiff:
    was, now = _lines(old), _lines(new)
    between = differing_ranges(was, now)
    longer = max(len(old or ""), len(new or ""))
    changed = min(_changed(was, now, between), longer)
    similarity = round(1 - changed / longer, 4) if longer else 0.0
    removed, added, is_cut = _differing(was, now, between)
    unified = list(islice(_unified(was, now, between), _MOST_DIFF_LINES + 1))
    return ValueDiff(
        similarity=1.0 if old == new else min(similarity, 0.9999),
        added_lines=added,
        removed_lines=removed,
        unified_diff="\n".join(unified[:_MOST_DIFF_LINES]),
        changed_characters=changed,
        truncated=is_cut or len(unified) > _MOST_DIFF_LINES,
    )


def value_ratio(old_key: str, new_key: str) -> float:
    """The changed characters as a share of the longer value."""
    was, now = _lines(old_key), _lines(new_key)
    return min(
        1.0, _changed(was, now, differing_ranges(was, now)) / max(len(old_key), len(new_key), 1)
    )


def value_sections(
    label: str,
    old: str | None,
    new: str | None,
    selection: Selection,
    rules: Rules,
    times: Times | None = None,
    told: Collection[str] = (),
) -> list[SectionChange]:
    """The lines that differ in more than noise. `told` are masked spans that are content."""
    between = differing_lines(old, new, selection, rules, times, told)
    if old and new and (records := _record_sections(label, _lines(old), _lines(new), between)):
        return records
    removed, added, _ = _differing(_lines(old), _lines(new), between)
    whole = SectionChange(
        heading=label,
        path=[label],
        kind="added" if old is None else "removed" if new is None else "edited",
        before=_markdown(removed, sum(len(olds) for olds, _ in between)),
        after=_markdown(added, sum(len(news) for _, news in between)),
    )
    return [whole]


def _record_sections(
    label: str, was: list[str], now: list[str], between: Sequence[LineNumbers]
) -> list[SectionChange]:
    """In JSON, a section for each record. Empty for other values, and for too many lines."""
    paths = line_paths(was), line_paths(now)
    if not any(map(any, paths)) or sum(max(map(len, gap)) for gap in between) > MOST_LINES:
        return []
    edited: dict[tuple[str, ...], tuple[list[str], list[str]]] = {}
    for gap in between:
        for side, lines in enumerate((was, now)):
            for number in gap[side]:
                if len(lines[number]) > LONGEST_LINE:
                    return []
                if (line := lines[number].strip().removesuffix(",")) not in ("{", "}", "[", "]"):
                    edited.setdefault(paths[side][number], ([], []))[side].append(line)
    olds, news = map(set, paths)
    return [
        SectionChange(
            heading=(label, *path)[-1],
            path=[label, *path],
            kind="added" if path not in olds else "removed" if path not in news else "edited",
            before=_markdown(before, 0),
            after=_markdown(after, 0),
        )
        for path, (before, after) in edited.items()
        if before != after
    ]


def differing_lines(
    old: str | None,
    new: str | None,
    selection: Selection,
    rules: Rules,
    times: Times | None = None,
    told: Collection[str] = (),
) -> Sequence[LineNumbers]:
    """The numbers of the lines that `value_sections` shows, for each place that differs."""
    rules = rules_for([old or "", new or ""], selection, rules)
    was, now = _lines(old), _lines(new)
    between = differing_ranges(was, now)
    olds, old_keys = _masked_lines(was, [gap[0] for gap in between], selection, rules, told)
    news, new_keys = _masked_lines(now, [gap[1] for gap in between], selection, rules, told)
    if rules.on(REQUEST_TIME) and len(old_keys) == len(new_keys):
        pairs = zip(old_keys, new_keys, strict=True)
        new_keys = [a if a == b or shows_request_times(a, b, times) else b for a, b in pairs]
    ranges = differing_ranges(old_keys, new_keys)
    found = [(olds[a.start : a.stop], news[b.start : b.stop]) for a, b in ranges]
    # A value may be told though it is all noise, as when it appeared or vanished.
    return found or between


def _masked_lines(
    lines: list[str],
    differing: list[range],
    selection: Selection,
    rules: Rules,
    told: Collection[str],
) -> tuple[list[int], list[str]]:
    """The numbers and keys of the lines that are more than noise.

    Masking is slow, so only differing lines are read, with the one before as their label.
    """
    numbers = [n for each in differing for n in range(max(each.start - 1, 0), each.stop)]
    keys = line_keys("\n".join(lines[n] for n in numbers), selection, rules)
    kept = {n: key for n, key in zip(numbers, keys, strict=False) if key is not None}
    kept |= {n: lines[n] for n in numbers if any(span in lines[n] for span in told)}
    return sorted(kept), [kept[n] for n in sorted(kept)]


def _markdown(lines: list[str], total: int) -> str:
    more = [f"… and {total - len(lines):,} more lines"] if total > len(lines) else []
    texts = (" ".join(line.split()) for line in (*lines, *more))
    return blocks_markdown(Block(BlockKind.PARAGRAPH, text) for text in texts if text)


def _lines(value: str | None) -> list[str]:
    return value.split("\n") if value else []


def _changed(was: list[str], now: list[str], between: list[Ranges]) -> int:
    total = 0
    for olds, news in between:
        before, after = was[olds.start : olds.stop], now[news.start : news.stop]
        if len(before) == len(after):
            total += sum(map(_distance, before, after))
        else:
            total += _distance(*("".join(f"{x}\n" for x in side) for side in (before, after)))
    return total


def _distance(before: str, after: str) -> int:
    """Exact for short texts, and for long ones with few edits; otherwise an estimate."""
    from rapidfuzz.distance import Levenshtein

    if min(len(before), len(after)) <= _ALIGNED_WHOLE:
        return changed_characters(before, after)
    distance = int(Levenshtein.distance(before, after, score_cutoff=_FEW_EDITS))
    return distance if distance <= _FEW_EDITS else max(distance, changed_characters(before, after))


def _differing(
    was: list[str], now: list[str], between: Sequence[LineNumbers]
) -> tuple[list[str], list[str], bool]:
    removed: list[str] = []
    added: list[str] = []
    is_cut = False
    for olds, news in between:
        before, after = _excerpts(was, now, (olds, news))
        is_cut |= any(len(was[i]) > LONGEST_LINE for i in olds)
        is_cut |= any(len(now[j]) > LONGEST_LINE for j in news)
        removed += before
        added += after
    is_cut |= max(len(removed), len(added)) > MOST_LINES
    return removed[:MOST_LINES], added[:MOST_LINES], is_cut


def _excerpts(was: list[str], now: list[str], gap: LineNumbers) -> tuple[list[str], list[str]]:
    """The gap's lines; of a long one, the part where it starts to differ from its counterpart."""
    before, after = [was[i] for i in gap[0]], [now[j] for j in gap[1]]
    return (
        [_excerpt(line, after[i] if i < len(after) else "") for i, line in enumerate(before)],
        [_excerpt(line, before[i] if i < len(before) else "") for i, line in enumerate(after)],
    )


def _excerpt(line: str, other: str) -> str:
    if len(line) <= LONGEST_LINE:
        return line
    from rapidfuzz.distance import Prefix

    start = max(0, int(Prefix.similarity(line, other)) - _LEAD)
    end = start + LONGEST_LINE - 2
    return f"{'…' * (start > 0)}{line[start:end]}{'…' * (end < len(line))}"


def _unified(was: list[str], now: list[str], between: list[Ranges]) -> Iterator[str]:
    if between:
        yield from ("--- before", "+++ after")
    for hunk in _hunks(between):
        lead = min(_CONTEXT_LINES, hunk[0][0].start)
        tail = min(_CONTEXT_LINES, len(was) - hunk[-1][0].stop)
        olds, news = (range(hunk[0][n].start - lead, hunk[-1][n].stop + tail) for n in (0, 1))
        yield f"@@ -{_span(olds)} +{_span(news)} @@"
        position = olds.start
        for gap in hunk:
            yield from (f" {_excerpt(line, '')}" for line in was[position : gap[0].start])
            before, after = _excerpts(was, now, gap)
            yield from (f"-{line}" for line in before)
            yield from (f"+{line}" for line in after)
            position = gap[0].stop
        yield from (f" {_excerpt(line, '')}" for line in was[position : olds.stop])


def _hunks(between: list[Ranges]) -> list[list[Ranges]]:
    hunks: list[list[Ranges]] = []
    for gap in between:
        if not hunks or gap[0].start - hunks[-1][-1][0].stop > 2 * _CONTEXT_LINES:
            hunks.append([])
        hunks[-1].append(gap)
    return hunks


def _span(lines: range) -> str:
    return f"{lines.start + bool(lines)},{len(lines)}"


@dataclass(frozen=True)
class Confidence:
    """How likely it is that a target's change is the news its watcher wants."""

    base: float
    stability: float
    magnitude: float
    integrity: float

    @property
    def score(self) -> float:
        return round(self.base * self.stability * self.magnitude * self.integrity, _PLACES)


def confidence(old: str | None, new: str | None, diff: ValueDiff, confirmations: int) -> Confidence:
    stability = 1 - _PENALTY_FOR_ONE_FETCH / max(confirmations, 1)
    magnitude = _magnitude(max(len(old), len(new)), diff.changed_characters) if old and new else 1.0
    return Confidence(
        _BASE_CONFIDENCE, round(stability, _PLACES), round(magnitude, _PLACES), _integrity(old, new)
    )


def _magnitude(length: int, changed: int) -> float:
    """In a large block, a few characters may be noise, and nearly all may be another page."""
    largeness = min(max((length - _SHORT) / (_LARGE - _SHORT), 0), 1)
    share = changed / length
    oddness = max(1 - share / _SLIGHT, (share - _SWEEPING) / (1 - _SWEEPING), 0.0)
    return 1 - _MOST_PENALTY_FOR_SIZE * largeness * oddness


def _integrity(old: str | None, new: str | None) -> float:
    if new is None:
        return _LOST
    if old is None:
        return _APPEARED
    return _EMPTIED if old.strip() and not new.strip() else 1.0
