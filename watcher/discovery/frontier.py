"""Chooses what a run fetches.

Addresses are handed out in waves, and a wave's links are taken in the order in which its pages
were handed out. So the pages chosen never depend on the order in which replies arrive.
"""

from collections import Counter, deque
from collections.abc import Callable, Container, Iterable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from sys import intern

from watcher.discovery.address import UNLINKED, Address, Traps, is_late, may_count_as_new, path_of
from watcher.discovery.passed_over import PassedOver
from watcher.records import UrlState
from watcher.urls import fetch_address, has_token, key_among, page_key, without_forwarding_signature

DEFAULT_PAGES_PER_RUN = 5000
MAX_PAGES_IN_TURN = 50_000
"""Without `max_pages`, up to this many pages take turns."""
WAVE_SIZE = 500
QUERIES_BEFORE_CROWDED = 20
RUNS_TO_WAIT_FOR_A_RETURN = 10
OTHER_SPELLINGS = 3
MIN_ADDRESSES_KEPT = 200_000


class _Tier(Enum):
    """The queues, in order of priority. A tenth of `max_pages` is reserved for new addresses."""

    KNOWN = auto()
    NEW = auto()
    VANISHED = auto()
    START_LINKS = auto()
    SITEMAP = auto()
    DEEPER = auto()
    CROWDED = auto()
    KNOWN_LATE = auto()
    LATE = auto()
    SLOW = auto()


