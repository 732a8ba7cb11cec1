"""Having ArchiveBox snapshot the live page of each new version."""

import os
import re
import shlex
from configparser import ConfigParser
from configparser import Error as ConfigError
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile

import msgspec

from watcher.config.checks import PLACEHOLDER
from watcher.config.schema import Settings
from watcher.config.shown_settings import hide_secrets
from watcher.discovery.scope import Scope
from watcher.provenance.services.task import REPLACED, CopyError, ServiceError, ServiceTask
from watcher.records import Version
from watcher.store import services
from watcher.store.services import Copy
from watcher.subprocesses import run_program
from watcher.urls import key_without_route
from watcher.utils import timestamp

COMMAND_SECONDS = 900
# Later releases list no `history`, and have no `update --overwrite`.
NEWEST_SUPPORTED = (0, 7)

_METHODS_THAT_SAVE_THE_PAGE = ("wget", "singlefile", "dom", "pdf", "screenshot")
_LOCAL_METHODS = (
    *_METHODS_THAT_SAVE_THE_PAGE,
    *("headers", "title", "readability", "mercury", "htmltotext", "git", "media"),
)
# These tell archive.org and Google what is watched, and ArchiveBox has them on by default.
_THIRD_PARTY_METHODS = {"archive_org": "save_archive_dot_org", "favicon": "save_favicon"}
_RELEASE = re.compile(r"^v?((\d+)\.(\d+)\S*)", re.MULTILINE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class _Attempt(msgspec.Struct):
    status: str
    start_ts: datetime
    output: object = None


class _Snapshot(msgspec.Struct):
    timestamp: str
    history: dict[str, list[_Attempt]] = {}

    def last(self, method: str) -> _Attempt | None:
        return max(self.history.get(method, ()), key=lambda each: each.start_ts, default=None)

    def success(self, method: str) -> _Attempt | None:
        attempt = self.last(method)
        return attempt if attempt and attempt.status == "succeeded" else None


class _Headers(msgspec.Struct):
    status: int = msgspec.field(name="Status-Code")


class ArchiveBox:
    def __init__(self, task: ServiceTask) -> None:
        self._task, self._store, self._settings = task, task.store, task.settings
        self._folder = Path(task.settings.archivebox_dir or "").expanduser().absolute()

    def reason_to_skip(self, version: Version) -> str | None:
        if _needs_more_than_a_url(version, self._settings):
            return "the request needs secret headers, a body or a method other than GET"
        if not services.is_live(self._store, version.id):
            return REPLACED
        return None

    def copy(self, version: Version) -> Copy:
        if self._unsupported_release:
            raise ServiceError(
                f"ArchiveBox {self._unsupported_release} is not supported "
                "(set archivebox_command to ArchiveBox 0.7, with a collection of its own)"
            )
        # ArchiveBox keeps one snapshot per address; the fragment makes one per version.
        url = f"{version.url.partition('#')[0]}#{version.captured_at}-{version.body_hash[:8]}"
        if earlier := self._find(url):
            with suppress(CopyError):
                return self._checked(earlier, version)
            self._run("update", "--overwrite", self._extract_option, "--filter-type=exact", url)
        else:
            # The default parser would also fetch any address that is inside this one.
            self._run("add", "--parser=url_list", self._extract_option, url)
        if snapshot := self._find(url):
            return self._checked(snapshot, version)
        raise CopyError(f"ArchiveBox made no snapshot of {version.url}")

    @cached_property
    def _unsupported_release(self) -> str | None:
        found = _RELEASE.search(self._run("version", "--quiet").decode(errors="replace"))
        return found[1] if found and (int(found[2]), int(found[3])) > NEWEST_SUPPORTED else None

    @cached_property
    def _extract_option(self) -> str:
        """An option, since sudo and docker would drop an environment variable."""
        config = ConfigParser(interpolation=None)
        with suppress(ConfigError, ValueError):
            config.read(self._folder / "ArchiveBox.conf", encoding="utf-8")
        given = {key: value.lower() for part in config.values() for key, value in part.items()}
        asked_for = (
            method
            for method, key in _THIRD_PARTY_METHODS.items()
            if given.get(key) in ("true", "yes", "1")
        )
        return f"--extract={','.join([*_LOCAL_METHODS, *asked_for])}"

    def _find(self, url: str) -> _Snapshot | None:
        listing = self._run("list", "--json", "--filter-type=exact", url, may_find_nothing=True)
        try:
            found = msgspec.json.decode(listing, type=list[_Snapshot])
        except msgspec.DecodeError:
            raise ServiceError("ArchiveBox did not list its snapshots as 0.7 does") from None
        return found[0] if found else None

    def _checked(self, snapshot: _Snapshot, version: Version) -> Copy:
        """ArchiveBox exits 0 whatever it got, and a browser also saves an error page."""
        folder = self._folder / "archive" / snapshot.timestamp
        status = _status(folder) if snapshot.success("headers") else None
        if status and status >= 400:
            raise CopyError(f"ArchiveBox got HTTP {status} from {version.url}")
        methods = _METHODS_THAT_SAVE_THE_PAGE if status else ("wget",)
        for method in methods:
            if (attempt := snapshot.success(method)) and folder.is_dir():
                return Copy(str(folder), timestamp(attempt.start_ts))
        failed = next(filter(None, map(snapshot.last, methods)), None)
        why = str(failed.output)[:200] if failed else "switch on its SAVE_WGET or SAVE_HEADERS"
        raise CopyError(f"ArchiveBox did not save {version.url} ({why})")

    def _run(self, *arguments: str, may_find_nothing: bool = False) -> bytes:
        if not os.path.isdir(self._folder):  # noqa: PTH112 - never raises
            raise ServiceError(
                f"the ArchiveBox folder {self._folder} is missing (make it, "
                "and run `archivebox init` there)"
            )
        command = [*shlex.split(self._settings.archivebox_command), *arguments]
        command[0] = os.path.expanduser(command[0])  # noqa: PTH111 - keeps a leading ./
        seconds = COMMAND_SECONDS if self._task.deadline is None else self._task.seconds()
        with TemporaryFile() as out, TemporaryFile() as err:
            try:
                code = run_program(command, self._folder, out, err, seconds)
            except TimeoutError:
                raise ServiceError("ArchiveBox did not finish in time") from None
            except OSError as error:
                raise ServiceError(
                    f"ArchiveBox cannot be started as {command[0]!r} ({error.strerror}: "
                    "install it, or set archivebox_command)"
                ) from error
            out.seek(0)
            err.seek(0)
            stdout, stderr = out.read(), err.read()
        if code and not (may_find_nothing and stdout.strip().startswith(b"[")):
            raise ServiceError(f"ArchiveBox exited with {code} ({_error_line(stderr or stdout)})")
        return stdout


def _needs_more_than_a_url(version: Version, settings: Settings) -> bool:
    if settings.login:
        return True
    if not version.target:
        return _holds_secrets(settings.headers)
    # An id that was derived is not in the settings, so all such targets of the page count.
    targets = [target for target in settings.targets if target.id == version.target] or [
        target
        for target in settings.targets
        if not target.id and key_without_route(target.url) == version.key
    ]
    if not targets:
        # The target was removed from the watch, so its request is no longer known.
        return True
    is_on_site = not settings.url or Scope(settings.url, settings).on_site(targets[0].url)
    return (is_on_site and _holds_secrets(settings.headers)) or any(
        target.method != "GET" or target.body or _holds_secrets(target.headers)
        for target in targets
    )


def _holds_secrets(headers: dict[str, str]) -> bool:
    is_hidden = hide_secrets({"headers": headers})["headers"] != headers
    return is_hidden or any(map(PLACEHOLDER.search, headers.values()))


def _status(folder: Path) -> int | None:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((folder / "headers.json").read_bytes(), type=_Headers).status
    return None


def _error_line(output: bytes) -> str:
    """ArchiveBox marks its errors with [X], and its refusals with [!]."""
    lines = _COLOUR.sub("", output.decode(errors="replace")).strip().splitlines()
    marked = (line[3:] for mark in ("[X]", "[!]") for line in lines if line.startswith(mark))
    return next(marked, lines[-1] if lines else "and said nothing").strip()[:200]
