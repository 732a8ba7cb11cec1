"""Answers a run's requests from one side of a comparison, as if it were at the watch's address."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, cast
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.gz import gunzip, gzip_magic_number

from watcher.config.credentials import address_of, shown_url
from watcher.config.redaction import edit_body
from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.discovery.robots import Robots
from watcher.discovery.sides import Alias, prefix_of
from watcher.download.context import META_KEY, BadRedirect, Context, context_of
from watcher.download.folder import Folder
from watcher.urls import origin_of, page_key, resolve, site_of

_IS_MAPPED = "watcher_is_mapped"
_MOST_HOPS = 4
_TEXT_TYPE = re.compile(rb"^$|^text/|html|[/+](xml|json)|javascript", re.I)
_SITEMAP_LINE = re.compile(rb"^\s*sitemap\s*:.*", re.I | re.M)
# One side's validators say nothing of the other's pages.
_NOT_SENT = ("If-None-Match", "If-Modified-Since")


@dataclass(frozen=True, kw_only=True)
class Side:
    """One of `url` and `folder` is set. So is one of the other side's two."""

    url: str | None
    """With its login."""
    folder: str | None
    headers: dict[str, str]
    shared: str
    """The start address under which both sides are read."""
    other_url: str | None
    other_folder: str | None
    robots_file: str
    """Where the first side leaves its robots.txt for the second."""
    served_robots_file: str
    """Where this side leaves its robots.txt as it was served, to be compared."""


class SideMiddleware:
    """Each request is made again for the side's own address, so that cookies, headers, the proxy
    and the address guard all see where it really goes."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._side: Side = cast(Any, crawler.spider).side
        side = self._side
        self._folder = Folder(side.folder) if side.folder else None
        self._secrets = Secrets(Settings(url=side.url, headers=side.headers), os.environ)
        self._alias = Alias(address_of(side.url or side.shared), side.shared)
        self._other = Alias(side.other_url or side.shared, side.shared)
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def process_request(self, request: Request) -> Response | None:
        if request.meta.get(_IS_MAPPED):
            return None
        is_ours = site_of(request.url) == site_of(self._side.shared)
        is_robots = is_ours and urlsplit(request.url).path == "/robots.txt"
        if self._folder and is_ours:
            prefix = prefix_of(self._side.shared)
            response = self._folder.answer(request.url, prefix, self._max_bytes)
        else:
            url = self._alias.own_url(request.url)
            response = await self._download(
                request, f"{origin_of(url)}/robots.txt" if is_robots else url
            )
        response = self._as_shared(response, request.url)
        return self._robots(response) if is_robots else response

    async def _download(self, request: Request, url: str) -> Response:
        # The inner request has the retries.
        request.meta["max_retry_times"] = 0
        for _ in range(_MOST_HOPS):
            response = await self._crawler.engine.download_async(self._inner(request, url))
            if not (again := self._next_url(request, response)):
                break
            url = again
        return response

    def _next_url(self, request: Request, response: Response) -> str | None:
        """Where to ask again, for an answer that would mislead under the shared address."""
        url, own, to = response.url, self._alias.own, _location(response)
        if site_of(url) != site_of(own):
            return None
        if response.status == 404 and not context_of(request).is_page:
            # Sitemaps and scripts often lie outside the site's folder.
            outside = origin_of(url) + request.url.removeprefix(origin_of(request.url))
            return outside if outside != url else None
        if to is None:
            return None
        is_start = page_key(request.url) == page_key(self._side.shared)
        if site_of(to) != site_of(own):
            if is_start:
                raise BadRedirect(f"redirects to another site, {shown_url(to.partition('?')[0])}")
            return None
        if is_start:
            # The site may prefer https or www.
            self._alias = Alias(origin_of(to) + own.removeprefix(origin_of(own)), self._side.shared)
        leads_back = urlsplit(self._alias.shared_text(to))[2:] == urlsplit(request.url)[2:]
        is_seen_by_the_run = self._alias.is_same and origin_of(to) != origin_of(request.url)
        # A folder cannot show that its host will drop the ending.
        drops_ending = self._side.other_folder and url == f"{to}.html"
        return to if drops_ending or (leads_back and not is_seen_by_the_run) else None

    def _inner(self, request: Request, url: str) -> Request:
        outer, own, secrets = context_of(request), self._alias.own, self._secrets
        headers = {k.lower(): v for k, v in outer.headers.items() if k.lower() != "cookie"}
        is_downgrade = own.startswith("https:") and url.startswith("http:")
        if site_of(url) == site_of(own) and not is_downgrade:
            headers |= {name.lower(): secrets.fill(v) for name, v in self._side.headers.items()}
            if login := secrets.authorization(self._side.url or ""):
                headers.setdefault("authorization", login)
        context: Context = replace(
            outer, url=url, headers=headers, must_render=None, fill_url=secrets.fill_url
        )
        meta = {
            META_KEY: context,
            "cookiejar": request.meta.get("cookiejar"),
            **dict.fromkeys((_IS_MAPPED, "dont_redirect", "dont_obey_robotstxt"), True),
        }
        inner = request.replace(url=url, meta=meta, cb_kwargs={})
        for name in _NOT_SENT:
            inner.headers.pop(name, None)
        return inner

    def _as_shared(self, response: Response, url: str) -> Response:
        headers, body = response.headers.copy(), response.body
        if to := _location(response):
            headers["Location"] = to
        for name in ("Location", "Refresh", "Link"):
            if values := headers.getlist(name):
                headers.setlist(name, list(map(self._shared_bytes, values)))
        headers.pop("Set-Cookie", None)
        if url.endswith(".xml.gz") and gzip_magic_number(response):
            body = self._shared_bytes(gunzip(body, max_size=self._max_bytes))
        elif _TEXT_TYPE.search(headers.get("Content-Type") or b""):
            body = self._shared_bytes(body)
        return Response(url, response.status, headers, body, response.flags)

    def _shared_bytes(self, data: bytes) -> bytes:
        """Both sides' hosts are replaced on both sides, so that equal text stays equal."""
        on_one_host = site_of(self._alias.own) == site_of(self._other.own)

        def edit(text: str) -> str:
            return self._other.shared_text(self._alias.shared_text(text), is_own=on_one_host)

        return edit_body(self._secrets.redact(data), edit)

    def _robots(self, response: Response) -> Response:
        """A staging site often bars everything, or locks the file away. Then A's rules hold."""
        kept, body = Path(self._side.robots_file), response.body * (response.status == 200)
        if _location(response):
            return response
        Path(self._side.served_robots_file).write_bytes(body)
        if not (body and Robots.parse(body, response.url).allows(self._side.shared)):
            earlier = _SITEMAP_LINE.sub(b"", kept.read_bytes()) if kept.exists() else b""
            body = b"\n".join([earlier, *_SITEMAP_LINE.findall(body)])
        if not kept.exists():
            kept.write_bytes(body)
        return Response(response.url, body=body)


def _location(response: Response) -> str | None:
    location = response.headers.get("Location") if 300 < response.status < 400 else None
    return resolve(response.url, location.decode(errors="replace")) if location else None
