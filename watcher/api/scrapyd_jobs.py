"""The spider arguments of a scrapyd job, and the result that it leaves under `items_dir`.

scrapyd shows the arguments in its job list, so they must hold no secret. It also puts them on a
command line. If that is too long to start, the job vanishes and the node loses one of its slots.
"""

import json
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import msgspec

from watcher.config.checks import PLACEHOLDER
from watcher.config.credentials import has_literal_secret
from watcher.config.parse import settings_to_dict
from watcher.config.schema import Settings, receivers
from watcher.errors import ExitCode, UsageError, WatcherError
from watcher.records import Summary
from watcher.store.watches import Placement, StoredWatch

PROJECT = "watcher"
FEEDS = "feeds"
RESULTS = "results"
RESULTS_KEPT_SECONDS = 7 * 24 * 3600
# Linux allows 128 KiB for one argument. macOS allows 1 MiB for all, with the environment.
MAX_PART_BYTES = 100_000
MAX_TOTAL_BYTES = 900_000


def check_dispatchable(settings: Settings) -> None:
    """Raises UsageError if a node's job list would show a secret."""
    if not settings.share_private and (place := _place_of_literal_secret(settings)):
        raise UsageError(
            f"The node's job list would show the secret in its {place}; write that as ${{NAME}} "
            "and set NAME on the node, or consent with "
            f"`watcher edit {settings.id} --set share_private=true`."
        )


def _place_of_literal_secret(settings: Settings) -> str | None:
    if has_literal_secret(settings):
        return "address, headers, body, login or proxy"
    for receiver in receivers(settings):
        if _is_literal(receiver.url) or _is_literal(receiver.secret):
            return "notify setting"
    return "heartbeat_url" if _is_literal(settings.heartbeat_url) else None


def _is_literal(text: str | None) -> bool:
    """Any part of a receiver's address may be its password."""
    if not text:
        return False
    return not PLACEHOLDER.search(text) or has_literal_secret(Settings(url=text))


def _split(arguments: Mapping[str, str]) -> dict[str, str]:
    """A long `config` goes on in `_config.2`, `_config.3` and so on. Values must be ASCII."""
    size = sum(map(len, arguments.values()))
    if size > MAX_TOTAL_BYTES:
        raise UsageError(
            f"Its settings take {size:,} bytes, and a scrapyd job has room for "
            f"{MAX_TOTAL_BYTES:,}; share its targets among several watches."
        )
    return {
        _part_name(name, number): value[start : start + MAX_PART_BYTES]
        for name, value in arguments.items()
        for number, start in enumerate(range(0, len(value), MAX_PART_BYTES), 1)
    }


def join_arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Undo `_split`."""
    joined = dict(arguments)
    for name in arguments:
        for part in takewhile(joined.__contains__, (_part_name(name, n) for n in count(2))):
            joined[name] += joined.pop(part)
    return joined


def _part_name(name: str, number: int) -> str:
    return name if number == 1 else f"_{name}.{number}"


def spider_arguments(watch: StoredWatch, placement: Placement, afresh: bool) -> dict[str, str]:
    """`${NAME}` is sent unchanged, and filled in on the node. The node chooses the feed folder."""
    # With the defaults, so that a setting that was taken out is reset on the node too.
    settings = settings_to_dict(Settings(), defaults=True) | settings_to_dict(watch.settings)
    settings.pop("feed_dir", None)
    return _split(
        {
            "config": json.dumps(settings, separators=(",", ":")),
            "_trust": json.dumps(msgspec.to_builtins(watch.trust)),
            "_needs_history": str(int(placement.has_history)),
            "reset": str(int(afresh)),
        }
    )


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
