"""Checks that links which differ in `?ref=` or `?v=` do lead to the same content.

Such a link is fetched as a probe. It is stored only if it proves to be a page of its own, so values
that are new at every run leave nothing behind.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from urllib.parse import unquote_plus

from msgspec import structs

from watcher.discovery.address import Address
from watcher.records import Capture, Fetch, FetchResult, Outcome, UrlState
from watcher.run.crawl import SiteCrawl
from watcher.urls import doubtful_parameters, page_key, possible_keys
from watcher.utils import digest
from watcher.verdicts.loader import DocumentLoader

TRIES = 3
"""This many spellings of a page that show nothing else end its check."""
TRIES_AFTER_A_FIND = 30
MAX_TRIES = 500
RUNS_BETWEEN_CHECKS = 10
FETCHES_TO_TRUST = 3
FETCHES_OF_A_RANDOM_PAGE = 6
MIN_ECHO = 3

_ANSWERS = (Outcome.READ, Outcome.GONE, Outcome.REDIRECTED, Outcome.FAILED)


@dataclass(eq=False)
class _Check:
    """One page and its other spellings."""

    address: Address
    links: list[str]
    was_checked: bool
    others: list[Capture]
    """Of the spellings that are pages of their own."""
    fetches: dict[str, list[Capture]] = field(default_factory=dict)
    tries: int = 0
    is_random: bool = False

    @property
    def tries_left(self) -> int:
        return max(0, (TRIES_AFTER_A_FIND if self.others else TRIES) - self.tries)

    @property
    def fetches_needed(self) -> int:
        return (
            FETCHES_OF_A_RANDOM_PAGE if self.is_random else 1 if self.others else FETCHES_TO_TRUST
        )


class SpellingChecks:
    def __init__(self, site: SiteCrawl, loader: DocumentLoader, run: int) -> None:
        self._site, self._loader, self._run = site, loader, run
        self._seen: set[str] = set()
        self._tries = 0

    def rounds(self) -> Iterator[list[Fetch]]:
        """For the links met since the last call. Record each round before asking for the next."""
        checks = yield from self._follow_editions()
        checks.sort(key=lambda each: (not each.others, digest(each.address.key, self._run)))
        while batch := self._next_batch(checks):
            yield from self._compare(batch)
        for check in checks:
            check.address.spellings_checked |= not (check.links and check.tries_left)

    def _unchecked_links(self) -> tuple[dict[Address, list[str]], set[Address]]:
        """Also returns the addresses that are still linked as they are stored."""
        found, linked = defaultdict(list), set()
        for link, address in self._site.frontier.links():
            if link == address.url or (key := _full_key(link)) == _full_key(address.url):
                linked.add(address)
            elif key not in self._seen and address.state is not UrlState.MERGED:
                self._seen.add(key)
                found[address].append(link)
        return found, linked

    def _follow_editions(self) -> Generator[list[Fetch], None, list[_Check]]:
        """Fetch a page where its link now leads. Returns the checks of the remaining links."""
        site, (found, linked) = self._site, self._unchecked_links()
        checks, editions, others = [], {}, defaultdict(list)
        for key, read in site.results.items() if found else ():
            if read.capture and key != page_key(read.url):
                others[page_key(read.url)].append(read.capture)
        # If not, an unread page may still link to the stored address.
        is_whole = not site.frontier.left_out()
        for address, links in found.items():
            result, page = site.results.get(address.key), site.pages.get(address.key)
            check = _Check(address, links, address.spellings_checked, others[address.key])
            check.is_random = bool(page and page.state.marks)
            address.spellings_checked |= not site.new_links.isdisjoint(links)
            edition = next((link for link in links if _is_edition(link, address.url)), None)
            is_start = address.key == next(iter(site.results))
            if (
                edition
                and not is_start
                and address not in linked
                and (is_whole or edition in site.new_links)
            ):
                links.remove(edition)
                if result is None:
                    address.url, site.frontier.touched[address.key] = edition, address
                else:
                    probe = site.probe(address.key, edition)
                    editions[replace(probe, reference=page.live_reference if page else None)] = (
                        check
                    )
            if result and result.outcome in _ANSWERS:
                check.links = [link for link in links if self._is_due(check, link)]
                check.links.sort(key=self._order)
                checks.append(check)
        if editions:
            yield list(editions)
        for fetch, check in editions.items():
            result = site.probes.pop(fetch)
            if result.outcome is Outcome.FAILED or _is_at(result, fetch.url):
                site.adopt(fetch.key, result, is_baseline=self._is_old(check, fetch.url))
        return checks

    def _is_due(self, check: _Check, link: str) -> bool:
        """A word, as in `?ref=footer`, is seldom more than tracking."""
        is_first = check.address.state is UrlState.UNFETCHED or not check.was_checked
        return (
            is_first
            or bool(check.others)
            or link in self._site.new_links
            or not all(value.isalpha() for value in _values(link))
            or self._run % RUNS_BETWEEN_CHECKS == 0
        )

    def _order(self, link: str) -> tuple[bool, bool, str]:
        is_word = all(value.isalpha() for value in _values(link))
        return link not in self._site.new_links, is_word, digest(link, self._run)

    def _is_old(self, check: _Check, link: str) -> bool:
        """Whether the last release met the link, and never fetched it."""
        return not check.was_checked and link not in self._site.new_links

    def _next_batch(self, checks: list[_Check]) -> list[tuple[_Check, str]]:
        batch: list[tuple[_Check, str]] = []
        for check in checks:
            most = max(0, min(check.tries_left, MAX_TRIES - self._tries - len(batch)))
            batch += [(check, link) for link in check.links[:most]]
            del check.links[:most]
        return batch

    def _compare(self, batch: list[tuple[_Check, str]]) -> Iterator[list[Fetch]]:
        site = self._site
        probes = {site.probe(check.address.key, link): check for check, link in batch}
        yield list(probes)
        differing = []
        for fetch, check in probes.items():
            result, address = site.probes.pop(fetch), check.address
            own, page = site.results[address.key].capture, site.pages.get(address.key)
            self._count(check, 1)
            if not result.capture:
                continue
            if not _is_at(result, fetch.url):
                site.frontier.add_sitemap([result.url], new=fetch.url in site.new_links)
            elif own:
                check.fetches.setdefault(address.url, [own])
                check.fetches[fetch.url] = [result.capture]
                differing.append((check, fetch.url))
            elif page_key(fetch.url) != page_key(address.url):
                self._split_off(check, fetch.url, result.capture)
            elif not (page and page.live_reference):
                # Without its parameter the address is no page.
                if self._is_old(check, fetch.url):
                    site.take_as_baseline(address)
                site.adopt(address.key, result, is_baseline=False)
        yield from self._confirm(differing)

    def _confirm(self, differing: list[tuple[_Check, str]]) -> Iterator[list[Fetch]]:
        """Fetch both spellings again, since a random block makes any two fetches differ."""
        site = self._site
        while differing := [each for each in differing if self._differs(*each)]:
            again = {
                (check, url): site.probe(check.address.key, url)
                for check, link in differing
                for url in (check.address.url, link)
                if len(check.fetches[url]) < check.fetches_needed
            }
            if not again:
                break
            yield list(again.values())
            for (check, url), fetch in again.items():
                if capture := site.probes.pop(fetch).capture:
                    check.fetches[url].append(capture)
                else:
                    differing = [each for each in differing if each[0] is not check]
        for check, link in differing:
            if self._differs(check, link):
                self._split_off(check, link, check.fetches[link][0])

    def _count(self, check: _Check, tries: int) -> None:
        check.tries += tries
        self._tries += tries

    def _split_off(self, check: _Check, link: str, capture: Capture) -> None:
        frontier, known = self._site.frontier, possible_keys(check.address.url)
        # A link that lacks the stored address's parameter has no key of its own.
        key = next(
            (k for k in possible_keys(link) if k not in known and k not in frontier.addresses), None
        )
        if key:
            is_old = self._is_old(check, link)
            is_new = not (is_old or self._site.is_baseline)
            address = frontier.split_off(key, link, check.address, new=is_new)
            if is_old:
                self._site.take_as_baseline(address)
            check.others.append(capture)
            self._count(check, -1)

    def _differs(self, check: _Check, link: str) -> bool:
        """Whether a line is in every fetch of one spelling, and in none of the other's."""
        captures = check.fetches[link]
        if any(each.content == captures[0].content for each in check.others):
            return False
        ours, theirs = (
            [self._lines(each, link, check.address.url) for each in own]
            for own in (check.fetches[check.address.url], captures)
        )
        check.is_random |= any(each != side[0] for side in (ours, theirs) for each in side)
        if not any(
            set.intersection(*a) - set.union(*b) for a, b in ((ours, theirs), (theirs, ours))
        ):
            return False
        return all(
            self._lines(other, link, other.url) != self._lines(captures[0], link, other.url)
            for other in check.others[-TRIES:]
        )

    def _lines(self, capture: Capture, *urls: str) -> set[str]:
        """A page that only repeats the value, as in "You came from X", has no other content."""
        document, lines = self._loader.document(capture), set()
        echoes = [value for url in urls for value in _values(url) if len(value) >= MIN_ECHO]
        for block in (each for each in document.blocks if not each.chrome):
            text = block.text
            for echo in echoes:
                text = text.replace(echo, "")
            links = tuple(link for link in block.links if not any(echo in link for echo in echoes))
            lines.add(self._loader.block_key(structs.replace(block, text=text, links=links)))
        return lines


def _full_key(url: str) -> str:
    return possible_keys(url)[-1]


def _values(url: str) -> list[str]:
    return [
        unquote_plus(pair.rpartition("=")[2]) for own in doubtful_parameters(url) for pair in own
    ]


def _is_edition(link: str, url: str) -> bool:
    """Whether they differ in their versions alone."""
    (references, _), (known, _) = doubtful_parameters(link), doubtful_parameters(url)
    return page_key(link) == page_key(url) and references == known


def _is_at(result: FetchResult, url: str) -> bool:
    return result.capture is not None and page_key(result.url) == page_key(url)
