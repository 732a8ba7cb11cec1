"""The functions and records behind `watcher.__all__`."""

from watcher.api.changes import export_changes as export_changes
from watcher.api.changes import list_changes as list_changes
from watcher.api.comparing import compare as compare
from watcher.api.running import run_watch as run_watch
from watcher.api.running import stream_watch as stream_watch
from watcher.api.watches import create_watch as create_watch
from watcher.api.watches import delete_watch as delete_watch
from watcher.api.watches import edit_watch as edit_watch
from watcher.api.watches import get_watch as get_watch
from watcher.api.watches import list_pages as list_pages
from watcher.api.watches import list_watches as list_watches
from watcher.model import Change as Change
from watcher.model import Event as Event
from watcher.model import PageRow as PageRow
from watcher.model import Summary as Summary
from watcher.model import Watch as Watch
