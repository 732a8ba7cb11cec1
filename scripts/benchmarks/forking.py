"""Real runs without the start-up: each is forked from a process that has done the imports."""

import multiprocessing
import os
import sys
from pathlib import Path

from benchmarks import BenchError
from benchmarks.measuring import clean_environment
from benchmarks.product import Watcher


def run_forked(watcher: Watcher, *arguments: str) -> None:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.forking", "benchmarks.preloaded"])
    process = context.Process(target=_launch, args=(watcher.command(*arguments), watcher.folder))
    process.start()
    process.join()
    if process.exitcode:
        raise BenchError(f"watcher {' '.join(arguments)} ended with code {process.exitcode}.")


def _launch(command: list[str], folder: Path) -> None:
    from watcher.cli import main

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        del os.environ[name]
    os.environ.update(clean_environment(folder))
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.argv = command
    main()
