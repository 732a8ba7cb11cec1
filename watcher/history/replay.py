"""Trying other settings on stored history. Nothing is fetched and nothing is written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import StrEnum

from watcher.config.schema import Settings
from watcher.diff.describe import describe
from watcher.discovery.scope import Scope
from watcher.errors import UnreadableError
from watcher.records import Change, ChangeKind, Edit, FieldChange, Record, SectionChange
from watcher.run.replay_lens import Lens
from watcher.run.replay_steps import Step, steps
from watcher.store import captures, changes, runs, secrets, versions
from watcher.store.captures import RUNS_KEPT
from watcher.store.changes import ChangeFilter
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.urls import page_key

# Pages that came or went are alerts too, and take no comparison.
_CHANGES_PER_COMPARISON = 10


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
    pages: list[str] = field(default_factory=list)
    """For an alert about many pages."""
    target: str | None = None
    already: bool = False
    """Whether today's settings have that effect too."""

    def is_about(self, change: Change) -> bool:
        return (
            (self.run, self.target) == (change.run, _target_of(change))
            and bool(self.pages) == bool(change.pages)
            and page_key(self.url) in _keys(change)
        )


@dataclass
class Replay(Record):
    watch: str
    since: str | None = None
    """The time of the oldest capture that could be looked at."""
    first_run: int | None = None
    noise_since_run: int | None = None
    """Captures that differed only in noise are kept from this run on."""
    pruned: int = 0
    """Versions that cannot be looked at, because their bodies were dropped."""
    pruned_to_run: int | None = None
    compared: int = 0
    left_out: int = 0
    """Comparisons that were beyond the limit."""
    unaffected: int = 0
    alerts: list[ReplayedAlert] = field(default_factory=list)


def replay(store: Store, watch: StoredWatch, trial: Settings) -> Replay:
    """How the alerts that were told would differ under `trial`."""
    pruned = [version.run for version in versions.of_watch(store, watch.id) if version.pruned_at]
    result = Replayer(store, watch).under(trial)
    return replace(result, pruned=len(pruned), pruned_to_run=max(pruned, default=None))


class Replayer:
    """Reads the history once, for any number of trials.

    With a `limit` it makes that many comparisons: those behind `focus`, then the newest.
    """

    def __init__(
        self,
        store: Store,
        watch: StoredWatch,
        limit: int | None = None,
        focus: Change | None = None,
    ) -> None:
        self._store, self._watch = store, watch
        self._outline = outline = Replay(watch.id)
        history = list(captures.history(store, watch.id))
        if history:
            outline.since, outline.first_run = history[0].fetched_at, history[0].run
        if newest := runs.recent(store, watch.id, 1):
            outline.noise_since_run = max(1, newest[0].run - RUNS_KEPT + 1)
        wanted = {(focus.run, key) for key in _keys(focus)} if focus else set()
        every = sorted(
            steps(store, watch, history),
            key=lambda step: ((step.run, step.page.key) not in wanted, -step.run),
        )
        self._recorded, first_run = _recorded(store, watch.id, limit, focus)
        known = [s for s in every if s.run >= first_run or (focus and s.run == focus.run)]
        chosen = known[:limit]
        outline.compared, outline.left_out = len(chosen), len(every) - len(chosen)
        self._steps: dict[int, list[Step]] = defaultdict(list)
        for step in chosen:
            self._steps[step.run].append(step)
        self._told = _told(self._recorded)
        self._now = self._lens(watch.settings)

    def _lens(self, settings: Settings) -> Lens:
        return Lens(self._store, self._watch, settings, min(self._steps, default=0))

    def under(self, trial: Settings) -> Replay:
        then, is_current = self._lens(trial), trial == self._watch.settings
        result = replace(self._outline, alerts=list(self._out_of_scope(trial)))
        excluded = {url for alert in result.alerts for url in alert.pages or [alert.url]}
        for own in self._steps.values():
            of_pages = [step for step in own if not step.page.target]
            outcomes = [
                *self._of_pages(of_pages, then, is_current, excluded),
                *self._of_targets([step for step in own if step.page.target], then),
            ]
            result.alerts += [alert for alert, _ in outcomes if alert]
            result.unaffected += sum(was_told for alert, was_told in outcomes if not alert)
        result.alerts.sort(key=lambda alert: (alert.run, alert.url))
        return secrets.redactor(self._store, self._watch.id).record(result)

    def _out_of_scope(self, trial: Settings) -> Iterator[ReplayedAlert]:
        if trial.url is None or not trial.url_exclude_patterns:
            return
        then, now = Scope(trial.url, trial), Scope(trial.url, self._watch.settings)
        for change in self._recorded:
            urls = change.pages or [change.url]
            if not change.event and all(map(then.excluded, urls)):
                yield ReplayedAlert(
                    *(Effect.GOES, change.run, change.url, change.sections, change.fields),
                    pages=change.pages,
                    already=all(map(now.excluded, urls)),
                )

    def _of_pages(
        self, own: list[Step], then: Lens, is_current: bool, excluded: set[str]
    ) -> Iterator[tuple[ReplayedAlert | None, bool]]:
        """For each alert of one run: how it would differ, and whether it was told."""
        current, tried = self._now.edits(own), then.edits(own)
        sitewide = [step for step in own if self._was_told(ChangeKind.SITEWIDE, step)]
        groups = list({**current.shared, **tried.shared})
        grouped = {step for group in groups for step in group}
        if silent := tuple(s for s in sitewide if s not in grouped and not tried.own[s]):
            groups += [silent] if not any(current.own[step] for step in silent) else []
        for group in groups:
            if not excluded.issuperset(urls := [step.after.url for step in group]):
                was_told = any(step in sitewide for step in group)
                sides = current.shared.get(group, []), tried.shared.get(group, [])
                alert = _effect(group[0], was_told, *sides, is_current)
                yield alert and replace(alert, pages=urls), was_told
        for step in own:
            if step.after.url not in excluded:
                # Too few of a site-wide edit's pages may be left for it to fold again.
                unfolded = step in sitewide and step not in grouped and bool(current.own[step])
                was_told = unfolded or self._was_told(ChangeKind.CHANGED, step)
                sides = current.own[step], tried.own[step]
                yield _effect(step, was_told, *sides, is_current), was_told

    def _was_told(self, kind: ChangeKind, step: Step) -> bool:
        told = self._told.get((kind, step.page.target or step.page.key), set())
        return not told.isdisjoint((step.run, step.after.body_hash))

    def _of_targets(
        self, own: list[Step], then: Lens
    ) -> Iterator[tuple[ReplayedAlert | None, bool]]:
        for step in own:
            if step.page.target in then.targets:
                was_told = step.is_new_value and self._was_told(ChangeKind.CHANGED, step)
                with suppress(UnreadableError):
                    sides = self._now.value_edit(step), then.value_edit(step)
                    yield _value_effect(step, was_told, *sides), was_told


