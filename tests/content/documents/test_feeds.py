import pytest

from tests.support.comparing import compare, held_by, read, source, told
from tests.support.entries import item, rss
from watcher.errors import TooLargeError, TruncatedError

LINK = "https://example.edu/p/1"
ENTRY = f"<title>Fees &amp; dates</title><link>{LINK}</link>"
ESCAPED = "&lt;p&gt;We&amp;#8217;re &lt;b&gt;open&lt;/b&gt;.&lt;/p&gt;"
ITEM = f"<item>{ENTRY}<description>{ESCAPED}</description></item>"
RDF = '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="{}">{}</rdf:RDF>'
CHANNEL = f"<channel><title>News</title></channel>{ITEM}"
NETSCAPE = '<!DOCTYPE rss SYSTEM "rss-0.91.dtd">'
SPELLINGS = {
    "rss 2.0": rss(ITEM),
    "rss 0.91": rss(ITEM.replace("&amp;#8217;", "&rsquo;")).replace("?>", f"?>{NETSCAPE}"),
    "rss 0.90": RDF.format("http://my.netscape.com/rdf/simple/0.9/", CHANNEL),
    "rss 1.0": RDF.format("http://purl.org/rss/1.0/", CHANNEL),
    "atom": '<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><id>tag:1</id>'
    '<title>Fees &amp; dates</title><link href="/p/1"/><content type="xhtml">'
    '<div xmlns="http://www.w3.org/1999/xhtml"><p>We’re open.</p></div></content></entry></feed>',
    "cdata": rss(ITEM.replace(ESCAPED, "<![CDATA[<p>We’re open.<script>x()</script>]]>")),
    "stray ampersand": rss(ITEM.replace("Fees &amp;", "Fees\x0b &")),
    "bare html": rss(ITEM.replace(ESCAPED, "We’re open.<br>")),
    "warning first": f"<br />\n<b>Warning</b>: Undefined index<br />\n{rss(ITEM)}\n<!-- 0.2s -->",
    "windows-1252": rss(ITEM.replace("&amp;#8217;", "’"))
    .replace("?>", ' encoding="windows-1252"?>')
    .encode("cp1252"),
    "utf-16": rss(ITEM).encode("utf-16"),
}


def dated(title, day, more="", **named):
    return item(title, f"<pubDate>{day} Jan 2021 06:17:09 +0530</pubDate>{more}", **named)


def sections(before, after):
    return [(x["heading"], x["kind"]) for x in compare(before, after).sections]


@pytest.mark.parametrize("content_type", ["application/rss+xml", "text/html", ""])
@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_same_entry(name, content_type):
    document = read(source(SPELLINGS[name], content_type))
    assert [b.text for b in document.blocks] == ["News", "Fees & dates", "We’re open."]
    assert (document.title, document.blocks[1].links) == ("News", (LINK,))


def test_a_new_entry_is_told_in_its_own_words():
    more = (
        '<enclosure url="/files/Job%20pack.pdf" length="9"/><category>Jobs</category>'
        '<job:salary currency="EUR">30,000</job:salary><slash:comments>4</slash:comments>'
    )
    before, after = rss(item("Fees")), rss(dated("Librarian", 4, more), item("Fees"))
    assert sections(before, after) == [("Librarian", "added")]
    assert told(compare(before, after))[0][1].split("\n\n") == [
        "## Librarian",
        "Published: Mon 4 January 2021, 06:17 (UTC+05:30)",
        "Categories: Jobs",
        "Attachment: [Job pack.pdf](https://example.edu/files/Job%20pack.pdf)",
        "salary: 30,000, currency EUR",
    ]


