"""Settings for the interpreter, for the processes that are watcher's own."""

import atexit
import gc
from functools import cache


@cache
def collect_garbage_rarely() -> None:
    """Importing Scrapy and parsing pages make many objects and few cycles."""
    gc.set_threshold(30_000, 10, 10)
    # The collection at exit would walk every object, only for the process to end.
    atexit.register(gc.freeze)
