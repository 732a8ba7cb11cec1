"""Fetches the addresses in urls.txt and parses nothing: the least that a Scrapy run can cost."""

from collections.abc import AsyncIterator
from pathlib import Path

import scrapy
from scrapy.http import Response


class BareSpider(scrapy.Spider):
    name = "bare"

    async def start(self) -> AsyncIterator[scrapy.Request]:
        for url in Path("urls.txt").read_text().split():
            yield scrapy.Request(url, self.discard)

    def discard(self, response: Response) -> None:
        pass
