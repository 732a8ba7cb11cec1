"""Tells a file's format by its content, and reads its jobs."""

import io
import json
import re
import zipfile
import zlib

from watcher.config.files import decode_text_file
from watcher.errors import UsageError
from watcher.importing.changedetection import Datastore, read_watches
from watcher.importing.job import ImportedJob
from watcher.importing.lists import read_list
from watcher.importing.urlwatch import is_job_file, read_jobs

MAX_TEXT_BYTES = 64 * 1024 * 1024
"""Of a text file, or of all the settings in a zip. Its snapshots are never read."""

_ADVICE = (
    "give a urlwatch or webchanges job file, a changedetection.io backup, "
    "a list of URLs, a CSV file with a url column or a watcher backup"
)
_MEMBER = re.compile(
    r"(?:^|/)(?:(?:url-watches|changedetection|proxies|watch|tag)\.json|headers[^/]*\.txt)$"
)


def read_file(file: io.BufferedIOBase) -> list[ImportedJob]:
    """Raises UsageError unless the file holds jobs."""
    data = file.read(MAX_TEXT_BYTES + 1)
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        jobs = list(read_watches(_datastore(_members(file))))
    elif len(data) > MAX_TEXT_BYTES:
        raise UsageError(f"The file is too large to be a list of jobs; {_ADVICE}.")
    else:
        jobs = _text_jobs(decode_text_file(data))
    if not jobs:
        raise UsageError(f"The file holds nothing to watch; {_ADVICE}.")
    return jobs


def _text_jobs(text: str) -> list[ImportedJob]:
    # Pasting from a web page leaves fences and no-break spaces. Line numbers stay as they are.
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text).replace("\xa0", " ")
    uncommented = re.sub(r"(?m)^[ \t]*(#|//).*", "", text)
    if uncommented.lstrip().startswith("{"):
        return list(read_watches(Datastore.of(_json(uncommented, "The file"))))
    if is_job_file(text):
        return list(read_jobs(text))
    jobs = list(read_list(text))
    if jobs and not any(job.settings for job in jobs):
        raise UsageError(
            f"The file holds nothing to watch ({jobs[0].not_carried[0][:-1]}); {_ADVICE}."
        )
    return jobs


def _json(text: str, name: str) -> object:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cause = re.sub(r"( starting)? at$", "", error.msg).lower()
        raise UsageError(
            f"{name} is not valid JSON at line {error.lineno} ({cause}); mend that line."
        ) from None
    except (ValueError, RecursionError):
        raise UsageError(
            f"{name} holds a value too deep or odd to read; export it again."
        ) from None


def _members(file: io.BufferedIOBase) -> dict[str, bytes]:
    members, room = {}, MAX_TEXT_BYTES
    try:
        with zipfile.ZipFile(file) as archive:
            for info in archive.infolist():
                name = info.filename.replace("\\", "/")
                if not _MEMBER.search(name):
                    continue
                # zipfile bounds what it unpacks at a time only for these two.
                if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError
                with archive.open(info) as member:
                    members[name] = member.read(room + 1)
                room -= len(members[name])
                if room < 0:
                    raise UsageError("The settings in the zip are too large; export fewer watches.")
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError):
        raise UsageError(
            "The zip is damaged, locked or packed in an unusual way; download the backup again."
        ) from None
    return members


def _datastore(members: dict[str, bytes]) -> Datastore:
    """The backup may have been unpacked, and zipped again inside a folder."""
    datastore, root = Datastore(), ""
    for ending in ("changedetection.json", "url-watches.json"):
        if name := next((name for name in members if name.endswith(ending)), None):
            datastore = Datastore.of(_json(decode_text_file(members[name]), ending))
            root = name.removesuffix(ending)
            break
    for name, data in members.items():
        folder, _, leaf = name.rpartition("/")
        if leaf in ("watch.json", "tag.json"):
            tables = datastore.watches if leaf == "watch.json" else datastore.tags
            tables[folder.rpartition("/")[2]] = _table_or_error(data, leaf)
        elif leaf == "proxies.json":
            datastore.proxies = _json(decode_text_file(data), leaf)
        elif leaf.endswith(".txt"):
            datastore.header_files[name.removeprefix(root)] = decode_text_file(data)
    return datastore


def _table_or_error(data: bytes, name: str) -> object:
    try:
        return _json(decode_text_file(data), name)
    except UsageError as error:
        return error
