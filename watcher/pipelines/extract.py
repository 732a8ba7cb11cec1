from __future__ import annotations

import asyncio
import logging

from scrapy.crawler import Crawler

from watcher.errors import UnreadableError
from watcher.history.documents import SLOW_TO_PARSE_BYTES
from watcher.items import PageItem
from watcher.pipelines.base import RunPipeline
from watcher.records import Capture, Cause, Document, Failure, FetchResult, Outcome

logger = logging.getLogger(__name__)


class ExtractPipeline(RunPipeline):
    """Parses a body into labelled blocks, unless it, or nearly it, has been parsed before."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        # Several at once would be no quicker, and would starve the other watches of the process.
        self._slow_parse = asyncio.Lock()

    async def process_item(self, item: PageItem) -> PageItem:
        capture = item.look.capture
        if capture is None or item.fetch.for_target:
            return item
        item.look.outline = self.reader.cached_outline(capture)
        if item.look.outline:
            self.crawler.stats.inc_value("watcher/parse/spared")
            return item
        try:
            item.document = await self._read(capture, item)
        except UnreadableError as error:
            self._refuse(item, str(error))
        except Exception as error:
            # The other pages are still recorded, but the run does not end as a success.
            logger.exception("Could not read %s", capture.url)
            self.run.blame(error)
            self._refuse(item, f"watcher failed while reading it ({type(error).__name__})")
        return item

    async def _read(self, capture: Capture, item: PageItem) -> Document:
        body, known = item.fresh.body if item.fresh else None, item.fetch.known
        if body and (len(body) > SLOW_TO_PARSE_BYTES or b"%PDF-" in body[:1024]):
            self.crawler.stats.inc_value("watcher/parse/done")
            async with self._slow_parse:
                return await asyncio.to_thread(self.reader.parse, capture, body)
        if body and known and (document := self.reader.retouch(known, capture, body)):
            self.crawler.stats.inc_value("watcher/parse/retouched")
            return document
        self.crawler.stats.inc_value("watcher/parse/done")
        return self.reader.parse(capture, body)

    @staticmethod
    def _refuse(item: PageItem, reason: str) -> None:
        failure = Failure(Cause.UNREADABLE, reason)
        item.look, item.fresh = FetchResult(Outcome.FAILED, item.fetch.url, failure), None
