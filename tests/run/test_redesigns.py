"""A new theme, new addresses or another language is one entry, and hides no real edit."""

import json

import pytest

from tests.support.college import College
from tests.support.commands import path_of
from tests.support.site import Site, redirect

slow = pytest.mark.slow


def entries(ran):
    return [change for change in ran["changes"] if not change["part_of"]]


def kinds(ran):
    return [change["kind"] for change in entries(ran)]


def texts(change):
    return [(each["before"], each["after"]) for each in change["sections"]]


def start(site, watcher, college, **settings):
    college.serve(site)
    watcher.baseline(site.url(), **settings)


def assert_is_the_fee(change, college):
    [(before, after)] = texts(change)
    assert (path_of(change["url"]), change["fields"]) == (college.path(1), {})
    assert "200" in before
    assert "300" in after


def assert_fee_leads(ran, college):
    fee, rest = entries(ran)
    assert ran["changes"][0] == fee
    assert_is_the_fee(fee, college)
    assert {change["part_of"] for change in ran["changes"]} == {None, rest["id"]}


def assert_history_agrees(watcher, ran):
    assert watcher("replay", "w", "--json").json["alerts"] == []
    between = watcher("diff", "w", "--from", ran["run"] - 1, "--to", ran["run"], "--json").json
    assert [texts(each) for each in between if not each["part_of"]] == list(
        map(texts, entries(ran))
    )


@pytest.mark.parametrize(
    ("old", "new", "size"),
    [
        ("landmarks", "divs", 6),
        ("tables", "lists", 9),
        ("landmarks", "grid", 7),
        pytest.param("lists", "grid", 20, marks=slow),
        pytest.param("grid", "tables", 12, marks=slow),
        pytest.param("landmarks", "divs", 51, marks=slow),
        pytest.param("divs", "lists", 200, marks=slow),
    ],
)
def test_a_new_theme_is_one_entry_below_the_fee(site, watcher, old, new, size):
    college = College(size, old)
    start(site, watcher, college)
    college.but(theme=new, fee=1300).serve(site)
    ran = watcher.run()
    assert_fee_leads(ran, college)
    assert len(ran["changes"]) == size + 2
    assert_history_agrees(watcher, ran)


@pytest.mark.parametrize("theme", ["divs", "grid"])
def test_a_new_theme_hides_no_real_edit(site, watcher, theme):
    old = {2: "<p>Open</p>", 3: "<p>Contact: Law courses</p>", 4: "<p>Bring a coat.</p>"}
    new = {2: "<p>Closed</p>", 3: "<p>Contact: Music courses</p>", 5: "<div class=n>Full</div>"}
    college = College(12, extra=old)
    start(site, watcher, college)
    college.but(theme=theme, extra=new, banner="<p>The campus is shut on Monday.</p>").serve(site)
    site[college.path(6)] = site[college.path(6)].replace("Medicine courses", "Nursing", 1)
    site[college.path(7)] = site[college.path(7)].replace(">21<", ">25<").replace("d>21", "d>25")
    *real, rest = entries(watcher.run())
    assert {path_of(change["url"]) for change in real} == set(map(college.path, range(2, 8)))
    assert "The campus is shut on Monday." in str(texts(rest))


@pytest.mark.parametrize(
    "edit",
    [
        "<p>The seminar has moved to room {n}0.</p>",
        "<div class=note>{word} is cancelled</div>",
        "<h2>{word}</h2><p>{word} {word}s meet in hall {n}.</p>",
    ],
)
def test_many_different_edits_are_no_redesign(site, watcher, edit):
    words = ["Chess", "Rowing", "Choir", "Drama", "Hockey", "Debating", "Sailing", "Pottery"]
    college = College(8)
    start(site, watcher, college)
    college.but(extra={n: edit.format(n=n, word=words[n]) for n in range(8)}).serve(site)
    assert kinds(watcher.run()) == ["changed"] * 8