class Frontier:
    def __init__(
        self,
        addresses: dict[str, Address],
        *,
        run: int,
        max_pages: int,
        max_depth: int | None,
        wanted: Callable[[str], bool],
        slow: Container[str] = (),
    ) -> None:
        """`slow` has the keys of the pages that delayed the last run. They are fetched last."""
        self.addresses = addresses
        self.touched: dict[str, Address] = {}
        """The addresses that this run made or altered."""
        self.endless: dict[str, str] = {}
        """The addresses that were left out as traps, by key."""
        self.overflow = 0
        self._run = run
        self._max_depth = max_depth
        self._wanted = wanted
        self._slow = slow
        self._pages_left = self._refunds_left = max_pages
        self._reserve = max(1, max_pages // 10)
        self._max_addresses = max(MIN_ADDRESSES_KEPT, 4 * max_pages)
        self._listed_left = MAX_PAGES_IN_TURN + 2 * max_pages
        self._tiers: dict[_Tier, deque[Address]] = {tier: deque() for tier in _Tier}
        self._queued: set[str] = set()
        self._taken: set[str] = set()
        self._from_reserve: set[str] = set()
        self._by_link: dict[str, Address | None] = {}
        self._discovered: set[str] = set()
        self._spellings: dict[str, list[str]] = {}
        self._tried: set[str] = set()
        self._refunded: set[str] = set()
        self._queries: Counter[str] = Counter()
        self._traps = Traps()

    def start(self, url: str) -> Address:
        """Hand out the start page."""
        self._pages_left -= 1
        address = self.landed(url)
        address.url, address.depth = url, 0
        return address

    def landed(self, url: str, source: Address | None = None) -> Address:
        """Note a page that was reached without being handed out, as by a redirect from `source`."""
        key = key_among(url, self.addresses) if source else page_key(url)
        address = self.addresses.setdefault(key, Address(key, fetch_address(url)))
        if source:
            if address.state is UrlState.UNFETCHED:
                address.new = address.new or source.new or source.state is UrlState.DEAD
            address.depth = min(address.depth, source.depth)
        self._queued.add(key)
        self._taken.add(key)
        self.touched[key] = address
        return address

    def was_taken(self, key: str) -> bool:
        return key in self._taken

    def add_known(self, *, unread_too: bool = False) -> None:
        """Queue what earlier runs left: pages, least recently read first, and new addresses.

        With `unread_too`, addresses that those runs had no room for take their turn as pages do.
        """
        known = sum(address.state is UrlState.PAGE for address in self.addresses.values())
        room = MAX_PAGES_IN_TURN - known if unread_too else 0
        for address in sorted(
            self.addresses.values(),
            key=lambda a: (a.last_fetched_run, a.state is UrlState.PAGE, a.depth, a.key),
        ):
            if self._is_due(address):
                if self.covers(address):
                    self._enqueue(address, _Tier.DEEPER)
            elif room > 0 and _is_unread(address) and self.covers(address):
                room -= 1
                self._enqueue(address, _Tier.KNOWN)

    def _is_due(self, address: Address) -> bool:
        if address.state is UrlState.GONE:
            waited = self._run - address.last_fetched_run
            return waited <= RUNS_TO_WAIT_FOR_A_RETURN or waited % RUNS_TO_WAIT_FOR_A_RETURN == 0
        return address.state is UrlState.PAGE or address.new

    def covers(self, address: Address) -> bool:
        """Whether the watch's present settings include it."""
        return self._within_depth(address) and self._wanted(address.url)

    def _within_depth(self, address: Address) -> bool:
        return self._max_depth is None or address.depth <= self._max_depth

    def add_links(
        self,
        parent: Address,
        urls: Iterable[str],
        is_new: Callable[[str], bool],
        text: Callable[[], str],
    ) -> list[Address]:
        """Returns the addresses that are met for the first time.

        `is_new` says whether a key has only just appeared on the page; `text` is its words.
        """
        known = len(self.addresses)
        depth = min(parent.depth + 1, UNLINKED)
        # Most links lead to known addresses that are in the queue, and so add nothing.
        links = [
            link
            for link in dict.fromkeys(filter(None, map(self._address_for, urls)))
            if link.key not in self._queued or depth < link.depth or link.key in self._discovered
        ]
        if unchecked := [link for link in links if self._needs_trap_check(link, parent)]:
            self._traps.check_links(unchecked, parent, text)
        for link in links:
            if depth < link.depth:
                link.depth = depth
                self.touched[link.key] = link
            if self._may_be_new(link) and is_new(link.key) and may_count_as_new(link, parent):
                self._mark_new(link)
            if self._within_depth(link):
                self._enqueue(link, _Tier.START_LINKS if depth == 1 else _Tier.DEEPER)
        return list(islice(reversed(self.addresses.values()), len(self.addresses) - known))

    def _needs_trap_check(self, link: Address, parent: Address) -> bool:
        """An address that looked like a trap is checked again if an ordinary page is nearer."""
        if link.state is not UrlState.UNFETCHED or link.key in self._queued:
            return False
        return link.key in self._discovered or (not parent.streak and parent.depth + 1 < link.depth)

    def add_sitemap(self, urls: Iterable[str], new: bool) -> None:
        for address in filter(None, map(self._address_for, urls)):
            if new and self._may_be_new(address):
                self._mark_new(address)
            self._enqueue(address, _Tier.SITEMAP)

    def add_listed(self, urls: Iterable[str], new: bool, passed_over: PassedOver) -> None:
        """As `add_sitemap`, but of far more addresses than can be read, only new ones are kept."""
        new = new and passed_over.is_complete
        for url in urls:
            self._listed_left -= 1
            key = page_key(url)
            is_met = key in self.addresses
            was_passed_over = not is_met and key in passed_over
            is_new = new and not was_passed_over
            has_room = len(self.addresses) < self._max_addresses
            if is_met or (has_room and (is_new or self._listed_left >= 0)):
                self.add_sitemap([url], is_new)
            else:
                self.overflow += 1
                if not was_passed_over:
                    passed_over.add(key)

    def _may_be_new(self, address: Address) -> bool:
        """Any page may show that it is new, not only the one on which the run met it first."""
        return not address.new and address.key in self._discovered

    def _mark_new(self, address: Address) -> None:
        address.new = True
        if address.key in self._queued and address.key not in self.endless:
            self._tiers[_Tier.NEW].append(address)

    def _address_for(self, link: str) -> Address | None:
        if link not in self._by_link:
            link = intern(link)  # Most often it is the URL of a stored page.
            self._by_link[link] = self._add_address(link) if self._wanted(link) else None
        return self._by_link[link]

    def _add_address(self, link: str) -> Address | None:
        key, url = key_among(link, self.addresses), fetch_address(link)
        if key != page_key(link):
            url = link
        if key not in self.addresses:
            unsigned = without_forwarding_signature(link)
            if unsigned != link and (known := self._forwarders.get(page_key(unsigned))):
                return known
            if len(self.addresses) >= self._max_addresses:
                self.overflow += 1
                return None
            self.addresses[key] = self.touched[key] = Address(key, url, last_fetched_run=self._run)
            self._discovered.add(key)
        address = self.addresses[key]
        if url != address.url and key not in self._taken and has_token(url):
            address.url = url
        spelling = link if url == address.url else url
        if spelling != address.url:
            spellings = self._spellings.setdefault(key, [])
            if spelling not in spellings and len(spellings) < OTHER_SPELLINGS:
                spellings.append(spelling)
        return address

    @cached_property
    def _forwarders(self) -> dict[str, Address]:
        """Those of earlier runs, by their key without the signature."""
        return {
            page_key(unsigned): address
            for key, address in self.addresses.items()
            if "?" in key and key not in self._discovered
            if (unsigned := without_forwarding_signature(address.url)) != address.url
        }

    def links(self) -> Iterator[tuple[str, Address]]:
        """Each link that this run has met, and the address that it was taken for."""
        return ((link, address) for link, address in self._by_link.items() if address)

    def has_address(self, link: str) -> bool:
        """Whether it is one of `links`."""
        return self._by_link.get(link) is not None

    def split_off(self, key: str, link: str, origin: Address, *, new: bool) -> Address:
        """Queue a link as a page of its own, since it has other content than `origin`."""
        address = Address(key, link, depth=origin.depth, new=new, last_fetched_run=self._run)
        self.addresses[key] = self.touched[key] = self._by_link[link] = address
        self._enqueue(address, _Tier.DEEPER)
        return address

    def _enqueue(self, address: Address, found_in: _Tier) -> None:
        if address.key in self._queued:
            return
        self._queued.add(address.key)
        is_resting = address.state is UrlState.MERGED and self._run < address.last_fetched_run
        if address.state is UrlState.IGNORED or is_resting:
            return
        is_endless = found_in is not _Tier.SITEMAP and self._traps.is_endless(address)
        if is_endless and address.state is UrlState.UNFETCHED:
            self.endless[address.key] = address.url
        else:
            self._tiers[self._tier(address, found_in)].append(address)

    def _tier(self, address: Address, found_in: _Tier) -> _Tier:
        if address.key in self._slow:
            return _Tier.SLOW
        if address.state is UrlState.PAGE or found_in is _Tier.KNOWN:
            return _Tier.KNOWN_LATE if is_late(address) else _Tier.KNOWN
        if address.state is not UrlState.UNFETCHED:
            return _Tier.VANISHED
        if address.new:
            return _Tier.NEW
        if is_late(address):
            return _Tier.LATE
        if "?" in address.key:
            self._queries[path_of(address.key)] += 1
            if self._queries[path_of(address.key)] > QUERIES_BEFORE_CROWDED:
                return _Tier.CROWDED
        return found_in

    def next_wave(self) -> list[Address]:
        """The next addresses to fetch; none when the site or the cap is used up."""
        reserve = min(self._reserve, self._pages_left)
        if wave := self._take_reserved(_Tier.NEW, reserve):
            return wave
        if wave := self._take(_Tier.KNOWN, self._pages_left - reserve):
            return wave
        if self._refunds_left and (wave := self._take_reserved(_Tier.VANISHED, reserve)):
            return wave
        # Known pages get half of the rest at a time, since any of them may link to a new address.
        if wave := self._take(_Tier.KNOWN, (self._pages_left + 1) // 2):
            return wave
        for tier in _Tier:
            if wave := self._take(tier, self._pages_left):
                return wave
        return []

    def _take_reserved(self, tier: _Tier, most: int) -> list[Address]:
        wave = self._take(tier, most)
        self._reserve -= len(wave)
        self._from_reserve.update(address.key for address in wave)
        return wave

    def _take(self, tier: _Tier, most: int) -> list[Address]:
        queue = self._tiers[tier]
        wave: list[Address] = []
        while queue and len(wave) < min(most, WAVE_SIZE):
            address = queue.popleft()
            if address.key not in self._taken:
                self._taken.add(address.key)
                self.touched[address.key] = address
                wave.append(address)
        self._pages_left -= len(wave)
        return wave

    def refund(self, address: Address, *, was_requested: bool = True) -> None:
        """Give back the place of an address that turned out to be no page of its own.

        Refunds for requests are limited, so that a site of broken links does not go on for ever.
        """
        if self._refunds_left or not was_requested:
            self._refunds_left -= was_requested
            self._pages_left += 1
            self._reserve += address.key in self._from_reserve
            self._refunded.add(address.key)

    def try_other_url(self, address: Address) -> bool:
        """Switch to another URL that this run saw for the page. Returns whether to fetch it."""
        untried = (url for url in self._spellings.get(address.key, ()) if url not in self._tried)
        url = next(untried, None)
        if url is None:
            return False
        if address.key in self._refunded:
            if not self._pages_left:
                return False
            self._pages_left -= 1
            self._refunded.remove(address.key)
            self._from_reserve.discard(address.key)
        self._tried.update((address.url, url))
        address.url = url
        return True

    def conclude(
        self, key: str, state: UrlState, *, run: int | None = None, url: str | None = None
    ) -> None:
        """Note what an address turned out to be."""
        address = self.addresses[key]
        address.state, address.new = state, False
        address.last_fetched_run = run or address.last_fetched_run
        address.url = url or address.url

    def postpone(self, key: str, run: int | None) -> None:
        """It is a page that could not be read. If it was new, it still is."""
        address = self.addresses[key]
        address.state = UrlState.PAGE
        address.last_fetched_run = run or address.last_fetched_run

    def expected(self) -> int:
        """How many more fetches are queued and fit within `max_pages`."""
        return min(self._pages_left, sum(map(len, self._tiers.values())))

    def _waiting(self) -> set[str]:
        queues = (queue for tier, queue in self._tiers.items() if tier is not _Tier.VANISHED)
        return {address.key for queue in queues for address in queue} - self._taken

    def left_out(self) -> int:
        """How many pages are still waiting."""
        return self.overflow + len(self._waiting())

    def left_unread(self) -> bool:
        """Whether any page that is still waiting has never been read."""
        return any(self.addresses[key].state is UrlState.UNFETCHED for key in self._waiting())


def _is_unread(address: Address) -> bool:
    return address.state is UrlState.UNFETCHED and not is_late(address)
