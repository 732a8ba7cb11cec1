"""`meter.py FILE COMMAND...` runs a command, and writes what it and its descendants used.

It is a process of its own because a child's peak memory starts at its parent's.
"""

import ctypes
import os
import resource
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
SAMPLE_SECONDS = 0.1


def descendants(pid: int) -> list[int]:
    found: list[int] = []
    with suppress(OSError):
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, listing.read_text().split()):
                found += [child, *descendants(child)]
    return found


def proportional_bytes(pid: int) -> int:
    """Memory that processes share is split between them, so that these can be added up."""
    with suppress(OSError):
        for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
            if line.startswith("Pss:"):
                return int(line.split()[1]) * 1024
    return 0


def sample_memory(totals: list[int]) -> None:
    while True:
        time.sleep(SAMPLE_SECONDS)
        if len(processes := descendants(os.getpid())) > 1:
            totals.append(sum(map(proportional_bytes, processes)))


def main(result: str, *command: str) -> int:
    # Orphans then come to this process, and their time is counted too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    totals: list[int] = []
    threading.Thread(target=sample_memory, args=(totals,), daemon=True).start()
    child = os.posix_spawn(command[0], command, os.environ)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    _, status = os.waitpid(child, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak = max([used.ru_maxrss * 1024, *totals])
    Path(result).write_text(f"{used.ru_utime + used.ru_stime} {peak / 1e6}")
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
