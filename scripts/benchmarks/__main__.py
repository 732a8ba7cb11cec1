"""The command line."""

import sys
import tempfile
from pathlib import Path

import click

from benchmarks import ROOT, BenchError, big_page, long_history, many_pages, many_watches, speed
from benchmarks.peers import PEERS

CASES = {
    "pages": many_pages.run,
    "big-page": big_page.run,
    "many-watches": many_watches.run,
    "long-history": long_history.run,
}
DEFAULT_SITE = ROOT.parent / "shared" / "yardstick" / "python-docs.tar.xz"


@click.group()
def bench() -> None:
    """Measure watcher. Tables go to stdout as Markdown, and progress to stderr."""


@bench.command("speed")
@click.option(
    "--site",
    type=click.Path(path_type=Path),
    default=DEFAULT_SITE,
    metavar="ARCHIVE_OR_DIR",
    help="Two builds of one site, in before/ and after/.",
)
@click.option("--peers", default=",".join(PEERS), show_default=True, help="Or `none`.")
@click.option(
    "--repeat",
    type=click.IntRange(1),
    default=3,
    show_default=True,
    help="Tries of watcher, the bare spider and urlwatch; the best counts.",
)
def speed_command(site: Path, peers: str, repeat: int) -> None:
    """Compare CPU time with a bare spider and with other monitors."""
    names = [] if peers == "none" else list(dict.fromkeys(map(str.strip, peers.split(","))))
    for name in names:
        if name not in PEERS:
            raise BenchError(f"There is no peer {name!r}; choose from {', '.join(PEERS)}, or none.")
    with tempfile.TemporaryDirectory(prefix="watcher-bench-") as folder:
        speed.run(Path(folder), site, [PEERS[name] for name in names], repeat)


@bench.command("scale")
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option(
    "--small", is_flag=True, help="Try the cases on small sites; the figures mean little."
)
def scale_command(cases: tuple[str, ...], small: bool) -> None:
    """Measure growth on generated sites: the cases named, or all."""
    for case in cases or CASES:
        print(f"### {case}{' (small)' if small else ''}\n", flush=True)
        with tempfile.TemporaryDirectory(prefix="watcher-bench-") as folder:
            CASES[case](Path(folder), small)


if __name__ == "__main__":
    try:
        bench(prog_name="scripts/bench")
    except BenchError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
