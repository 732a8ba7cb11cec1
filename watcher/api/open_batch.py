"""The child's side of a shared process: a batch that takes jobs for as long as it runs."""

import asyncio
from contextlib import suppress

import msgspec

from watcher import errors
from watcher.api.engine import Batch
from watcher.api.jobs import Job
from watcher.records import Event
from watcher.subprocesses import Channel
from watcher.tuning import switch_threads_often

HEARTBEAT_SECONDS = 0.5
HOST_WAIT_SECONDS = 2
"""The watches of one host run one after another, but each waits at most this long."""


class OpenBatch(Batch):
    """Receives a job to run it, or a watch's id to cancel its run.

    Sends a watch's id with each of its events, or with the error that ends them, and whether that
    is the last. It also sends None as a heartbeat, for as long as no watch blocks the event loop.
    """

    def __init__(self, channel: Channel, *, is_shared: bool) -> None:
        super().__init__()
        self._channel = channel
        self._is_shared = is_shared
        self._tasks: set[asyncio.Task[None]] = set()
        self._task_of: dict[str, asyncio.Task[None]] = {}
        self._last_of: dict[str, asyncio.Task[None]] = {}
        """For each host, the task of its newest job."""

    def serve(self) -> None:
        if self._is_shared:
            switch_threads_often()
        self._jobs = [self._loop.create_task(self._send_heartbeats())]
        self._channel.on_cancel(self._end_of_input, self._receive)
        self.start()

    async def _send_heartbeats(self) -> None:
        while self._tasks or not self._stopping:
            self._channel.send(None)
            await asyncio.sleep(HEARTBEAT_SECONDS)

    def _end_of_input(self) -> None:
        with suppress(RuntimeError):  # The event loop is closed.
            self.cancel()

    def _receive(self, message: Job | str) -> None:
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._handle, message)

    def _handle(self, message: Job | str) -> None:
        if self._stopping:
            return
        if isinstance(message, Job):
            task = self._loop.create_task(self._report(message, self._last_of.get(message.host)))
            self._last_of[message.host] = self._task_of[message.watch_id] = task
        else:
            task = self._loop.create_task(self._cancel_run(message))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _cancel_run(self, watch_id: str) -> None:
        # It has no crawler to stop while it waits for its host.
        while not self._task_of[watch_id].done():
            await self._stop_watch(watch_id)
            await asyncio.sleep(0.05)

    async def _report(self, job: Job, before: asyncio.Task[None] | None) -> None:
        def send(event: Event) -> None:
            self._channel.send((job.watch_id, msgspec.json.encode(event), event.type == "done"))

        if before:
            await asyncio.wait([before], timeout=HOST_WAIT_SECONDS)
        try:
            crawl = await self._run_watch(job, send, is_shared=self._is_shared)
            send(Event("done", crawl.summary().to_dict()))
        except Exception as error:
            self._channel.send((job.watch_id, errors.as_public(error), True))
