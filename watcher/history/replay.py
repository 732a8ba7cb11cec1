"""Trying other settings on stored history. Nothing is fetched and nothing is written."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from watcher.config.schema import Settings
from watcher.discovery.scope import Scope
from watcher.discovery.targets import watched_values
from watcher.history.documents import DocumentCache
from watcher.history.simulation import Alert, Simulation
from watcher.records import (
    Change,
    ChangeKind,
    Check,
    Edit,
    FactChange,
    FieldChange,
    ItemChange,
    Page,
    Record,
    SectionChange,
)
from watcher.report.headlines import headline
from watcher.store import captures, changes, checks, pages, runs, secrets, versions
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.urls import key_among, possible_keys
from watcher.verdicts.policy import Policy

# Pages that came or went are alerts too, and take no comparison.
_CHANGES_PER_COMPARISON = 10

_AlertId = tuple[int, Page, bool]
"""The run, the first page, and whether it is about an edit that pages share."""


class Effect(StrEnum):
    GOES = "goes"
    COMES = "comes"
    SHRINKS = "shrinks"
    GROWS = "grows"


@dataclass(frozen=True)
class ReplayedAlert(Record):
    """An alert that would differ. What it says is the part that would come or go."""

    effect: Effect
    run: int
    url: str
    sections: list[SectionChange]
    fields: dict[str, FieldChange]
    headline: str
    items: list[ItemChange]
    facts: list[FactChange]
    pages: list[str] = field(default_factory=list)
    """For an alert about many pages."""
    target: str | None = None
    already: bool = False
    """Whether today's settings have that effect too."""
    is_part: bool = False
    """Whether only a part of a notice would go, so that it does not count as an alert."""

    def is_about(self, change: Change) -> bool:
        return (
            (self.run, self.target) == (change.run, _target_of(change))
            and bool(self.pages) == bool(change.pages)
            and possible_keys(self.url)[-1] in _keys(change)
        )


_Found = tuple[ReplayedAlert, list[Change]]
"""With the changes that were told of it."""


