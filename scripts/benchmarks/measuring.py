"""Runs a command in a clean environment, under the meter."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import BenchError

METER = Path(__file__).with_name("meter.py")


@dataclass(frozen=True)
class Measured:
    cpu: float
    wall: float
    peak_mb: float
    output: str


def clean_environment(home: Path) -> dict[str, str]:
    """No proxy, settings or store of the person who runs this reaches a tool."""
    return {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(home), "LANG": "C.UTF-8"}


def measure(
    command: Sequence[str | Path], folder: Path, variables: Mapping[str, str] | None = None
) -> Measured:
    result, output, errors = (folder / f"command.{end}" for end in ("used", "out", "err"))
    with output.open("wb") as out, errors.open("wb") as err:
        code = subprocess.call(
            [sys.executable, "-I", METER, result, *command],
            cwd=folder,
            env={**clean_environment(folder), **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
        )
    if code:
        said = (errors.read_text(errors="replace") or output.read_text(errors="replace"))[-2000:]
        raise BenchError(f"{Path(command[0]).name} ended with code {code}:\n{said.strip()}")
    cpu, wall, peak_mb = map(float, result.read_text().split())
    return Measured(cpu, wall, peak_mb, output.read_text(errors="replace"))
