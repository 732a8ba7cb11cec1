"""Time and memory at the extremes: very many pages, one huge page, and one huge sitemap."""

from collections import defaultdict
from functools import cache

from benchmarks import prose
from benchmarks.measuring import best
from benchmarks.options import Options
from benchmarks.product import Watcher
from benchmarks.server import Asked, Site, serve, sitemap
from benchmarks.tables import print_table, progress

LINKS_PER_PAGE = 10
MAX_PAGES = 5


def many_pages(options: Options) -> None:
    """A tree of articles, all of them in the sitemap too."""
    paths = ["/", *(f"/{prose.words(1, n).lower()}-{n}.html" for n in range(1, options.size))]
    numbers = {path: number for number, path in enumerate(paths)}

    def site(asked: Asked) -> bytes | None:
        if asked.path == "/sitemap.xml":
            return sitemap(asked.origin + path for path in paths)
        if asked.path not in numbers:
            return None
        first = numbers[asked.path] * LINKS_PER_PAGE + 1
        below = prose.links(paths[first : first + LINKS_PER_PAGE])
        body = prose.article(asked.path, asked.edition) + below
        return prose.page(prose.words(4, "title", asked.path), body)

    runs = {"first run": 0, "nothing changed": 0, "every page changed": 1}
    _measure(options, f"{options.size:,} pages", site, runs, pages=options.size)


def big_page(options: Options) -> None:
    editions = [prose.page("Register", prose.text(options.size * 10**6, n)) for n in (0, 1)]

    def site(asked: Asked) -> bytes | None:
        return editions[asked.edition] if asked.path == "/" else None

    runs = {"first run": 0, "edited": 1}
    _measure(options, f"one page of {options.size:,} MB", site, runs, pages=1)


def big_sitemap(options: Options) -> None:
    """No page has links, so the sitemap must be read."""

    @cache
    def site(asked: Asked) -> bytes | None:
        if asked.path == "/sitemap.xml":
            return sitemap(f"{asked.origin}/{number}.html" for number in range(options.size))
        if asked.path == "/" or asked.path.endswith(".html"):
            return prose.page(prose.words(4, asked.path), prose.article(asked.path, 0))
        return None

    title = f"a sitemap of {options.size:,} addresses, `max_pages = {MAX_PAGES}`"
    runs = {"first run": 0, "nothing changed": 0}
    _measure(options, title, site, runs, pages=min(MAX_PAGES, options.size + 1))


def _measure(options: Options, title: str, site: Site, runs: dict[str, int], pages: int) -> None:
    """`runs` gives the edition that each run sees. In edition 1, every page has changed."""
    tries = defaultdict(list)
    with serve(site, options.folder) as server:
        for _ in range(options.repeat):
            watcher = Watcher.inside(options.folder)
            watcher.measure("create", f"{server.origin}/", "--id=site", f"--max-pages={pages}")
            for name, edition in runs.items():
                server.publish(edition)
                tries[name].append(used := watcher.measure("run", "site"))
                progress(f"{name}: {used.cpu:.1f} s, {used.peak_mb:.0f} MB")
                watcher.expect("site", read=pages, changed=pages * edition)
    print_table(
        (title, "CPU s", "peak MB"),
        [
            (name, f"{best(each).cpu:,.1f}", f"{max(used.peak_mb for used in each):,.0f}")
            for name, each in tries.items()
        ],
    )
