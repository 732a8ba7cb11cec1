"""Fetching the frames and main pictures of a page. They are no pages, so they skip the cap."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from msgspec import structs
from scrapy import Request
from scrapy.crawler import Crawler

from watcher.content.formats import is_raster
from watcher.download.context import META_KEY, Refused
from watcher.download.failures import failure_of
from watcher.errors import UnreadableError
from watcher.file_types import is_picture_type
from watcher.noise.main_pictures import is_large
from watcher.records import (
    Capture,
    Document,
    Embed,
    Failure,
    Fetch,
    Outcome,
    Reply,
    Resource,
    Role,
    Source,
    outline_of,
)
from watcher.run.fetches import trusted_last_modified
from watcher.run.run import Run
from watcher.spiders.requests import page_context, reply_of
from watcher.urls import page_key, site_of
from watcher.verdicts.compare import find_wall
from watcher.verdicts.loader import embed_key

MAX_EMBEDDED = 20
_REPLIES_KEPT = 16

Parse = Callable[[Capture, bytes], Awaitable[Document]]


class EmbeddedFetcher:
    def __init__(self, crawler: Crawler, run: Run, parse: Parse) -> None:
        self._crawler, self._run, self._parse = crawler, run, parse
        self._recent: OrderedDict[str, asyncio.Future[Reply]] = OrderedDict()
        """Many pages may show one frame."""
        self._has_told_of_host = False

    async def fetch(
        self, fetch: Fetch, capture: Capture, embeds: Sequence[Embed]
    ) -> dict[Resource, bytes]:
        """With the frames within frames. Raises Refused if one that was read before fails."""
        found: dict[Resource, bytes] = {}
        waiting = [each for each in embeds if self._is_wanted(each.url, capture)]
        self._tell_of_other_hosts(fetch, capture, [e for e in embeds if e not in waiting])
        read = (r for each in (fetch.known, fetch.reference) if each for r in each.embedded)
        shown = {embed.url for embed in embeds}
        # One whose address is gone may be the same frame with a new token.
        earlier = {r.url if r.url in shown else embed_key(r.url): r for r in read}
        for number, embed in enumerate(waiting):
            if number == MAX_EMBEDDED:
                self._warn(f"{capture.url} shows over {MAX_EMBEDDED} frames and pictures; the rest")
                break
            known = earlier.get(embed.url) or earlier.get(embed_key(embed.url))
            try:
                resource, body, inner = await self._read(embed, fetch, capture, known)
                if embed.role is Role.PICTURE and not _is_content(resource, body, known):
                    continue
            except Refused as error:
                self._failed(embed, error, was_read=known is not None)
                continue
            found[resource] = body
            waiting += (e for e in inner if e not in waiting and self._is_wanted(e.url, capture))
        return found

    def _tell_of_other_hosts(self, fetch: Fetch, page: Capture, left_out: list[Embed]) -> None:
        """When a page first shows a main picture from one, and of one page in a run."""
        assert self._run.site
        is_excluded = self._run.site.scope.rules.excluded
        pictures = [e.url for e in left_out if e.role is Role.PICTURE and not is_excluded(e.url)]
        if not pictures or self._has_told_of_host:
            return
        before = fetch.known and self._run.documents.cached_outline(fetch.known.bare)
        sites = {site_of(page.url), *(site_of(e.url) for e in (before.embeds if before else ()))}
        if new := next((url for url in pictures if site_of(url) not in sites), None):
            self._has_told_of_host = True
            self._run.warnings.append(
                f"The main picture of {page.url} is on another host, so it is not compared; "
                f"to compare it, add {urlsplit(new).netloc.rpartition('@')[2]} to allowed_hosts."
            )

    def _is_wanted(self, url: str, page: Capture) -> bool:
        assert self._run.site
        rules = self._run.site.scope.rules
        is_ours = site_of(url) == site_of(page.url) or rules.on_site(url)
        return is_ours and not rules.excluded(url) and url != page.url

    async def _read(
        self, embed: Embed, fetch: Fetch, page: Capture, known: Resource | None
    ) -> tuple[Resource, bytes, Sequence[Embed]]:
        kept = fetch.known.embedded if fetch.known else ()
        last = next((each for each in kept if each.url == each.final_url == embed.url), None)
        validators = fetch.validators_for(last) if last else {}
        reply = await self._reply(embed, fetch, page, validators)
        if last and validators and reply.status == 304 and not reply.redirects:
            return last, self._run.documents.body(page.part(last)), ()
        is_gone = reply.status in (404, 410)
        if reply.status != 200 and not is_gone:
            raise Refused.of(Failure.of_status(reply.status))
        # One that is missing is kept as empty, so that its coming and going are told.
        body = b"" if is_gone or reply.is_download else reply.body
        content_type = reply.header("content-type") or "" if body else ""
        body_hash = hashlib.sha256(body).hexdigest()
        resource = Resource(embed.role, embed.url, reply.url, content_type, body_hash)
        if embed.role is Role.PICTURE and body:
            resource = _as_picture(resource, reply)
        documents, part = self._run.documents, page.part(resource)
        if (outline := documents.cached_outline(part)) is None:
            try:
                document = await self._parse(part, body)
            except UnreadableError as error:
                raise Refused(Outcome.FAILED, str(error)) from None
            outline = outline_of(document)
            self._run.writer.add_reading(documents.key(part), outline, document)
        if known and known.body_hash != body_hash and body:
            document, policy = documents.document(part), self._run.policy
            redirected = page_key(reply.url) != page_key(known.final_url)
            if wall := find_wall(
                page.part(known), document, part.url, policy, redirected=redirected
            ):
                raise Refused.of(wall)
        return resource, body, outline.embeds

    async def _reply(
        self, embed: Embed, fetch: Fetch, page: Capture, validators: dict[str, bytes]
    ) -> Reply:
        if fetch.repeat or validators:
            return await self._download(embed, fetch, page, validators)
        reply = self._recent.pop(embed.url, None)
        reply = self._recent[embed.url] = reply or asyncio.ensure_future(
            self._download(embed, fetch, page, {})
        )
        if len(self._recent) > _REPLIES_KEPT:
            self._recent.popitem(last=False)
        return await reply

    async def _download(
        self, embed: Embed, fetch: Fetch, page: Capture, validators: dict[str, bytes]
    ) -> Reply:
        assert self._run.site
        headers = self._run.site.scope.headers_for(embed.url)
        own = Fetch(page_key(embed.url), embed.url, fetch.request, headers=headers)
        context = replace(
            page_context(self._run, own), may_follow=lambda url: self._is_wanted(url, page)
        )
        if embed.role is Role.PICTURE:
            context = replace(context, is_page=False, must_render=None)
        asked = {"Cache-Control": b"no-cache"} if fetch.repeat else validators
        request = Request(embed.url, headers=asked, meta={META_KEY: context})
        try:
            return reply_of(await self._crawler.engine.download_async(request), self._run.secrets)
        except Refused:
            raise
        except Exception as error:
            raise Refused.of(failure_of(error)) from None

    def _failed(self, embed: Embed, error: Refused, *, was_read: bool) -> None:
        if error.outcome is Outcome.NOT_REACHED:
            raise error.copy()
        redirect = f"redirects to {error.url}" if error.outcome is Outcome.REDIRECTED else ""
        reason = redirect or str(error)
        if was_read:
            failure = replace(failure_of(error), reason=f"its {embed.role} {embed.url}: {reason}")
            raise Refused.of(failure)
        if not redirect:
            self._warn(f"The {embed.role} {embed.url} ({reason}) and any like it")

    def _warn(self, subject: str) -> None:
        """Once in a run."""
        ending = " could not be read, and will not be compared."
        if not any(each.endswith(ending) for each in self._run.warnings):
            self._run.warnings.append(subject + ending)


def _as_picture(resource: Resource, reply: Reply) -> Resource:
    """With what a conditional request needs. Raises Refused for an error page."""
    source = Source(reply.body, reply.url, resource.content_type)
    if not (is_raster(source) or is_picture_type(resource.content_type)):
        raise Refused(Outcome.FAILED, "is not a picture that watcher can read")
    etag, last_modified = reply.header("etag"), trusted_last_modified(reply)
    return structs.replace(resource, etag=etag, last_modified=last_modified)


def _is_content(picture: Resource, body: bytes, known: Resource | None) -> bool:
    """Markup need not give a picture's size, so it may turn out to be an icon."""
    was_content = known and known.content_type
    if was_content or not is_raster(Source(body, picture.url, picture.content_type)):
        return True
    from watcher.content.documents.pictures import size_of

    return is_large(*size_of(body))
