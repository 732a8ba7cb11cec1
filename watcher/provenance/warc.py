"""Versions as WARC 1.1 records."""

import io
from collections.abc import Iterable
from dataclasses import dataclass
from http.client import responses
from typing import BinaryIO
from urllib.parse import quote

from watcher.version import VERSION

# A stored body is whole and decoded, so these would no longer be true of it.
_TRANSFER_HEADERS = frozenset(("content-encoding", "content-length", "transfer-encoding"))
_ASCII_TEXT = "".join(map(chr, range(32, 127)))


@dataclass(frozen=True)
class Archived:
    url: str
    captured_at: str
    status: int
    headers: list[tuple[str, str]]
    content_type: str
    body: bytes
    rendered: bool = False
    is_version: bool = True
    """As opposed to a frame, a picture or an asset of one."""


def write_warc(file: BinaryIO, name: str, records: Iterable[Archived], *, gzip: bool) -> int:
    """Returns the count of versions. A rendered page is a resource: no server sent those bytes."""
    from warcio.statusandheaders import StatusAndHeaders
    from warcio.warcwriter import WARCWriter

    writer = WARCWriter(file, gzip=gzip, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record(name, {"software": f"watcher/{VERSION}"}))
    written = 0
    first_dates: dict[tuple[str, str], str] = {}
    for each in records:
        headers = [
            (quote(header), quote(value, safe=_ASCII_TEXT, encoding="latin-1", errors="replace"))
            for header, value in each.headers
            if header.lower() not in _TRANSFER_HEADERS
        ]
        status = f"{each.status} {responses.get(each.status, 'OK')}"
        headers.append(("Content-Length", str(len(each.body))))
        http = None if each.rendered else StatusAndHeaders(status, headers, protocol="HTTP/1.1")
        record = writer.create_warc_record(
            each.url,
            "response" if http else "resource",
            payload=io.BytesIO(each.body),
            length=len(each.body),
            http_headers=http,
            warc_content_type="" if http else each.content_type,
            warc_headers_dict={"WARC-Date": each.captured_at},
        )
        if not each.is_version and each.body:
            digest = record.rec_headers.get_header("WARC-Payload-Digest")
            # A replay tool takes the record that is nearest in time, so each use needs one.
            if first := first_dates.get((each.url, digest)):
                dates = {"WARC-Date": each.captured_at}
                record = writer.create_revisit_record(
                    each.url, digest, each.url, first, http, dates
                )
            first_dates.setdefault((each.url, digest), each.captured_at)
        writer.write_record(record)
        written += each.is_version
    return written
