"""The frontier and its trap rules, on sites that are functions from a path to its links."""

import itertools
import re

import pytest

from watcher.discovery.frontier import Frontier
from watcher.records import UrlState

HOME = "http://example.edu"


class Crawls:
    """Run after run over one made-up site, remembering what a store would."""

    def __init__(self, links, text=lambda path: "The same words"):
        self.links, self.text = links, text
        self.addresses, self.links_before, self.number = {}, {}, 0

    def run(self, max_pages=1000, max_depth=None, sitemap=()):
        self.number += 1
        self.frontier = frontier = Frontier(
            self.addresses,
            run=self.number,
            max_pages=max_pages,
            max_depth=max_depth,
            wanted=lambda url: True,
        )
        wave, read = [frontier.start(HOME + "/")], []
        frontier.add_known()
        while wave:
            for address in wave:
                self._follow(address)
            if not read:
                frontier.add_sitemap([HOME + path for path in sitemap], new=False)
            read += wave
            wave = frontier.next_wave()
        self.news = [address.url.removeprefix(HOME) for address in read if address.new]
        for address in read:
            address.state, address.new, address.last_fetched_run = UrlState.PAGE, False, self.number
        return [address.url.removeprefix(HOME) for address in read]

    def _follow(self, address):
        path = address.url.removeprefix(HOME)
        urls = [HOME + link for link in self.links(path) or ()]
        before = self.links_before.get(path)

        def is_new(key):
            return address.new if before is None else self.addresses[key].url not in before

        self.frontier.add_links(address, urls, is_new, lambda: self.text(path))
        self.links_before[path] = set(urls)


def number_in(path):
    return int(re.findall(r"\d+", path)[-1])


def own_words(path):
    return "".join(chr(ord("a") + int(digit)) for digit in re.findall(r"\d", path)) + "word"


def chain(shape, first, last=None):
    def links(path):
        number = first if path == "/" else number_in(path) + 1
        return [shape.format(number)] if last is None or number <= last else []

    return links


def test_the_order_is_start_known_start_links_sitemap_deeper():
    site = {"/": ["/a", "/b"], "/a": ["/deep"]}
    crawls = Crawls(site.get)
    assert crawls.run(2, sitemap=["/listed"]) == ["/", "/a"]
    assert crawls.frontier.left_out() == 3
    assert crawls.run(sitemap=["/listed"]) == ["/", "/a", "/b", "/listed", "/deep"]


def test_a_lowered_cap_takes_the_least_recently_read_first():
    paths = [f"/{letter}" for letter in "abcdef"]
    crawls = Crawls({"/": paths}.get)
    crawls.run()
    assert [crawls.run(3)[1:] for _ in range(3)] == [paths[:2], paths[2:4], paths[4:]]


def test_new_addresses_go_ahead_of_known_pages_for_a_tenth_of_the_cap():
    site = {"/": [f"/old{n}" for n in range(60)]}
    crawls = Crawls(site.get)
    crawls.run(30)
    site["/"] += [f"/new{n}" for n in range(5)]
    assert len(crawls.run(30)) == 30
    assert crawls.news == ["/new0", "/new1", "/new2"]
    crawls.run(30)
    assert crawls.news == ["/new3", "/new4"]


def test_an_address_is_new_though_a_sitemap_never_read_before_names_it_first():
    site = {"/": ["/board", *(f"/old{n}" for n in range(60))]}
    crawls = Crawls(site.get)
    crawls.run(20)
    site["/board"] = ["/circular"]
    crawls.run(20, sitemap=["/circular"])
    assert crawls.news == ["/circular"]


@pytest.mark.parametrize("shape", ["/index.php?id={}", "/node/{}", "/show?candidate_id={}"])
def test_an_id_that_looks_like_a_year_is_no_calendar(shape):
    crawls = Crawls(chain(shape, 1990, 2060))
    assert len(crawls.run()) == 72
    crawls = Crawls(chain(shape, 2020, 2026))
    crawls.run()
    crawls.links = chain(shape, 2020, 2027)
    crawls.run()
    assert crawls.news == [shape.format(2027)]


