"""History as one set of settings sees it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from watcher.config.schema import Settings
from watcher.diff.values import value_ratio, value_section
from watcher.discovery.targets import watched_values
from watcher.errors import UnreadableError
from watcher.history.documents import DocumentCache
from watcher.noise.rules import Rules
from watcher.records import Edit, SectionChange
from watcher.run import comparisons
from watcher.run.comparisons import Comparison
from watcher.run.replay_steps import Step
from watcher.run.targets.reading import ValueReader
from watcher.store import held_back
from watcher.store.database import Store
from watcher.store.watches import StoredWatch

# These took evidence that is not kept, so what they held back then stays held back.
_SITE_RULES = (
    *(comparisons.VOLATILE, comparisons.PUSHED),
    *(comparisons.TEMPLATE_MENU, comparisons.ALREADY_TOLD),
)


@dataclass(frozen=True)
class RunEdits:
    own: dict[Step, list[Edit]]
    shared: dict[tuple[Step, ...], list[Edit]]


class Lens:
    def __init__(
        self, store: Store, watch: StoredWatch, settings: Settings, first_run: int
    ) -> None:
        self._settings = settings
        self._reader = DocumentCache(store, watch.id, Rules.from_settings(settings), writes=False)
        self.targets = {value.id: value for value in watched_values(settings)}
        self._held: dict[int | None, set[str]] = defaultdict(set)
        for row in held_back.of_runs(store, watch.id, first_run, 2**62):
            if row.held.rule in _SITE_RULES and self._reader.rules.on(row.held.rule):
                for page_id in row.page_ids:
                    self._held[page_id].update((row.held.before, row.held.after))

    def edits(self, steps: list[Step]) -> RunEdits:
        """Of one run's pages, with site-wide edits folded as the run folds them."""
        step_of = {self._comparison(step): step for step in steps}
        grouping = comparisons.group_sitewide(self._reader, list(step_of), {})
        return RunEdits(
            {step: comparison.edits for comparison, step in step_of.items()},
            {tuple(step_of[c] for c in each.pages): each.edits for each in grouping.shared},
        )

    def _comparison(self, step: Step) -> Comparison:
        try:
            found = list(self._reader.compare(step.before, step.after).edits)
        except UnreadableError:
            found = []
        held = self._held[step.page.id]
        found = [e for e in found if not all(b.text in held for b in (e.old, e.new) if b)]
        comparison = Comparison(step.page, step.before, step.after, found, [])
        comparisons.hold_small(self._reader, comparison, self._settings.min_change_ratio)
        return comparison

    def value_edit(self, step: Step) -> SectionChange | None:
        """What would be told of a target. Raises UnreadableError."""
        watched = self.targets[step.page.target]
        values = ValueReader(self._reader, watched.selection)
        old, new = values.value(step.before), values.value(step.after)
        if old.matches(new):
            return None
        least = self._settings.min_change_ratio
        if least and old.key and new.key and value_ratio(old.key, new.key) < least:
            return None
        rules = self._reader.rules
        return value_section(watched.label, old.text, new.text, watched.selection, rules)