@pytest.mark.parametrize(
    ("template", "before", "after", "is_news"),
    [
        ("<slash:comments>{}</slash:comments>", 4, 5, False),
        ('<enclosure url="/a.mp3" length="{}"/>', 400, 500, False),
        ("<link>/p/1?utm_campaign={}</link>", "may", "june", False),
        ("<pubDate>4 Jan 2021 {}</pubDate>", "06:00 GMT", "07:00 +0100", False),
        ("<pubDate>{} Jan 2021 06:00 GMT</pubDate>", 4, 9, True),
        ('<enclosure url="/{}.pdf"/>', "draft", "final", True),
        ("<job:pay><job:most>{}</job:most></job:pay>", 40, 45, True),
        ("<description>The fee is {}.</description>", 40, 45, True),
        ("<link>/p/{}</link>", 1, 2, True),
    ],
)
def test_what_counts_in_an_entry(template, before, after, is_news):
    old, new = (rss(item("Fees", template.format(x)), dated("Gym", 1)) for x in (before, after))
    assert sections(old, new) == [("Fees", "edited")] * is_news


def test_ids_and_dates_that_are_new_at_each_build_hide_no_edit():
    def built(day, *entries):
        items = (dated(x, day, f"<link>/{x[:3]}</link>", guid=f"{day}{x}") for x in entries)
        return rss(*items, head=f"<lastBuildDate>{day} Jan 2021</lastBuildDate>")

    before = built(4, "Fees", "Gym")
    assert held_by(compare(before, built(9, "Fees", "Gym"))) == {"build-date"}
    assert sections(before, built(9, "Art", "Fees rise", "Gym")) == [
        ("Art", "added"),
        ("Fees rise", "edited"),
    ]


def test_an_entry_with_an_old_title_and_a_new_id_is_new():
    before = rss(dated("Gym", 2), dated("Outage", 1, guid="1"))
    after = rss(dated("Outage", 3, guid="3"), dated("Gym", 2))
    assert ("Outage", "added") in sections(before, after)


def test_entries_need_no_id_and_no_title():
    old, new = (f"<item><link>/</link><description>{x}</description></item>" for x in "AB")
    assert sections(rss(old), rss(new, old)) == [("B", "added")]


def test_no_entity_is_expanded(tmp_path):
    (file := tmp_path / "note").write_text("private")
    for value in (f'SYSTEM "{file.as_uri()}"', '"priv&#97;te"'):
        for name in ("e", "nbsp"):
            doctype = f"<!DOCTYPE rss [\n<!ENTITY {name} {value}>\n]>"
            feed = rss(item(f"a&{name};b")).replace("?>", f"?>\n{doctype}")
            assert not any("private" in block.text for block in read(feed).blocks)


def test_a_feed_that_is_cut_off_or_too_deep_is_refused():
    with pytest.raises(TruncatedError):
        read(rss(item("Fees"), item("Gym"))[:-40])
    with pytest.raises(TooLargeError, match="256 levels"):
        read(rss(item("Fees", "<a>" * 300 + "</a>" * 300)))


def test_an_entry_about_an_outage_is_no_error_page(site, watcher):
    site["/"] = rss(item("All is well"))
    watcher.baseline(site.url())
    site["/"] = rss(item("503 Service Unavailable"))
    assert watcher.run().told == [("changed", "/")]


def items(run):
    return [(x["kind"], x["title"], x["url"]) for c in run["changes"] for x in c["items"]]


def test_each_posting_is_told_once(site, watcher):
    def postings(*days):
        more = "<link>https://jobs.example/{}</link><description>Apply by {} May 2020</description>"
        return rss(*(dated(f"Job {day}", day, more.format(day, 20 - day)) for day in days))

    site["/"] = postings(3, 2, 1)
    watcher.baseline(site.url())
    site["/"] = postings(4, 3, 2)
    assert items(watcher.run()) == [("added", "Job 4", "https://jobs.example/4")]
    site["/"] = postings(4, 2, 1)
    assert items(watcher.run()) == [("removed", "Job 3", "https://jobs.example/3")]
    assert "Apply by 16 May" in watcher("search", "Apply").out
