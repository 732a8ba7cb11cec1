"""One watched value on a page: which it is, and how to read it."""

from watcher.content.values.reading import select
from watcher.content.values.selection import Selection

__all__ = ["Selection", "select"]
