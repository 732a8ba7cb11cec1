"""What a scrapyd job leaves under `items_dir`, which scrapyd serves over HTTP."""

import re
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec

from watcher.errors import ExitCode, WatcherError
from watcher.records import Summary

PROJECT = "watcher"
FEEDS = "feeds"
RESULTS = "results"
RESULTS_KEPT_SECONDS = 7 * 24 * 3600


@dataclass(frozen=True)
class JobResult:
    """scrapyd lists a failed job as "finished", so the job itself says how it ended."""

    exit_code: ExitCode
    error: str | None
    summary: Summary | None


def feed_url(node_url: str, watch_id: str) -> str:
    return f"{node_url}/items/{PROJECT}/{FEEDS}/{watch_id}/atom.xml"


def project_folder(feed_uris: Iterable[str], job: str) -> Path | None:
    """`items_dir/PROJECT`, from the file in which scrapyd has asked for the job's items."""
    for uri in map(urlsplit, feed_uris):
        path = Path(url2pathname(uri.path))
        if uri.scheme == "file" and path.name == f"{job}.jl":
            return path.parents[1]
    return None


def save_result(folder: Path, job: str, result: JobResult) -> None:
    results = folder / RESULTS
    name = re.sub(r"[^\w.-]", "_", job)
    try:
        results.mkdir(parents=True, exist_ok=True)
        draft = results / f".{name}"
        draft.write_bytes(msgspec.json.encode(result))
        draft.replace(results / f"{name}.json")
    except OSError as error:
        raise WatcherError(
            f"The job's result cannot be written to {results} ({error.strerror}); check items_dir."
        ) from error
    for old in results.iterdir():
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - RESULTS_KEPT_SECONDS:
                old.unlink()
