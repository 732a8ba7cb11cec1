"""Adding versions to a Kubo node."""

import base64
import hashlib
import re
import secrets
from contextlib import suppress

import msgspec

from watcher import clock
from watcher.download import http
from watcher.errors import NotFoundError
from watcher.provenance.services.task import CopyError, ServiceError, ServiceTask
from watcher.records import Version
from watcher.store import captures
from watcher.store.services import Copy

MAX_REPLY_BYTES = 100_000

# CID version 1, a raw block, SHA-256, 32 bytes.
_RAW_BLOCK = b"\x01\x55\x12\x20"


class _Reply(msgspec.Struct, rename="pascal"):
    hash: str = ""
    keys: dict[str, object] = {}
    message: str = ""


class Ipfs:
    def __init__(self, task: ServiceTask) -> None:
        self._task = task
        self._api = (task.settings.ipfs_api or "").rstrip("/").removesuffix("/api/v0")
        self._name = f"the IPFS node at {self._api}"

    def reason_to_skip(self, version: Version) -> str | None:
        return "the body was pruned" if version.pruned_at else None

    def copy(self, version: Version) -> Copy:
        try:
            body = captures.body(self._task.store, version.body_hash)
        except NotFoundError:
            raise CopyError(f"the store lacks a body of {version.url} for IPFS") from None
        cid = self._add(body)
        # A body of several blocks has a CID that only the node can work out.
        if cid != _single_block_cid(body) and self._read_back(cid, len(body)) != body:
            raise CopyError(f"{self._name} gave a CID that is not that of {version.url}")
        # Kubo names the CID before it pins it, and so before pinning can fail.
        if not _parse_reply(self._call(f"pin/ls?type=recursive&arg={cid}")).keys:
            raise CopyError(f"{self._name} did not pin {version.url}")
        return Copy(cid, clock.stamp())

    def _add(self, body: bytes) -> str:
        boundary = secrets.token_hex(16)
        opening = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="file"; filename="body"\r\n'
            "Content-Type: application/octet-stream\r\n\r\n"
        )
        reply = self._call(
            "add?cid-version=1&raw-leaves=true&pin=true&progress=false",
            opening.encode() + body + f"\r\n--{boundary}--\r\n".encode(),
            {"Content-Type": f"multipart/form-data; boundary={boundary}"},
        )
        cid = _parse_reply(reply).hash
        if not re.fullmatch(r"[A-Za-z0-9]{40,128}", cid):
            raise ServiceError(f"{self._name} did not answer as Kubo's API does")
        return cid

    def _read_back(self, cid: str, size: int) -> bytes:
        return self._call(f"cat?offline=true&arg={cid}", max_bytes=size + MAX_REPLY_BYTES)

    def _call(
        self,
        command: str,
        body: bytes = b"",
        headers: dict[str, str] | None = None,
        max_bytes: int = MAX_REPLY_BYTES,
    ) -> bytes:
        try:
            reply = http.request(
                f"{self._api}/api/v0/{command}",
                seconds=self._task.seconds(),
                body=body,
                headers=headers,
                max_bytes=max_bytes,
            )
        except http.HttpError as error:
            raise ServiceError(f"{self._name} {error}") from error
        if reply.status != 200:
            message = _parse_reply(reply.body).message[:200]
            detail = f" ({message!r})" if message else ""
            raise CopyError(f"{self._name} answered HTTP {reply.status}{detail}")
        return reply.body


def _parse_reply(reply: bytes) -> _Reply:
    """The last line of Kubo's stream of JSON."""
    with suppress(ValueError, msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(reply.strip().rpartition(b"\n")[2], type=_Reply)
    return _Reply()


def _single_block_cid(body: bytes) -> str:
    encoded = base64.b32encode(_RAW_BLOCK + hashlib.sha256(body).digest())
    return "b" + encoded.decode().rstrip("=").lower()
