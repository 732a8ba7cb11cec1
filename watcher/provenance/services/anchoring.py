"""Submits sealed roots to OpenTimestamps calendars, and later fetches their Bitcoin proofs."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from datetime import timedelta

from opentimestamps.calendar import DEFAULT_AGGREGATORS, DEFAULT_CALENDAR_WHITELIST
from opentimestamps.core.timestamp import Timestamp

from watcher import clock
from watcher.download import http
from watcher.errors import UnreadableError
from watcher.provenance import ots, timestamps
from watcher.provenance.ots import BlockClaim
from watcher.provenance.services.task import ServiceError, ServiceTask
from watcher.store import services
from watcher.store.services import StoredAnchor
from watcher.utils import timestamp

MAX_REPLY_BYTES = 10_000
ROOTS_PER_REQUEST = 200
MAX_HEADER_FAILURES = 3
# Calendars need hours, so runs that come every minute do not ask every time.
UPGRADE_INTERVAL = timedelta(hours=1)
# A promise this old counts as lost, and the root is submitted again.
RESUBMIT_AFTER = timedelta(days=7)

_HEADERS = {"Accept": "application/vnd.opentimestamps.v1"}


class Calendars:
    """The calendars of one watch, for one pass: one that fails is not asked again."""

    def __init__(self, named: Sequence[str]) -> None:
        self._urls = list(dict.fromkeys(url.rstrip("/") for url in named or DEFAULT_AGGREGATORS))
        self._answers: dict[tuple[str, bytes], Timestamp | None] = {}
        self._down: set[str] = set()
        self._refusing: set[str] = set()
        """Calendars that refused a digest. One that only fails to upgrade is not among them."""
        self.failures: list[str] = []

    def submit(self, tip: Timestamp, seconds: float) -> bool:
        """Ask all at once, and add their promises to `tip`. One promise is enough."""
        urls = [url for url in self._urls if url not in self._refusing]
        requests = {url: _start_request(f"{url}/digest", seconds, tip.msg) for url in urls}
        for url, request in requests.items():
            reply = self._read(url, request, tip.msg, may_be_missing=False)
            if reply is not None and ots.promises(reply):
                tip.merge(reply)
                continue
            self._refusing.add(url)
            if reply is not None:
                self._fail(url, "promised nothing")
        return bool(ots.promises(tip))

    def upgrade(self, stamp: Timestamp, seconds: float) -> None:
        """Ask for the Bitcoin proof of each pending promise, and add it to `stamp`."""
        wanted = [
            (url, promise.stamp)
            for promise in ots.promises(stamp)
            for url in self._urls_to_ask(promise.calendar)
        ]
        unasked = {(url, part.msg) for url, part in wanted} - self._answers.keys()
        requests = {
            (url, commitment): _start_request(f"{url}/timestamp/{commitment.hex()}", seconds)
            for url, commitment in sorted(unasked)
            if url not in self._down
        }
        for (url, commitment), request in requests.items():
            self._answers[url, commitment] = self._read(
                url, request, commitment, may_be_missing=True
            )
        for url, part in wanted:
            answer = self._answers.get((url, part.msg))
            if answer is not None and ots.claims(answer):
                part.merge(answer)

    def _urls_to_ask(self, promised_by: str) -> list[str]:
        """A URL in a reply cannot be trusted, so it is used only if it is a known calendar."""
        calendar = promised_by.rstrip("/")
        if calendar in DEFAULT_CALENDAR_WHITELIST:
            return [calendar]
        return [calendar] if calendar in self._urls else self._urls

    def _read(
        self, url: str, request: Future[http.Response], commitment: bytes, *, may_be_missing: bool
    ) -> Timestamp | None:
        try:
            reply = request.result()
            if reply.status == 200:
                return ots.read_reply(reply.body, commitment)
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


def _start_request(url: str, seconds: float, body: bytes | None = None) -> Future[http.Response]:
    return http.start(url, seconds=seconds, body=body, headers=_HEADERS, max_bytes=MAX_REPLY_BYTES)


class Anchoring:
    def __init__(self, task: ServiceTask) -> None:
        self._task = task
        self._calendars = Calendars(task.settings.timestamp_calendars)
        self._merkle_roots: dict[int, bytes | None] = {}
        self._failures: list[str] = []

    def advance(self) -> bool:
        """Returns whether anything was due."""
        task = self._task
        due = services.unfinished_anchors(
            task.store,
            task.watch_id,
            unchecked_too=bool(task.settings.bitcoin_api),
            asked_before=None if task.deadline is None else _ago(UPGRADE_INTERVAL),
        )
        self._submit_new()
        for size in due:
            if task.has_time() and (anchor := services.anchor(task.store, task.watch_id, size)):
                self._upgrade(anchor)
        if self._failures:
            raise ServiceError(", and ".join(list(dict.fromkeys(self._failures))[:4]))
        return bool(due or task.progress.submitted)

    def _submit_new(self) -> None:
        task = self._task
        while task.has_time() and (
            roots := services.unsubmitted_roots(task.store, task.watch_id, ROOTS_PER_REQUEST)
        ):
            begun = {size: ots.begin(root) for size, root in roots.items()}
            if not self._submit(list(begun.values())):
                return
            now = clock.stamp()
            anchors = [
                StoredAnchor(size, now, now, None, False, ots.write(proof))
                for size, proof in begun.items()
            ]
            services.save_anchors(task.store, task.watch_id, anchors)
            task.progress.submitted += len(anchors)

    def _upgrade(self, before: StoredAnchor) -> None:
        task = self._task
        try:
            proof = ots.read(before.ots)
        except UnreadableError:
            self._failures.append(f"the stored timestamp of seal {before.size} is damaged")
            return
        block, is_checked = self._best_block(proof)
        is_overdue = before.submitted_at < _ago(RESUBMIT_AFTER)
        if not is_checked:
            # A calendar that hangs must leave time to send the root to the others.
            self._calendars.upgrade(proof, task.seconds() / (2 if is_overdue else 1))
            block, is_checked = self._best_block(proof)
        after = replace(
            before, asked_at=clock.stamp(), block_height=block, header_checked=is_checked
        )
        if block is None:
            self._failures += self._calendars.failures
            if is_overdue and self._submit_again(proof):
                after = replace(after, submitted_at=clock.stamp())
        if not ots.is_writable(proof):
            self._failures.append("a calendar sent a proof that is too long to be read")
            return
        services.save_anchors(task.store, task.watch_id, [replace(after, ots=ots.write(proof))])
        task.progress.anchored += block is not None and before.block_height is None
        task.progress.verified += is_checked

    def _submit_again(self, proof: Timestamp) -> bool:
        fresh = Timestamp(proof.msg)
        if not (self._task.has_time() and self._submit([fresh])):
            return False
        proof.merge(fresh)
        self._task.progress.submitted += 1
        return True

    def _submit(self, stamps: list[Timestamp]) -> bool:
        is_accepted = self._calendars.submit(ots.join(stamps), self._task.seconds())
        if not is_accepted:
            self._failures += self._calendars.failures
        return is_accepted

    def _best_block(self, proof: Timestamp) -> tuple[int | None, bool]:
        """Its height, and whether its header was checked. Drops false claims from the proof."""
        unchecked = None
        for claim in ots.claims(proof):
            merkle_root = self._merkle_root(claim)
            if merkle_root == claim.merkle_root:
                return claim.height, True
            if merkle_root is not None:
                ots.drop(proof, claim)
                self._failures.append(
                    f"a calendar named Bitcoin block {claim.height}, which does not hold the seal"
                )
            elif unchecked is None:
                unchecked = claim.height
        return unchecked, False

    def _merkle_root(self, claim: BlockClaim) -> bytes | None:
        api, known = self._task.settings.bitcoin_api, self._merkle_roots
        is_given_up = list(known.values()).count(None) >= MAX_HEADER_FAILURES
        if api and claim.height not in known and self._task.has_time() and not is_given_up:
            try:
                header = timestamps.header_at(api, claim.height, self._task.seconds())
                known[claim.height] = header.merkle_root
            except timestamps.HeaderError as error:
                known[claim.height] = None
                self._failures.append(str(error))
        return known.get(claim.height)


def _ago(interval: timedelta) -> str:
    return timestamp(clock.now() - interval)
