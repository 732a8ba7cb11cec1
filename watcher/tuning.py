"""Settings for the interpreter, for the processes that are watcher's own."""

import atexit
import ctypes
import gc
import sys
from functools import cache


@cache
def collect_garbage_rarely() -> None:
    """Importing Scrapy and parsing pages make many objects and few cycles."""
    gc.set_threshold(30_000, 10, 10)
    # The collection at exit would walk every object, only for the process to end.
    atexit.register(gc.freeze)


def switch_threads_often() -> None:
    """Otherwise a long comparison in one thread delays each system call of the others by 5 ms."""
    sys.setswitchinterval(0.0002)


def give_back_memory() -> None:
    """Return freed memory to the system. glibc would keep it for the thread that freed it."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
