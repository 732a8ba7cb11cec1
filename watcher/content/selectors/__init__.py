"""One watched value on a page: which it is, and how to read it."""

from watcher.content.selectors.reading import select
from watcher.content.selectors.selection import Selection

__all__ = ["Selection", "select"]