@pytest.mark.parametrize(
    ("old", "new", "size"),
    [
        ("files", "folders", 6),
        ("files", "query", 9),
        pytest.param("files", "folders", 51, marks=slow),
        pytest.param("query", "files", 200, marks=slow),
    ],
)
def test_new_addresses_are_one_entry_below_the_fee(site, watcher, old, new, size):
    college = College(size, scheme=old)
    start(site, watcher, college)
    moved = college.but(scheme=new, fee=1300)
    moved.serve(site, college)
    ran = watcher.run()
    assert_fee_leads(ran, moved)
    assert college.path(2) not in str(texts(ran["changes"][0]))
    assert [change["kind"] for change in ran["changes"][2:]] == ["moved"] * (size - 1)
    assert "moved-link" in watcher("explain", "w").out
    assert_history_agrees(watcher, ran)
    assert watcher.run().told == []


def test_a_move_to_another_host_with_a_new_theme_is_one_entry(site, watcher):
    other, college = Site(), College(7, origin=site.origin)
    try:
        start(site, watcher, college, allowed_hosts=[f"127.0.0.1:{other.port}"])
        moved = college.but(origin=other.origin, theme="divs", fee=1300)
        moved.serve(other)
        for path in list(site.routes):
            site[path] = redirect(other.url(path), 301)
        assert_fee_leads(watcher.run(), moved)
        assert watcher.run().told == []
    finally:
        other.close()


@pytest.mark.parametrize("language", ["en", "de"], ids=["the same site", "another site"])
def test_a_watch_that_is_given_the_new_host_loses_no_edit(site, watcher, language):
    other = Site()
    try:
        start(site, watcher, College(6, origin=site.origin))
        College(6, origin=other.origin, fee=1300, language=language).serve(other)
        watcher.edit(url=other.url())
        fee = [("changed", College().path(1))]
        assert watcher.run().told == (fee if language == "en" else [])
        assert watcher.run().told == []
    finally:
        other.close()


def test_links_may_follow_later_and_a_link_to_elsewhere_is_told(site, watcher):
    college = College(9)
    start(site, watcher, college)
    pages, moved = dict(site.routes), college.but(scheme="folders")
    moved.serve(site, college)
    for n in range(9):
        site[moved.path(n)] = pages[college.path(n)]
    site[college.path(8)] = redirect("/", 301)
    assert kinds(watcher.run()) == ["moved", "sitewide"]

    moved.serve(site)
    del site[moved.path(8)]
    for path in map(moved.path, range(8)):
        site[path] = site[path].replace(moved.path(8), college.path(8))
    site[moved.path(4)] = site[moved.path(4)].replace(moved.path(5), moved.path(6))
    assert watcher.run().told == [("changed", moved.path(4))]


@pytest.mark.parametrize(
    ("college", "other"),
    [
        (College(6), "de"),
        (College(8, "divs", declares_language=False), "de"),
        pytest.param(College(9, "grid", declares_language=False), "zh", marks=slow),
        pytest.param(College(51, "lists", language="de"), "en", marks=slow),
        pytest.param(College(60, "tables"), "zh", marks=slow),
    ],
)
def test_a_flip_of_language_is_told_once_below_the_fee(site, watcher, college, other):
    start(site, watcher, college)
    college = college.but(fee=1300)
    college.but(language=other).serve(site)
    ran = watcher.run()
    assert_fee_leads(ran, college)
    assert_history_agrees(watcher, ran)
    for language in (college.language, other, college.language):
        college.but(language=language).serve(site)
        assert watcher.run().told == []
    assert "known-language" in watcher("explain", "w").out
    assert watcher("replay", "w", "--json").json["alerts"] == []


@slow
def test_an_edit_in_either_known_language_is_told_once(site, watcher):
    college = College(8)
    start(site, watcher, college)

    def day(language, **edits):
        college.but(language=language, **edits).serve(site)
        return entries(watcher.run())

    assert len(day("de")) == 1
    [fee] = day("en", fee=1300)
    assert_is_the_fee(fee, college)
    assert day("de", fee=1300) == []
    assert len(day("en", fee=1400)) == 1
    assert day("de", fee=1300) == []
    [undone] = day("en", fee=1300)
    assert "1,400" in texts(undone)[0][0]
    assert day("de", fee=1300) == []
    [notice] = day("en", fee=1300, extra={3: "<p>No classes this week.</p>"})
    assert texts(notice) == [("", "No classes this week.")]
    [notice] = day("de", fee=1300, extra={4: "<p>Heute geschlossen.</p>"})
    assert texts(notice) == [("", "Heute geschlossen.")]
    [third] = day("zh", fee=1300, extra={4: "<p>今天关闭。</p>"})
    assert third["title"] == "Another language on 8 pages"
    assert watcher("replay", "w", "--json").json["alerts"] == []
    assert watcher("prune", "w", "--keep", 1).code == 0
    assert day("en", fee=1300, extra={3: "<p>No classes this week.</p>"}) == []


