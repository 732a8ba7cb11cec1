import pytest

from watcher.config.parse import parse_settings
from watcher.discovery import scope as scope_module
from watcher.discovery.scope import Scope, scope_after_redirect
from watcher.file_types import is_download, is_download_type

SITE = "https://example.edu"


def full(address):
    return SITE + address if address.startswith("/") else address


def assert_covers(scope, inside, outside):
    addresses = f"{inside} {outside}".split()
    assert [address for address in addresses if scope.contains(full(address))] == inside.split()


@pytest.mark.parametrize("start", ["/dept", "/dept/", "/dept/news.html", "/dept/index.php?id=1"])
def test_the_folder_and_the_hosts_twins(start):
    assert_covers(
        Scope(SITE + start, parse_settings({})),
        "/dept /dept/a/b /dept?x=1 /%64ept/a /dept;jsessionid=1 http://www.example.edu/dept/",
        "/ /department /dept/../a https://a.example.edu/dept/ https://example.edu:8443/dept/ "
        "ftp://example.edu/dept/ https://example.edu.example.org/dept/ http://[",
    )


@pytest.mark.parametrize("folder", ["/3.11", "/~jane.doe"])
def test_a_dot_does_not_make_a_file(folder):
    assert_covers(Scope(SITE + folder, parse_settings({})), f"{folder}/a", "/other")


def test_allowed_hosts_are_covered_whole():
    hosts = ["A.org", "b.org:8080", "https://www.c.org/x", "*.example.edu", "bücher.org"]
    scope = Scope(f"{SITE}/dept/", parse_settings({"allowed_hosts": hosts}))
    assert_covers(
        scope,
        "http://www.a.org:81/ http://b.org:8080/ http://c.org/y http://x.y.example.edu/ "
        "http://xn--bcher-kva.org/",
        "/other http://x.a.org/ http://b.org/ http://notexample.edu/",
    )
    assert scope.on_site(f"{SITE}/other")
    assert not scope.on_site("http://b.org/")


def test_includes_replace_the_folder_and_excludes_win():
    patterns = {"url_include_patterns": ["/news/", "café"], "url_exclude_patterns": r"\?print"}
    scope = Scope(f"{SITE}/dept/", parse_settings(patterns))
    assert_covers(scope, "/news/1 /caf%C3%A9", "/dept/a /news/1?print http://a.org/news/")
    assert scope.excluded("http://a.org/?print")


def test_a_slow_pattern_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr(scope_module, "PATTERN_SECONDS", 0.01)
    scope = Scope(f"{SITE}/", parse_settings({"url_exclude_patterns": "(a|aa)+$"}))
    assert not scope.contains(f"{SITE}/{'a' * 80}!")
    assert scope.slow_patterns == {"(a|aa)+$"}


@pytest.mark.parametrize(
    ("start", "final", "inside", "outside"),
    [
        ("/old/", "/new/", "/new/a", "/old/a"),
        ("/old", "/new", "/new/a", "/a"),
        ("/dept", "/dept/", "/dept/a", "/a"),
        ("/home", "/home/", "/home/a", "/a"),
        ("/", "/en/", "/en/a", "/de/"),
        ("/", "/home", "/a", ""),
        ("/", "/home/", "/a", ""),
        ("/", "/wiki/Main_Page", "/wiki/Other", "/a"),
        ("/dept/", "/dept/overview?x=1", "/dept/a", "/a"),
        ("/", "https://a.org/home", "https://a.org/a", "/"),
        ("/", "https://a.org/dept", "https://a.org/dept/a", "https://a.org/a"),
    ],
)
def test_the_scope_follows_a_redirect(start, final, inside, outside):
    scope = Scope(scope_after_redirect(full(start), full(final)), parse_settings({}))
    assert_covers(scope, f"{final} {inside}", outside)


def test_downloads_by_address():
    downloads = ["/a.JPG?v=1", "/a.tar.gz", "/a.woff2", "/a.exe", "/a.css;x=1", "/a.js", "/a.mp3"]
    pages = ["/a.pdf", "/a.docx", "/a.json", "/zip", "/node.js/", "/?f=a.png", "/wiki/File:A.png"]
    assert [path for path in downloads + pages if is_download(SITE + path)] == downloads


def test_downloads_by_type():
    downloads = ["IMAGE/svg+xml", "text/css; charset=utf-8", "application/x-gzip", "font/woff2"]
    pages = ["", "text/html", "application/pdf", "application/octet-stream", "application/json"]
    assert [kind for kind in downloads + pages if is_download_type(kind)] == downloads


@pytest.mark.parametrize(
    ("start", "inside", "outside"),
    [
        (
            f"{SITE}/dept/",
            "/uploads/a.PDF?v=2 https://files.example.edu/b.docx /download?id=7 /get?file=a.pdf",
            "/uploads/ /download /a.zip /old/a.pdf /wiki/File:A.pdf https://example.org/a.pdf "
            "https://notexample.edu/a.pdf ftp://example.edu/a.pdf http://[",
        ),
        ("https://www.a.ac.uk/", "https://files.a.ac.uk/a.csv", "https://b.ac.uk/a.csv"),
        ("https://a.github.io/x/", "https://a.github.io/a.pdf", "https://b.github.io/a.pdf"),
        ("http://127.0.0.1:81/x/", "http://127.0.0.1:82/a.pdf", "http://127.1.0.1:81/a.pdf"),
        ("http://localhost:81/x/", "http://localhost/a.pdf", "http://127.0.0.1:81/a.pdf"),
    ],
)
def test_documents_anywhere_on_the_domain(start, inside, outside):
    scope = Scope(start, parse_settings({"url_exclude_patterns": ["/old/"]}))
    addresses = f"{inside} {outside}".split()
    assert [x for x in addresses if scope.holds_document(full(x))] == inside.split()
