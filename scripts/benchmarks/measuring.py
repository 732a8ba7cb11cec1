"""Runs a command in a clean environment, under the meter."""

import ctypes
import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchmarks import BenchError
from benchmarks.meter import descendants

METER = Path(__file__).with_name("meter.py")


@dataclass(frozen=True)
class Measured:
    cpu: float
    peak_mb: float
    output: str


class Running:
    """A command that has been started."""

    def __init__(
        self,
        command: Sequence[str | Path],
        folder: Path,
        variables: Mapping[str, str] | None = None,
    ) -> None:
        self._name = Path(command[0]).name
        self._used, self._output, self.errors = (
            folder / f"command.{end}" for end in ("used", "out", "err")
        )
        # No proxy, settings or store of the person who runs this reaches a tool.
        clean = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder), "LANG": "C.UTF-8"}
        with self._output.open("wb") as out, self.errors.open("wb") as err:
            self.meter = subprocess.Popen(
                [sys.executable, "-I", METER, self._used, *command],
                cwd=folder,
                env={**clean, **(variables or {})},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
            )

    def cpu_so_far(self) -> float:
        """Of the processes that are alive. /proc counts in steps of 10 ms, which are too coarse."""
        seconds, clock = 0.0, ctypes.c_int()
        for pid in descendants(self.meter.pid):
            if ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0:
                with suppress(OSError):
                    seconds += time.clock_gettime(clock.value)
        return seconds

    def wait(self) -> Measured:
        code, output = self.meter.wait(), self._output.read_text(errors="replace")
        if code:
            said = (self.errors.read_text(errors="replace") or output)[-2000:]
            raise BenchError(f"{self._name} ended with code {code}:\n{said.strip()}")
        cpu, peak_mb = map(float, self._used.read_text().split())
        return Measured(cpu, peak_mb, output)


def measure(
    command: Sequence[str | Path], folder: Path, variables: Mapping[str, str] | None = None
) -> Measured:
    return Running(command, folder, variables).wait()


def best(tries: Iterable[Measured]) -> Measured:
    """A busy machine only adds time."""
    return min(tries, key=lambda used: used.cpu)