@pytest.mark.parametrize("shape", ["/chapter/{}", "/list?a=b&c=d&page={}", "/report?year={}"])
def test_a_chain_of_pages_with_their_own_words_is_read_to_its_end(shape):
    assert len(Crawls(chain(shape, 1, 1200), own_words).run(5000)) == 1201


def test_a_monthly_archive_is_followed_while_it_lists_articles():
    months = [f"/{year}/{month:02}" for year in range(2010, 2020) for month in range(1, 13)]
    site = {month: [f"/post/{n + 100}", *months[n + 1 : n + 2]] for n, month in enumerate(months)}
    assert len(Crawls({"/": months[:1], **site}.get).run()) == 241


@pytest.mark.parametrize(
    ("listing", "article"),
    [
        ("/index.php?option=content&view=list", "/index.php?option=content&view=article&id={}"),
        ("/index.php?mod=news&act=show", "/index.php?mod=news&act=show&item={}"),
        ("/index.php?id=0", "/index.php?id={}"),
    ],
)
def test_a_site_behind_one_script_is_read_whole(listing, article):
    articles = [article.format(n) for n in range(1, 301)]
    site = {"/": [listing], listing: articles} | {each: [f"{each}&page=2"] for each in articles}
    crawls = Crawls(site.get)
    assert len(crawls.run()) == 602
    assert not crawls.frontier.endless


def years(path):
    if path.startswith("/events"):
        year = number_in(path)
        return [f"/events?year={year + 1}", f"/events?year={year - 1}", f"/login?back={year}"]
    return []


def months_and_days(path):
    year, month = map(int, path.split("/")[2:4])
    following = f"/calendar/{year + month // 12}/{month % 12 + 1}"
    return [following, *(f"/calendar/{year}/{month}/{day}" for day in range(1, 29))]


def filters(path):
    chosen = dict(pair.split("=") for pair in path.partition("?")[2].split("&") if pair)
    options = ({**chosen, name: value} for name, value in itertools.product("abcdef", "wxyz"))
    return ["/shop?" + "&".join(map("=".join, sorted(each.items()))) for each in options]


TRAPS = [
    ("/events?year=2027", years),
    ("/calendar/2027/1", months_and_days),
    ("/shop", filters),
    ("/a/", lambda path: [path + "a/"]),
]


@pytest.mark.parametrize(("entrance", "trap"), TRAPS)
def test_a_trap_ends_starves_no_real_page_and_grows_no_further(entrance, trap):
    real = [f"/real/{letter}" for letter in "abcdefghijklmnopqrst"]
    site = {"/": [entrance, real[0]]} | {path: real[n + 1 : n + 2] for n, path in enumerate(real)}

    def links(path):
        return site[path] if path in site else trap(path)

    assert set(real) <= set(Crawls(links).run(120))
    crawls = Crawls(links)
    first = crawls.run(5000)
    assert len(first) < 1000
    assert crawls.frontier.endless
    assert set(crawls.run(5000)) == set(first)


def test_a_date_beyond_the_end_of_a_calendar_is_read_once_the_start_page_links_to_it():
    site = {"/": ["/events?year=2027"]}
    crawls = Crawls(lambda path: site.get(path) or years(path))
    crawls.run()
    beyond = next(iter(crawls.frontier.endless.values())).removeprefix(HOME)
    site["/"].append(beyond)
    assert beyond in crawls.run()


def test_what_a_sitemap_lists_is_no_trap():
    assert Crawls({}.get).run(sitemap=["/a/a/a"]) == ["/", "/a/a/a"]


def test_max_depth_counts_links_from_the_start_page():
    assert Crawls(chain("/{}", 1)).run(max_depth=2) == ["/", "/1", "/2"]


def test_a_calendar_does_not_grow_as_the_start_page_moves_along_it():
    site = {"/": ["/events?year=2027"]}
    crawls = Crawls(lambda path: site.get(path) or years(path))
    first = set(crawls.run())
    site["/"] = ["/events?year=2028"]
    assert set(crawls.run()) == first


def test_a_dated_page_that_appears_on_a_dated_list_is_new():
    site = {"/": ["/agenda/2027"]}
    crawls = Crawls(site.get)
    crawls.run()
    site["/agenda/2027"] = ["/agenda/2027/05/03"]
    crawls.run()
    assert crawls.news == ["/agenda/2027/05/03"]
