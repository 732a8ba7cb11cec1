import asyncio
import logging
from dataclasses import replace

from scrapy.crawler import Crawler

from watcher.errors import UnreadableError
from watcher.history.documents import LARGE_BYTES
from watcher.items import PageItem
from watcher.noise.walls import is_wall_address
from watcher.pipelines import RunPipeline
from watcher.records import Capture, Cause, Document, Failure, FetchResult, Outcome
from watcher.urls import possible_keys
from watcher.verdicts.compare import find_wall

logger = logging.getLogger(__name__)

_TO_A_WALL = Failure(Cause.LOGIN_PAGE, "redirects to a login page or robot check")


class ExtractPipeline(RunPipeline):
    """Turns a body into a Document, or into a Failure if it cannot be read or is a wall.

    A body that has been parsed before is not parsed again. A target's body is only stored.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Several at once would be no quicker, and would starve the other watches of the process.
        self._slow_parse = asyncio.Lock()

    async def process_item(self, item: PageItem) -> PageItem:
        if item.result is None or item.fetch.for_target:
            return item
        try:
            failure = await self._extract(item, item.result)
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
        if outline := documents.cached_outline(capture):
            self.stats.inc_value("watcher/parse/spared")
            item.result = replace(result, outline=outline)
        else:
            item.document = await self._parse(item, capture)
        if reference and reference.body_hash == capture.body_hash:
            return None
        document = item.document or documents.document(capture)
        redirected = item.fetch.key not in possible_keys(result.url)
        return find_wall(reference, document, result.url, self.run.policy, redirected=redirected)

    async def _parse(self, item: PageItem, capture: Capture) -> Document:
        documents, known = self.run.documents, item.fetch.known
        body = item.reply.body if item.reply and capture != known else documents.body(capture)
        is_slow = len(body) > LARGE_BYTES or b"%PDF-" in body[:1024]
        may_patch = known and capture != known and not is_slow
        if known and may_patch and (document := documents.patched(known, capture, body)):
            self.stats.inc_value("watcher/parse/patched")
            return document
        self.stats.inc_value("watcher/parse/done")
        if not is_slow:
            return documents.parse(capture, body)
        async with self._slow_parse:
            return await asyncio.to_thread(documents.parse, capture, body)
