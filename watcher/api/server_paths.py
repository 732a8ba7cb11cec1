"""Keeps the server's paths out of what a web request or an agent is told."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from watcher.errors import WatcherError
from watcher.store import watches
from watcher.store.database import Store

PATH_SETTINGS = ("feed_dir", "ca_bundle", "archivebox_dir", "archivebox_command")

# The keys under which a watch, a summary or an event holds messages.
_MESSAGES = frozenset(("error", "problem", "reason", "warnings"))
# These hold what a page or a person wrote, which stays as it is.
_VERBATIM = frozenset(("changes", "settings"))


class ServerPaths:
    def __init__(self, db: Path) -> None:
        paths = {str(db.parent), str(Path.home()), sys.prefix, str(Path(__file__).parents[1])}
        try:
            with Store(db) as store:
                for watch in watches.every(store):
                    paths.update(getattr(watch.settings, name) or "" for name in PATH_SETTINGS)
        except WatcherError:
            self.store_opens = False
        else:
            self.store_opens = True
        paths = {path for path in (*paths, str(db)) if os.sep in path and path != os.sep}
        known = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
        self._mention = re.compile(rf"(?<![\w/.\]])(?:{known})(?!\w)(?:[^\s;,()'\"]*[\w/])?")
        self._db = str(db)

    def scrub(self, message: str) -> str:
        message = message.replace(f" in {self._db};", ";").replace(f"store {self._db} ", "store ")
        return self._mention.sub("(a path on the server)", message)

    def shown(self, value: Any, key: str = "") -> Any:
        """A record's JSON values, with no path in a setting or a message."""
        if isinstance(value, dict):
            kept = {name: each for name, each in value.items() if name not in PATH_SETTINGS}
            for name, each in () if key in _VERBATIM else kept.items():
                if each and (name in _MESSAGES or type(each) in (dict, list)):
                    kept[name] = self.shown(each, name)
            return kept
        if isinstance(value, list) and key not in _VERBATIM:
            return [self.shown(each, key) for each in value]
        return self.scrub(value) if isinstance(value, str) and key in _MESSAGES else value
