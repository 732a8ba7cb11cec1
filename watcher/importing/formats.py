"""Tells a file's format by its content, and reads its jobs."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from watcher.config.files import decode_text_file
from watcher.errors import UsageError
from watcher.importing.changedetection import Datastore, read_watches
from watcher.importing.job import ImportedJob
from watcher.importing.lists import read_list
from watcher.importing.opml import read_opml
from watcher.importing.urlwatch import is_job_file, read_jobs

MAX_JOBS = 100_000
MAX_TEXT_BYTES = 64 * 1024 * 1024
"""Of a text file, or of all the settings in a zip. Its snapshots are never read."""
MAX_WORKBOOK_BYTES = 16 * 1024 * 1024
"""Of a workbook's XML. Its pictures are never read."""

_ADVICE = (
    "give a list of URLs, an XLSX or CSV file with a url column, an OPML file, "
    "a urlwatch or webchanges job file, or a changedetection.io backup"
)
_LINES_PER_ROW = 20  # With its notes, and the empty rows around it.
_WORKBOOK_PART = re.compile(r"\.(?:xml|rels)$")
_OLD_OFFICE = bytes.fromhex("d0cf11e0")
_MEMBER = re.compile(
    r"(?:^|/)(?:(?:url-watches|changedetection|proxies|watch|tag|restock_diff)\.json"
    r"|headers[^/]*\.txt)$"
)


def read_file(
    file: io.BufferedIOBase, max_jobs: int = MAX_JOBS, folder: Path | None = None
) -> list[ImportedJob]:
    """Raises UsageError unless the file holds jobs. `folder` is None for an upload."""
    data = file.read(MAX_TEXT_BYTES + 1)
    if data.startswith(_OLD_OFFICE) or b"application/vnd.oasis.opendocument" in data[:100]:
        raise UsageError(
            "The file is an .xls or .ods file, or has a password; save it as .xlsx or CSV."
        )
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        found = _zip_jobs(file)
    elif len(data) > MAX_TEXT_BYTES:
        raise UsageError(f"The file is too large to be a list of jobs; {_ADVICE}.")
    else:
        found = _text_jobs(decode_text_file(data), max_jobs, folder)
    jobs = list(islice(found, max_jobs + 1))
    if len(jobs) > max_jobs:
        raise _too_many(max_jobs)
    if not jobs:
        raise UsageError(f"The file holds nothing to watch; {_ADVICE}.")
    return jobs


def _too_many(max_jobs: int) -> UsageError:
    return UsageError(f"The file has over {max_jobs:,} rows or jobs; import it in parts.")


def _text_jobs(text: str, max_jobs: int, folder: Path | None) -> Iterator[ImportedJob]:
    # Pasting from a web page leaves fences and no-break spaces. Line numbers stay as they are.
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text).replace("\xa0", " ")
    uncommented = re.sub(r"(?m)^[ \t]*(#|//).*", "", text)
    if uncommented.lstrip().startswith("{"):
        return read_watches(Datastore.of(_json(uncommented, "The file")))
    if re.match(r"\s*<[?!o]", text) and "<opml" in text:
        return read_opml(text)
    if is_job_file(text):
        return read_jobs(text, folder)
    if text.count("\n") > max_jobs * _LINES_PER_ROW:
        raise _too_many(max_jobs)
    return _require_an_address(read_list(text))


def _require_an_address(jobs: Iterator[ImportedJob]) -> Iterator[ImportedJob]:
    """A text with no address in it gets one error, and not one for each line."""
    seen = []
    for job in jobs:
        seen.append(job)
        yield job
    if seen and not any(job.url for job in seen):
        raise UsageError(
            f"The file holds nothing to watch ({seen[0].not_carried[0][:-1]}); {_ADVICE}."
        )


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


def _zip_jobs(file: io.BufferedIOBase) -> Iterator[ImportedJob]:
    try:
        with zipfile.ZipFile(file) as archive:
            if "[Content_Types].xml" not in archive.namelist():
                members = _members(archive, _MEMBER, MAX_TEXT_BYTES)
                return read_watches(_datastore(members))
            parts = _members(archive, _WORKBOOK_PART, MAX_WORKBOOK_BYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError):
        raise UsageError(
            "The file is damaged, locked or packed in an unusual way; save or download it again."
        ) from None
    # openpyxl is slow to import.
    from watcher.importing.xlsx import read_workbook

    return read_workbook(parts)


def _members(archive: zipfile.ZipFile, wanted: re.Pattern[str], limit: int) -> dict[str, bytes]:
    """The sizes that a zip declares may be false, so the bytes are counted as they come."""
    members, room = {}, limit
    for info in archive.infolist():
        name = info.filename.replace("\\", "/")
        if not wanted.search(name):
            continue
        # zipfile bounds what it unpacks at a time only for these two.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError
        with archive.open(info) as member:
            members[name] = member.read(room + 1)
        room -= len(members[name])
        if room < 0:
            raise UsageError(
                f"The file is too large: it unpacks to over {limit // 2**20} MB; "
                "save fewer watches in it."
            )
    return members


def _datastore(members: dict[str, bytes]) -> Datastore:
    """The backup may have been unpacked, and zipped again inside a folder."""
    datastore, root = Datastore(), ""
    for ending in ("changedetection.json", "url-watches.json"):
        if name := next((name for name in members if name.endswith(ending)), None):
            datastore = Datastore.of(_json(decode_text_file(members[name]), ending))
            root = name.removesuffix(ending)
            break
    tables = {
        "watch.json": datastore.watches,
        "tag.json": datastore.tags,
        "restock_diff.json": datastore.restock_files,
    }
    for name, data in members.items():
        folder, _, leaf = name.rpartition("/")
        if leaf in tables:
            tables[leaf][folder.rpartition("/")[2]] = _table_or_error(data, leaf)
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
