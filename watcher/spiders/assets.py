"""Fetching the styles, pictures and fonts of versions, once the run's changes have been told."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from selectolax.lexbor import LexborHTMLParser

from watcher import clock
from watcher.content.assets import Asset, Kind, in_page, in_sheet
from watcher.content.formats import decode
from watcher.content.html.parsing import check_nesting, with_shadow_roots
from watcher.content.html.shell import is_html
from watcher.discovery.scope import SiteScope
from watcher.download.context import META_KEY, Context, Refused
from watcher.download.failures import failure_of
from watcher.download.pace import pace_of
from watcher.errors import UnreadableError, describe_error
from watcher.records import Capture, Cause, Failure, Reply, Resource, Role, Source
from watcher.run.run import Run, traceback_lines
from watcher.spiders.requests import plain_context, reply_of
from watcher.store import assets, captures, resources
from watcher.urls import site_of
from watcher.utils import count

MAX_ASSETS = 500
MAX_ASSET_BYTES = 10 * 2**20
MAX_PAGE_BYTES = 50 * 2**20
MAX_SECONDS = 600
TIMEOUTS_BEFORE_GIVING_UP = 3
_AT_ONCE = 8
_TEMPORARY = (Cause.CONNECTION, Cause.TLS, Cause.TIMEOUT, Cause.RATE_LIMITED, Cause.HTTP_ERROR)


@dataclass(frozen=True)
class _Kept:
    resource: Resource
    size: int
    inner: list[Asset]


class AssetKeeper:
    """What a run has no time for, or a host fails to serve, is left to the next."""

    def __init__(
        self,
        crawler: Crawler,
        run: Run,
        scope: SiteScope | None,
        in_thread: Callable[..., Awaitable[Any]],
    ) -> None:
        self._crawler, self._run, self._scope, self._in_thread = crawler, run, scope, in_thread
        self._pace = pace_of(crawler.spider)
        self._seen: dict[str, _Kept | None] = {}
        self._unsaved: dict[str, bytes] = {}
        self._timeouts: Counter[str] = Counter()
        self._may_come_back: set[str] = set()

    async def keep_all(self) -> list[str]:
        """Returns warnings."""
        run = self._run
        waiting = await self._in_thread(assets.lacking, run.store, run.watch.id, run.number)
        self._deadline, warnings = monotonic() + MAX_SECONDS, []
        for done, capture_id in enumerate(waiting):
            try:
                is_done = self._has_time() and await self._keep(capture_id)
            except Exception as error:
                # What this version fetched may not be stored, so the next ones must not rely on it.
                self._seen.clear()
                run.log += traceback_lines(error)
                warnings = [f"The assets of a version were not kept: {describe_error(error)}"]
                continue
            if not is_done:
                left = count(len(waiting) - done, "version")
                late = f"There was no time to keep the assets of {left}; the next run goes on."
                return [*warnings, late]
        return warnings

    def _has_time(self) -> bool:
        return not self._pace.halted and monotonic() < self._deadline

    async def _keep(self, capture_id: int) -> bool:
        """Returns whether there was time to ask for all of them."""
        page, waiting, earlier = await self._in_thread(self._read, capture_id)
        found: dict[str, _Kept | None] = {}
        size = 0
        while waiting and self._has_time():
            room = min(_AT_ONCE, MAX_ASSETS - len(found))
            if not room or size >= MAX_PAGE_BYTES:
                limits = f"{MAX_ASSETS} assets or {MAX_PAGE_BYTES >> 20} MB"
                self._run.add_to_log("warning", f"Only the first {limits} were kept.", page.url)
                break
            batch: dict[str, Kind] = {}
            for kind, url in sorted(waiting, key=lambda each: each[0]):
                if len(batch) < room:
                    batch.setdefault(url, kind)
            replies = (self._get(kind, url, page, earlier.get(url)) for url, kind in batch.items())
            for url, kept in zip(batch, await asyncio.gather(*replies), strict=True):
                found[url] = kept
                size += kept.size if kept else 0
                waiting += kept.inner if kept else ()
            waiting = [each for each in waiting if each[1] not in found]
        is_done, run = self._has_time(), self._run
        rows = [kept.resource for url, kept in found.items() if kept and url not in earlier]
        bodies, self._unsaved = self._unsaved, {}
        await self._in_thread(resources.add_later, run.store, run.watch.id, page.id, rows, bodies)
        if is_done:
            has_failed = not self._may_come_back.isdisjoint(found)
            await self._in_thread(assets.record_try, run.store, page.id, clock.stamp(), has_failed)
        return is_done

    def _read(self, capture_id: int) -> tuple[Capture, list[Asset], dict[str, Resource]]:
        """The capture, what it and its frames ask for, and what it has already."""
        store, wanted = self._run.store, []
        page = captures.get(store, capture_id)
        for part in (page, *(page.part(r) for r in page.embedded if r.role is Role.FRAME)):
            source = Source(captures.body(store, part.body_hash), part.url, part.content_type)
            if is_html(source):
                with suppress(UnreadableError):
                    check_nesting(html := decode(source)[0])
                    wanted += in_page(LexborHTMLParser(with_shadow_roots(html)), part.url)
        stored = resources.of_capture(store, capture_id)
        return page, wanted, {r.url: r for r in stored if r.role in (Role.ASSET, Role.PICTURE)}

    async def _get(
        self, kind: Kind, url: str, page: Capture, earlier: Resource | None
    ) -> _Kept | None:
        if earlier:
            body = await self._in_thread(captures.body, self._run.store, earlier.body_hash)
            return await asyncio.to_thread(_kept, kind, earlier, body)
        if url not in self._seen:
            try:
                reply = await self._download(kind, url, page)
            except Exception as error:
                failure = failure_of(error)
                self._timeouts[site_of(url)] += failure.cause is Cause.TIMEOUT
                if failure.cause in _TEMPORARY:
                    self._may_come_back.add(url)
                self._run.add_to_log("info", f"Asset not kept: {failure.reason}.", url)
                self._seen[url] = None
            else:
                body_hash = hashlib.sha256(reply.body).hexdigest()
                content_type = reply.header("content-type") or ""
                resource = Resource(Role.ASSET, url, reply.url, content_type, body_hash)
                self._unsaved[body_hash] = reply.body
                self._seen[url] = await asyncio.to_thread(_kept, kind, resource, reply.body)
        return self._seen[url]

    async def _download(self, kind: Kind, url: str, page: Capture) -> Reply:
        if self._timeouts[site_of(url)] >= TIMEOUTS_BEFORE_GIVING_UP:
            raise Refused.of(Failure(Cause.TIMEOUT, "its host does not answer"))
        context = self._own_context(url, page)
        meta: dict[str, Any] = {"download_maxsize": MAX_ASSET_BYTES}
        if context is None:
            context = Context(url, proxy=self._run.secrets.proxy())
            meta["max_retry_times"] = 0
        context = replace(context, gets_cookies=lambda to: bool(self._own_context(to, page)))
        headers = {"Accept": "text/css,*/*;q=0.1" if kind is Kind.SHEET else "*/*"}
        request = Request(url, headers=headers, meta={META_KEY: context, **meta})
        reply = reply_of(await self._crawler.engine.download_async(request), self._run.secrets)
        if reply.status != 200:
            raise Refused.of(Failure.of_status(reply.status))
        if len(reply.body) > MAX_ASSET_BYTES:
            raise Refused.of(Failure(Cause.UNREADABLE, "it inflates past the limit on size"))
        if reply.body[:100].lstrip().lower().startswith((b"<!doctype html", b"<html")):
            raise Refused.of(Failure(Cause.UNREADABLE, "a web page came in its place"))
        return reply

    def _own_context(self, url: str, page: Capture) -> Context | None:
        """None for a host that gets neither the watch's headers nor its cookies."""
        run, is_same_site = self._run, site_of(url) == site_of(page.url)
        for value in run.targets.sharing.get(page.request, ()):
            if site_of(url) == site_of(value.url):
                return plain_context(run, url, value.headers, value.target.url)
        if self._scope and (is_same_site or self._scope.rules.on_site(url)):
            return plain_context(run, url, self._scope.headers_for(url))
        return plain_context(run, url, {}) if is_same_site else None


def _kept(kind: Kind, resource: Resource, body: bytes) -> _Kept:
    source = Source(body, resource.final_url, resource.content_type)
    inner = in_sheet(decode(source)[0], source.url) if kind is Kind.SHEET else []
    return _Kept(resource, len(body), inner)
