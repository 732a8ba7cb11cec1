"""Many one-page watches: running them, listing them, and waiting for them to be due."""

import time
from collections import defaultdict
from functools import partial

from benchmarks import BenchError
from benchmarks.measuring import Measured, best
from benchmarks.options import Options
from benchmarks.product import Watcher
from benchmarks.tables import print_table, progress
from benchmarks.web_app import web_app
from watcher import get_watch

RUN_ALL, SCHEDULER = "`watcher run --all`", "the scheduler in `watcher web`"
LISTS = ("/watch", "/api/watch", "/metrics")
SETTLE_SECONDS, IDLE_SECONDS = 2, 5


def running(options: Options) -> None:
    stores, size = options.stores, options.size
    peers = [peer(options.folder, stores.urls(size)) for peer in options.peers]
    for peer in peers:
        peer.run(is_first=True)
    tools = {peer.name: partial(peer.run, False) for peer in peers}
    tools |= {RUN_ALL: partial(_run_all, options), SCHEDULER: partial(_schedule, options)}
    stores.build(size)
    tries = defaultdict(list)
    for _ in range(options.repeat):
        for name, run in tools.items():
            stores.server.publish(0)
            tries[name].append(run())
            stores.server.expect(stores.paths(size), name)
            progress(f"{name}: {tries[name][-1].cpu:.2f} s")
    used = {name: best(each) for name, each in tries.items()}
    bases = [*(peer.name for peer in peers), RUN_ALL]
    print_table(
        (f"{size:,} watches, nothing changed", "CPU s", "peak MB", *(f"÷ {b}" for b in bases)),
        [
            (
                name,
                f"{own.cpu:.2f}",
                f"{own.peak_mb:.0f}",
                *(f"{own.cpu / used[base].cpu:.2f}" for base in bases),
            )
            for name, own in used.items()
        ],
    )


def _run_all(options: Options) -> Measured:
    watcher = options.stores.due_copy(options.size)
    used = watcher.measure("run", "--all")
    _expect_runs(watcher, options, 2)
    return used


def _schedule(options: Options) -> Measured:
    watcher = options.stores.due_copy(options.size)
    with web_app(watcher) as app:
        for watch in options.stores.ids(options.size):
            app.wait_until(partial(_has_run_again, watcher, watch), f"run {watch}")
        # The app hears of a run's end a moment later, and would cancel it.
        time.sleep(SETTLE_SECONDS)
    _expect_runs(watcher, options, 2)
    return app.wait()


def _has_run_again(watcher: Watcher, watch: str) -> bool:
    # A run still seals and indexes after it has written its summary.
    return watcher.summary(watch).run > 1 and not get_watch(watch, db=watcher.db).running


def _expect_runs(watcher: Watcher, options: Options, runs: int) -> None:
    for watch in options.stores.ids(options.size):
        watcher.expect(watch, read=1, changed=0)
        if (made := watcher.summary(watch).run) != runs:
            raise BenchError(f"The watch {watch} has run {made} times, not {runs}.")


def listing(options: Options) -> None:
    sizes = sorted({max(options.size * percent // 100, 1) for percent in (3, 30, 100)})
    watchers = [options.stores.copy(size) for size in sizes]
    rows = defaultdict(list)
    for path in LISTS:
        for watcher in watchers:
            # A new process for each, so that no request finds what another has cached.
            with web_app(watcher, "--no-scheduler") as app:
                app.get("/health")
                rows[f"`{path}`, first"].append(app.get(path))
                rows[f"`{path}`, again"].append(min(app.get(path) for _ in range(options.repeat)))
    print_table(
        ("CPU ms", *(f"{size:,} watches" for size in sizes), f"{sizes[-1]:,} ÷ {sizes[0]:,}"),
        [
            (name, *(f"{each * 1000:,.0f}" for each in cpu), f"{cpu[-1] / cpu[0]:.1f}")
            for name, cpu in rows.items()
        ],
    )


def idle(options: Options) -> None:
    watcher = options.stores.copy(options.size)
    due = best(watcher.measure("run", "--due") for _ in range(options.repeat))
    with web_app(watcher) as app:
        time.sleep(SETTLE_SECONDS)
        # One long spell, since the best of several would miss work that is done now and then.
        before, seconds = app.cpu_so_far(), IDLE_SECONDS * options.repeat
        time.sleep(seconds)
        share = (app.cpu_so_far() - before) / seconds
    _expect_runs(watcher, options, 1)
    print_table(
        (f"{options.size:,} watches, none due", "CPU"),
        [("`watcher run --due`", f"{due.cpu:.2f} s"), (SCHEDULER, f"{share:.2%} of a core")],
    )
