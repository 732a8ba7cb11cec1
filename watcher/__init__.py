"""watcher tells you what really changed on a website.

The names in `__all__` are the Python API. Every submodule is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from watcher.errors import (
    AlreadyRunningError,
    NotFoundError,
    UnreadableError,
    UsageError,
    WatcherError,
)
from watcher.version import VERSION as __version__

if TYPE_CHECKING:
    from watcher.api.public import *  # noqa: F403

__all__ = [  # noqa: F405
    "AlreadyRunningError",
    "Category",
    "Change",
    "ChangeKind",
    "Comparison",
    "Event",
    "Health",
    "NotFoundError",
    "PageRow",
    "PageStatus",
    "Problem",
    "RunRecord",
    "SiteComparison",
    "StoppedBy",
    "Summary",
    "TargetReport",
    "UnreadPage",
    "UnreadableError",
    "UsageError",
    "ValueRow",
    "Watch",
    "WatcherError",
    "__version__",
    "compare",
    "compare_sites",
    "create_watch",
    "delete_watch",
    "delete_watches",
    "edit_watch",
    "edit_watches",
    "export_changes",
    "get_watch",
    "list_changes",
    "list_pages",
    "list_values",
    "list_watches",
    "rename_watch",
    "retry_login",
    "review_changes",
    "run_watch",
    "run_watches",
    "stream_watch",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that Scrapy and the command line import only what they need.
    if name in __all__:
        return getattr(import_module("watcher.api.public"), name)
    raise AttributeError(f"module 'watcher' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
