"""An event loop in a thread of its own, for work that cannot use its caller's."""

import asyncio
import os
import sys
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def in_background(work: Coroutine[Any, Any, T]) -> Future[T]:
    return asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))


@cache
def _loop(process_id: int) -> asyncio.AbstractEventLoop:
    """One for each process, as a thread does not survive a fork."""
    if sys.platform == "win32":
        # The kind of loop that Scrapy makes the default cannot start Playwright's driver.
        loop = asyncio.ProactorEventLoop()
    else:
        loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
