"""Prometheus metrics. They are read from the store, so runs made elsewhere count too."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Literal

from prometheus_client.utils import floatToGoString

from watcher.api.digests import list_digests
from watcher.api.statistics import Statistics, statistics
from watcher.records import Health


@dataclass(frozen=True)
class _Series:
    kind: Literal["counter", "gauge"]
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
    _Series("counter", "runs_total", "Runs that have ended.", lambda s: s.runs, "outcome"),
    _Series("counter", "failures_total", "Runs that failed.", lambda s: s.runs["failed"]),
    _Series("counter", "changes_total", "Changes that were told.", lambda s: s.changes, "kind"),
    _Series("gauge", "pages", "Pages, as the last run left them.", lambda s: s.pages, "status"),
    _Series("gauge", "backlog", "Work that waits for a service.", lambda s: s.backlog, "service"),
    _Series("gauge", "running", "1 while a run is in progress.", lambda s: s.watch.running),
    _Series("gauge", "failing", "1 if the last run failed.", _has_failed),
    _Series(
        "gauge",
        "degraded",
        "1 while part of the watch goes unread.",
        lambda s: s.watch.health is Health.DEGRADED,
    ),
    _Series("gauge", "problems", "Pages, targets and receivers that fail.", _failing, "cause"),
    _Series("gauge", "last_run_duration_seconds", "How long the last run took.", _last_duration),
    _Series(
        "gauge",
        "last_success_timestamp_seconds",
        "When the last good run ended; 0 if none has.",
        lambda s: _seconds(s.last_success) or 0,
    ),
    _Series(
        "gauge",
        "next_run_timestamp_seconds",
        "When the next run is due; absent if paused or not scheduled.",
        lambda s: _seconds(s.watch.next_run),
    ),
)


def metrics_text(db: Path) -> str:
    """Prometheus's text format. Its own client takes several times as long to write it.

    No label's value needs escaping: each is an id, a digest's name or a word of ours.
    """
    watches, lines = statistics(db=db), []
    for series in _SERIES:
        name = f"watcher_{series.name}"
        lines += _heading(name, series.kind, series.meaning)
        for each in watches:
            value, watch = series.read(each), f'watch="{each.watch.id}"'
            if isinstance(value, dict):
                for key, count in value.items():
                    lines.append(f'{name}{{{series.label}="{key}",{watch}}} {_number(count)}\n')
            elif value is not None:
                lines.append(f"{name}{{{watch}}} {_number(value)}\n")
    name = "watcher_digest_failing"
    lines += _heading(name, "gauge", "1 while it is not delivered.")
    for digest in list_digests(db=db):
        lines.append(f'{name}{{digest="{digest.name}"}} {_number(bool(digest.problem))}\n')
    return "".join(lines)


def _heading(name: str, kind: str, meaning: str) -> list[str]:
    return [f"# HELP {name} {meaning}\n", f"# TYPE {name} {kind}\n"]


_number: Callable[[float], str] = lru_cache(floatToGoString)