def test_known_languages_outlast_an_import_and_a_prune(site, watcher):
    college = College(6)
    start(site, watcher, college)
    college.but(language="de").serve(site)
    watcher.run()
    assert watcher("backup", "w", "-o", "w.db").code == 0
    assert watcher("import", "w.db", "--id", "copy").code == 0
    assert watcher("delete", "w", "--yes").code == 0
    assert watcher("prune", "copy", "--keep", 1).code == 0
    college.but(fee=1300).serve(site)
    ran = watcher.run(name="copy")
    assert (ran["error"], ran.told) == (None, [("changed", college.path(1))])


def test_a_first_flip_hides_no_new_paragraph_and_no_untranslated_edit(site, watcher):
    college = College(10, "divs", extra={2: "<p>This room is open for all of our students.</p>"})
    start(site, watcher, college)
    english = site[college.path(2)]
    college.but(language="de", extra={3: "<p>Der Kurs fällt aus.</p>"}).serve(site)
    site[college.path(2)] = english.replace("is open", "is closed")
    *real, _ = entries(watcher.run())
    assert [path_of(change["url"]) for change in real] == [college.path(2), college.path(3)]
    assert "Der Kurs fällt aus." in str(texts(real[1]))


def test_a_known_flip_hides_no_edit_on_a_page_that_has_one_language(site, watcher):
    college = College(8, declares_language=False)
    english = {n: college.page(n) for n in (2, 3)}

    def day(language, edit=str):
        college.but(language=language).serve(site)
        site[college.path(2)] = edit(english[2])
        site[college.path(3)] = edit(english[3].partition("<p>")[0] + "<p>Open</p>")

    day("en")
    watcher.baseline(site.url())
    day("de")
    assert kinds(watcher.run()) == ["sitewide"]
    notice = "<p>This is for all of our students.</p><h2>"
    day("en", lambda html: html.replace("<h2>", notice).replace("Open", "Closed"))
    assert sorted(watcher.run().told) == [("changed", college.path(n)) for n in (2, 3)]


@slow
def test_people_get_one_entry_and_programs_every_change(site, hook, mail, watcher):
    from watcher.api.changes import activity, newest_changes

    mail.start()
    college = College(14)
    receivers = [
        mail.url("all@example.test"),
        {"url": mail.url("moves@example.test"), "kinds": ["moved"]},
        {"url": mail.url("law@example.test"), "match": ["biology"]},
        {"url": hook.url("/moves"), "kinds": ["moved"]},
        hook.url("/all"),
    ]
    start(site, watcher, college, notify=receivers)
    college.but(theme="divs", scheme="folders", fee=1300).serve(site, college)
    ran = watcher.run()

    assert json.loads(hook.asked_for("/all")[0].body)["changes"] == ran["changes"]
    moves = json.loads(hook.asked_for("/moves")[0].body)["changes"]
    assert [change["kind"] for change in moves] == ["moved"] * 13
    fee, redesign = (change["headline"] for change in ran["changes"] if not change["part_of"])
    assert {message["To"]: message["Subject"] for message in mail.messages} == {
        "all@example.test": f"{fee}, and 1 more change — w",
        "moves@example.test": f"{redesign} — w",
    }
    assert (watcher.feeds / "atom.xml").read_text().count("<entry") == 2
    assert len(newest_changes("w", 25, kind="moved", db=watcher.db)) == 1
    assert sum(activity(["w"], 3, db=watcher.db)["w"].values()) == 2
    assert watcher("replay", "w", "--json").json["unaffected"] == 2
    assert watcher("changes", "w", "--parts").out.count("\nMoved: ") == 13
    assert watcher("verify").code == 0
