"""What scripts/bench runs. The method is in docs/performance.md."""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class BenchError(Exception):
    """Why a figure cannot be taken or trusted, in one sentence."""
