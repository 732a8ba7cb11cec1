"""What the watches of one host share while they run one after another."""

import asyncio
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from scrapy.http import Response

from watcher import clock
from watcher.download.pace import Turns
from watcher.file_types import is_download_type

CLOSING_SECONDS = 1
REPLY_SECONDS = 30
MAX_REPLY_BYTES = 1024 * 1024
"""For all the replies that are kept for one host."""
_BYTES_FOR_HEADERS = 4096
_LASTING_STATUSES = (200, 301, 304, 308, 404, 410)


@dataclass
class Connections:
    agents: dict[Hashable, Any] = field(default_factory=dict)
    pools: list[Any] = field(default_factory=list)

    async def close(self) -> None:
        loop = asyncio.get_running_loop()
        if closing := [pool.closeCachedConnections().asFuture(loop) for pool in self.pools]:
            await asyncio.wait(closing, timeout=CLOSING_SECONDS)


class _Kept(NamedTuple):
    sent_at: datetime
    response: Response
    size: int


class Shared:
    """Each key begins with the watch's trust, proxy and TLS settings."""

    def __init__(self) -> None:
        self.connections: dict[Hashable, Connections] = defaultdict(Connections)
        self.turns: dict[Hashable, dict[str, Turns]] = defaultdict(lambda: defaultdict(Turns))
        self._replies: dict[Hashable, _Kept] = {}
        self._newest: dict[Hashable, _Kept] = {}
        """Those of the watch that is running. If it asks again, it wants a new answer."""
        self._bytes = 0

    def pass_on(self) -> None:
        """Called when a watch has ended."""
        replies = (self._replies | self._newest).items()
        self._replies = {key: kept for key, kept in replies if _is_fresh(kept.sent_at)}
        self._newest = {}
        self._bytes = sum(kept.size for kept in self._replies.values())

    def reply(self, key: Hashable, since: datetime | None) -> Response | None:
        """A copy of what an earlier watch got, unless it was asked for before `since`."""
        if kept := self._replies.get(key):
            sent_at, response, _ = kept
            if _is_fresh(sent_at) and (since is None or since <= sent_at):
                return response.copy()
        return None

    def keep(self, key: Hashable, sent_at: datetime, response: Response) -> None:
        content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
        if (
            response.status in _LASTING_STATUSES
            and "Set-Cookie" not in response.headers
            # One watch reads such a file, and another hangs up on it.
            and not (response.flags or is_download_type(content_type))
            and self._bytes + (size := _size(response)) <= MAX_REPLY_BYTES
        ):
            self._newest[key] = _Kept(sent_at, response.copy(), size)
            self._bytes += size

    async def close(self) -> None:
        for connections in self.connections.values():
            await connections.close()


def _is_fresh(sent_at: datetime) -> bool:
    return 0 <= (clock.now() - sent_at).total_seconds() <= REPLY_SECONDS


def _size(response: Response) -> int:
    headers = sum(len(value) for _, values in response.headers.items() for value in values)
    return len(response.body) + max(headers, _BYTES_FOR_HEADERS)
