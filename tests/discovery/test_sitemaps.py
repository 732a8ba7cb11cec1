import gzip
from pathlib import Path

import pytest

from watcher.discovery import sitemaps
from watcher.discovery.sitemaps import NotASitemapError, Sitemap, parse_sitemap
from watcher.errors import UnreadableError

SITE = "https://example.edu"
URL = f"{SITE}/sitemap.xml"
A, B = f"{SITE}/a?x=1&copy=2", f"{SITE}/caf%C3%A9"
PUBLIC = Path(__file__).parents[3] / "shared" / "yardstick" / "public" / "sitemaps"


def urlset(*locations):
    return f"<urlset>{''.join(f'<url><loc>{at}</loc></url>' for at in locations)}</urlset>".encode()


BOTH = urlset("/a?x=1&amp;copy=2", "\n /café ", "/caf&#233;#again")
FORMS = {
    "blank line": b'\n\n<?xml version="1.0"?>' + BOTH,
    "stray output": b"<br /><b>Notice</b><!-- <html> -->" + BOTH + b"<p>cached & served",
    "gzipped twice": gzip.compress(gzip.compress(BOTH)),
    "gzip members": gzip.compress(BOTH[:30]) + gzip.compress(BOTH[30:]) + b"\n",
    "utf-16": BOTH.decode().encode("utf-16"),
    "latin-1": b'<?xml version="1.0" encoding="ISO-8859-1"?>' + BOTH.decode().encode("latin-1"),
    "utf-16 with no mark": f'<?xml version="1.0"?>{BOTH.decode()}'.encode("utf-16-be"),
    "late declaration": b'\n<?xml encoding="latin1"?>' + BOTH.decode().encode("latin-1"),
    "a stray byte": b"<!-- \xe9 -->" + BOTH,
    "untrue encoding": b'<?xml version="1.0" encoding="UTF-16"?>' + BOTH,
    "cdata": urlset(f"<![CDATA[{A}]]>", B),
    "images": BOTH.replace(b"<url>", b"<url><i:loc>/i</i:loc><image><loc>/j</loc></image>"),
    "text": f"\ufeff{A}\r\n\r\n {B}".encode(),
    "rss 2": f"""<rss><channel><link>/</link><image><url>/logo</url></image>
        <item><guid>{SITE}/1</guid><title>&nbsp;\x1f</title><link><![CDATA[{A}]]></link></item>
        <item><guid>{B}</guid></item><item><guid isPermaLink="false">{SITE}/2</guid></item>
        </channel></rss>""".encode(),
    "rss 1": f"""<rdf:RDF><channel><link>/</link></channel><item><link>/a?x=1&amp;copy=2</link>
        </item><item rdf:about="{B}"/></rdf:RDF>""".encode(),
    "atom": """<feed xml:base="/x/"><link href="/"/><entry><link rel="edit" href="e"/>
        <source><link href="s"/></source><link href="../a?x=1&amp;copy=2"/></entry>
        <entry xml:base="/"><link href="café"/></entry></feed>""".encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_pages(form):
    assert parse_sitemap(FORMS[form], URL) == Sitemap((A, B))


def test_an_index_that_lists_itself():
    entries = "".join(f"<sitemap><loc>{at}</loc></sitemap>" for at in (URL, "b.xml", "b.xml"))
    body = f"<sitemapindex>{entries}</sitemapindex>".encode()
    assert parse_sitemap(body, URL) == Sitemap(children=(f"{SITE}/b.xml",))


def test_a_sitemap_may_list_nothing():
    assert parse_sitemap(b"<urlset/>", URL) == Sitemap()


def test_a_bare_ampersand_loses_nothing():
    assert parse_sitemap(urlset(A, B), URL) == Sitemap((A, B), (), "an address holds a bare &")


@pytest.mark.parametrize("form", ["xml", "gzipped xml", "gzipped text"])
def test_a_cut_keeps_whole_addresses_only(form):
    pages = tuple(f"{SITE}/{n}/page" for n in range(5000))
    body = "\n".join(pages).encode() if "text" in form else urlset(*pages)
    body = gzip.compress(body) if "gzipped" in form else body
    assert parse_sitemap(body, URL) == Sitemap(pages)
    cut = parse_sitemap(body[: len(body) // 2 + 7], URL)
    assert cut.problem == "it is cut off"
    assert len(cut.pages) > 2000
    assert cut.pages == pages[: len(cut.pages)]


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "file").write_text("/from-file")
    dtd = f'<!DOCTYPE urlset [<!ENTITY a "/a"><!ENTITY b SYSTEM "{(tmp_path / "file").as_uri()}">]>'
    sitemap = parse_sitemap(dtd.encode() + urlset("&a;", "&b;", B), URL)
    assert sitemap.pages == (B,)
    assert sitemap.problem


def test_inflation_is_bounded(monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_INFLATED_BYTES", 2**20)
    with pytest.raises(UnreadableError, match="inflates to over 1 MB"):
        parse_sitemap(gzip.compress(b"<urlset>" + b" " * 2**21), URL)


@pytest.mark.parametrize("body", [b"", b"Not found", b"{}", b"<Error/>", b"\x1f\x8bxx", b"<rss><c"])
def test_unreadable_bodies(body):
    with pytest.raises(UnreadableError) as caught:
        parse_sitemap(body, URL)
    assert not isinstance(caught.value, NotASitemapError)


@pytest.mark.parametrize(
    "body", [b"<!DOCTYPE html><feed>", b'<?xml version="1.0"?><html>', b"<h1>Home</h1>"]
)
def test_a_web_page_is_told_apart(body):
    with pytest.raises(NotASitemapError):
        parse_sitemap(body, URL)


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public samples are absent")
@pytest.mark.parametrize(
    ("name", "pages", "children", "last"),
    [
        ("atom.xml", 1, 0, "/2003/12/13/atom03"),
        ("sitemap-images.xml", 1, 0, "/some_image_landing_page.html"),
        ("sitemap-links.xml", 3, 0, "/schweiz-deutsch/"),
        ("sitemap-news.xml", 2, 0, "/empty_news_name.html"),
        ("sitemap-with-bom.txt", 2, 0, "/page2.html"),
        ("sitemap.badns.xml", 2, 0, ".com/2"),
        ("sitemap.index.xml", 0, 15, "?portalCode=10570&lang=en"),
        ("sitemap.ns.xml", 2, 0, ".com/2"),
        ("sitemap.txt", 2, 0, "/page2.html"),
        ("sitemap.txt.gz", 5, 0, "?item=83&desc=vacation_usa"),
        ("xmlSitemap.gz", 5, 0, "?item=83&desc=vacation_usa"),
    ],
)
def test_public_samples(name, pages, children, last):
    sitemap = parse_sitemap((PUBLIC / name).read_bytes(), URL)
    assert (len(sitemap.pages), len(sitemap.children), sitemap.problem) == (pages, children, None)
    assert (sitemap.pages + sitemap.children)[-1].endswith(last)


@pytest.mark.parametrize(
    "odd",
    [
        *("", "<!-- <url><loc>/no</loc></url> -->", "<url><loc>/a?b&amp;c</loc></url>", "<url>"),
        *("<url><loc>mailto:a</loc></url>", "</urlset>", "<url><loc>/a</loc></ur>"),
    ],
)
def test_plain_entries_are_read_as_the_xml_parser_reads_them(odd):
    entries = [f"<url><loc>/{n}</loc><lastmod>2026</lastmod></url>\n" for n in range(3000)]
    entries.insert(1500, odd)
    quick, long_way = (
        parse_sitemap(f"<urlset>{lead}{''.join(entries)}</urlset>".encode(), "https://example.edu/")
        for lead in ("", "<!-- -->")
    )
    assert quick == long_way and len(quick.pages) >= 1500
