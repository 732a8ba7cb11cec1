import asyncio
import logging
from dataclasses import replace

from scrapy.crawler import Crawler

from watcher import clock
from watcher.content.gzipped import GZIP
from watcher.download.context import Refused
from watcher.errors import UnreadableError
from watcher.history.documents import LARGE_BYTES, Patched
from watcher.items import PageItem
from watcher.noise.walls import is_wall_address
from watcher.pipelines import RunPipeline
from watcher.records import (
    Capture,
    Cause,
    Document,
    Failure,
    FetchResult,
    Outcome,
    Outline,
    Resource,
    outline_of,
)
from watcher.spiders.embedded import EmbeddedFetcher
from watcher.spiders.requests import result_of
from watcher.urls import possible_keys
from watcher.verdicts.compare import find_wall

logger = logging.getLogger(__name__)

_MOST_BYTES_PATCHED = 5_000_000
"""Patching is far quicker than parsing, but the other watches of the process wait for it."""
_TO_A_WALL = Failure(Cause.LOGIN_PAGE, "redirects to a login page or robot check")


class ExtractPipeline(RunPipeline):
    """Turns a body into a Document, or into a Failure if it cannot be read or is a wall.

    A body that has been parsed before is not parsed again. A target's body is only stored.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Several at once would be no quicker, and would starve the other watches of the process.
        self._slow_parse = asyncio.Lock()
        self._embedded = EmbeddedFetcher(crawler, self.run, self._parse_body)

    async def process_item(self, item: PageItem) -> PageItem:
        if item.result is None or item.fetch.for_target:
            return item
        try:
            failure = await self._extract(item, item.result)
        except Refused as error:
            item.result = result_of(item.fetch, error)
            return item
        except UnreadableError as error:
            failure = Failure(Cause.UNREADABLE, str(error))
        except Exception as error:
            # The other pages are still recorded, but the run does not end as a success.
            logger.exception("Could not read %s", item.result.url)
            self.run.record_error(error)
            reason = f"watcher failed while reading it ({type(error).__name__})"
            failure = Failure(Cause.UNREADABLE, reason)
        if failure and failure.cause not in self.run.settings.accept:
            item.result = FetchResult(Outcome.FAILED, item.fetch.url, failure)
        return item

    async def _extract(self, item: PageItem, result: FetchResult) -> Failure | None:
        capture, reference, documents = result.capture, item.fetch.reference, self.run.documents
        if capture is None:
            is_wall = result.outcome is Outcome.REDIRECTED and is_wall_address(result.url)
            return _TO_A_WALL if is_wall else None
        parsed: Document | None = None
        patched: Patched | None = None
        read: Outline | Document | None = documents.cached_outline(capture.bare)
        if read:
            self.stats.inc_value("watcher/parse/spared")
        elif patched := self._patch(item, capture):
            self.stats.inc_value("watcher/parse/patched")
            read = patched.outline
        else:
            is_new = item.reply and capture != item.fetch.known
            body = item.reply.body if item.reply and is_new else documents.body(capture)
            read = parsed = await self._parse_body(capture, body)
        if isinstance(read, Outline):
            item.result = result = replace(result, outline=read)
        if read.embeds or capture.embedded:
            found = await self._embedded.fetch(item.fetch, capture, read.embeds)
            if parsed and found:
                self.run.writer.add_reading(documents.key(capture), outline_of(parsed), parsed)
            capture = self._with_embedded(item, result, found)
        if not capture.embedded:
            item.parsed, item.load_patched = parsed, patched.document if patched else None
        if reference and reference.content == capture.content:
            return None
        redirected = item.fetch.key not in possible_keys(result.url)
        is_of_reference = reference and reference == item.fetch.known and not reference.embedded
        has_same_content = is_of_reference and patched and patched.is_only_chrome
        if has_same_content and not (redirected or capture.embedded):
            return None  # A wall replaces the content.
        document = item.document or documents.document(capture)
        return find_wall(reference, document, result.url, self.run.policy, redirected=redirected)

    def _with_embedded(
        self, item: PageItem, result: FetchResult, found: dict[Resource, bytes]
    ) -> Capture:
        """A page whose own bytes are as before is a new capture if a frame of it is not."""
        assert result.capture and item.reply
        capture, writer = replace(result.capture, embedded=tuple(sorted(found))), self.run.writer
        if result.capture == item.fetch.known != capture:
            if result.not_modified:
                item.to_store = writer.stored_reply(capture, item.reply)
            capture = replace(
                capture, id=writer.next_id(), run=self.run.number, fetched_at=clock.stamp()
            )
        assert item.to_store
        item.to_store = replace(item.to_store, resources={**item.to_store.resources, **found})
        outline = self.run.documents.outline(capture) if found else result.outline
        item.result = replace(result, capture=capture, outline=outline)
        return capture

    def _patch(self, item: PageItem, capture: Capture) -> Patched | None:
        known, reply = item.fetch.known, item.reply
        if known and reply and capture != known and len(reply.body) <= _MOST_BYTES_PATCHED:
            return self.run.documents.patched(known, capture, reply.body)
        return None

    async def _parse_body(self, capture: Capture, body: bytes) -> Document:
        self.stats.inc_value("watcher/parse/done")
        if not _is_slow(body):
            return self.run.documents.parse(capture, body)
        async with self._slow_parse:
            return await asyncio.to_thread(self.run.documents.parse, capture, body)


def _is_slow(body: bytes) -> bool:
    return len(body) > LARGE_BYTES or b"%PDF-" in body[:1024] or body.startswith((b"PK", GZIP))
