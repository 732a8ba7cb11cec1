"""Trying other settings on stored history. Nothing is fetched and nothing is written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise

from watcher.config.schema import Settings
from watcher.diff.describe import describe
from watcher.diff.edits import Edit
from watcher.discovery.scope import Scope
from watcher.errors import UnreadableError
from watcher.model import Change, ChangeKind, FieldChange, Record, SectionChange
from watcher.noise.rules import Rules
from watcher.runs import comparisons
from watcher.runs.closing import RUNS_OF_BODIES_KEPT
from watcher.runs.reader import Reader
from watcher.store import captures, changes, held_back, pages, runs
from watcher.store.captures import Capture
from watcher.store.changes import Selection
from watcher.store.database import Store
from watcher.store.pages import Page
from watcher.store.watches import StoredWatch
from watcher.urls import page_key

# These took evidence that is not kept, so what they held back then stays held back.
_SITE_RULES = (
    *(comparisons.VOLATILE, comparisons.PUSHED),
    *(comparisons.TEMPLATE_MENU, comparisons.ALREADY_TOLD),
)


class Effect(StrEnum):
    GOES = "goes"
    COMES = "comes"
    SHRINKS = "shrinks"
    GROWS = "grows"


@dataclass(frozen=True)
class ReplayedAlert(Record):
    """An alert that would differ. Its sections and fields are the part that would come or go."""

    effect: Effect
    run: int
    url: str
    sections: list[SectionChange]
    fields: dict[str, FieldChange]


@dataclass
class Replay(Record):
    watch: str
    since: str | None = None
    """The time of the oldest capture that could be looked at."""
    first_run: int | None = None
    noise_since_run: int | None = None
    """Captures that differed only in noise are kept from this run on."""
    compared: int = 0
    unaffected: int = 0
    alerts: list[ReplayedAlert] = field(default_factory=list)


class _Lens:
    """History as one set of settings sees it."""

    def __init__(self, store: Store, watch_id: str, settings: Settings) -> None:
        self._settings = settings
        self._reader = Reader(store, watch_id, Rules.from_settings(settings), writes=False)
        self._held: dict[int | None, set[str]] = defaultdict(set)
        for row in held_back.of_runs(store, watch_id, 0, 2**62):
            if row.held.rule in _SITE_RULES and self._reader.rules.on(row.held.rule):
                for page_id in row.page_ids:
                    self._held[page_id].update((row.held.before, row.held.after))

    def edits(self, page: Page, before: Capture, after: Capture) -> list[Edit]:
        try:
            found = self._reader.compare(before, after).edits
        except UnreadableError:
            return []
        held = self._held[page.id]
        found = [e for e in found if not all(b.text in held for b in (e.old, e.new) if b)]
        comparison = comparisons.Comparison(page, before, after, found, [])
        comparisons.hold_small(self._reader, comparison, self._settings.min_change_ratio)
        return comparison.edits


def replay(store: Store, watch: StoredWatch, trial: Settings) -> Replay:
    """How the alerts that were told would differ under `trial`."""
    result = Replay(watch.id)
    recorded = changes.oldest(store, Selection(watch=watch.id))
    result.alerts += _out_of_scope(recorded, trial)
    excluded = {alert.url for alert in result.alerts}
    told = _told(recorded)
    now, then = _Lens(store, watch.id, watch.settings), _Lens(store, watch.id, trial)
    for page, before, after in _steps(store, watch.id, result):
        if after.url in excluded:
            continue
        result.compared += 1
        was_told = not told[page.key].isdisjoint((after.run, after.body_hash))
        current, tried = now.edits(page, before, after), then.edits(page, before, after)
        if alert := _effect(after, was_told, current, tried, trial == watch.settings):
            result.alerts.append(alert)
        else:
            result.unaffected += was_told
    result.alerts.sort(key=lambda alert: (alert.run, alert.url))
    return result


def _told(recorded: list[Change]) -> dict[str, set[object]]:
    """By key, the runs and the bodies for which an edit was told."""
    told: dict[str, set[object]] = defaultdict(set)
    for change in recorded:
        if change.kind in (ChangeKind.CHANGED, ChangeKind.SITEWIDE):
            for url in change.pages or [change.url]:
                told[page_key(url)].update((change.run, change.after_hash))
    return told


def _out_of_scope(recorded: list[Change], trial: Settings) -> list[ReplayedAlert]:
    if trial.url is None:
        return []
    scope = Scope(trial.url, trial)
    return [
        ReplayedAlert(Effect.GOES, change.run, change.url, change.sections, change.fields)
        for change in recorded
        if not change.pages and scope.excluded(change.url)
    ]


def _steps(store: Store, watch_id: str, result: Replay) -> Iterator[tuple[Page, Capture, Capture]]:
    """Each stored capture of each page with the one before it. A second look is not a step."""
    by_key: dict[str, dict[int, Capture]] = defaultdict(dict)
    for capture in captures.history(store, watch_id):
        by_key[page_key(capture.url)].setdefault(capture.run, capture)
        if result.since is None:
            result.since, result.first_run = capture.fetched_at, capture.run
    if newest := runs.recent(store, watch_id, 1):
        result.noise_since_run = max(1, newest[0].run - RUNS_OF_BODIES_KEPT + 1)
    for page in pages.load(store, watch_id):
        if not page.target:
            for before, after in pairwise(by_key[page.key].values()):
                if before.made_like(after) and before.body_hash != after.body_hash:
                    yield page, before, after


def _effect(
    after: Capture, was_told: bool, current: list[Edit], tried: list[Edit], is_current: bool
) -> ReplayedAlert | None:
    if was_told and not tried:
        effect, edits = Effect.GOES, current
    elif not was_told and tried and (is_current or not current):
        effect, edits = Effect.COMES, tried
    elif was_told and (edits := _only_in(tried, current)):
        effect = Effect.GROWS
    elif was_told and (edits := _only_in(current, tried)):
        effect = Effect.SHRINKS
    else:
        return None
    description = describe(edits)
    return ReplayedAlert(effect, after.run, after.url, description.sections, description.fields)


def _only_in(these: list[Edit], those: list[Edit]) -> list[Edit]:
    def texts(edit: Edit) -> tuple[str | None, ...]:
        return tuple(block.text if block else None for block in (edit.old, edit.new))

    known = set(map(texts, those))
    return [edit for edit in these if texts(edit) not in known]
