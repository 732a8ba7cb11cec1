"""The CPU time of watcher, a bare spider and the peers, on one real site."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from benchmarks import BenchError
from benchmarks.builds import TwoBuilds, file_at
from benchmarks.namespace import keep_to_loopback
from benchmarks.peers import Peer, Urlwatch, Webchanges
from benchmarks.server import Server, serve
from benchmarks.tables import Target, print_table, print_targets, progress
from benchmarks.tools import BareSpider, DefaultWatcher, Tool

FIRST, QUIET, FOOTERS = "first run", "nothing changed", "every footer changed"
EDITIONS = {FIRST: 0, QUIET: 0, FOOTERS: 1}
RATIOS: tuple[tuple[str, type[Tool], str, str], ...] = (
    (FIRST, Webchanges, "1/4", f"{FIRST}, against webchanges"),
    (QUIET, BareSpider, "1.5", f"{QUIET}, against the bare spider"),
    (FOOTERS, Webchanges, "1/6", f"{FOOTERS}, against webchanges"),
    (QUIET, Urlwatch, "1", f"further aim: {QUIET}, against urlwatch"),
    (FOOTERS, Urlwatch, "1", f"further aim: {FOOTERS}, against urlwatch"),
)
# The pages that really differ between the two builds of the Python manual.
REAL_CHANGES = {"python-docs": 4}


@dataclass(frozen=True)
class Trial:
    cpu: dict[str, float]
    alerts: int | None


def run(folder: Path, source: Path, peers: list[type[Peer]], repeat: int) -> None:
    site = TwoBuilds(source)
    for peer in peers:
        peer.install()
    if not keep_to_loopback() and peers:
        print("No network namespace can be made here, so the peers are not run.\n")
        peers = []
    tools: list[type[Tool]] = [BareSpider, *peers, DefaultWatcher]
    trials: dict[type[Tool], list[Trial]] = {tool: [] for tool in tools}
    with serve(site, folder) as server:
        # In turns, so that a busy minute on the machine does not fall on one tool alone.
        for turn in range(repeat):
            for tool in tools:
                if tool.is_cheap or turn == 0:
                    own = Path(tempfile.mkdtemp(dir=folder))
                    trials[tool].append(_try(tool(own, site.urls(server.origin)), site, server))
    best = {tool: _best(tried) for tool, tried in trials.items()}
    print(f"CPU seconds on {len(site.paths):,} pages.\n")
    print_table(("", *EDITIONS, "alerts then"), [_row(*result) for result in best.items()])
    print_targets(_targets(best, REAL_CHANGES.get(source.name.partition(".")[0])))


def _try(tool: Tool, site: TwoBuilds, server: Server) -> Trial:
    cpu = {}
    for column, edition in EDITIONS.items():
        server.publish(edition)
        last = tool.run(is_first=column == FIRST)
        if missed := set(site.paths) - {file_at(request.path) for request in server.served()}:
            raise BenchError(
                f"{tool.label} left out {len(missed)} pages ({column}), such as {min(missed)}, "
                "so its figures would mislead."
            )
        cpu[column] = last.cpu
        progress(f"{tool.label}, {column}: {last.cpu:.2f} s")
    return Trial(cpu, tool.alerts(last))


def _best(trials: list[Trial]) -> Trial:
    cpu = {column: min(trial.cpu[column] for trial in trials) for column in EDITIONS}
    return Trial(
        cpu, max((each.alerts for each in trials if each.alerts is not None), default=None)
    )


def _row(tool: type[Tool], trial: Trial) -> list[str]:
    alerts = "" if trial.alerts is None else str(trial.alerts)
    return [tool.label, *(f"{seconds:.2f}" for seconds in trial.cpu.values()), alerts]


def _targets(best: dict[type[Tool], Trial], real_changes: int | None) -> Iterator[Target]:
    ours = best[DefaultWatcher]
    if real_changes is not None:
        yield Target("alerts", str(real_changes), str(ours.alerts), ours.alerts == real_changes)
    for column, other, limit, name in RATIOS:
        if other in best:
            ratio = ours.cpu[column] / best[other].cpu[column]
            yield Target(name, f"at most {limit}×", f"{ratio:.3f}×", ratio <= Fraction(limit))
        else:
            yield Target(name, f"at most {limit}×", "", None)