def _recorded(
    store: Store, watch_id: str, limit: int | None, focus: Change | None
) -> tuple[list[Change], int]:
    """What was told in the run of `focus` and from some run on, and that run."""
    every = ChangeFilter(watch=watch_id, redacted=False)
    if limit is None:
        return changes.oldest(store, every), 0
    found = changes.newest(store, every, limit * _CHANGES_PER_COMPARISON)
    first_run = found[0].run + 1 if len(found) == limit * _CHANGES_PER_COMPARISON else 0
    found = [change for change in found if change.run >= first_run]
    if focus and focus.run < first_run:
        found += changes.oldest(store, replace(every, run=focus.run))
    return found, first_run


def _keys(change: Change) -> set[str]:
    return set(map(page_key, change.pages or [change.url]))


def _target_of(change: Change) -> str | None:
    return change.event["watcherId"] if change.event else None


def _told(recorded: list[Change]) -> dict[tuple[ChangeKind, str], set[object]]:
    """By kind and by key or target, the runs and the bodies for which an edit was told."""
    told: dict[tuple[ChangeKind, str], set[object]] = defaultdict(set)
    for change in recorded:
        if change.kind in (ChangeKind.CHANGED, ChangeKind.SITEWIDE):
            for name in [target] if (target := _target_of(change)) else _keys(change):
                told[change.kind, name].update((change.run, change.after_hash))
    return told


def _effect(
    step: Step, was_told: bool, current: list[Edit], tried: list[Edit], is_current: bool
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
    said = describe(edits)
    already = is_current or not edits
    return ReplayedAlert(
        effect, step.run, step.after.url, said.sections, said.fields, already=already
    )


def _value_effect(
    step: Step, was_told: bool, current: SectionChange | None, tried: SectionChange | None
) -> ReplayedAlert | None:
    def size(section: SectionChange | None) -> int:
        return len(section["before"] + section["after"]) if section else 0

    if was_told and not tried:
        effect, section = Effect.GOES, current
    elif was_told and size(tried) < size(current):
        effect, section = Effect.SHRINKS, current
    elif was_told and size(tried) > size(current):
        effect, section = Effect.GROWS, tried
    elif not step.is_new_value and tried and not current:
        effect, section = Effect.COMES, tried
    else:
        return None
    sections = [section] if section else []
    return ReplayedAlert(
        effect, step.run, step.page.url, sections, {}, target=step.page.target, already=not section
    )


def _only_in(these: list[Edit], those: list[Edit]) -> list[Edit]:
    def texts(edit: Edit) -> tuple[str | None, ...]:
        return tuple(block.text if block else None for block in (edit.old, edit.new))

    known = set(map(texts, those))
    return [edit for edit in these if texts(edit) not in known]
