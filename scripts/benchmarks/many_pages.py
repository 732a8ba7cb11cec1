"""A large site against one a tenth of its size."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import prose
from benchmarks.measuring import Measured
from benchmarks.product import Watcher
from benchmarks.server import Asked, serve, sitemap
from benchmarks.tables import Target, at_most, print_table, print_targets, progress

EDITIONS = {"baseline": 0, "quiet": 0, "every page changed": 1}
FEEDS = ("atom.xml", "rss.xml", "feed.json")
LINKS_PER_PAGE = 10


class LargeSite:
    """A tree of articles, all of them in the sitemap too."""

    def __init__(self, pages: int) -> None:
        self._paths = ["/", *(f"/{prose.words(1, n).lower()}-{n}.html" for n in range(1, pages))]
        self._numbers = {path: number for number, path in enumerate(self._paths)}

    def __call__(self, asked: Asked) -> bytes | None:
        if asked.path == "/sitemap.xml":
            return sitemap(asked.origin + path for path in self._paths)
        if asked.path not in self._numbers:
            return None
        first = self._numbers[asked.path] * LINKS_PER_PAGE + 1
        below = prose.links(self._paths[first : first + LINKS_PER_PAGE])
        body = prose.article(asked.path, asked.edition) + below
        return prose.page(prose.words(4, "title", asked.path), body)


@dataclass(frozen=True)
class Result:
    pages: int
    runs: dict[str, Measured]
    kilobytes: dict[str, float]


def run(folder: Path, small: bool) -> None:
    lesser, greater = (
        _measure(folder, pages) for pages in ((50, 500) if small else (5000, 50_000))
    )
    print_table(
        ("pages", "run", "CPU s", "wall s", "peak MB"),
        [
            (
                f"{result.pages:,}",
                name,
                f"{used.cpu:.1f}",
                f"{used.wall:.1f}",
                f"{used.peak_mb:.0f}",
            )
            for result in (lesser, greater)
            for name, used in result.runs.items()
        ],
    )
    print_targets(_targets(lesser, greater))


def _measure(folder: Path, pages: int) -> Result:
    watcher, runs = Watcher(folder / str(pages)), {}
    with serve(LargeSite(pages), folder) as server:
        watcher.measure("create", f"{server.origin}/", "--id", "site", "--max-pages", str(pages))
        for name, edition in EDITIONS.items():
            server.publish(edition)
            used = runs[name] = watcher.measure("run", "site")
            progress(f"{pages:,} pages, {name}: {used.cpu:.1f} s, {used.peak_mb:.0f} MB")
            watcher.expect("site", read=pages, changed=pages if edition else 0)
    names = (*FEEDS, "digest.md")
    sizes = {name: watcher.feed_file("site", name).stat().st_size / 1000 for name in names}
    return Result(pages, runs, sizes)


def _targets(lesser: Result, greater: Result) -> Iterator[Target]:
    for name, used in greater.runs.items():
        yield at_most(f"{name}: peak memory", used.peak_mb, 400, " MB")
        growth = used.cpu / lesser.runs[name].cpu
        yield at_most(f"{name}: CPU for ten times the pages", growth, 12, "×")
    for name in FEEDS:
        yield at_most(
            f"`{name}`, for each change", greater.kilobytes[name] / greater.pages, 2, " kB"
        )
    yield at_most("`digest.md` after the last run", greater.kilobytes["digest.md"], 100, " kB")
