"""What follows a run's feeds. A step that fails loses nothing: the next run catches up."""

from __future__ import annotations

from collections.abc import Callable

from watcher import clock
from watcher.provenance import services
from watcher.provenance.sealing import seal
from watcher.run.state import RunState
from watcher.search.indexing import index_versions
from watcher.watches.privacy import label_captures

Step = Callable[[RunState], list[str] | None]
"""Returns its warnings."""


def _label(state: RunState) -> None:
    label_captures(state.store, state.watch.id, state.settings, state.number)


def _seal(state: RunState) -> None:
    seal(state.store, state.watch.id, clock.stamp())


def _index(state: RunState) -> None:
    index_versions(state.store, state.watch, state.reader)


def _hand_to_services(state: RunState) -> list[str]:
    return services.after_run(state.store, state.watch.id, state.settings)


STEPS: tuple[Step, ...] = (_label, _seal, _index, _hand_to_services)
