"""Talking to OpenTimestamps calendars."""

from collections.abc import Sequence
from concurrent.futures import Future

from opentimestamps.calendar import DEFAULT_AGGREGATORS, DEFAULT_CALENDAR_WHITELIST
from opentimestamps.core.timestamp import Timestamp

from watcher.download import http
from watcher.errors import UnreadableError
from watcher.provenance.timestamps import proofs

MAX_REPLY_BYTES = 10_000

_HEADERS = {"Accept": "application/vnd.opentimestamps.v1"}


class Calendars:
    """The calendars of one watch, for one pass: one that fails is not asked again."""

    def __init__(self, named: Sequence[str]) -> None:
        self._urls = list(dict.fromkeys(url.rstrip("/") for url in named or DEFAULT_AGGREGATORS))
        self._answers: dict[tuple[str, bytes], Timestamp | None] = {}
        self._down: set[str] = set()
        self._refusing: set[str] = set()
        """Those that took no digest. One that only fails to upgrade may still take them."""
        self.failures: list[str] = []

    def submit(self, tip: Timestamp, seconds: float) -> bool:
        """Ask all at once, and add their promises to `tip`. One promise is enough."""
        urls = [url for url in self._urls if url not in self._refusing]
        exchanges = {url: _ask(f"{url}/digest", seconds, tip.msg) for url in urls}
        for url, exchange in exchanges.items():
            reply = self._read(url, exchange, tip.msg, may_be_missing=False)
            if reply is not None and proofs.promises(reply):
                tip.merge(reply)
                continue
            self._refusing.add(url)
            if reply is not None:
                self._fail(url, "promised nothing")
        return bool(proofs.promises(tip))

    def upgrade(self, stamp: Timestamp, seconds: float) -> None:
        """Add to `stamp` the blocks that its promises have reached."""
        wanted = [
            (url, promise.stamp)
            for promise in proofs.promises(stamp)
            for url in self._keepers(promise.calendar)
        ]
        unasked = {(url, part.msg) for url, part in wanted} - self._answers.keys()
        exchanges = {
            (url, commitment): _ask(f"{url}/timestamp/{commitment.hex()}", seconds)
            for url, commitment in sorted(unasked)
            if url not in self._down
        }
        for (url, commitment), exchange in exchanges.items():
            self._answers[url, commitment] = self._read(
                url, exchange, commitment, may_be_missing=True
            )
        for url, part in wanted:
            answer = self._answers.get((url, part.msg))
            if answer is not None and proofs.claims(answer):
                part.merge(answer)

    def _keepers(self, promised_by: str) -> list[str]:
        """Whom to ask. An address in a reply is a stranger's word, so it is used only if known."""
        calendar = promised_by.rstrip("/")
        if calendar in DEFAULT_CALENDAR_WHITELIST:
            return [calendar]
        return [calendar] if calendar in self._urls else self._urls

    def _read(
        self, url: str, exchange: Future[http.Response], commitment: bytes, *, may_be_missing: bool
    ) -> Timestamp | None:
        try:
            reply = exchange.result()
            if reply.status == 200:
                return proofs.read_reply(reply.body, commitment)
            if not (reply.status == 404 and may_be_missing):
                self._fail(url, f"answered HTTP {reply.status}")
        except http.HttpError as error:
            self._fail(url, str(error))
        except UnreadableError as error:
            self._fail(url, f"sent what is {error}")
        return None

    def _fail(self, url: str, what: str) -> None:
        if url not in self._down:
            self._down.add(url)
            self.failures.append(f"the calendar {url} {what}")


def _ask(url: str, seconds: float, body: bytes | None = None) -> Future[http.Response]:
    return http.start(url, seconds=seconds, body=body, headers=_HEADERS, max_bytes=MAX_REPLY_BYTES)
