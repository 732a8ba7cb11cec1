"""`scrapy crawl`, with watcher's exit codes. Scrapy's own exits 0 whatever the spider did."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from watcher.api.engine import crawl_watch
from watcher.errors import WatcherError
from watcher.report.text import printable, summary_text
from watcher.spiders.arguments import is_on
from watcher.spiders.watch import WatchSpider


class Command(crawl.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != [WatchSpider.name]:
            super().run(args, opts)
            return
        try:
            self._run_watch(opts.spargs)
        except WatcherError as error:
            print(printable(str(error)), file=sys.stderr)
            self.exitcode = error.exit_code

    def _run_watch(self, arguments: dict[str, Any]) -> None:
        process = self.crawler_process
        assert isinstance(process, AsyncCrawlerProcess)
        fail_on_change, quiet = is_on(arguments, "fail_on_change"), is_on(arguments, "quiet")
        crawled = crawl_watch(process, self._create_crawler(WatchSpider), arguments)
        process.start()
        summary = crawled.summary()
        self.exitcode = summary.exit_code(fail_on_change)
        if summary.changes or summary.error or not quiet:
            exports_to_stdout = "stdout:" in process.settings.getdict("FEEDS")
            stream = (
                sys.stderr
                if exports_to_stdout or not (summary.pages_ok or summary.changes)
                else sys.stdout
            )
            encoding = stream.encoding or "utf-8"
            stream.write(summary_text(summary).encode(encoding, "replace").decode(encoding))