@dataclass(frozen=True)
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
        self._redactor = secrets.redactor(store, watch.id)
        self._recorded, first_run = _recorded(store, watch.id, limit, focus)
        by_id = checks.by_page(store, watch.id)
        history = {p: by_id[p.id] for p in pages.load(store, watch.id) if p.id in by_id}
        self._edited_in = {p: [c.run for c in own if c.is_new] for p, own in history.items()}
        self._checks, compared, left_out = _chosen(history, limit, focus, first_run)
        self._told = self._told_alerts()
        self._runs = checks.runs_that_read(store, watch.id)
        oldest = min((own[0] for own in history.values()), key=lambda c: c.run, default=None)
        newest = runs.recent(store, watch.id, 1)
        self._outline = Replay(
            watch.id,
            since=oldest.capture.fetched_at if oldest else None,
            first_run=oldest.run if oldest else None,
            noise_since_run=max(1, newest[0].run - captures.RUNS_KEPT + 1) if newest else None,
            compared=compared,
            left_out=left_out,
        )
        self._current = self._simulated(watch.settings)

    def _told_alerts(self) -> dict[_AlertId, list[Change]]:
        """The recorded alerts whose checks are replayed. One page may have several changes."""
        named = {page.target or page.key: page for page in self._checks}
        told = defaultdict(list)
        for change in self._recorded:
            page = named.get(_target_of(change) or key_among(change.url, named))
            is_edit = change.kind in (ChangeKind.CHANGED, ChangeKind.SITEWIDE)
            # Moves are not replayed, and nor is the change that gathers them.
            if page and is_edit and change.category and self._is_replayed(page, change.run):
                told[change.run, page, bool(change.pages)].append(change)
        return dict(told)

    def _is_replayed(self, page: Page, run: int) -> bool:
        checked = [check for check in self._checks[page] if check.run <= run]
        is_compared = len(checked) > 1 and not checked[-1].is_baseline
        return is_compared and self._edit(page, checked[-1].run) == self._edit(page, run)

    def _edit(self, page: Page, run: int) -> tuple[Page, int]:
        """The same for all the runs in which the page showed the same content."""
        return page, bisect_right(self._edited_in[page], run)

    def _simulated(self, settings: Settings) -> dict[_AlertId, Alert]:
        """An edit that `stability_checks` would have told in another run is the same alert."""
        documents = DocumentCache(self._store, self._watch.id, settings)
        targets = {target.id: target for target in watched_values(settings)}
        simulation = Simulation(Policy.of(settings, documents, finds_walls=False), targets)
        told_in = {(self._edit(page, run), is_shared): run for run, page, is_shared in self._told}
        found = {}
        for alert in simulation.alerts(self._checks, self._runs):
            page = alert.pages[0]
            run = told_in.pop((self._edit(page, alert.run), alert.is_shared), alert.run)
            found[run, page, alert.is_shared] = replace(alert, run=run)
        return found

    def under(self, trial: Settings) -> Replay:
        is_current = trial == self._watch.settings
        tried = self._current if is_current else self._simulated(trial)
        found, unaffected = list(self._out_of_scope(trial)), set[str]()
        excluded = {url for alert, _ in found for url in alert.pages or [alert.url]}
        targets = {"", *(target.id for target in watched_values(trial))}
        for name in {**self._told, **self._current, **tried}:
            told, now, then = self._told.get(name, []), self._current.get(name), tried.get(name)
            shown = then or now
            urls = [page.url for page in shown.pages] if shown else told[0].pages
            if name[1].target not in targets or excluded.issuperset(urls or [name[1].url]):
                continue
            if effect := _effect(bool(told), now, then, is_current):
                kind, alert, edits = effect
                said = alert.said(edits) if alert else told[0]
                replayed = replace(
                    self._replayed(kind, name[0], name[1].url, said),
                    pages=urls if name[2] else [],
                    target=name[1].target or None,
                    already=is_current or alert is None,
                )
                found.append((replayed, told))
            else:
                unaffected.update(map(_entry_id, told))
        result = self._by_entry(found, unaffected)
        return self._redactor.record(result)

    def _replayed(self, effect: Effect, run: int, url: str, said: Change) -> ReplayedAlert:
        # A headline may cut a secret in two, so it is built after they are hidden.
        said = self._redactor.record(replace(said, headline=""))
        return ReplayedAlert(
            effect, run, url, said.sections, said.fields, headline(said), said.items, said.facts
        )

    def _by_entry(self, found: list[_Found], unaffected: set[str]) -> Replay:
        """A notice is one alert, which goes only if all of its parts go."""
        going = {c.id for alert, told in found if alert.effect is Effect.GOES for c in told}
        staying = {_entry_id(change) for change in self._recorded if change.id not in going}
        alerts = []
        for alert, told in sorted(found, key=lambda each: (each[0].run, each[0].url)):
            is_part = all(change.part_of or change.id in staying for change in told)
            alerts.append(replace(alert, is_part=alert.effect is Effect.GOES and is_part))
            if alert.effect is Effect.GOES:
                unaffected |= staying.intersection(map(_entry_id, told))
        altered = {_entry_id(c) for a, told in found if a.effect is not Effect.GOES for c in told}
        return replace(self._outline, alerts=alerts, unaffected=len(unaffected - altered))

    def _out_of_scope(self, trial: Settings) -> Iterator[_Found]:
        if trial.url is None or not trial.url_exclude_patterns:
            return
        then, now = Scope(trial.url, trial), Scope(trial.url, self._watch.settings)
        for change in self._recorded:
            urls = change.pages or [change.url]
            if not change.event and all(map(then.excluded, urls)):
                alert = replace(
                    self._replayed(Effect.GOES, change.run, change.url, change),
                    pages=change.pages,
                    already=all(map(now.excluded, urls)),
                )
                yield alert, [change]


