"""The same commands and web pages after a few runs and after very many."""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

from benchmarks import BenchError, prose
from benchmarks.forking import run_forked
from benchmarks.measuring import clean_environment
from benchmarks.product import Watcher
from benchmarks.server import Asked, Server, serve
from benchmarks.tables import Target, print_table, print_targets, progress

BOARDS = [f"/{name}.html" for name in ("arts", "law", "medicine", "music", "science")]
NOTICES_SHOWN = 5
COMMON_WORD, RARE_WORD = "notices", "centenary"
COMMANDS = (
    ("changes", "site", "--limit", "5"),
    ("search", COMMON_WORD),
    ("search", RARE_WORD),
)
WEB_PATHS = (
    "/watch",
    "/watch/site",
    "/changes",
    f"/search?q={COMMON_WORD}",
    "/api/watch",
    "/api/watch/site/changes?limit=5",
    "/api/watch/site/feed.xml",
    f"/api/search?q={COMMON_WORD}",
    "/metrics",
)
TRIES = 3
# "As quick" allows for a noisy machine, and for a difference that nobody could feel.
AS_QUICK, UNFELT_MS = 1.5, 50

Timings = dict[str, float | None]


def notice_boards(asked: Asked) -> bytes | None:
    """Each edition posts a notice on the next board, whose oldest notice comes down."""
    if asked.path == "/":
        return prose.page("Faculties", f"<p>It is our {RARE_WORD}.</p>{prose.links(BOARDS)}")
    if asked.path not in BOARDS:
        return None
    newest = (asked.edition + BOARDS.index(asked.path)) // len(BOARDS)
    notices = (prose.paragraph(asked.path, newest - age) for age in range(NOTICES_SHOWN))
    return prose.page(f"{prose.words(2, asked.path)} {COMMON_WORD}", "".join(notices))


def run(folder: Path, small: bool) -> None:
    few, many = 10, 30 if small else 1000
    watcher = Watcher(folder)
    with serve(notice_boards, folder) as server:
        watcher.measure("run", f"{server.origin}/", "--id", "site")
        early, late = (_timings_after(runs, watcher, server) for runs in (few, many))
    print_table(
        ("milliseconds", f"after {few} runs", f"after {many:,} runs"),
        [(name, _shown(early[name]), _shown(late[name])) for name in early],
    )
    print_targets(_target(name, early[name], late[name]) for name in early)


def _timings_after(runs: int, watcher: Watcher, server: Server) -> Timings:
    for edition in range(server.edition.value + 1, runs + 1):
        server.publish(edition)
        run_forked(watcher, "run", "site", "--quiet")
        watcher.expect("site", read=len(BOARDS) + 1, changed=1)
        if edition % 100 == 0:
            progress(f"{edition:,} of {runs:,} runs")
    timings: Timings = {}
    for command in COMMANDS:
        timings[f"`{' '.join(command)}`, CPU"] = _best_cpu_ms(watcher, *command)
    with _web_app(watcher) as port:
        timings |= {f"`GET {path}`": _best_reply_ms(port, path) for path in WEB_PATHS}
    timings["a quiet run, CPU"] = _best_cpu_ms(watcher, "run", "site")
    changed = []
    for _ in range(TRIES):
        server.publish(server.edition.value + 1)
        changed.append(watcher.measure("run", "site").cpu * 1000)
        watcher.expect("site", read=len(BOARDS) + 1, changed=1)
    return timings | {"a run with a change, CPU": min(changed)}


def _best_cpu_ms(watcher: Watcher, *arguments: str) -> float:
    return min(watcher.measure(*arguments).cpu for _ in range(TRIES)) * 1000


@contextmanager
def _web_app(watcher: Watcher) -> Iterator[int]:
    command = watcher.command("web", "--port", "0", "--no-scheduler")
    environment = clean_environment(watcher.folder)
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as app:
        try:
            said = app.stderr.readline() if app.stderr else ""
            if not (address := re.search(r"127\.0\.0\.1:(\d+)", said)):
                raise BenchError(f"The web app did not start: {said.strip()}")
            yield int(address[1])
        finally:
            app.terminate()


def _best_reply_ms(port: int, path: str) -> float | None:
    times = []
    for _ in range(TRIES * 2):
        with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
            began = time.perf_counter()
            connection.request("GET", path)
            reply = connection.getresponse()
            reply.read()
            times.append((time.perf_counter() - began) * 1000)
        if reply.status != 200:
            progress(f"{path} answered {reply.status}.")
            return None
    return min(times)


def _shown(milliseconds: float | None) -> str:
    return "failed" if milliseconds is None else f"{milliseconds:,.0f}"


def _target(name: str, early: float | None, late: float | None) -> Target:
    wanted = f"at most {AS_QUICK}×, or {UNFELT_MS} ms more"
    if early is None or late is None:
        return Target(name, wanted, "", None)
    met = late <= max(early * AS_QUICK, early + UNFELT_MS)
    return Target(name, wanted, f"{late / early:.2f}×, {late - early:+,.0f} ms", met)
