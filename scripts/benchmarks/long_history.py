"""The same commands and web pages after a few runs and after very many."""

import re
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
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
_TOKEN = secrets.token_hex()


def notice_boards(asked: Asked) -> bytes | None:
    """Each edition posts a notice on the next board, whose oldest notice comes down."""
    if asked.path == "/":
        return prose.page("Faculties", f"<p>It is our {RARE_WORD}.</p>{prose.links(BOARDS)}")
    if asked.path not in BOARDS:
        return None
    newest = (asked.edition + BOARDS.index(asked.path)) // len(BOARDS)
    notices = (prose.paragraph(asked.path, newest - age) for age in range(NOTICES_SHOWN))
    return prose.page(f"{prose.words(2, asked.path)} {COMMON_WORD}", "".join(notices))


@dataclass(frozen=True)
class History:
    watcher: Watcher
    site: Server
    web_port: int


def run(folder: Path, small: bool) -> None:
    few, many = 10, 30 if small else 1000
    with ExitStack() as stack:
        histories = []
        for runs in (few, many):
            watcher = Watcher(folder / str(runs))
            site = stack.enter_context(serve(notice_boards, folder))
            _make_history(runs, watcher, site)
            histories.append(History(watcher, site, stack.enter_context(_web_app(watcher))))
        timings = {name: _best_in_turns(probe, histories) for name, probe in _probes()}
    print_table(
        ("milliseconds", f"after {few} runs", f"after {many:,} runs"),
        [(name, f"{early:,.0f}", f"{late:,.0f}") for name, (early, late) in timings.items()],
    )
    print_targets(_target(name, *pair) for name, pair in timings.items())


def _make_history(runs: int, watcher: Watcher, site: Server) -> None:
    watcher.measure("run", f"{site.origin}/", "--id", "site")
    for edition in range(1, runs + 1):
        site.publish(edition)
        run_forked(watcher, "run", "site", "--quiet")
        watcher.expect("site", read=len(BOARDS) + 1, changed=1)
        if edition % 100 == 0:
            progress(f"{edition:,} of {runs:,} runs")


def _probes() -> Iterator[tuple[str, Callable[[History], float]]]:
    for command in COMMANDS:
        yield f"`{' '.join(command)}`, CPU", partial(_command_ms, command)
    for path in WEB_PATHS:
        yield f"`GET {path}`", partial(_reply_ms, path)
    yield "a quiet run, CPU", partial(_command_ms, ("run", "site"))
    yield "a run with a change, CPU", _changed_run_ms


def _best_in_turns(probe: Callable[[History], float], histories: list[History]) -> list[float]:
    """In turns, so that a busy minute on the machine does not fall on one history alone."""
    turns = [[probe(history) for history in histories] for _ in range(TRIES)]
    return [min(tries) for tries in zip(*turns, strict=True)]


def _command_ms(arguments: tuple[str, ...], history: History) -> float:
    return history.watcher.measure(*arguments).cpu * 1000


def _changed_run_ms(history: History) -> float:
    history.site.publish(history.site.edition.value + 1)
    milliseconds = _command_ms(("run", "site"), history)
    history.watcher.expect("site", read=len(BOARDS) + 1, changed=1)
    return milliseconds


@contextmanager
def _web_app(watcher: Watcher) -> Iterator[int]:
    command = watcher.command("web", "--port", "0", "--no-scheduler")
    environment = clean_environment(watcher.folder) | {"WATCHER_TOKEN": _TOKEN}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as app:
        try:
            said = app.stderr.readline() if app.stderr else ""
            if not (address := re.search(r"127\.0\.0\.1:(\d+)", said)):
                raise BenchError(f"The web app did not start: {said.strip()}")
            yield int(address[1])
        finally:
            app.terminate()


def _reply_ms(path: str, history: History) -> float:
    with closing(HTTPConnection("127.0.0.1", history.web_port, timeout=120)) as connection:
        began = time.perf_counter()
        connection.request("GET", path, headers={"Authorization": f"Bearer {_TOKEN}"})
        reply = connection.getresponse()
        reply.read()
        if reply.status != 200:
            raise BenchError(f"The web app answered {path} with {reply.status}.")
        return (time.perf_counter() - began) * 1000


def _target(name: str, early: float, late: float) -> Target:
    wanted = f"at most {AS_QUICK}×, or {UNFELT_MS} ms more"
    met = late <= max(early * AS_QUICK, early + UNFELT_MS)
    return Target(name, wanted, f"{late / early:.2f}×, {late - early:+,.0f} ms", met)
