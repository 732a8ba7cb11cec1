"""The CPU time of watcher and its peers on a real site."""

from collections import defaultdict
from dataclasses import dataclass

from benchmarks import BenchError
from benchmarks.builds import TwoBuilds
from benchmarks.options import Options
from benchmarks.peers import Peer
from benchmarks.product import Watcher
from benchmarks.server import Server, serve
from benchmarks.tables import print_table, progress

FIRST, SEARCH = "first run", "first search"
EDITIONS = {FIRST: 0, "nothing changed": 0, "every footer changed": 1}


@dataclass(frozen=True)
class Trial:
    cpu: dict[str, float]
    alerts: int


def run(options: Options) -> None:
    site = TwoBuilds(options.site, options.size)
    trials = defaultdict(list)
    with serve(site, options.folder) as server:
        # In turns, so that a busy minute on the machine does not fall on one tool alone.
        for _ in range(options.repeat):
            trials["watcher"].append(_try_watcher(Watcher.inside(options.folder), site, server))
            for peer in options.peers:
                tool = peer(options.folder, site.urls(server.origin))
                trials[peer.name].append(_try_peer(tool, site, server))
            for name, tried in trials.items():
                progress(f"{name}: {', '.join(f'{s:.2f} s' for s in tried[-1].cpu.values())}")
    cpu = {
        name: {column: min(trial.cpu[column] for trial in tried) for column in tried[0].cpu}
        for name, tried in trials.items()
    }
    rows = [
        (
            name,
            *(f"{cpu[name][column]:.2f}" for column in EDITIONS),
            str(max(trial.alerts for trial in tried)),
            f"{cpu[name][SEARCH]:.2f}" if SEARCH in cpu[name] else "",
        )
        for name, tried in trials.items()
    ]
    for peer in options.peers:
        ratios = (f"{cpu['watcher'][column] / cpu[peer.name][column]:.2f}" for column in EDITIONS)
        rows.append((f"watcher ÷ {peer.name}", *ratios, "", ""))
    print_table((f"CPU s, {len(site.paths):,} pages", *EDITIONS, "alerts then", SEARCH), rows)


def _try_watcher(watcher: Watcher, site: TwoBuilds, server: Server) -> Trial:
    cpu = {}
    for column, edition in EDITIONS.items():
        server.publish(edition)
        names = (f"{server.origin}/", "--id", "site") if column == FIRST else ("site",)
        cpu[column] = watcher.measure("run", *names).cpu
        server.expect(site.paths, "watcher")
        if column == FIRST:
            # In a copy, so that the search spares the later runs no work.
            search = watcher.copy().measure("search", site.word())
            if server.origin not in search.output:
                raise BenchError(f"A search for {site.word()!r} found nothing.")
            cpu[SEARCH] = search.cpu
    return Trial(cpu, len(watcher.summary("site").changes))


def _try_peer(peer: Peer, site: TwoBuilds, server: Server) -> Trial:
    cpu = {}
    for column, edition in EDITIONS.items():
        server.publish(edition)
        last = peer.run(is_first=column == FIRST)
        server.expect(site.paths, peer.name)
        cpu[column] = last.cpu
    return Trial(cpu, peer.alerts(last))