def _entry_id(change: Change) -> str:
    return change.part_of or change.id


def _recorded(
    store: Store, watch_id: str, limit: int | None, focus: Change | None
) -> tuple[list[Change], int]:
    """The recent changes and those in the run of `focus`, and the oldest recent run."""
    every = changes.ChangeFilter(watch=watch_id, is_part=False, redacted=False)
    if limit is None:
        return _with_parts(store, changes.oldest(store, every)), 0
    found = changes.newest(store, every, limit * _CHANGES_PER_COMPARISON)
    first_run = found[0].run + 1 if len(found) == limit * _CHANGES_PER_COMPARISON else 0
    found = [change for change in found if change.run >= first_run]
    if focus and focus.run < first_run:
        found += changes.oldest(store, replace(every, run=focus.run))
    return _with_parts(store, found), first_run


def _with_parts(store: Store, found: list[Change]) -> list[Change]:
    """Add the changes' parts. A redesign is replayed as a whole, so its parts are left out."""
    parents = [each for each in found if not (each.kind is ChangeKind.SITEWIDE and each.title)]
    return [*found, *changes.with_parts(store, parents, redacted=False)[len(parents) :]]


def _chosen(
    history: dict[Page, list[Check]], limit: int | None, focus: Change | None, first_run: int
) -> tuple[dict[Page, list[Check]], int, int]:
    """The checks to replay, the number of comparisons made, and the number left out."""
    wanted = {(focus.run, key) for key in _keys(focus)} if focus else set()
    every = [
        (page, place)
        for page, own in history.items()
        for place, check in enumerate(own)
        if place and not check.is_baseline
    ]
    if limit is None:
        return history, len(every), 0
    ranks = {
        (p, i): ((history[p][i].run, p.key) not in wanted, -history[p][i].run) for p, i in every
    }
    known = [each for each, (is_other, run) in ranks.items() if -run >= first_run or not is_other]
    chosen = sorted(known, key=ranks.__getitem__)[:limit]
    places: dict[Page, set[int]] = defaultdict(set)
    for page, place in chosen:
        # A pending edit is told by several checks together.
        while place and place not in places[page]:
            places[page].add(place)
            place = place - 1 if history[page][place - 1].is_pending else 0
    kept = {
        page: [
            history[page][i] if i in own else replace(history[page][i], is_baseline=True)
            for i in sorted(own | {place - 1 for place in own})
        ]
        for page, own in places.items()
    }
    return kept, len(chosen), len(every) - len(chosen)


def _keys(change: Change) -> set[str]:
    return {key for url in change.pages or [change.url] for key in possible_keys(url)}


def _target_of(change: Change) -> str | None:
    return change.event["watcherId"] if change.event else None


def _effect(
    was_told: bool, current: Alert | None, tried: Alert | None, is_current: bool
) -> tuple[Effect, Alert | None, Sequence[Edit]] | None:
    """How an alert would differ, and the edits that show it."""
    if not was_told:
        return (Effect.COMES, tried, tried.edits) if tried and (is_current or not current) else None
    if tried is None:
        return Effect.GOES, current, current.edits if current else ()
    if edits := _only_in(tried, current):
        return Effect.GROWS, tried, edits
    if current and (edits := _only_in(current, tried)):
        return Effect.SHRINKS, current, edits
    return None


def _only_in(this: Alert, other: Alert | None) -> Sequence[Edit]:
    def texts(edit: Edit) -> tuple[str | None, ...]:
        return tuple(block.text if block else None for block in (edit.old, edit.new))

    if this.value and other and other.value:
        shown = this.value.sections[0], other.value.sections[0]
        sizes = [len(each["before"] + each["after"]) for each in shown]
        return this.edits if sizes[0] > sizes[1] else ()
    known = set(map(texts, other.edits if other else ()))
    return [edit for edit in this.edits if texts(edit) not in known]
