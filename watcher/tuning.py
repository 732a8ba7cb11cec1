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
    """Or one watch's long comparison would cost the others 5 ms at each of their system calls."""
    sys.setswitchinterval(0.0002)


def give_back_memory() -> None:
    """glibc keeps what a thread has freed for that thread, so another would take as much again."""
    gc.collect()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
