"""Prometheus metrics. They are read from the store, so runs made elsewhere count too."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import Metric

from watcher.api.digests import list_digests
from watcher.api.health import Statistics, statistics
from watcher.records import Health


@dataclass(frozen=True)
class _Series:
    kind: type[Counter | Gauge]
    name: str
    meaning: str
    read: Callable[[Statistics], dict[str, int] | float | None]
    """Counts by `label`, or one value; None where a watch has none."""
    label: str | None = None


def _seconds(moment: str | None) -> float | None:
    return datetime.fromisoformat(moment).timestamp() if moment else None


def _last_duration(each: Statistics) -> float | None:
    run = each.watch.last_run
    if run is None or run.finished_at is None:
        return None
    took = datetime.fromisoformat(run.finished_at) - datetime.fromisoformat(run.started_at)
    return max(took.total_seconds(), 0)


def _has_failed(each: Statistics) -> bool:
    """A watch that is degraded may have failed too."""
    summary = each.watch.last_run.summary if each.watch.last_run else None
    is_degraded = each.watch.health is Health.DEGRADED
    return each.watch.health is Health.FAILING or bool(is_degraded and summary and summary.error)


def _failing(each: Statistics) -> dict[str, int]:
    by_cause: dict[str, int] = defaultdict(int)
    for problem in each.watch.problems:
        if not problem.waiting:
            by_cause[problem.cause] += problem.count
    return by_cause


_SERIES = (
    _Series(Counter, "runs", "Runs that have ended.", lambda s: s.runs, "outcome"),
    _Series(Counter, "failures", "Runs that failed.", lambda s: s.runs["failed"]),
    _Series(Counter, "changes", "Changes that were told.", lambda s: s.changes, "kind"),
    _Series(Gauge, "pages", "Pages, as the last run left them.", lambda s: s.pages, "status"),
    _Series(Gauge, "backlog", "Work that waits for a service.", lambda s: s.backlog, "service"),
    _Series(Gauge, "running", "1 while a run is in progress.", lambda s: s.watch.running),
    _Series(Gauge, "failing", "1 if the last run failed.", _has_failed),
    _Series(
        Gauge,
        "degraded",
        "1 while part of the watch goes unread.",
        lambda s: s.watch.health is Health.DEGRADED,
    ),
    _Series(Gauge, "problems", "Pages, targets and receivers that fail.", _failing, "cause"),
    _Series(Gauge, "last_run_duration_seconds", "How long the last run took.", _last_duration),
    _Series(
        Gauge,
        "last_success_timestamp_seconds",
        "When the last good run ended; 0 if none has.",
        lambda s: _seconds(s.last_success) or 0,
    ),
    _Series(
        Gauge,
        "next_run_timestamp_seconds",
        "When the next run is due; absent if paused or not scheduled.",
        lambda s: _seconds(s.watch.next_run),
    ),
)


class StoreCollector:
    def __init__(self, db: Path) -> None:
        self._db = db

    def collect(self) -> Iterator[Metric]:
        watches = statistics(db=self._db)
        for series in _SERIES:
            labels = ["watch", series.label] if series.label else ["watch"]
            family = series.kind(f"watcher_{series.name}", series.meaning, labels=labels)
            for each in watches:
                value = series.read(each)
                if isinstance(value, dict):
                    for key, count in value.items():
                        family.add_metric([each.watch.id, key], count)
                elif value is not None:
                    family.add_metric([each.watch.id], value)
            yield family
        failing = Gauge("watcher_digest_failing", "1 while it is not delivered.", labels=["digest"])
        for digest in list_digests(db=self._db):
            failing.add_metric([digest.name], bool(digest.problem))
        yield failing
