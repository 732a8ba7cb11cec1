"""The walk through a site's sitemaps."""

from collections import deque
from dataclasses import dataclass

from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.discovery.passed_over import PassedOver
from watcher.discovery.sitemaps import NotASitemapError, parse_sitemap
from watcher.errors import UnreadableError
from watcher.records import Cause, Failure, Incident, Subject
from watcher.run.crawl import SiteCrawl
from watcher.store.watches import WatchMemory
from watcher.urls import origin_of

MAX_SITEMAPS = 1000
MAX_SITEMAP_DEPTH = 5
USUAL_PLACES = ("/sitemap.xml", "/sitemap_index.xml")


@dataclass(frozen=True)
class SitemapFile:
    url: str
    declared: bool
    """Named by robots.txt or an index, rather than guessed."""
    depth: int = 0
    under_known_index: bool = False


def uses_sitemaps(settings: Settings) -> bool:
    """A sitemap lists the whole site, which is not what a depth limit asks for."""
    if settings.crawl_mode == "auto":
        return settings.max_depth is None
    return settings.crawl_mode == "sitemap"


class SitemapWalk:
    def __init__(
        self, site: SiteCrawl, memory: WatchMemory, warnings: list[str], secrets: Secrets
    ) -> None:
        self.passed_over = PassedOver()
        self._redact_url = secrets.redact_url
        self._site = site
        self._warnings = warnings
        comparable = not site.is_baseline and memory.reach == site.reach
        self._read_before = frozenset(memory.sitemaps_read if comparable else ())
        self._unread_before = frozenset(memory.sitemaps_unread)
        self._queue: deque[SitemapFile] = deque()
        self._met: set[str] = set()
        self._read: set[str] = set()
        self._failure = Failure(Cause.NOT_FOUND, "no sitemap was found")

    def begin(self, declared: tuple[str, ...], passed_over: PassedOver) -> None:
        self.passed_over = passed_over
        origin = origin_of(self._site.scope.home or self._site.scope.start_url)
        for url in map(self._redact_url, declared):
            self._add(SitemapFile(url, declared=True))
        for path in USUAL_PLACES:
            self._add(SitemapFile(origin + path, declared=False))

    def _add(self, file: SitemapFile) -> None:
        if file.url in self._met:
            return
        if len(self._met) >= MAX_SITEMAPS or file.depth > MAX_SITEMAP_DEPTH:
            self._warn(
                f"Only {MAX_SITEMAPS} sitemaps, nested {MAX_SITEMAP_DEPTH} deep, are read; "
                "the rest were left out."
            )
            return
        self._met.add(file.url)
        self._queue.append(file)

    def next_files(self, most: int) -> list[SitemapFile]:
        return [self._queue.popleft() for _ in range(min(most, len(self._queue)))]

    def read(self, file: SitemapFile, body: bytes, final_url: str) -> None:
        if final_url != file.url and final_url in self._read:
            return
        try:
            sitemap = parse_sitemap(body, final_url)
        except UnreadableError as error:
            self.failed(file, str(error), absent=isinstance(error, NotASitemapError) or not body)
            return
        if sitemap.problem:
            self._warn(f"The sitemap {file.url} was read only in part: {sitemap.problem}.")
        self._met.add(final_url)
        self._read.update((file.url, final_url))
        known = file.url in self._read_before or (
            file.under_known_index and file.url not in self._unread_before
        )
        pages = filter(self._site.scope.rules.contains, map(self._redact_url, sitemap.pages))
        self._site.frontier.add_listed(pages, known, self.passed_over)
        for child in map(self._redact_url, sitemap.children):
            self._add(SitemapFile(child, True, file.depth + 1, known))

    def incident(self) -> Incident | None:
        """For a watch that finds its pages by sitemaps alone, and has none that can be read."""
        url, name = origin_of(self._site.scope.start_url) + USUAL_PLACES[0], Subject.SITEMAP
        url, failure = min(self._read_before, default=url), self._failure
        return None if self._read else Incident(name, name, url, "", failure.cause, failure.reason)

    def failed(self, file: SitemapFile, reason: str, *, absent: bool) -> None:
        """That a guessed sitemap is not there is no fault."""
        if file.declared or not absent or file.url in self._read_before:
            self._failure = Failure(Cause.HTTP_ERROR, reason)
            self._warn(f"The sitemap {file.url} could not be read: {reason}.")

    def _warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)

    def found_any(self) -> bool:
        return bool(self._read)

    def remember(self, memory: WatchMemory) -> None:
        read = self._read | (self._read_before & self._met if self._met else self._read_before)
        memory.sitemaps_read = sorted(read)
        memory.sitemaps_unread = sorted(self._met - read)
