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
