"""Reads a PDF or an office file in a child process, with limits on its memory and time."""

from collections.abc import Callable
from typing import TypeVar

from watcher.content.documents import pdf_worker
from watcher.errors import UnreadableError
from watcher.subprocesses import WorkerDiedError, WorkerProcess

WAIT_SECONDS = 2 * pdf_worker.MAX_SECONDS

_T = TypeVar("_T")


def read_limited(read: Callable[[bytes], _T], body: bytes, noun: str) -> _T:
    """A failure here may be the machine's, so it must not turn into a comparison of bytes."""
    memory, seconds = pdf_worker.MAX_MEMORY_BYTES, pdf_worker.MAX_SECONDS
    worker = WorkerProcess(background=False, max_memory_bytes=memory, max_cpu_seconds=seconds)
    try:
        with worker:
            return worker.call(read, body, seconds=WAIT_SECONDS)
    except TimeoutError:
        raise UnreadableError(f"the {noun} took too long to read (over {WAIT_SECONDS} s)") from None
    except OSError as error:
        reason = f"the {noun} reader could not be started ({error.strerror})"
        raise UnreadableError(reason) from None
    except Exception as error:
        if isinstance(error, UnreadableError) and not isinstance(error, WorkerDiedError):
            raise
        raise UnreadableError(
            f"the {noun} is damaged, or takes too much memory or time "
            f"(over {memory // 2**30} GiB or {seconds} s)"
        ) from None
