from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from watcher import clock
from watcher.download.context import Refused
from watcher.download.failures import failure_of, is_retryable
from watcher.download.pace import pace_of
from watcher.records import Cause, Failure, Outcome
from watcher.urls import site_of
from watcher.utils import digest, timestamp

FIRST_BACKOFF_SECONDS = 0.5
MAX_PAUSE = timedelta(seconds=300)
"""A run waits this long when it is asked to. For a longer wait, the page fails."""
MAX_REMEMBERED_WAIT = timedelta(days=1)
LONG_WAITS_BEFORE_GIVING_UP = 5
FAILURES_BEFORE_NO_RETRIES = 10
SLOW_FAILURES_BEFORE_GIVING_UP = 40

_ASKED_TO_WAIT = Failure(Cause.RATE_LIMITED, "the site asked for a long wait (Retry-After)")


class BackoffMiddleware:
    """Retries with growing pauses, honours Retry-After, and spares a host that is down."""

    def __init__(self, crawler: Crawler) -> None:
        spider: Any = crawler.spider
        settings = crawler.settings
        self._retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
        self._statuses = set(map(int, settings.getlist("RETRY_HTTP_CODES")))
        self._stats = crawler.stats
        self._pace = pace_of(spider)
        self._failures_in_a_row: Counter[str] = Counter()
        self._long_waits_in_a_row: Counter[str] = Counter()
        memory, now = spider.run.watch.memory, clock.stamp()
        memory.retry_after = {name: at for name, at in memory.retry_after.items() if at > now}
        self._retry_after: dict[str, str] = memory.retry_after

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> None:
        """Keeps the waits that were asked for earlier, in this run or the last."""
        if not self._retry_after:
            return
        names = site_of(request.url), digest(request.url)
        if until := max(self._retry_after.get(name, "") for name in names):
            wait = datetime.fromisoformat(until) - clock.now()
            # A wait that is longer than any we keep means that the clock was set back.
            if MAX_PAUSE < wait <= MAX_REMEMBERED_WAIT:
                raise Refused.of(_ASKED_TO_WAIT)
            if wait <= MAX_PAUSE:
                await self._pace.sleep(wait.total_seconds())

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        host = site_of(request.url)
        if response.status not in self._statuses:
            self._failures_in_a_row.pop(host, None)
            self._long_waits_in_a_row.pop(host, None)
            self._pace.answered(host)
            return response
        wait = _retry_after(response) if response.status in (429, 503) else None
        if wait and wait > MAX_PAUSE.total_seconds():
            self._note_long_wait(request, wait)
            raise Refused.of(_ASKED_TO_WAIT)
        is_told_to_slow = wait is not None or response.status == 429
        if is_told_to_slow:
            self._stats.inc_value("watcher/retry/slowed")
            self._pace.back_off(host, _backoff(request) if wait is None else wait)
        retry = await self._retry(request, Failure.of_status(response.status), is_told_to_slow)
        if wait and retry is None:
            self._remember(digest(request.url), wait)
        return retry or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        is_cut_off = isinstance(exception, Refused) and exception.outcome is Outcome.NOT_REACHED
        if is_cut_off and (earlier := request.meta.get("retry_failure")):
            raise Refused.of(earlier)
        if not is_retryable(exception):
            return None
        failure = failure_of(exception)
        return await self._retry(request, failure, failure.cause is Cause.TIMEOUT)

    def _note_long_wait(self, request: Request, seconds: float) -> None:
        """The wait applies to the page. If several pages ask in a row, it applies to the host."""
        host = site_of(request.url)
        self._remember(digest(request.url), seconds)
        self._long_waits_in_a_row[host] += 1
        if self._long_waits_in_a_row[host] >= LONG_WAITS_BEFORE_GIVING_UP:
            self._remember(host, seconds)
            self._pace.give_up(host, _ASKED_TO_WAIT)

    def _remember(self, name: str, seconds: float) -> None:
        wait = timedelta(seconds=min(seconds, MAX_REMEMBERED_WAIT.total_seconds()))
        self._retry_after[name] = timestamp(clock.now() + wait)

    async def _retry(self, request: Request, failure: Failure, is_slow: bool) -> Request | None:
        host = site_of(request.url)
        tries = request.meta.get("retry_times", 0)
        retries = request.meta.get("max_retry_times", self._retries)
        if tries < retries and self._failures_in_a_row[host] < FAILURES_BEFORE_NO_RETRIES:
            self._stats.inc_value("watcher/retry/count")
            # If time runs out meanwhile, the retry is refused and this failure stands.
            with suppress(Refused):
                await self._pace.sleep(_backoff(request))
            meta = {**request.meta, "retry_times": tries + 1, "retry_failure": failure}
            return request.replace(meta=meta)
        self._failures_in_a_row[host] += 1
        if is_slow and self._failures_in_a_row[host] >= SLOW_FAILURES_BEFORE_GIVING_UP:
            self._pace.give_up(host, failure)
        return None


def _backoff(request: Request) -> float:
    return float(FIRST_BACKOFF_SECONDS * 2 ** request.meta.get("retry_times", 0))


def _retry_after(response: Response) -> float | None:
    value = (response.headers.get("Retry-After") or b"").decode("latin-1").strip()
    if value.isascii() and value.isdigit():
        return float(value)
    try:
        moment = parsedate_to_datetime(value)
    except (ValueError, OverflowError):
        return None
    return max(0, (moment.replace(tzinfo=moment.tzinfo or UTC) - clock.now()).total_seconds())
