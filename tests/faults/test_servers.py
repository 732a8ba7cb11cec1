"""Servers that misbehave: the page is refused with its reason, and the run goes on."""

import gzip
import sys
import zlib
from functools import cache

import brotli
import pytest

from tests.faults.planted import crash_parser, prelude
from tests.support.site import Reply, page, redirect
from watcher.download.failures import BadAnswerError
from watcher.middlewares.inflating import MAX_INFLATED_BYTES, inflate

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
TEXT = page("Fees", "".join(f"<p>Course {n} costs {n**3}.</p>" for n in range(300))).encode()
PACKERS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=2),
    "zstd": zstd.compress,
}
PEAK_MEMORY = """
import pathlib, re, watcher.cli as cli
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
def main(main=cli.main, before=peak()):
    try:
        main()
    finally:
        pathlib.Path("grown").write_text(str((peak() - before) * 1024))
cli.main = main
"""


def raw(data, then=b"", pause=0):
    """Sends `data`, and after it `then` for as long as anybody listens."""

    def answer(hit):
        hit.handler.wfile.write(data)
        while then and not hit.handler.server.site.closing.wait(pause):
            hit.handler.wfile.write(then)

    return answer


def stall(data=b""):
    return raw(data, b" ", pause=600)


def encoded(name, body, status=200):
    return Reply(body, status, {"Content-Encoding": name})


@cache
def bomb(name):
    megabyte = b" " * 2**20
    if name != "br":
        return PACKERS[name](megabyte) * 1000
    packer = brotli.Compressor(quality=2)
    return b"".join(packer.process(megabyte) for _ in range(100)) + packer.finish()


SLOW = {
    "stalls": (stall(), "timed out"),
    "stalls-in-the-body": (stall(OK + b"Content-Length: 900\r\n\r\n<h1>"), "timed out"),
    "drips-headers": (raw(OK, b"X: y\r\n", 0.05), "timed out"),
    "drips": (raw(OK + b"\r\n", b"<p>", 0.05), "timed out"),
}
BROKEN = {
    "hangs-up": (raw(b""), "without a valid answer"),
    "garbage": (raw(b"\x00\xffSSH-2.0\r\n\r\n"), "without a valid answer"),
    "no-status": (raw(b"HTTP/1.1 fine\r\n\r\n"), "without a valid answer"),
    "odd-length": (raw(OK + b"Content-Length: -1\r\n\r\n<p>"), "without a valid answer"),
    "odd-transfer": (raw(OK + b"Transfer-Encoding: x\r\n\r\n<p>"), "without a valid answer"),
    "cut-headers": (raw(OK + b"Content-Le"), "without a valid answer"),
    "cut-sized": (raw(OK + b"Content-Length: 900\r\n\r\n<h1>"), "before the end of the body"),
    "cut-chunked": (raw(CHUNKED + b"4\r\n<h1>\r\n"), "before the end of the body"),
    "odd-chunk": (raw(CHUNKED + b"4\r\n<h1>\r\nzz\r\n"), "before the end of the body"),
    "endless-chunk-size": (raw(CHUNKED, b"0" * 4096), "before the end of the body"),
    "endless-headers": (raw(OK, b"X: %s\r\n" % (b"y" * 4096)), "headers are over 256 KB"),
    "endless-header": (raw(OK + b"X: ", b"y" * 4096), "headers are over 256 KB"),
    "endless-hints": (raw(b"", b"HTTP/1.1 103 %s\r\n\r\n" % (b"y" * 4096)), "headers are over"),
    "enormous": (stall(OK + b"Content-Length: 99999999999\r\n\r\n"), "too large"),
    "unknown-encoding": (encoded("compress", b"\x1f\x9d\x90"), "unknown Content-Encoding"),
    "cut-gzip": (encoded("gzip", gzip.compress(TEXT)[:-900]), "gzip data is cut short"),
    "not-gzip": (encoded("gzip", TEXT), "gzip data is damaged"),
    "not-brotli": (encoded("br", TEXT), "br data is"),
}
ENDLESS = {
    "endless-body": (raw(OK + b"\r\n", b" " * 2**20), "too large"),
    "bomb": (lambda hit: encoded("zstd", bomb("zstd")), "inflates to over 64 MB"),
}
PAGES_ONLY = {
    "loop": (lambda hit: redirect(hit.path), "redirects too many times"),
    "to-nowhere": (redirect("http://[/"), "no address"),
    "nested": ("<div>" * 100_000, "nested more than 5,000"),
    "down": (encoded("gzip", b"Sorry", 500), "HTTP 500"),
}
GROUPS = pytest.mark.parametrize(
    ("faults", "timeout"),
    [
        pytest.param(BROKEN, 30, id="broken"),
        pytest.param(SLOW, 3, id="slow", marks=pytest.mark.slow),
        pytest.param(ENDLESS, 30, id="endless", marks=pytest.mark.slow),
    ],
)


def unexplained(faults, reasons):
    return {n: reasons[n] for n, (_, reason) in faults.items() if reason not in (reasons[n] or "")}


