"""Settings for the interpreter, for the processes that are watcher's own."""

import atexit
import gc
import inspect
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


def spare_module_scans() -> None:
    """Scrapy calls `inspect.stack()` as it is imported. For each frame of the import system, whose
    file is unknown, that would search every loaded module: a tenth of a quiet run.
    """
    for name in ("importlib._bootstrap", "importlib._bootstrap_external"):
        inspect.modulesbyfile.setdefault(f"<frozen {name}>", name)
