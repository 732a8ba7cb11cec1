"""The crawl of a site within one run: what to fetch next, and what each result means for that."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, MutableMapping, Sequence
from dataclasses import replace
from functools import cache, partial
from sys import intern

from msgspec import structs

from watcher.config.credentials import main_url
from watcher.config.schema import Settings
from watcher.discovery.address import UNLINKED, Address
from watcher.discovery.frontier import DEFAULT_PAGES_PER_RUN, Frontier
from watcher.discovery.logout import has_session
from watcher.discovery.scope import SiteScope
from watcher.discovery.targets import site_request, start_request
from watcher.records import Capture, Cause, Fetch, FetchResult, Outcome, Page, PageState, UrlState
from watcher.run.fetches import may_send_validators, needs_scan
from watcher.store.watches import WatchMemory
from watcher.urls import doubtful_parameters, key_among, page_key, possible_keys
from watcher.utils import digest
from watcher.verdicts.crawl import CrawlResult
from watcher.verdicts.loader import DocumentLoader

_WORTH_ANOTHER_SPELLING = (Cause.DENIED, Cause.NOT_FOUND)


class SiteCrawl:
    def __init__(
        self,
        settings: Settings,
        memory: WatchMemory,
        run: int,
        loader: DocumentLoader,
        addresses: dict[str, Address],
        pages: MutableMapping[str, Page],
        slow: Container[str],
        *,
        resets: bool,
    ) -> None:
        is_same_site = memory.start_url == main_url(settings)
        self.pages = pages
        max_pages = settings.max_pages or DEFAULT_PAGES_PER_RUN
        self.results = loader.page_mapping(FetchResult, max_pages)
        """By key, in the order in which the pages were handed out."""
        self.confirmations: dict[str, list[Capture]] = {}
        self.further_checks: Counter[str] = Counter()
        self.probes: dict[Fetch, FetchResult] = {}
        self.new_references: dict[str, FetchResult] = {}
        """By key, a fuller fetch that becomes the reference once the page has been judged."""
        self.new_links: set[str] = set()
        """Those with a `ref` or a version that have just appeared on a page."""
        self._silent: set[str] = set()
        self.is_baseline = resets or not is_same_site
        self.reach = digest(
            *(settings.allowed_hosts, settings.url_include_patterns, settings.url_exclude_patterns),
            *(settings.crawl_mode, settings.max_depth, settings.obey_robots),
        )
        self._has_same_reach = memory.reach == self.reach and not self.is_baseline
        self.scope = SiteScope(settings, memory.home if is_same_site else None, memory.leads_to)
        self.scope.logout_links = memory.logout_links if has_session(settings) else ()
        self.frontier = Frontier(
            addresses,
            run=run,
            max_pages=max_pages,
            max_depth=None if settings.crawl_mode == "sitemap" else settings.max_depth,
            wanted=self.scope.wants,
            slow=slow,
        )
        self._settings, self._run, self._loader, self._resets = settings, run, loader, resets
        self._request = site_request(settings)
        self._is_catching_up = memory.has_unread_pages and settings.max_pages is None
        self._wave_size = 0
        self._missing: dict[str, Address] = {}
        self._in_full: list[Fetch] = []
        for address in () if is_same_site else addresses.values():
            address.depth = UNLINKED

    def first_wave(self) -> list[Fetch]:
        self._wave_size = 1
        return [self._fetch(self.frontier.start(self.scope.first_url))]

    @property
    def is_locked_out(self) -> bool:
        """The login has failed, so nothing else can be read either."""
        causes = (result.why_unread.cause for result in self.results.values())
        return any(cause in (Cause.LOGIN_FORM, Cause.LOGIN_REFUSED) for cause in causes)

    def next_wave(self) -> list[Fetch]:
        if self._in_full:
            fetches, self._in_full, self._wave_size = self._in_full, [], len(self._in_full)
            return fetches
        # `/page` may be missing while `/page/`, which is also linked, is there.
        wave = [
            address for address in self._missing.values() if self.frontier.try_other_url(address)
        ]
        for address in wave:
            del self._missing[address.key]
        wave = wave or self.frontier.next_wave()
        self._wave_size = len(wave)
        return list(map(self._fetch, wave))

    def _fetch(self, address: Address) -> Fetch:
        page = self.pages.get(address.key)
        last = (page.candidate or page.reference) if page else None
        request = self._request_for(address.key)
        last = last if last and last.request == request else None
        known = last if last and last.url == address.url else None
        was_rendered = bool((last and last.rendered) or (page and page.state.needs_browser))
        return Fetch(
            address.key,
            address.url,
            request,
            reference=page.live_reference if page else None,
            known=known,
            conditional=bool(page and not self._resets and may_send_validators(page, self._run)),
            headers=self.scope.headers_for(address.url),
            wait_for=self._settings.wait_for,
            has_steps=request != self._request,
            was_rendered=was_rendered,
            built_from=page.state.built_from if page and was_rendered else (),
        )

    def _request_for(self, key: str) -> str:
        """The watch's steps are for its start page, wherever that redirects to."""
        starts = (self.scope.first_url, self.scope.home) if self._settings.steps else ()
        is_start = any(url and key in possible_keys(url) for url in starts)
        return start_request(self._settings) if is_start else self._request

    def again(self, key: str, *, is_check: bool = False) -> Fetch:
        fetch = self._fetch(self.frontier.addresses[key])
        known = self.results[key].capture or fetch.known
        return replace(fetch, known=known, conditional=False, repeat=True, is_check=is_check)

    def probe(self, key: str, url: str, *, in_browser: bool = False) -> Fetch:
        capture = self.results[key].capture
        fetch = Fetch(key, url, self._request_for(key), repeat=True, is_probe=True)
        return replace(
            fetch,
            headers=self.scope.headers_for(url),
            wait_for=self._settings.wait_for,
            has_steps=fetch.request != self._request,
            was_rendered=in_browser or bool(capture and capture.rendered),
        )

    def adopt(self, key: str, result: FetchResult, *, is_baseline: bool) -> None:
        """Take a probe's result for the page's. As a baseline, what only it shows is no news."""
        address, page = self.frontier.addresses[key], self.pages.get(key)
        if result.capture is None:
            self.results[key] = result
            return
        has_reference = bool(page and page.live_reference)
        if is_baseline and has_reference:
            self.new_references[key] = _without_links(result)
            self._silent.add(key)
        else:
            address.url, self.results[key] = result.read[0].url, _without_links(result)
        self._follow_links(address, result)

    def take_as_baseline(self, address: Address) -> None:
        """For a page that was there all along, though no earlier run could find it."""
        self._silent.add(address.key)
        self.pages.setdefault(
            address.key, Page(address.key, address.url, state=PageState(was_reset=True))
        )

    def expected(self) -> int:
        """How many fetches are under way or in sight."""
        return self._wave_size + self.frontier.expected()

    def has_waiting_pages(self) -> bool:
        """Whether any is held up by the wave that is under way."""
        in_sight = self.expected() if self.scope.has_started else len(self.pages)
        return in_sight > self._wave_size

    def record(self, results: Sequence[tuple[Fetch, FetchResult]]) -> None:
        self._wave_size = 0
        if not self.scope.has_started:
            live = [key for key, page in self.pages.items() if page.live_reference]
            self.scope.follow_start(results[0][1], live)
            self.frontier.add_known(unread_too=self._is_catching_up)
        for fetch, result in results:
            if fetch.is_probe:
                self.probes[fetch] = result
                continue
            if fetch.repeat:
                self._record_repeat(fetch, result)
                continue
            if result.has_other_headers:
                self.results[fetch.key] = FetchResult(Outcome.NOT_REACHED, fetch.url)
                self._in_full.append(replace(fetch, conditional=False))
                continue
            address, is_barred = (
                self.frontier.addresses[fetch.key],
                result.outcome is Outcome.BARRED,
            )
            if result.failure and result.failure.cause in _WORTH_ANOTHER_SPELLING:
                self._missing[address.key] = address
            if not self._record(address, result) or is_barred:
                self.frontier.refund(address, was_requested=not is_barred)

    def _record_repeat(self, fetch: Fetch, result: FetchResult) -> None:
        if result.capture is None or fetch.key not in possible_keys(result.url):
            return
        if fetch.is_check or self.results[fetch.key].capture is None:
            self.results[fetch.key] = _without_links(result)
            self.further_checks[fetch.key] += fetch.is_check
        else:
            self.confirmations.setdefault(fetch.key, []).append(result.capture)

    def _record(self, address: Address, result: FetchResult) -> bool:
        """Returns whether the fetch was of a page, and so counts against the cap."""
        was_page = address.state is UrlState.PAGE
        if result.capture and address.key not in possible_keys(result.url):
            self.results[address.key] = FetchResult(Outcome.REDIRECTED, result.url)
            if not self._is_unvisited_page(result.url, was_page):
                return was_page
            landing = self.frontier.landed(result.url, address)
            if address.key in self._silent and landing.key not in self.pages and not landing.new:
                self.take_as_baseline(landing)
            address = landing
        if result.capture:
            page = self.pages.get(address.key)
            was = page.reference.request if page and page.reference else None
            if was and result.capture.request not in (was, self._request):
                # What only the edited steps reveal was there all along.
                self._silent.add(address.key)
            address.scanned &= page is not None and not needs_scan(page, result, self._run)
            self._follow_links(address, result)
            result = _without_links(result, page)
        self.results[address.key] = result
        is_no_page = result.outcome in (Outcome.GONE, Outcome.REDIRECTED, Outcome.DOWNLOAD)
        return address.state is not UrlState.MERGED and (was_page or not is_no_page)

    def _is_unvisited_page(self, url: str, from_page: bool) -> bool:
        key = key_among(url, self.frontier.addresses)
        met = self.frontier.addresses.get(key)
        if self.frontier.was_taken(key) or not self.scope.covers(url):
            return False
        return from_page or met is None or met.state not in (UrlState.IGNORED, UrlState.MERGED)

    def _follow_links(self, address: Address, result: FetchResult) -> None:
        (capture, outline), scope = result.read, self.scope
        is_inside = (
            capture.url == scope.home or scope.rules.contains(capture.url) or not address.depth
        )
        if self._settings.crawl_mode != "sitemap" and is_inside:
            links = tuple(
                link for link in outline.links if self._may_lead_on(link, address, capture)
            )
            refreshed = [result.refreshes_to] if result.refreshes_to else []
            links = (*links, *refreshed)
            if outline.canonical and address.state is UrlState.UNFETCHED:
                links = (*links, outline.canonical)
            is_new = self._newness(address)
            all_along = {
                *map(page_key, (*self._there_all_along(address, capture, links), *refreshed))
            }
            page = self.pages.get(address.key)
            was_followed = self._has_same_reach and page and page.live_reference
            for met in self.frontier.add_links(
                address, links, is_new, partial(self._text, capture)
            ):
                # An old link that no run has met is one that an older release did not follow.
                if met.key in all_along or (was_followed and not is_new(met.key)):
                    self.take_as_baseline(met)
            asking = (link for link in links if "?" in link and "#" not in link)
            doubtful = (link for link in asking if any(doubtful_parameters(link)))
            self.new_links.update(link for link in doubtful if is_new(possible_keys(link)[-1]))

    def _may_lead_on(self, link: str, address: Address, capture: Capture) -> bool:
        """Scripts of ordinary pages use `#!tab` and `#/search` too, and show no other page."""
        page, is_route, route = link.partition("#")
        if not is_route or capture.rendered:
            return True
        is_own = page_key(page) == address.key
        has_scripts = not address.depth and self._loader.document(capture).needs_browser
        is_app = route.startswith(("/", "!/")) and (not is_own or has_scripts)
        return is_app and self._settings.render != "never"

    def _there_all_along(
        self, address: Address, capture: Capture, links: Sequence[str]
    ) -> Iterable[str]:
        """The links that no earlier run could see, such as those of a frame that none fetched."""
        if address.key in self._silent:
            return links
        page = self.pages.get(address.key)
        if not (capture.embedded and page and page.live_reference):
            return ()
        known = self._loader.comparable(capture, page.live_reference)
        return set(links).difference(self._loader.outline(known).links) if known != capture else ()

    def _text(self, capture: Capture) -> str:
        return " ".join(b.text for b in self._loader.document(capture).blocks if not b.chrome)

    def _newness(self, parent: Address) -> Callable[[str], bool]:
        reference = self.pages[parent.key].live_reference if parent.key in self.pages else None
        if parent.key in self._silent:
            return lambda _: False
        if self.is_baseline or reference is None:
            return lambda _: parent.new and not self.is_baseline

        @cache
        def linked_before() -> frozenset[str]:
            links = self._loader.outline(reference).links
            return frozenset(key for link in links for key in possible_keys(link))

        return lambda key: key not in linked_before()

    def result(self, *, is_trial: bool = False) -> CrawlResult:
        urls, scope = self.frontier.addresses, self.scope
        unasked = (key for key in self.pages if key not in self.results and key in urls)
        start = next(iter(self.results.values()), None)
        return CrawlResult(
            run=self._run,
            pages=self.pages,
            results=self.results,
            confirmations=self.confirmations,
            further_checks=self.further_checks,
            urls=urls,
            in_scope={key for key in unasked if self.frontier.covers(urls[key])},
            start_url=scope.start_url,
            home=scope.home,
            start_led_to=scope.led_to,
            start_leads_to=scope.leads_to,
            is_start_covered=start is not None and scope.covers(start.url),
            is_baseline=self.is_baseline,
            is_capped=self.frontier.left_out() > 0,
            is_catching_up=self._is_catching_up,
            resets=self._resets,
            is_trial=is_trial,
        )


def _without_links(result: FetchResult, page: Page | None = None) -> FetchResult:
    """The links of every page of a large site would not fit in memory. Nor need texts be copies."""
    capture, outline = result.read
    is_same = page and page.state.content_hash == outline.content_hash
    outline = structs.replace(
        outline,
        links=(),
        embeds=(),
        title=intern(outline.title),
        h1=intern(outline.h1),
        content_hash=page.state.content_hash if page and is_same else outline.content_hash,
    )
    return replace(result, url=capture.url, outline=outline)
