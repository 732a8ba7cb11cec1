import random
import re

import pytest

from watcher import urls
from watcher.errors import UsageError

SITE = "https://example.edu"


def key(address):
    return urls.page_key(urls.resolve(SITE, address))


@pytest.mark.parametrize(
    "spelling",
    [
        "/page/",
        "/page/index.html",
        "/page#top",
        "/page?utm_source=x&ref=y",
        "/page;jsessionid=A1",
        "/page?PHPSESSID=abc",
        "/page?sid=a1b2c3d4e5",
        "/p%61ge",
        "http://WWW.example.edu:80/page",
        "https://example.edu:443/a/../page",
    ],
)
def test_spellings_of_one_page_share_a_key(spelling):
    assert key(spelling) == key("/page")


def test_the_order_and_encoding_of_parameters_do_not_matter():
    assert key("/p?b=x+y&a=%7e") == key("/p?a=~&b=x%20y")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/p?id=1", "/p?id=2"),
        ("/p?t=1234", "/p?t=1235"),
        ("/p?v=1", "/p?v=2"),
        ("/p?sid=7", "/p?sid=8"),
        ("/p?sid=2027050301", "/p?sid=2027050302"),
        ("/p?sid=story20271", "/p?sid=story20272"),
        ("/a%2Fb", "/a/b"),
        ("/Page", "/page"),
        ("https://example.edu:8443/", "/"),
    ],
)
def test_different_pages_have_different_keys(one, other):
    assert key(one) != key(other)


@pytest.mark.parametrize(
    "href", ["http://[your-server/", "javascript:go()", "file:///etc/x", "//host:port/", "a" * 5000]
)
def test_what_cannot_be_fetched_does_not_resolve(href):
    assert urls.resolve(SITE, href) is None


def test_a_fetch_keeps_the_signature_and_drops_the_tracking():
    assert urls.fetch_address(f"{SITE}/f?utm_id=1&Signature=abc") == f"{SITE}/f?Signature=abc"


@pytest.mark.parametrize(
    ("typed", "address"),
    [("example.edu", f"{SITE}/"), ("localhost:8000/a", "http://localhost:8000/a")],
)
def test_a_typed_address_gets_a_scheme(typed, address):
    assert urls.start_address(typed) == address


@pytest.mark.parametrize("typed", ["", "fees", "ftp://example.edu/", "http://"])
def test_a_typed_address_that_is_none_is_refused(typed):
    with pytest.raises(UsageError, match="not a web address"):
        urls.start_address(typed)


def random_addresses(count):
    choose = random.Random(1)
    origins = ["https://example.edu", "http://www.a.org:80", "http://127.0.0.1:8000"] * 4
    origins += ["http://0x7f.1", "http://a..b", "http://a:99999", "https://a.:0443", "http://xn--"]
    pieces = ["/", "/", "/", "../", "a", "B1", "b.c", "index.html", "-", "~", "?q=1"] * 4
    pieces += [
        *"./?&=+,:;#%@ é\n'",
        "?@a=%2f%zz",
        "./",
        "..",
        "%41",
        "&utm_source=x",
        "/(S(" + "a" * 20 + "))",
    ]

    def path():
        return "".join(choose.choices(pieces, k=choose.randrange(6)))

    for _ in range(count):
        origin = choose.choice(["", "", "", choose.choice(origins) + "/"])
        yield f"{choose.choice(origins)}/{path()}", origin + path()


def test_plain_addresses_come_out_as_they_would_the_long_way(monkeypatch):
    def outcomes():
        urls.page_key.cache_clear()
        found = (urls.resolve(base, href) for base, href in random_addresses(3000))
        return [(url, url and urls.page_key(url), url and urls.site_of(url)) for url in found]

    quick = outcomes()
    assert sum(bool(url and urls._PLAIN_URL.fullmatch(url)) for url, *_ in quick) > 600
    monkeypatch.setattr(urls, "_PLAIN_ORIGIN", re.compile("(?!)"))
    monkeypatch.setattr(urls, "_PLAIN_URL", re.compile("(?!)"))
    assert quick == outcomes()


@pytest.mark.parametrize(
    ("address", "key"),
    [
        ("/a,b/c%2fd/%7Ee", "/a%2Cb/c%2Fd/~e"),
        ("/?q=a+b&q=a%2Bb&flag", "/?flag=&q=a%20b&q=a%2Bb"),
        ("/caf%E9?a=1&a-b=%E9", "/caf%E9?a-b=%E9&a=1"),
    ],
)
def test_keys_keep_the_spelling_in_which_they_are_stored(address, key):
    assert urls.page_key(f"https://example.edu{address}") == f"example.edu{key}"


@pytest.mark.parametrize(
    "address",
    [
        "/get?doc=7&_wpnonce={}",
        "/get?doc=7&sesskey={}",
        "/get?doc=7&refresh={}",
        "/get/form_key/{}/?doc=7",
    ],
)
def test_a_one_time_token_makes_no_other_page(address):
    tokens = ("65a1b2c3d4e5f170", "65ffb2c3d4e5f171")
    keys = {urls.page_key(f"https://example.edu{address.format(token)}") for token in tokens}
    assert keys == {"example.edu/get?doc=7"}
