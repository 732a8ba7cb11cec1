"""The crawl of a site within one run: what to fetch next, and what each reply means for that."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container
from dataclasses import replace
from functools import cache, partial
from sys import intern

import msgspec

from watcher.config.schema import Settings
from watcher.discovery.address import UNLINKED, Address
from watcher.discovery.frontier import DEFAULT_PAGES_PER_RUN, Frontier
from watcher.discovery.scope import Scope, is_document, is_download, scope_after_redirect
from watcher.discovery.targets import site_request
from watcher.errors import UnreadableError
from watcher.history.documents import DocumentCache
from watcher.noise.walls import is_wall_address, wall
from watcher.records import (
    Capture,
    Cause,
    Edit,
    Failure,
    Fetch,
    FetchResult,
    Outcome,
    Page,
    Presence,
    UrlState,
)
from watcher.run.validators import may_send_validators
from watcher.store.watches import WatchMemory
from watcher.urls import is_signed, page_key
from watcher.utils import digest

_WORTH_ANOTHER_SPELLING = (Cause.DENIED, Cause.NOT_FOUND)


class SiteCrawl:
    def __init__(
        self,
        url: str,
        settings: Settings,
        memory: WatchMemory,
        *,
        run: int,
        reader: DocumentCache,
        addresses: dict[str, Address],
        pages: dict[str, Page],
        slow: Container[str],
        resets: bool,
    ) -> None:
        self.resets = resets
        self.url = url
        self.pages = pages
        self.looks: dict[str, FetchResult] = {}
        """By key, in the order in which the pages were handed out."""
        self.repeats: dict[str, list[Capture]] = {}
        """By key, what the confirmation fetches returned."""
        self.confirmations: Counter[str] = Counter()
        """How many further checks in this run a page went on differing for."""
        self.request = site_request(settings)
        self.reach = digest(
            *(settings.allowed_hosts, settings.url_include_patterns),
            *(settings.url_exclude_patterns, settings.crawl_mode, settings.max_depth),
            settings.obey_robots,
        )
        self.home = memory.home if memory.start_url == url else None
        self.start_led_to = self.start_leads_to = memory.leads_to if self.home else None
        """Where the start URL has come to redirect out of scope, before this run and in it."""
        self.baseline = memory.start_url != url or resets
        self.is_catching_up = memory.has_unread_pages and settings.max_pages is None
        """Pages that earlier runs had no room for take their turn, and are no news."""
        self.scope = Scope(scope_after_redirect(url, self.home or url), settings)
        self.frontier = Frontier(
            addresses,
            run=run,
            max_pages=settings.max_pages or DEFAULT_PAGES_PER_RUN,
            max_depth=None if settings.crawl_mode == "sitemap" else settings.max_depth,
            wanted=self.wants,
            slow=slow,
        )
        self._named = Scope(url, settings)
        self._settings = settings
        self._run = run
        self._reader = reader
        self._wave: list[Address] = []
        self._arrived: dict[str, FetchResult] = {}
        self._started = False
        self._missing: dict[str, Address] = {}
        if memory.start_url != url:
            for address in addresses.values():
                address.depth = UNLINKED

    def wants(self, url: str) -> bool:
        return self.covers(url) and not is_download(url)

    def covers(self, url: str) -> bool:
        """Whether a page that a fetch ended at belongs to the watch."""
        return url == self.home or self.scope.contains(url) or self.scope.holds_document(url)

    def headers_for(self, url: str) -> dict[str, str]:
        """Only hosts that the user named get the headers, not one that a redirect led to."""
        headers = self._settings.headers
        return headers if headers and self._named.on_site(url) else {}

    def may_follow(self, fetch: Fetch, url: str) -> bool:
        """Whether a redirect is followed. One that leaves the folder is, to see what is there."""
        if not self._started and (self.home is None or fetch.key != page_key(self.home)):
            return True
        if page_key(url) == fetch.key or self.scope.holds_document(url):
            return True
        # A site's own files are often kept by a storage service, behind a signature.
        is_ours = self.scope.on_site(url) or (is_signed(url) and is_document(url))
        return is_ours and not self.scope.excluded(url)

    def first_wave(self) -> list[Fetch]:
        """A start URL that redirects is asked each time, as it may come to lead elsewhere."""
        is_respelt = self.home and page_key(self.home) == page_key(self.url)
        return self._hand_out(
            [self.frontier.start(self.home if self.home and is_respelt else self.url)]
        )

    def next_wave(self) -> list[Fetch]:
        return self._hand_out(self._other_spellings() or self.frontier.next_wave())

    def _hand_out(self, wave: list[Address]) -> list[Fetch]:
        self._wave = wave
        return [self._fetch(address) for address in wave]

    def _other_spellings(self) -> list[Address]:
        """`/page` may be missing while `/page/`, which is also linked, is there."""
        wave = [address for address in self._missing.values() if self.frontier.respell(address)]
        for address in wave:
            del self._missing[address.key]
        return wave

    def _fetch(self, address: Address) -> Fetch:
        page = self.pages.get(address.key)
        known = (page.candidate or page.reference) if page else None
        if known and known.request != self.request:
            known = None
        was_rendered = bool(known and known.rendered)
        if known and known.url != address.url:
            known = None
        return Fetch(
            address.key,
            address.url,
            self.request,
            known=known,
            conditional=bool(
                page and known and not self.resets and may_send_validators(page, self._run)
            ),
            headers=self.headers_for(address.url),
            wait_for=self._settings.wait_for,
            was_rendered=was_rendered,
            built_from=page.memory.built_from if page and was_rendered else (),
        )

    def again(self, key: str, *, is_check: bool = False) -> Fetch:
        fetch = self._fetch(self.frontier.addresses[key])
        known = self.looks[key].capture or fetch.known
        return replace(fetch, known=known, conditional=False, repeat=True, is_check=is_check)

    def screen(self, fetch: Fetch, look: FetchResult) -> FetchResult:
        """The look, or a failure when a wall stands where the page should be."""
        redirected = page_key(look.url) != fetch.key
        failure = None
        if look.outcome is Outcome.REDIRECTED and is_wall_address(look.url):
            failure = Failure(Cause.LOGIN_PAGE, "redirects to a login page or robot check")
        elif look.outcome is Outcome.READ:
            capture, _ = look.read
            reference = self.reference(fetch.key)
            if reference is None or reference.body_hash != capture.body_hash:
                earlier = partial(self._reader.document, reference) if reference else None
                failure = wall(self._reader.document(capture), earlier, redirected=redirected)
        if failure is None or failure.cause in self._settings.accept:
            return look
        return FetchResult(Outcome.FAILED, fetch.url, failure)

    def reference(self, key: str) -> Capture | None:
        """What the page is compared against, if it is known to be there."""
        page = self.pages.get(key)
        return page.reference if page and page.presence is Presence.LIVE else None

    def compare_all(self) -> dict[str, list[Edit]]:
        """The edits on each page that has some. A page that cannot be compared has failed."""
        edited = {}
        for key, look in self.looks.items():
            reference = self.reference(key)
            if reference and look.capture and reference.made_like(look.capture):
                try:
                    if edits := self._reader.compare(reference, look.capture).edits:
                        edited[key] = list(edits)
                except UnreadableError as error:
                    failure = Failure(Cause.UNREADABLE, str(error))
                    self.looks[key] = FetchResult(Outcome.FAILED, look.url, failure)
        return edited

    def record(self, fetch: Fetch, look: FetchResult) -> None:
        if not fetch.repeat:
            self._arrived[fetch.key] = look
        elif look.outcome is Outcome.READ and page_key(look.url) == fetch.key:
            _drop_links(look)
            if fetch.is_check or self.looks[fetch.key].outcome is not Outcome.READ:
                self.looks[fetch.key] = look
                self.confirmations[fetch.key] += fetch.is_check
            else:
                self.repeats.setdefault(fetch.key, []).append(look.read[0])

    def expected(self) -> int:
        return len(self._wave) - len(self._arrived) + self.frontier.expected()

    def has_waiting_pages(self) -> bool:
        """Whether any is held up by the wave that is under way."""
        return self.frontier.expected() > 0 if self._started else len(self.pages) > bool(self._wave)

    def settle(self) -> None:
        """Take in the replies to the last wave, in the order in which it was handed out."""
        if not self._started:
            self._begin(self._arrived.get(self._wave[0].key))
        for address in self._wave:
            look = self._arrived.pop(address.key, None) or FetchResult(
                Outcome.NOT_REACHED, address.url
            )
            if look.failure and look.failure.cause in _WORTH_ANOTHER_SPELLING:
                self._missing[address.key] = address
            is_barred = look.outcome is Outcome.BARRED
            if not self._settle(address, look) or is_barred:
                self.frontier.refund(address, was_requested=not is_barred)
        self._wave = []

    def _begin(self, start: FetchResult | None) -> None:
        self._started = True
        if start and start.outcome is Outcome.READ:
            scope = Scope(scope_after_redirect(self.url, start.url), self._settings)
            if self.home is None or (
                not start.is_detour and self._lone_page_moved(start.url, scope)
            ):
                self.home, self.scope = start.url, scope
            self.start_leads_to = None if self.covers(start.url) else start.url
        self.frontier.add_known(unread_too=self.is_catching_up)

    def _lone_page_moved(self, to: str, scope: Scope) -> bool:
        """A watch of one page goes with it within its site, unless that would take in more."""
        if self.covers(to) or not self.scope.on_site(to) or self.scope.excluded(to):
            return False
        live = [key for key, page in self.pages.items() if page.presence is Presence.LIVE]
        is_lone = live == [page_key(self.home or self.url)]
        is_wider = scope.contains(self.home or self.url)
        return is_lone and (self._settings.max_depth == 0 or not is_wider)

    def _settle(self, address: Address, look: FetchResult) -> bool:
        """Returns whether the fetch was of a page, and so counts against the cap."""
        was_page = address.standing is UrlState.PAGE
        if look.outcome is Outcome.READ and page_key(look.url) != address.key:
            self.looks[address.key] = FetchResult(Outcome.REDIRECTED, look.url)
            if not self._is_unvisited_page(look.url, was_page):
                return was_page
            address = self.frontier.landed(look.url, address)
        self.looks[address.key] = look
        if look.outcome is Outcome.READ:
            self._follow_links(address, look)
        if address.standing is UrlState.MERGED:
            return False
        return was_page or look.outcome in (Outcome.READ, Outcome.FAILED, Outcome.NOT_REACHED)

    def _is_unvisited_page(self, url: str, from_page: bool) -> bool:
        key = page_key(url)
        met = self.frontier.addresses.get(key)
        if self.frontier.was_taken(key) or not self.covers(url):
            return False
        return from_page or met is None or met.standing not in (UrlState.IGNORED, UrlState.MERGED)

    def _follow_links(self, address: Address, look: FetchResult) -> None:
        capture, outline = look.read
        is_inside = (
            capture.url == self.home or self.scope.contains(capture.url) or not address.depth
        )
        if self._settings.crawl_mode != "sitemap" and is_inside:
            links = outline.links
            if outline.canonical and address.standing is UrlState.UNFETCHED:
                links = (*links, outline.canonical)
            text = partial(self._text, capture)
            self.frontier.add_links(address, links, self._newness(address), text)
        _drop_links(look)

    def _text(self, capture: Capture) -> str:
        blocks = self._reader.document(capture).blocks
        return " ".join(block.text for block in blocks if not block.chrome)

    def _newness(self, parent: Address) -> Callable[[str], bool]:
        reference = self.reference(parent.key)
        if self.baseline or reference is None:
            return lambda _: parent.new and not self.baseline

        @cache
        def linked_before() -> frozenset[str]:
            return frozenset(map(page_key, self._reader.outline(reference).links))

        return lambda key: key not in linked_before()


def _drop_links(look: FetchResult) -> None:
    """The links of every page of a large site would not fit in memory."""
    capture, outline = look.read
    title, h1 = intern(outline.title), intern(outline.h1)
    look.url = capture.url
    look.outline = msgspec.structs.replace(outline, links=(), title=title, h1=h1)
