"""The command line."""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import ROOT, BenchError, growth, many_watches, real_site
from benchmarks.namespace import keep_to_loopback
from benchmarks.options import Options
from benchmarks.peers import PEERS, Peer
from benchmarks.server import serve
from benchmarks.stores import HOSTS, Stores, single_pages


class Case(NamedTuple):
    run: Callable[[Options], None]
    size: int
    unit: str
    repeat: int
    has_peers: bool = False


CASES = {
    "site": Case(real_site.run, 5000, "pages at most", 3, has_peers=True),
    "watches": Case(many_watches.running, 300, "watches", 3, has_peers=True),
    "listing": Case(many_watches.listing, 1000, "watches", 3),
    "idle": Case(many_watches.idle, 300, "watches", 3),
    "sitemap": Case(growth.big_sitemap, 1_000_000, "addresses", 1),
    "big-page": Case(growth.big_page, 50, "MB", 1),
    "pages": Case(growth.many_pages, 50_000, "pages", 1),
}
DEFAULTS = "\b\nThe cases, with their sizes and repetitions:\n" + "\n".join(
    f"  {name:10}{case.size:,} {case.unit}, {case.repeat}" for name, case in CASES.items()
)


@click.command(epilog=DEFAULTS)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)), metavar="[CASE]...")
@click.option("--size", type=click.IntRange(1), help="In the unit of the case.")
@click.option("--repeat", type=click.IntRange(1), help="Tries of each tool; the best counts.")
@click.option("--peers", default="urlwatch", show_default=True, help=f"{','.join(PEERS)} or none.")
@click.option(
    "--site",
    "source",
    type=click.Path(path_type=Path),
    default=ROOT.parent / "shared" / "yardstick" / "python-docs.tar.xz",
    metavar="ARCHIVE_OR_DIR",
    help="Two builds of one site, in before/ and after/. Pages past --size answer 404.",
)
def bench(
    cases: tuple[str, ...], size: int | None, repeat: int | None, peers: str, source: Path
) -> None:
    """Measure the cases named, or all. Tables go to stdout as Markdown, and progress to stderr."""
    chosen = [CASES[name] for name in cases or CASES]
    others = _peers(peers) if any(case.has_peers for case in chosen) else []
    for peer in others:
        peer.install()
    if not keep_to_loopback() and others:
        raise BenchError("No network namespace can be made for the peers; give --peers none.")
    with (
        tempfile.TemporaryDirectory(prefix="watcher-bench-") as temporary,
        serve(single_pages, folder := Path(temporary), HOSTS) as server,
    ):
        stores = Stores(folder, server)
        for case in chosen:
            case.run(
                Options(folder, size or case.size, repeat or case.repeat, source, others, stores)
            )


def _peers(typed: str) -> list[type[Peer]]:
    names = [] if typed == "none" else list(dict.fromkeys(map(str.strip, typed.split(","))))
    for name in names:
        if name not in PEERS:
            raise BenchError(f"There is no peer {name!r}; choose from {', '.join(PEERS)}, or none.")
    return [PEERS[name] for name in names]


if __name__ == "__main__":
    try:
        bench(prog_name="scripts/bench")
    except BenchError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
