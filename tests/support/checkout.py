import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def copy_checkout(to):
    """What a fresh clone has of the package, for builds that litter."""
    shutil.copytree(ROOT / "watcher", to / "watcher", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "scrapy.cfg", ".gitignore"):
        shutil.copy(ROOT / name, to)
    return to
