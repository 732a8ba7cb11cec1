import sqlite3

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.commands import path_of
from tests.support.languages import WORDS
from tests.support.pdfs import pdf
from tests.support.site import Reply, page
from watcher import create_watch
from watcher.api.search import search
from watcher.content.terms import composed
from watcher.errors import NotFoundError, UsageError
from watcher.records import Page, PageStatus, Presence
from watcher.store import pages, search_index, watches
from watcher.store.database import Store

TEXTS = {
    "c": "Plain C, grade C. Rooms 2, 1 and v2 1.",
    "cpp": "Modern C++17 compilers",
    "sharp": "Written in C#.",
    "release": "Version v2.1 won\u2019t start and/or stop",
    "fee": "The hostel fee: 2027 is €40",
    "apart": "A fee for the hostel, it's said",
    "cafe": "Café in Łódź",
    "plain": "The resume -> Straße",
    "tokyo": "明日は東京大学へ行く。ｶﾞｽ",
    "east": "広東、京都の猫",
    "seoul": "서울에서 हिन्दी",
}
QUERIES = {
    "C++": "cpp",
    "c#": "sharp",
    "v2.1": "release",
    "2.1": "",
    "and/or": "release",
    "won't": "release",
    "it\u2019s": "apart",
    "fee: 2027": "fee",
    "fee - hostel": "apart fee",
    '"hostel fee': "apart fee",
    '"hostel fee"': "fee",
    "“fee hostel”": "",
    '"hostel fe*"': "fee",
    "compil*": "cpp",
    "compil": "cpp",
    '"compil"': "",
    "cafe LODZ": "cafe",
    "re\u0301sumé strasse": "plain",
    "東京": "tokyo",
    "京": "east tokyo",
    "猫。": "east",
    "東京大学": "tokyo",
    "ガス": "tokyo",
    "カス": "",
    "서울": "seoul",
    "हिन्दी": "seoul",
    "->": "plain",
    "fee €": "fee",
    '"': "",
    "NOT AND NEAR(": "",
}


def keep(watch, name, *versions, seen="2027-01-01"):
    """Store a page as an import would: with its texts, but not indexed."""
    if watch not in ids():
        create_watch("https://example.edu/", {"id": watch})
    url = f"https://example.edu/{name}"
    kept = Page(
        url, url, presence=Presence.LIVE, status=PageStatus.UNCHANGED, seen_at=f"{seen}T12:00:00Z"
    )
    with Store() as store, store.transaction():
        kept = pages.save(store, watch, kept)
        for text, first, last in versions:
            version = store.execute(
                "INSERT INTO versions (watch, page, run, url, title, captured_at,"
                " replaced_seen_at, body_hash, content_type) VALUES (?, ?, 1, ?, '', ?, ?, '', '')",
                [watch, kept.id, url, f"{first}T12:00:00Z", last and f"{last}T12:00:00Z"],
            ).lastrowid
            search_index.add_texts(store, {version: composed(text)})


def ids():
    with Store() as store:
        return [watch.id for watch in watches.every(store)]


def now(text):
    return text, "2027-01-01", None


def names(query, **options):
    return [path_of(hit.url)[1:] for hit in search(query, **options).hits]


def without_fts5(monkeypatch):
    monkeypatch.setattr(search_index, "has_fts5", lambda store: False)


@pytest.fixture
def corpus():
    for name, text in TEXTS.items():
        keep("w", name, now(f"\n{text}"))


@pytest.fixture(params=["index", "scan"])
def either_way(request, monkeypatch):
    if request.param == "scan":
        without_fts5(monkeypatch)


def test_whatever_is_typed_means_what_it_says(either_way, corpus):
    assert {query: " ".join(sorted(names(query))) for query in QUERIES} == QUERIES


def test_a_word_is_found_as_readers_of_its_language_expect(either_way):
    for number, (_, text, _) in enumerate(WORDS):
        keep("w", str(number), now(f"\n{text}"))
    found = [
        (word, text, str(number) in names(word)) for number, (word, text, _) in enumerate(WORDS)
    ]
    assert found == WORDS


