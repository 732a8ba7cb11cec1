"""`run --all` on many small watches, beside a slow host and a long comparison."""

import json
import shutil
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import combinations, pairwise
from pathlib import Path

from benchmarks import prose
from benchmarks.product import Watcher
from benchmarks.server import Asked, Served, Server, Site, serve
from benchmarks.tables import Target, at_most, print_table, print_targets, progress

HOSTS = 8
PAGES = ("", "news.html", "contact.html")
# Named so that they start first, where they could do most harm.
SLOW, HEAVY = "a-slow-host", "a-long-comparison"
HEAVY_TABLES = 10
LONGEST_PAUSE = 1
MOST_SLOWDOWN = 1.5


def small_sites(asked: Asked) -> bytes | None:
    """Each folder is one watch's site, whose news page changes with the edition."""
    watch, slash, name = asked.path[1:].partition("/")
    if not slash or name not in PAGES:
        return None
    body = prose.article(asked.path, asked.edition if name == "news.html" else 0)
    menu = "" if name else prose.links([f"/{watch}/{other}" for other in PAGES[1:]])
    return prose.page(prose.words(3, asked.path), body + menu, f"/{watch}/")


def slow_site(seconds: float) -> Site:
    def site(asked: Asked) -> bytes | None:
        time.sleep(seconds * asked.edition)
        return small_sites(asked)

    return site


def heavy_site(rows: int) -> Site:
    home = f"/{HEAVY}/"
    paths = [f"{home}{prose.words(1, n).lower()}-{n}.html" for n in range(HEAVY_TABLES)]
    bodies = {
        (path, edition): prose.page(path, prose.table(rows, edition, path), home)
        for path in paths
        for edition in (0, 1)
    }
    bodies[home, 0] = bodies[home, 1] = prose.page("Registers", prose.links(paths), home)
    return lambda asked: bodies.get((asked.path, asked.edition))


def run(folder: Path, small: bool) -> None:
    count, delay, rows = (20, 1, 2000) if small else (200, 10, 20_000)
    watcher = Watcher(folder / "together")
    others = [f"watch-{number:03}" for number in range(count - 2)]
    with ExitStack() as stack:
        sites = [slow_site(delay), heavy_site(rows), *[small_sites] * HOSTS]
        servers = [
            stack.enter_context(serve(site, folder, f"127.0.0.{number}"))
            for number, site in enumerate(sites, 1)
        ]
        slow, heavy, *ordinary = servers
        homes = {SLOW: slow, HEAVY: heavy}
        # Neighbours share a host, so that they would overlap if nothing kept them apart.
        homes |= {watch: ordinary[n * HOSTS // len(others)] for n, watch in enumerate(others)}
        progress(f"Taking the baselines of {count} watches ...")
        watcher.measure("run", *(_settings_file(folder, *home) for home in homes.items()))
        shutil.copytree(folder / "together", folder / "alone")
        for server in servers:
            server.publish(1)
        progress("Running the small ones alone ...")
        alone = Watcher(folder / "alone").measure("run", *others).wall
        for server in servers:
            server.publish(1)
        progress("Running them all ...")
        began = time.time()
        used = watcher.measure("run", "--all")
    for watch in (SLOW, *others):
        watcher.expect(watch, read=len(PAGES), changed=1)
    watcher.expect(HEAVY, read=HEAVY_TABLES + 1, changed=HEAVY_TABLES)

    ended = {w: watcher.feed_file(w, "summary.json").stat().st_mtime - began for w in homes}
    figures = {
        "wall s": used.wall,
        "CPU s": used.cpu,
        "peak MB": used.peak_mb,
        "the others ended at, s": max(ended[watch] for watch in others),
        "without those two": alone,
        "the slow host": ended[SLOW],
        "the long comparison": ended[HEAVY],
    }
    print_table(("watches", *figures), [(str(count), *(f"{n:.1f}" for n in figures.values()))])
    print_targets(_targets([server.served() for server in ordinary], others, ended, alone))


def _settings_file(folder: Path, watch: str, server: Server) -> str:
    path = folder / f"{watch}.json"
    path.write_text(json.dumps({"id": watch, "url": f"{server.origin}/{watch}/"}))
    return str(path)


def _targets(
    logs: list[list[Served]], others: list[str], ended: dict[str, float], alone: float
) -> list[Target]:
    spans = [_spans(log) for log in logs]
    overlaps = sum(one[1] > other[0] for host in spans for one, other in combinations(host, 2))
    every = [span for host in spans for span in host]
    at_once = max(sum(first <= moment <= last for first, last in every) for moment, _ in every)
    moments = sorted(request.began for log in logs for request in log)
    pause = max(later - earlier for earlier, later in pairwise(moments))
    sooner = sum(ended[other] < ended[SLOW] for other in others)
    slowdown = max(ended[other] for other in others) / alone
    return [
        Target("pairs of watches that overlapped on one host", "0", str(overlaps), overlaps == 0),
        Target("most small watches at once", "more than 1", str(at_once), at_once > 1),
        at_most("longest pause in the others' requests", pause, LONGEST_PAUSE, " s"),
        Target(
            "others that ended before the slow host",
            str(len(others)),
            str(sooner),
            sooner == len(others),
        ),
        at_most(
            "the others' time, against running without those two", slowdown, MOST_SLOWDOWN, "×"
        ),
    ]


def _spans(log: list[Served]) -> list[tuple[float, float]]:
    """From each watch's first request for a page to its last reply, earliest first."""
    moments: dict[str, list[float]] = defaultdict(list)
    for request in log:
        watch, slash, _ = request.path[1:].partition("/")
        if slash:
            moments[watch] += (request.began, request.ended)
    return sorted((min(times), max(times)) for times in moments.values())
