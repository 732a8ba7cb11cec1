"""The process behind `stream_watch`: a job comes on stdin, and events leave on stdout.

The run is cancelled when stdin closes, so it never outlives its caller.
"""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress

import msgspec

from watcher.api.jobs import Job
from watcher.errors import WatcherError
from watcher.records import Event
from watcher.tuning import collect_garbage_rarely


def main() -> None:
    collect_garbage_rarely()
    from watcher.api.engine import Batch

    job = msgspec.json.decode(sys.stdin.buffer.readline(), type=Job)
    # Nothing that a library prints may get among the events.
    events = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    def send(event: object) -> None:
        with suppress(BrokenPipeError):
            events.write(msgspec.json.encode(event) + b"\n")
            events.flush()

    batch = Batch(send)

    def cancel_at_end_of_input() -> None:
        os.read(0, 1)
        batch.cancel()

    threading.Thread(target=cancel_at_end_of_input, daemon=True).start()
    (result,) = batch.run([job])
    if isinstance(result, WatcherError):
        send({"type": "error", "data": {"kind": type(result).__name__, "message": str(result)}})
    else:
        send(Event("done", result.to_dict()))


if __name__ == "__main__":
    main()