PIECES = [*'"*+#.-:(^ \0\ud800€、', *" ".join(TEXTS.values()).split(), "c", "1", "東", "OR"]


@settings(
    derandomize=True,
    database=None,
    max_examples=100,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join))
def test_the_scan_and_the_index_agree_on_any_query(corpus, monkeypatch, query):
    if query.strip(" \ud800"):
        indexed = names(query)
        with monkeypatch.context() as patch:
            without_fts5(patch)
            assert sorted(names(query)) == sorted(indexed)


def test_a_title_ranks_first_and_pages_of_results_follow_on(either_way):
    keep("w", "once", now("News\nOf a hostel and much else besides that"))
    keep("w", "title", now("Hostel\nRooms"))
    keep("w", "often", now("News\nHostel, hostel, hostel"))
    assert names("hostel") == ["title", "often", "once"]
    assert names("hostel", limit=1, offset=1) == ["often"]
    assert search("hostel", limit=1).hits[0].highlights == [(0, 6)]
    assert search("hostel", limit=0).total == 3


def test_dates_are_those_on_which_the_words_were_on_the_page():
    history = [
        ("\nfee 40", "2026-11-20", "2027-01-10"),
        ("\nclosed", "2027-01-11", "2027-02-28"),
        ("\nfee 45", "2027-03-01", None),
    ]
    keep("w", "fees", *history, seen="2027-03-09")
    keep("other", "more", now("\nfee"))
    (hit,) = search("fee", watch="w").hits
    assert (hit.first_seen, hit.last_seen) == ("2026-11-20T12:00:00Z", "2027-03-09T12:00:00Z")
    assert (hit.versions, hit.current, hit.snippet) == (2, True, "fee 45")
    assert search("fee").facets.to_dict() == {
        "watch": {"w": 1, "other": 1},
        "month": {"2026-11": 1, "2026-12": 1, "2027-01": 2, "2027-03": 1},
    }
    december = search("fee", since="2026-12-01", until="2026-12-31")
    assert ([hit.snippet for hit in december.hits], december.facets.month) == (
        ["fee 40"],
        {"2026-12": 1},
    )
    assert names("fee", since="2027-02-01", until="2027-02-28") == []
    assert names("fee", until="2026-11-20") == ["fees"]
    assert not search("closed").hits[0].current


def test_words_that_stay_are_found_between_two_runs():
    days = ["2027-01-01", "2027-03-01", "2027-05-01", "2027-07-01"]
    texts = ["\nfee 40", "\nfee 45", "\nfree", "\nfee 50"]
    keep("w", "fees", *zip(texts, days, days, strict=True))
    february = search("fee", since="2027-02-01", until="2027-02-02")
    (hit,) = february.hits
    assert (hit.snippet, february.facets.month) == ("fee 40", {"2027-02": 1})
    spans = [(span.first_seen[:10], span.last_seen[:10]) for span in hit.spans]
    assert spans == [(days[0], days[1]), (days[3], days[3])]
    assert names("fee", since="2027-03-02", until="2027-06-30") == []


def test_a_phrase_ranks_above_its_scattered_words(either_way):
    filler = "The fee is never late. " * 600
    keep("w", "scattered", now("Fee for the late\nFee, fee, late, late"))
    keep("w", "plural", now("Late fees\nLate fees"))
    keep("w", "exact", now(f"Rules\n{filler}\nPay the late fee. {filler}"))
    keep("w", "once", ("\nA late fee", "2026-01-01", "2026-02-01"), now("\nFee: never late"))
    found = names("late fee")
    assert (set(found[:2]), found[2:]) == ({"exact", "once"}, ["plural", "scattered"])
    hits = {path_of(hit.url): hit for hit in search("late fee").hits}
    assert "Pay the late fee" in hits["/exact"].snippet
    assert (hits["/once"].snippet, hits["/once"].current) == ("A late fee", False)
    assert "once" in names("late fee", since="2027-01-01")


