"""Edits in menus and footers are not told, but one that stays is kept as a version."""

from collections.abc import Iterable, Sequence

from msgspec import structs

from watcher.noise.rules import CATALOGUE
from watcher.records import Block, BlockKind, HeldBack, PageState
from watcher.verdicts.volatile import BlockKey

MAX_LINES = 50

_VERSIONED = frozenset(name for name, rule in CATALOGUE.items() if rule.edits_are_versioned)


def track_held_back(
    state: PageState, held: Sequence[HeldBack], key: BlockKey, is_version: bool
) -> tuple[PageState, bool]:
    """The state with this run's edits, and whether an edit of an earlier run has stayed."""
    edits = [each for each in held if each.rule in _VERSIONED]
    if not (edits or state.held_back_came or state.held_back_went):
        return state, False

    def by_key(lines: Iterable[str]) -> dict[str, str]:
        """Masked, so that a clock or a counter in a line is no edit."""
        return {key(Block(BlockKind.PARAGRAPH, line)): line for line in lines}

    before = by_key(line for each in edits for line in each.before.splitlines())
    after = by_key(line for each in edits for line in each.after.splitlines())
    went, came = _without(before, after), _without(after, before)
    old_went, old_came = by_key(state.held_back_went), by_key(state.held_back_came)
    net_went = _without(old_went, came) | _without(went, old_came)
    net_came = _without(old_came, went) | _without(came, old_went)
    # A line that was replaced is known by its successor, which may not stay.
    stays_gone = len(old_went) > len(old_came) and len(net_went) > len(net_came)
    has_stayed = stays_gone or not old_came.keys().isdisjoint(net_came)
    if has_stayed or is_version:
        net_went = net_came = {}
    lines = _without(by_key(state.held_back_lines), went) | came
    return structs.replace(
        state,
        held_back_lines=tuple(lines.values())[-MAX_LINES:],
        held_back_went=tuple(net_went.values())[:MAX_LINES],
        held_back_came=tuple(net_came.values())[:MAX_LINES],
    ), has_stayed


def _without(lines: dict[str, str], others: dict[str, str]) -> dict[str, str]:
    return {key: line for key, line in lines.items() if key not in others}
