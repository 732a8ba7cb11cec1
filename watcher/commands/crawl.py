"""`scrapy crawl`, with watcher's exit codes. Scrapy's own exits 0 whatever the spider did."""

import argparse
import logging
import sys
from pathlib import Path
from typing import Any

from scrapy.commands import crawl
from scrapy.crawler import AsyncCrawlerProcess

from watcher.api.engine import WatchCrawl
from watcher.api.scrapyd_jobs import FEEDS, JobResult, join_arguments, project_folder, save_result
from watcher.errors import WatcherError
from watcher.records import Summary
from watcher.report.safety import printable
from watcher.report.text import has_news, summary_text
from watcher.spiders.arguments import is_on
from watcher.spiders.watch import WatchSpider

logger = logging.getLogger(__name__)


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        super().process_options(args, opts)
        if "_job" in opts.spargs and self.settings is not None:
            # Under scrapyd the log is all that a person sees of a job.
            self.settings.set("LOG_LEVEL", "INFO", priority="spider")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if args != [WatchSpider.name]:
            super().run(args, opts)
            return
        assert self.settings is not None
        job = opts.spargs.get("_job")
        served = project_folder(self.settings.getdict("FEEDS"), job) if job else None
        result = self._run_watch(join_arguments(opts.spargs), served)
        self.exitcode = result.exit_code
        if served:
            try:
                save_result(served, job, result)
            except WatcherError as error:
                self.exitcode = self._refuse(error).exit_code

    def _run_watch(self, arguments: dict[str, Any], served: Path | None) -> JobResult:
        process = self.crawler_process
        assert isinstance(process, AsyncCrawlerProcess)
        if served:
            arguments = {**arguments, "_feed_root": served / FEEDS}
        try:
            fail_on_change, quiet = is_on(arguments, "fail_on_change"), is_on(arguments, "quiet")
            watch_crawl = WatchCrawl(process, process.create_crawler(WatchSpider), arguments)
            process.start()
            summary = watch_crawl.summary()
        except WatcherError as error:
            return self._refuse(error)
        if "_job" not in arguments and (has_news(summary) or not quiet):
            _print(summary, exports_to_stdout="stdout:" in process.settings.getdict("FEEDS"))
        return JobResult(summary.exit_code(fail_on_change), summary.error, summary)

    def _refuse(self, error: WatcherError) -> JobResult:
        print(printable(str(error)), file=sys.stderr)
        if self.settings is not None and self.settings.get("LOG_FILE"):
            logger.error("%s", error)
        return JobResult(error.exit_code, str(error), None)


def _print(summary: Summary, *, exports_to_stdout: bool) -> None:
    has_data = summary.pages_ok or summary.changes
    stream = sys.stdout if has_data and not exports_to_stdout else sys.stderr
    encoding = stream.encoding or "utf-8"
    stream.write(summary_text(summary).encode(encoding, "replace").decode(encoding))
