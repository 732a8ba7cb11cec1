from __future__ import annotations

from collections import Counter
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from watcher.middlewares.failures import TIMED_OUT, is_passing, reason_for
from watcher.middlewares.pace import pace_of
from watcher.runs import clock
from watcher.urls import site_of

RETRY_STATUSES = frozenset((408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524))
FIRST_BACKOFF_SECONDS = 0.5
MAX_RETRY_AFTER_SECONDS = 300
FAILURES_BEFORE_NO_RETRIES = 10
SLOW_FAILURES_BEFORE_GIVING_UP = 40


class BackoffMiddleware:
    """Retries with growing pauses, honours Retry-After, and spares a host that is down."""

    def __init__(self, crawler: Crawler) -> None:
        self._retries = crawler.settings.getint("RETRY_TIMES")
        self._stats = crawler.stats
        self._pace = pace_of(crawler.spider)
        self._failures_in_a_row: Counter[str] = Counter()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        host = site_of(request.url)
        if response.status not in RETRY_STATUSES:
            self._failures_in_a_row.pop(host, None)
            self._pace.answered(host)
            return response
        wait = _retry_after(response) if response.status in (429, 503) else None
        if wait and wait > MAX_RETRY_AFTER_SECONDS:
            self._pace.give_up(host, f"HTTP {response.status}, asking for a wait of {wait:.0f} s")
            return response
        is_told_to_slow = wait is not None or response.status == 429
        if is_told_to_slow:
            self._stats.inc_value("watcher/retry/slowed")
            self._pace.back_off(host, _backoff(request) if wait is None else wait)
        return await self._retry(request, f"HTTP {response.status}", is_told_to_slow) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not is_passing(exception):
            return None
        reason = reason_for(exception)
        return await self._retry(request, reason, reason == TIMED_OUT)

    async def _retry(self, request: Request, reason: str, is_slow: bool) -> Request | None:
        host = site_of(request.url)
        tries = request.meta.get("retry_times", 0)
        if tries < self._retries and self._failures_in_a_row[host] < FAILURES_BEFORE_NO_RETRIES:
            self._stats.inc_value("watcher/retry/count")
            await self._pace.sleep(_backoff(request))
            return request.replace(meta={**request.meta, "retry_times": tries + 1})
        self._failures_in_a_row[host] += 1
        if is_slow and self._failures_in_a_row[host] >= SLOW_FAILURES_BEFORE_GIVING_UP:
            self._pace.give_up(host, reason)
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
