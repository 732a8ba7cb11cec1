"""Runs a one-page watch without Scrapy's engine, which costs more to build than such a run does.

The spider, middlewares, download handler, pipelines and extensions are the usual ones, in their
usual order. Only watcher's own settings are supported: a user's components get Scrapy's crawler.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from inspect import iscoroutine, signature
from typing import Any, Self, TypeVar, cast

from scrapy import Request, Spider, signals
from scrapy.core.downloader import Slot
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.misc import build_from_crawler, load_object
from twisted.python.failure import Failure

from watcher.download.handler import PoliteHandler

logger = logging.getLogger(__name__)

T = TypeVar("T")

_COMPONENT_SETTINGS = ("EXTENSIONS_BASE", "DOWNLOADER_MIDDLEWARES_BASE", "ITEM_PIPELINES_BASE")
_load = cache(load_object)


class SmallCrawler:
    """Has the parts of a Crawler and of its engine that watcher's components use."""

    spider: Spider | None = None
    downloader: "_Downloader"

    def __init__(self, spidercls: type[Spider], settings: Mapping[str, Any]) -> None:
        self.spidercls = spidercls
        self.settings = _OwnSettings(settings)
        self.signals = _Signals()
        self.stats = _NoStats()
        self.crawling = self.running = False
        self._tasks: set[asyncio.Task[Any]] = set()

    @property
    def engine(self) -> Self:
        return self

    async def crawl_async(self, **arguments: Any) -> None:
        crawler = cast(Crawler, self)
        spider = self.spider = self.spidercls.from_crawler(crawler, **arguments)
        _extensions, middlewares, self._pipelines = (
            list(_components(crawler, self.settings[name])) for name in _COMPONENT_SETTINGS
        )
        self.downloader = _Downloader(crawler, middlewares)
        self.signals.send_catch_log(signals.spider_opened, spider=spider)
        self.crawling = self.running = True
        self._starting = self._add_task(self._start(spider))
        while self._tasks:
            await asyncio.wait(self._tasks)
        reason = "finished" if self.running else "shutdown"
        await self.signals.send_catch_log_async(signals.spider_closed, spider=spider, reason=reason)
        self.crawling = self.running = False
        self.spider = None
        await self.downloader.handler.close()

    async def stop_async(self) -> None:
        """The spider sees that the engine has stopped, and gives up its downloads."""
        self.crawling = self.running = False
        self._starting.cancel()

    async def download_async(self, request: Request) -> Response:
        return await self._add_task(self.downloader.fetch(request))

    def get_downloader_middleware(self, cls: type[T]) -> T | None:
        return next((each for each in self.downloader.middlewares if isinstance(each, cls)), None)

    def _add_task(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """The spider is closed once the last of these has ended."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _start(self, spider: Spider) -> None:
        try:
            async for request in spider.start():
                self._add_task(self._scrape(request))
        except Exception:
            self._report(signals.spider_error)

    async def _scrape(self, request: Any) -> None:
        try:
            try:
                response = await self.downloader.fetch(request)
            except Exception:
                failure = _current_failure()
                failure.request = request
                items = request.errback(failure)
            else:
                items = request.callback(response, **request.cb_kwargs)
            for item in items:
                await self._process(item)
        except Exception:
            self._report(signals.spider_error)

    async def _process(self, item: Any) -> None:
        try:
            for pipeline in self._pipelines:
                item = await _result(pipeline.process_item(item))
        except DropItem as dropped:
            self.signals.send_catch_log(signals.item_dropped, item=item, exception=dropped)
        except Exception:
            self._report(signals.item_error)
        else:
            self.signals.send_catch_log(signals.item_scraped, item=item)

    def _report(self, signal: object) -> None:
        logger.exception("The crawl failed")
        self.signals.send_catch_log(signal, failure=_current_failure())


class _Downloader:
    """It needs no queues, as the handler keeps each slot's concurrency and the host's delay."""

    def __init__(self, crawler: Crawler, middlewares: list[Any]) -> None:
        concurrency = crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self.slots: dict[str, Slot] = defaultdict(lambda: Slot(concurrency, delay=0))
        self.middlewares = middlewares
        self.handler = PoliteHandler(crawler)
        self._on_request = _methods(middlewares, "process_request")
        self._on_exception = _methods(reversed(middlewares), "process_exception")
        self._on_response = _methods(reversed(middlewares), "process_response")

    def get_slot_key(self, request: Request) -> str:
        return request.meta.get("download_slot") or urlparse_cached(request).hostname or ""

    async def fetch(self, request: Request) -> Response:
        """Also makes the requests that the middlewares ask for, such as redirects and retries."""
        while isinstance(result := await self._fetch_once(request), Request):
            request = result
        result.request = result.request or request
        return result

    async def _fetch_once(self, request: Request) -> Request | Response:
        try:
            if not (result := await _first_answer(self._on_request, request)):
                request.meta["download_slot"] = self.get_slot_key(request)
                result = await self.handler.download_request(request)
        except Exception as error:
            if not (result := await _first_answer(self._on_exception, request, error)):
                raise
        for method in self._on_response:
            if isinstance(result, Response):
                result = await _result(method(request, result))
        return cast(Request | Response, result)


class _Signals:
    """As with Scrapy's, a receiver gets the arguments that it names, and its error is logged."""

    def __init__(self) -> None:
        self._receivers: dict[object, list[Any]] = defaultdict(list)

    def connect(self, receiver: Callable[..., Any], signal: object) -> None:
        self._receivers[signal].append(receiver)

    def send_catch_log(self, signal: object, **arguments: object) -> list[tuple[Any, Any]]:
        results = []
        for receiver in self._receivers[signal]:
            names = _parameters(getattr(receiver, "__func__", receiver)) & arguments.keys()
            try:
                results.append((receiver, receiver(**{name: arguments[name] for name in names})))
            except Exception:
                logger.exception("A signal's receiver failed")
        return results

    async def send_catch_log_async(self, signal: object, **arguments: object) -> None:
        results = (result for _, result in self.send_catch_log(signal, **arguments))
        for result in await asyncio.gather(*filter(iscoroutine, results), return_exceptions=True):
            if isinstance(result, Exception):
                logger.error("A signal's receiver failed", exc_info=result)


@cache
def _parameters(function: Callable[..., Any]) -> set[str]:
    return set(signature(function).parameters)


class _OwnSettings(BaseSettings):
    """What a run sets, laid over the settings that all runs share."""

    def __init__(self, shared: Mapping[str, Any]) -> None:
        super().__init__({name: dict(shared[name]) for name in _COMPONENT_SETTINGS})
        self._shared = shared

    def __getitem__(self, name: str) -> Any:
        return super().__getitem__(name) if name in self else self._shared.get(name)


class _NoStats:
    def inc_value(self, key: str, value: object = None) -> None:
        pass

    set_value = inc_value


def _current_failure() -> Any:
    return cast(Any, Failure)()


def _components(crawler: Crawler, orders: dict[Any, int]) -> Iterator[Any]:
    for path in sorted(orders, key=orders.__getitem__):
        with suppress(NotConfigured):
            yield build_from_crawler(_load(path), crawler)


def _methods(components: Iterable[Any], name: str) -> list[Callable[..., Any]]:
    return [getattr(each, name) for each in components if hasattr(each, name)]


async def _first_answer(methods: list[Callable[..., Any]], *arguments: object) -> Any:
    for method in methods:
        if answer := await _result(method(*arguments)):
            return answer
    return None


async def _result(value: Any) -> Any:
    return await value if iscoroutine(value) else value
