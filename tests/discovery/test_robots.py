import re
from pathlib import Path

import pytest

from watcher.discovery.robots import MAX_ROBOTS_BYTES, Robots

SITE = "https://example.edu"
PUBLIC = Path(__file__).parents[3] / "shared" / "yardstick" / "public" / "robots"


def parse(body):
    return Robots.parse(body, f"{SITE}/robots.txt")


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbfUser-agent: *\nDisallow: /a",
        b"# caf\xe9\nUser-agent: * # \x85 Allow: /a\rDisallow: /a",
        "User-agent: *\r\nDisallow: /a".encode("utf-16"),
        b"User-agent: *\nDisallow: /\nUser-agent: Watcher/1.0\nDisallow: /a",
        b"User-agent: watcher\nUnknown: x\nUser-agent: other\nDisallow: /a",
        b"User-agent: watcher\nCrawl-delay: 1\nUser-agent: other\nDisallow: /a",
        b"User-agent: *\nSitemaps: /s\nRequest-rate: 1/5\n\nUser-agent: other\nDisallow: /a",
        b"User-agent: watcher\nDisallow: /c\nUser-agent: WATCHER\nDissallow: /a",
        *(
            b"User-agent: %s\nDisallow: /\n\nUser-agent: *\nDisallow: /a" % other
            for other in (b"watch", b"w", b"watcher-bot", b"sitewatcher", b"watcher2")
        ),
    ],
)
def test_the_right_group_holds(body):
    assert not parse(body).allows(f"{SITE}/a")
    assert parse(body).allows(f"{SITE}/b")


def test_a_latin_1_path_is_barred_in_both_spellings():
    robots = parse(b"User-agent: *\nDisallow: /caf\xe9")
    assert not robots.allows(f"{SITE}/caf%E9")
    assert not robots.allows(f"{SITE}/caf%C3%A9")


def test_delay_and_sitemaps():
    robots = parse(b"Sitemap: /s\nSitemap: /s\nSitemap: file:///s\nUser-agent: *\nCrawl-delay: 1.5")
    assert (robots.crawl_delay, robots.sitemaps) == (1.5, (f"{SITE}/s",))
    assert Robots.allow_all().allows(f"{SITE}/a")
    assert Robots.allow_all().crawl_delay is None


def test_a_delay_is_for_the_agents_named_above_it():
    assert parse(b"User-agent: *\nCrawl-delay: 2\nUser-agent: other\nAllow: /").crawl_delay == 2
    assert parse(b"User-agent: other\nCrawl-delay: 9\nUser-agent: *\nAllow: /").crawl_delay is None


@pytest.mark.slow
def test_a_crawl_delay_between_two_agents_does_not_open_a_barred_page(site, watcher):
    site.fill("/a", "/b")
    site["/robots.txt"] = "User-agent: watcher\nCrawl-delay: 0.01\nUser-agent: other\nDisallow: /a"
    watcher.baseline(site.url())
    assert site.page_hits() == ["/", "/b"]


def test_a_rule_cut_by_the_size_limit_is_dropped():
    start = b"User-agent: *\nDisallow: /a\n#".ljust(MAX_ROBOTS_BYTES - 12)
    robots = parse(start + b"\nDisallow: /private\n")
    assert not robots.allows(f"{SITE}/a")
    assert robots.allows(f"{SITE}/public")


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public samples are absent")
@pytest.mark.parametrize(
    ("name", "agent", "allowed", "barred"),
    [
        ("*simple*", "nobody", "/publications/a.gif /a", "/a.gif /example/page.html"),
        ("*simple*", "foobot", "/example/page.html /example/allowed.gif", "/ /example/"),
        ("*simple*", "barbot", "/a.gif /example/", "/example/page.html"),
        ("*simple*", "bazbot", "/a.gif /example/", "/example/page.html"),
        ("*simple*", "quxbot", "/a.gif /example/page.html", ""),
        ("*longest*", "foobot", "/example/page/", "/example/page/disallowed.gif"),
        ("*merging*", "examplebot", "/", "/foo /bar /baz"),
        ("*merging*", "nobody", "/baz", "/foo /bar"),
        ("*bom*", "nobody", "/", "/login.aspx /a/output/print"),
        ("relative*", "nobody", "/", "/cache/ /files/a"),
    ],
)
def test_public_samples(name, agent, allowed, barred):
    body = next(PUBLIC.glob(name)).read_bytes()
    robots = parse(re.sub(agent.encode(), b"watcher", body, flags=re.I))
    assert [p for p in f"{allowed} {barred}".split() if robots.allows(SITE + p)] == allowed.split()
    assert robots.sitemaps == {
        "relative*": (f"{SITE}/sitemap.xml",),
        "*bom*": ("http://www.newsweek.com/sitemap_index.xml",),
    }.get(name, ())
