"""The feed folder: the files that each run leaves for feed readers and other programs."""

import errno
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import chain, islice, tee, zip_longest
from pathlib import Path
from tempfile import TemporaryFile

from watcher.config.redaction import Redactor
from watcher.errors import UsageError, WatcherError
from watcher.records import Change, PageRow, Summary
from watcher.report.feeds import FeedFormat, FeedInfo, feed_entries, render_entries
from watcher.report.markdown import run_markdown
from watcher.report.records import events_of, json_array, json_lines, summary_json
from watcher.utils import LazySequence

ANYONE = 0o666

_FEEDS: dict[str, FeedFormat] = {"atom.xml": "atom", "rss.xml": "rss", "feed.json": "jsonfeed"}
_NAMES = {*_FEEDS, "changes.json", "events.json", "digest.md", "pages.jsonl", "summary.json"}
_OFTEN_THE_SAME = ("changes.json", "events.json", "pages.jsonl")
_FEW_PIECES = 20
_DRAFT = ".watcher-draft"
_SUMMARY_OPENING = re.compile(r'\{"watch": ?"([\w.-]+)", ?"run": ?(\d+),')


def check_writable(folder: Path) -> None:
    """Make the folder and try it, so that a bad one is found before the crawl."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except (OSError, ValueError) as error:
        kind = WatcherError if _is_full(error) else UsageError
        raise kind(_cannot_write(folder, error)) from error


def restrict(folder: Path, mode: int) -> None:
    """Remove from the folder and its feed files every permission that `mode` does not give."""
    denied = ANYONE & ~mode & ~stat.S_IRWXU
    # Whoever may not read the files may not enter the folder.
    denied |= (denied & (stat.S_IRGRP | stat.S_IROTH)) >> 2
    for path in (folder, *_our_files(folder)):
        # Only a file's owner may do this, and a store can be shared by a group.
        with suppress(PermissionError):
            if (present := stat.S_IMODE(path.stat().st_mode)) & denied:
                path.chmod(present & ~denied)


def remove(folder: Path) -> None:
    """Delete what runs wrote, and then the folder, unless it holds other files."""
    try:
        for path in _our_files(folder):
            path.unlink()
    except OSError as error:
        raise UsageError(
            f"The feed folder {folder} cannot be deleted ({error.strerror}); "
            "make it writable and try again."
        ) from error
    with suppress(OSError):
        folder.rmdir()


def _our_files(folder: Path) -> list[Path]:
    paths = folder.iterdir() if folder.is_dir() else ()
    return [p for p in paths if (p.name in _NAMES or p.name.endswith(_DRAFT)) and p.is_file()]


def drop_revealing_feeds(folder: Path, redactor: Redactor) -> None:
    """A quiet run writes only the feeds that are missing, and older ones may hold a secret."""
    for name in _FEEDS if redactor else ():
        with suppress(OSError):
            text = (folder / name).read_text("utf-8", "replace")
            if redactor.address(text) != text:
                (folder / name).unlink()


def write_folder(
    folder: Path,
    info: FeedInfo,
    summary: Summary,
    recent: Callable[[], Sequence[Change]],
    rows: Iterable[PageRow],
    mode: int = ANYONE,
) -> None:
    """Write temporary files first and then rename them, so that a full disk replaces none."""
    drafts: dict[Path, Path] = {}
    ending = f"+{summary.watch}{_DRAFT}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for leftover in list(folder.iterdir()):
            if leftover.name.startswith(".") and leftover.name.endswith(ending):
                leftover.unlink(missing_ok=True)
        files = dict(_unwritten(folder, _files(folder, info, summary, recent, rows)))
        drafts = {folder / f".{n}.{os.urandom(4).hex()}{ending}": folder / n for n in files}
        _write(drafts, files.values(), mode)
        for draft, path in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise WatcherError(_cannot_write(folder, error)) from error
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def _files(
    folder: Path,
    info: FeedInfo,
    summary: Summary,
    recent: Callable[[], Sequence[Change]],
    rows: Iterable[PageRow],
) -> Iterator[tuple[str, Iterable[str]]]:
    if summary.changes or not _has_current_feeds(folder, summary):
        # The run's own changes may be more than `recent` loads, and the feed holds them all.
        own = summary.changes
        by_id = {change.id: change for change in recent()}
        for change in own:
            by_id.pop(change.id, None)
        earlier = list(by_id.values())
        places = range(-len(earlier), len(own))
        every = LazySequence(places, lambda place: earlier[place] if place < 0 else own[place])
        entries = feed_entries(info, every, len(own))
        for (name, fmt), copy in zip(_FEEDS.items(), tee(entries, len(_FEEDS)), strict=True):
            yield name, render_entries(info, copy, fmt)
    yield "changes.json", json_array(summary.changes)
    yield "events.json", json_array(events_of(summary.changes))
    yield "digest.md", [run_markdown(summary)]
    yield "pages.jsonl", json_lines(rows)
    # Last, so that whoever sees a run's summary also sees its other files.
    yield "summary.json", summary_json(summary)


def _unwritten(
    folder: Path, files: Iterable[tuple[str, Iterable[str]]]
) -> Iterator[tuple[str, Iterable[str]]]:
    """Without the short files that hold the same text already."""
    for name, pieces in files:
        rest = iter(pieces)
        first = list(islice(rest, _FEW_PIECES if name in _OFTEN_THE_SAME else 0))
        if not (0 < len(first) < _FEW_PIECES and _holds(folder / name, "".join(first))):
            yield name, chain(first, rest)


def _holds(path: Path, text: str) -> bool:
    content = text.encode()
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False


def last_writer(folder: Path) -> str | None:
    """The id of the watch whose files are in the folder."""
    run = _last_run(folder)
    return run[0] if run else None


def _last_run(folder: Path) -> tuple[str, int] | None:
    """The watch and the run in `summary.json`. Only its start is read, as it may be very long."""
    try:
        with (folder / "summary.json").open(encoding="ascii", errors="replace") as file:
            found = _SUMMARY_OPENING.match(file.read(200))
    except OSError:
        return None
    return (found[1], int(found[2])) if found else None


def _has_current_feeds(folder: Path, summary: Summary) -> bool:
    """Whether the watch's run before this one wrote here, rather than elsewhere or not at all."""
    is_ours = _last_run(folder) == (summary.watch, summary.run - 1)
    return is_ours and all((folder / name).is_file() for name in _FEEDS)


def _write(paths: Iterable[Path], contents: Iterable[Iterable[str]], mode: int) -> None:
    """Write the files in parallel, so that each feed entry is built once and then freed."""
    # Not tempfile, whose files only their owner can read: a web server may have to read these.
    opener = partial(os.open, mode=mode & ANYONE)
    with ExitStack() as stack:
        files = [
            stack.enter_context(open(path, "x", encoding="utf-8", newline="\n", opener=opener))
            for path in paths
        ]
        for pieces in zip_longest(*contents, fillvalue=""):
            for file, piece in zip(files, pieces, strict=True):
                file.write(piece)
        for file in files:
            file.flush()
            os.fsync(file.fileno())


def _is_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _cannot_write(folder: Path, error: Exception) -> str:
    if isinstance(error, FileExistsError):
        reason = "it is a file"
    else:
        reason = (getattr(error, "strerror", None) or str(error)).lower()
    remedy = "make room" if _is_full(error) else "make it writable"
    return (
        f"Cannot write to the feed folder {folder} ({reason}); "
        f"{remedy} or choose another with --feed-dir."
    )
