"""The optional parts of the installation."""

from importlib.util import find_spec

from watcher.errors import UsageError

_MODULES = {
    "browser": ("playwright",),
    "web": ("flask", "waitress", "apscheduler", "prometheus_client"),
    "mcp": ("mcp",),
    "provenance": ("opentimestamps",),
}


def is_installed(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def how_to_install(extra: str) -> str:
    return (
        f"install watcher with the [{extra}] extra, as in `pip install '.[{extra}]'` in its clone"
    )


def require(extra: str, purpose: str) -> None:
    if not is_installed(extra):
        raise UsageError(f"{purpose} is not installed; {how_to_install(extra)}.")
