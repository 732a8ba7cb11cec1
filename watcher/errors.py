"""Errors that a person can fix. Each message is one sentence: the cause, then what to do."""

from enum import IntEnum
from typing import Self

SERVER_FAILED = "watcher itself failed; the server's log says why."
"""For a web visitor or an agent, who must not see the details of an unexpected error."""


class ExitCode(IntEnum):
    OK = 0
    CHANGED = 1
    USAGE = 2
    FAILED = 3


class WatcherError(Exception):
    """The base of every error that watcher raises on purpose."""

    exit_code = ExitCode.FAILED


class UsageError(WatcherError):
    """A bad argument, setting, store or folder."""

    exit_code = ExitCode.USAGE


class SettingError(UsageError):
    """A fault in one setting, so that a form can mark its field."""

    def __init__(self, message: str, setting: str = "") -> None:
        super().__init__(message)
        self.setting = setting


class NotFoundError(UsageError):
    """No such watch, page or run."""


class IdTakenError(UsageError):
    """There is already a watch with that id, or a digest of that name."""


class AlreadyRunningError(WatcherError):
    """The watch is being run by another process or thread."""

    @classmethod
    def of(cls, watch_id: str) -> Self:
        return cls(f"The watch {watch_id!r} is already running; try again when that run has ended.")


class NotDueError(WatcherError):
    """The watch was run, paused or edited after it was found to be due."""

    exit_code = ExitCode.OK


class CancelledError(WatcherError):
    """The run was cancelled, and has no summary."""


class UnreadableError(WatcherError):
    """One page or sitemap cannot be read. The message is a short reason, in lower case."""


class TruncatedError(UnreadableError):
    """A feed or a calendar stops before its end, so its last entries would seem to be removed."""


class DamagedError(UnreadableError):
    """The file itself is damaged, so reading it again will not help."""


class TooLargeError(UnreadableError):
    """A document is past one of the limits on reading. The message names the limit."""


def as_public(error: Exception) -> WatcherError:
    """Convert the error to a class of this module, which is safe to pickle."""
    kind: type[WatcherError] = globals().get(type(error).__name__, WatcherError)
    return (kind if isinstance(error, kind) else WatcherError)(describe_error(error))


def describe_error(error: BaseException) -> str:
    if isinstance(error, WatcherError):
        return str(error)
    return (
        f"watcher itself failed ({type(error).__name__}: {error}); "
        "run it with --verbose, and please report the traceback."
    )