@GROUPS
def test_a_page_is_refused_with_its_reason_and_keeps_its_reference(site, watcher, faults, timeout):
    faults = faults | PAGES_ONLY
    site.fill("/news", *(f"/{name}" for name in faults))
    watcher.baseline(site.url(), concurrency=16)
    well = dict(site.routes)
    site.routes |= {f"/{name}": reply for name, (reply, _) in faults.items()}
    site["/news"] = well["/news"] = page("Page /news", "<p>The library is shut.</p>")
    watcher.edit(timeout=timeout)
    ran = watcher.run()
    rows = watcher.pages()
    assert not unexplained(faults, {name: rows[f"/{name}"]["error"] for name in faults})
    assert (ran.told, ran["pages_failed"]) == ([("changed", "/news")], len(faults))
    site.routes = well
    watcher.edit(timeout=30)
    ran = watcher.run()
    assert (ran.code, ran.told, ran["pages_failed"]) == (0, [], 0)


@GROUPS
def test_a_sitemap_that_misbehaves_is_a_warning(site, watcher, faults, timeout):
    faults = faults | {"loop": PAGES_ONLY["loop"]}
    site.fill("/a")
    site["/robots.txt"] = "".join(f"Sitemap: {site.url('/' + name)}\n" for name in faults)
    site.routes |= {f"/{name}": reply for name, (reply, _) in faults.items()}
    ran = watcher.baseline(site.url(), timeout=timeout, concurrency=8)
    said = {name: "".join(w for w in ran["warnings"] if f"/{name} " in w) for name in faults}
    assert not unexplained(faults, said)
    assert ran["pages_ok"] == 2


@GROUPS
def test_a_robots_txt_that_misbehaves_allows_nothing(make_site, watcher, faults, timeout):
    sites = {name: make_site() for name in ("well", *faults)}
    for name, site in sites.items():
        site["/"] = page("Home")
        site["/robots.txt"] = faults[name][0] if name in faults else redirect("/robots.txt")
    watcher.create(targets=[{"url": site.url()} for site in sites.values()], timeout=timeout)
    assert watcher.run()["pages_ok"] == 1
    errors = dict(watcher.query("SELECT url, error FROM pages"))
    assert not unexplained(faults, {name: errors[site.url()] for name, site in sites.items()})
    assert [name for name, site in sites.items() if site.page_hits()] == ["well"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("each", [1, pytest.param(6, marks=pytest.mark.slow)])
def test_bodies_that_inflate_without_end_stay_in_bounded_memory(site, watcher, each):
    bombs = {f"/{name}-{'x' * n}": name for name in ("gzip", "br", "zstd") for n in range(each)}
    site.fill(*bombs)
    site.routes |= {path: encoded(name, bomb(name)) for path, name in bombs.items()}
    watcher.create(site.url(), concurrency=16)
    assert watcher.run(prelude=PEAK_MEMORY)["pages_ok"] == 1
    rows = watcher.pages()
    assert {rows[path]["error"] for path in bombs} == {"the body inflates to over 64 MB"}
    assert int((watcher.folder / "grown").read_text()) < 3 * MAX_INFLATED_BYTES


def test_what_a_browser_would_show_is_read(site, watcher):
    replies = {f"/{name}": encoded(name, pack(TEXT)) for name, pack in PACKERS.items()}
    replies["/policy"] = Reply(TEXT, headers={"Content-Security-Policy": "a" * 100_000})
    site.routes |= replies
    watcher.baseline(targets=[{"url": site.url(path)} for path in replies])
    site.routes |= dict.fromkeys(replies, TEXT)
    ran = watcher.run()
    assert (ran.told, ran["unchanged"]) == ([], len(replies))


def test_a_parser_that_raises_fails_its_page_alone(site, watcher):
    site.fill("/odd", "/news", "/other")
    watcher.baseline(site.url())
    site["/odd"] = page("Page /odd", "<p>Something odd happened.</p>")
    site["/news"] = page("Page /news", "<p>The library is shut.</p>")
    ran = watcher.run(prelude=prelude(crash_parser, "Something odd"))
    assert (ran.code, ran.told) == (3, [("changed", "/news")])
    assert "ZeroDivisionError" in watcher.pages()["/odd"]["error"]
    assert watcher.run().told == [("changed", "/odd")]


@pytest.mark.parametrize("name", PACKERS)
def test_no_cut_passes_for_a_shorter_page(name):
    packed = PACKERS[name](TEXT)
    for length in range(1, len(packed)):
        with pytest.raises(BadAnswerError, match=f"{name} data"):
            inflate(packed[:length], name)


@pytest.mark.parametrize(
    ("named", "body"),
    [
        ("X-GZIP", gzip.compress(TEXT) + b"\n<!-- cached -->"),
        ("gzip", gzip.compress(TEXT[:99]) + gzip.compress(TEXT[99:])),
        ("deflate", zlib.compress(TEXT, wbits=-15)),
        ("gzip, identity, br", PACKERS["br"](gzip.compress(TEXT))),
        ("UTF-8", TEXT),
        ("none", TEXT),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_servers_usual_liberties_are_forgiven(named, body):
    assert inflate(body, named) == TEXT


def test_layers_are_limited():
    with pytest.raises(BadAnswerError, match="more than 4 times"):
        inflate(TEXT, "gzip," * 5)
