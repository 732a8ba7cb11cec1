"""Outside services. None of them can fail a run: what they do not do stays queued."""

from watcher.provenance.services.queue import Copies, Waiting, after_run, copies_of, waiting, work
from watcher.provenance.services.task import Progress

__all__ = ["Copies", "Progress", "Waiting", "after_run", "copies_of", "waiting", "work"]
