"""Outside services. None of them can fail a run: what they do not do stays queued."""

from watcher.provenance.services.queue import after_run, work
from watcher.provenance.services.status import Copies, Progress, Waiting, copies_of, waiting

__all__ = ["Copies", "Progress", "Waiting", "after_run", "copies_of", "waiting", "work"]
