"""The crontab line for this installation. Cron has neither the user's PATH nor their variables."""

import os
import shlex
import sys
import sysconfig
from pathlib import Path

from watcher.config.secrets import variable_names
from watcher.download.browser import browsers_on_path
from watcher.errors import UsageError
from watcher.store import digests, watches
from watcher.store.database import Store, StorePath, store_path

_CRONS_PATH = ("/usr/bin", "/bin")
_CARRIED = ("SCRAPY_SETTINGS_MODULE", "PYTHONPATH", "PLAYWRIGHT_BROWSERS_PATH")


def cron_line(*, db: StorePath = None) -> str:
    variables = [f"{name}={shlex.quote(value)}" for name, value in _variables().items()]
    arguments = ["run", "--due", "--quiet", "--db", str(store_path(db))]
    command = " ".join([*variables, shlex.join([*_program(), *arguments])])
    if "\n" in command:
        raise UsageError("Cron cannot take a path with a line break; move or link the folder.")
    # To cron, a percent sign ends the command. It removes this backslash even between quotes.
    return "*/5 * * * * " + command.replace("%", "\\%")


def variables_note(*, db: StorePath = None) -> str | None:
    """What must be set in the crontab for the `${NAME}` placeholders of watches and digests."""
    if not store_path(db).exists():
        return None
    with Store(db) as store:
        every = [w.settings for w in watches.every(store) if w.trust.environment]
        every += [digest.settings for digest in digests.every(store)]
    if names := sorted({name for settings in every for name in variable_names(settings)}):
        return f"Cron does not have your variables. Above that line, set {', '.join(names)}."
    return None


def _program() -> list[str]:
    script = Path(sysconfig.get_path("scripts"), "watcher")
    return [str(script)] if script.exists() else [sys.executable, "-P", "-m", "watcher"]


def _variables() -> dict[str, str]:
    found = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
    if found.get("SCRAPY_SETTINGS_MODULE", "watcher.settings") == "watcher.settings":
        found.pop("SCRAPY_SETTINGS_MODULE", None)
    if "PYTHONPATH" in found:
        folders = found["PYTHONPATH"].split(os.pathsep)
        found["PYTHONPATH"] = os.pathsep.join(str(Path(each).resolve()) for each in folders)
    browsers = [str(Path(each).parent) for each in browsers_on_path()]
    if browsers and browsers[0] not in _CRONS_PATH:
        found["PATH"] = os.pathsep.join([browsers[0], *_CRONS_PATH])
    return found
