"""The delay between requests to each host, and how a run that is out of time stops waiting."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import Any, TypeVar

from watcher.download.context import Refused
from watcher.records import Cause, Failure, Outcome

FIRST_SLOWDOWN_SECONDS = 0.25
MAX_SLOWDOWN_SECONDS = 10
RECOVERY = 0.9
STALLED_SHARE = 1 / 4
"""Of `max_seconds`."""

_STALLED = Failure(Cause.OUT_OF_TIME, "no answer in the time that max_seconds leaves")

T = TypeVar("T")


@dataclass
class Turns:
    """When a host may be asked next. Watches that run together keep to it together."""

    slowdown: float = 0
    last_request: float = -inf
    paused_until: float = -inf


class Pace:
    def __init__(self, delay: float, max_seconds: float | None) -> None:
        self.halted = False
        self.on_halt: Callable[[], None] = lambda: None
        self._delay = delay
        self.hosts: dict[str, Turns] = defaultdict(Turns)
        self._crawl_delays: dict[str, float] = {}
        self._given_up: dict[str, Failure] = {}
        self._waits: set[asyncio.Future[Any]] = set()
        self._stalled_after = (max_seconds or inf) * STALLED_SHARE
        self._downloads: dict[asyncio.Future[Any], float] = {}
        """The downloads in progress, each with its start time."""

    async def wait_for_turn(self, name: str) -> None:
        host = self.hosts[name]
        while not (self.halted or name in self._given_up):
            gap = max(self.delay_for(name), host.slowdown)
            wait = max(host.last_request + gap, host.paused_until) - monotonic()
            if wait <= 0:
                host.last_request = monotonic()
                return
            await self.sleep(wait)
        given_up = self._given_up.get(name)
        raise Refused.of(given_up) if given_up else Refused(Outcome.NOT_REACHED)

    def delay_for(self, name: str) -> float:
        return max(self._delay, self._crawl_delays.get(name, 0))

    def set_crawl_delay(self, name: str, seconds: float) -> None:
        self._crawl_delays[name] = seconds

    def back_off(self, name: str, seconds: float) -> None:
        """Wait as the host asks, then go on more slowly."""
        host, now = self.hosts[name], monotonic()
        # Requests that were refused together slow the pace once.
        if now >= host.paused_until:
            host.slowdown = min(
                max(2 * host.slowdown, FIRST_SLOWDOWN_SECONDS), MAX_SLOWDOWN_SECONDS
            )
        host.paused_until = max(host.paused_until, now + seconds)

    def answered(self, name: str) -> None:
        self.hosts[name].slowdown *= RECOVERY

    def give_up(self, name: str, failure: Failure) -> None:
        self._given_up[name] = failure

    async def sleep(self, seconds: float) -> None:
        await self.unless_halted(asyncio.sleep(seconds))

    async def download(self, work: Awaitable[T], *, may_be_dropped: bool = True) -> T:
        """A download that is cancelled after it has stalled counts as failed, not as unreached."""
        task, began = asyncio.ensure_future(work), monotonic()
        if may_be_dropped:
            self._downloads[task] = began
        try:
            return await self.unless_halted(task)
        except Refused:
            if task.cancelled() and monotonic() - began >= self._stalled_after:
                raise Refused.of(_STALLED) from None
            raise
        finally:
            self._downloads.pop(task, None)

    @property
    def downloading(self) -> int:
        return len(self._downloads)

    def drop_stalled(self) -> None:
        for task, began in self._downloads.items():
            if monotonic() - began >= self._stalled_after:
                task.cancel()

    async def unless_halted(self, work: Awaitable[T]) -> T:
        wait = asyncio.ensure_future(work)
        self._waits.add(wait)
        if self.halted:
            wait.cancel()
        try:
            return await wait
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if task and task.cancelling():
                raise
            raise Refused(Outcome.NOT_REACHED) from None
        finally:
            self._waits.discard(wait)

    def halt(self) -> None:
        self.halted = True
        for wait in self._waits:
            wait.cancel()
        self.on_halt()

    def resume(self) -> None:
        self.halted = False


def pace_of(spider: Any) -> Pace:
    pace: Pace = spider.pace
    return pace
