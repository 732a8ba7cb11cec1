"""One very large page against one a tenth of its size."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from benchmarks import prose
from benchmarks.measuring import Measured
from benchmarks.product import Watcher
from benchmarks.server import serve
from benchmarks.tables import at_most, print_table, print_targets, progress

IN_STEP = 15
TRIES = 3


@dataclass(frozen=True)
class Shape:
    name: str
    unit: str
    body: Callable[[int, int], str]
    least: int
    large: int


SHAPES = (
    Shape("table", "rows", prose.table, least=20, large=2000),
    Shape("text", "bytes", prose.text, least=5000, large=500_000),
)


def run(folder: Path, small: bool) -> None:
    rows, targets = [], []
    for shape in SHAPES:
        large = shape.large // 4 if small else shape.large
        sizes = (shape.least, large, large * 10)
        runs = [_changed_run(folder, shape, size, 1 if small else TRIES) for size in sizes]
        rows += [
            (f"{shape.name}, {size:,} {shape.unit}", f"{used.cpu:.2f}", f"{used.peak_mb:.0f}")
            for size, used in zip(sizes, runs, strict=True)
        ]
        # Start-up would otherwise hide the growth.
        start_up, lesser, greater = (used.cpu for used in runs)
        growth = (greater - start_up) / max(lesser - start_up, 0.01)
        name = f"{shape.name}: CPU for ten times the size, less start-up"
        targets.append(at_most(name, growth, IN_STEP, "×"))
    print_table(("page", "CPU s of the run that compares", "peak MB"), rows)
    print_targets(targets)


def _changed_run(folder: Path, shape: Shape, size: int, tries: int) -> Measured:
    editions = [prose.page("Register", shape.body(size, edition)) for edition in (0, 1)]
    runs = []
    with serve(
        lambda asked: editions[asked.edition] if asked.path == "/" else None, folder
    ) as site:
        for _ in range(tries):
            watcher = Watcher(Path(tempfile.mkdtemp(dir=folder)))
            site.publish(0)
            watcher.measure("run", f"{site.origin}/", "--id", "page")
            site.publish(1)
            runs.append(watcher.measure("run", "page"))
            watcher.expect("page", read=1, changed=1)
    best = min(runs, key=lambda used: used.cpu)
    progress(f"{shape.name}, {size:,} {shape.unit}: {best.cpu:.2f} s")
    return best
