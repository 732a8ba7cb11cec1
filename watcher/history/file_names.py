"""A name for a downloaded version that says what it is."""

import re
from email.message import Message
from mimetypes import guess_extension
from pathlib import PurePosixPath
from unicodedata import category
from urllib.parse import unquote, urlsplit

from watcher.file_types import media_type
from watcher.records import Format, Version

_LONGEST_NAME = 100  # bytes
_SCRIPT = re.compile(r"\.(?:php\d?|as[phm]x?|jsp|cfm|cgi|pl|do|action)", re.I)
_ENDING = re.compile(r"\.[a-z0-9]{1,5}", re.I)
_MEANINGLESS = re.compile(
    r"(?:download|get|view|index|default|untitled|file|document|doc|attachment|pdf|[\W_\d])*+"
    r"|.*?(?:[0-9a-f]{16}|[0-9a-f]{8}-[0-9a-f]{4}-).*",
    re.I,
)
# Python knows these only where the system has a list of media types.
_OFFICE = {
    "wordprocessingml.document": ".docx",
    "spreadsheetml.sheet": ".xlsx",
    "presentationml.presentation": ".pptx",
}
_ENDINGS = {Format.FEED: ".xml", Format.CALENDAR: ".ics"} | {
    each: f".{each}" for each in (Format.HTML, Format.PDF, Format.JSON, Format.XML)
}


def file_name(
    version: Version, number: int, disposition: str, fmt: Format | None, ending: str = ""
) -> str:
    """As in `uni-Fee-schedule-2027-01-04-v3.pdf`. `disposition` is the Content-Disposition."""
    headers = Message()
    headers["Content-Disposition"] = disposition
    offered = PurePosixPath(unquote(headers.get_filename("")).replace("\\", "/"))
    path = PurePosixPath(unquote(urlsplit(version.url).path))
    title = version.title.removesuffix(offered.suffix).removesuffix(path.suffix)
    names = (offered.stem, title, path.stem, *reversed(path.parent.parts))
    name = next((each for each in names if not _MEANINGLESS.fullmatch(each[:500])), "")
    # Not \w, which leaves out the vowel signs of Hindi and Thai.
    words = "".join(each if category(each)[0] in "LMN" else " " for each in name[:500]).split()
    short = "-".join(words).encode()[:_LONGEST_NAME].decode(errors="ignore").strip("-")
    stem = "-".join(filter(None, (version.watch, short, version.captured_at[:10], f"v{number}")))
    return stem + (ending or _ending(version, fmt, (offered.suffix, path.suffix)))


def _ending(version: Version, fmt: Format | None, suffixes: tuple[str, ...]) -> str:
    """By what the file is, since an address may end in the name of the script that served it."""
    if fmt in _ENDINGS:
        return _ENDINGS[fmt]
    own = (
        each.lower() for each in suffixes if _ENDING.fullmatch(each) and not _SCRIPT.fullmatch(each)
    )
    declared = media_type(version.content_type)
    by_type = _OFFICE.get(declared.rpartition("officedocument.")[2]) or guess_extension(declared)
    return next(own, by_type or (".txt" if fmt is Format.TEXT else ".bin"))