def test_mistakes_are_named():
    with pytest.raises(NotFoundError):
        search("fee", watch="nobody")
    for options in ({"since": "soon"}, {"since": "1d", "until": "2d"}, {"offset": -1}):
        with pytest.raises(UsageError):
            search("fee", **options)


def test_what_was_kept_without_fts5_is_indexed_later(monkeypatch, watcher):
    keep("w", "old", now("\nfee"))
    assert names("fee") == ["old"]
    with monkeypatch.context() as patch:
        without_fts5(patch)
        keep("w", "new", now("\nfee"))
        assert sorted(names("fee")) == ["new", "old"]
    assert sorted(names("fee")) == ["new", "old"]
    assert watcher.query("SELECT count(*) FROM search_index('fee')") == [(2,)]


def test_a_store_that_cannot_be_written_is_still_searched(monkeypatch, watcher):
    keep("w", "old", now("\nfee"))
    search("fee")
    keep("w", "new", now("\nfee"))
    connect = sqlite3.connect
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda _, **more: connect(f"{watcher.db.as_uri()}?mode=ro", **more | {"uri": True}),
    )
    assert sorted(names("fee")) == ["new", "old"]


@pytest.mark.parametrize("has_fts5", [True, False])
def test_a_deleted_watch_leaves_no_words(monkeypatch, watcher, has_fts5):
    keep("w", "gone", now("\nfee zygomorphic"))
    keep("other", "stays", now("\nfee"))
    assert names("zygomorphic") == ["gone"]
    assert b"zygomorphic" in watcher.db.read_bytes()
    with monkeypatch.context() as patch, Store() as store, store.transaction():
        patch.setattr(search_index, "has_fts5", lambda store: has_fts5)
        search_index.forget(store, "w")
        watches.delete(store, "w")
    assert b"zygomorphic" not in watcher.db.read_bytes()
    assert names("fee") == ["stays"]
    watcher.query("INSERT INTO search_index (search_index) VALUES ('integrity-check')")


def test_a_site_is_searched_from_the_command_line(site, watcher):
    link = '<p><a href="/rules.pdf">Rules</a></p>'
    site["/"] = page("Home", f"<p>The deadline is in March.</p>{link}", to=["/"])
    site["/rules.pdf"] = Reply(pdf(["Rules", "No kettles"]), content_type="application/pdf")
    watcher.baseline(site.url())
    site["/"] = page("Home", f"<p>Now &lt;b&gt;\x1b[31m closed.</p>{link}", to=["/"])
    watcher.run()
    assert names("kettles") == ["rules.pdf"]
    assert names('"go to"') == [], "a menu is not content"

    watcher.query("DELETE FROM bodies")
    (hit,) = watcher("search", "deadline", "march", "--json").json["hits"]
    assert (hit["watch"], hit["url"], hit["title"]) == ("w", site.url(), "Home")
    assert (hit["snippet"], hit["current"]) == ("Home The deadline is in March. Rules", False)
    done = watcher("search", "closed")
    assert done.out.splitlines()[:3] == [
        "Home",
        f"  {site.url()}",
        "  Home Now <b> closed. Rules",
    ]
    assert "in 1 version; still there\n\n1 page found.\nBy watch: w (1)" in done.out
    assert watcher("search", "unheard").out == "No page matches.\n"


def test_a_target_is_found_by_its_value_and_never_by_a_secret(site, watcher):
    site["/"] = page("Shop", "<p id=stock>Four left for hunter2222</p><p>Elsewhere</p>")
    watcher.env["TOKEN"] = "hunter2222"
    target = {"url": site.url(), "selector": "#stock", "headers": {"X-Token": "${TOKEN}"}}
    watcher.baseline(targets=[target])
    watcher.query("DELETE FROM version_texts")
    watcher.query("DROP TABLE IF EXISTS search_index")
    assert [hit.snippet for hit in search("four").hits] == ["Four left for (hidden)"]
    assert names("hunter2222") == names("elsewhere") == []
