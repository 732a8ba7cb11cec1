"""Work done in a process of its own, where it holds up no thread and can be stopped."""

from __future__ import annotations

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self, TypeVar

from watcher.errors import UnreadableError
from watcher.tuning import collect_garbage_rarely

T = TypeVar("T")

_TIMED_OUT = 1
"""The exit code that faulthandler gives."""
_CRASHED = 70


class WorkerProcess:
    """The process starts with the first call, and ends with `close` or with its parent."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(self, work: Callable[..., T], *arguments: object, seconds: float = 0) -> T:
        """Raises what `work` does, TimeoutError after `seconds`, or UnreadableError on a crash."""
        with self._turn:
            process = self._process = self._process or _start()
            assert process.stdin and process.stdout
            try:
                pickle.dump((work, arguments, seconds), process.stdin)
                process.stdin.flush()
                result: T
                result, error = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                code = process.wait()
                self.close()
                if seconds and code == _TIMED_OUT:
                    raise TimeoutError from None
                raise UnreadableError(f"the process reading it ended with code {code}") from None
        if error:
            raise error
        return result

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(OSError), process:
                pass


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Under scrapyd the package is in an egg that only this process knows of.
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        # Ctrl-C is for the parent to act on.
        start_new_session=True,
    )


def _serve() -> None:
    collect_garbage_rarely()
    if hasattr(os, "nice"):
        os.nice(5)
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        work, arguments, seconds = pickle.load(sys.stdin.buffer)
        if seconds:
            # Unlike a signal's handler, this also ends a call that never leaves C.
            faulthandler.dump_traceback_later(seconds, exit=True)
        reply: tuple[Any, Exception | None]
        try:
            reply = work(*arguments), None
        except Exception as error:
            reply = None, error
        faulthandler.cancel_dump_traceback_later()
        pickle.dump(reply, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    try:
        _serve()
    except Exception:
        os._exit(_CRASHED)
