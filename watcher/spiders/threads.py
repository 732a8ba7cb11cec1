"""The threads in which spiders do the work that may be long."""

import asyncio
import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")

BLOCKING_SECONDS = 0.02
"""Most work ends within this. Sharing the interpreter with it costs more than waiting for it."""

# It starts a thread only when none is idle. With a limit, watches that hang could take them all.
_threads = ThreadPoolExecutor(sys.maxsize)


class Worker:
    """Makes one call at a time, even if the caller of the last has been cancelled."""

    def __init__(self) -> None:
        self._last: Future[Any] | None = None

    async def call(self, work: Callable[..., T], *arguments: object) -> T:
        while self._last and not self._last.done():
            await asyncio.wrap_future(_threads.submit(wait, [self._last]))
        future = _threads.submit(work, *arguments)
        self._last = future
        with suppress(TimeoutError):
            return future.result(BLOCKING_SECONDS)
        return await asyncio.wrap_future(future)
