"""The optional parts of the installation."""

import sys
from importlib.util import find_spec
from pathlib import Path

from watcher.errors import UsageError

_MODULES = {
    "browser": ("playwright",),
    "web": ("flask", "waitress", "apscheduler", "prometheus_client"),
    "mcp": ("mcp",),
    "provenance": ("opentimestamps",),
}
# Each installer is recognised by a file that it writes into the virtual environment.
_TOOL_INSTALLERS = {"pipx_metadata.json": "pipx install", "uv-receipt.toml": "uv tool install"}


def is_installed(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def how_to_install(extra: str) -> str:
    command = f"pip install '.[{extra}]'"
    for mark, installer in _TOOL_INSTALLERS.items():
        if Path(sys.prefix, mark).exists():
            # These recreate the environment, so the installed extras must be named again.
            wanted = ",".join(each for each in _MODULES if each == extra or is_installed(each))
            command = f"{installer} --force '.[{wanted}]'"
    return f"install watcher with the [{extra}] extra, as in `{command}` in its clone"


def require(extra: str, purpose: str) -> None:
    if not is_installed(extra):
        raise UsageError(f"{purpose} is not installed; {how_to_install(extra)}.")
