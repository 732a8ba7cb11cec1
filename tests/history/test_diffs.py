"""`watcher diff`: the net difference between two runs or two versions, under today's rules."""

from tests.support.commands import path_of
from tests.support.site import page, redirect


def diff(watcher, *arguments):
    return watcher("diff", "w", *arguments, "--json").json


def told(changes):
    return [(change["kind"], path_of(change["url"])) for change in changes]


def texts(change):
    return [(section["before"], section["after"]) for section in change["sections"]]


def test_a_shared_edit_is_one_entry_and_a_new_rule_applies_to_old_versions(site, watcher):
    paths = ("/a", "/b", "/c", "/d", "/e")
    site.fill(*paths)
    watcher.baseline(site.url())
    for path in paths:
        site[path] = site[path].replace("<main>", "<main><p class=shut>The campus is shut.</p>")
    site["/c"] = site["/c"].replace("<title>Page", "<title>Sheet")
    watcher.run()

    shared, own = diff(watcher, "--from", 1)
    assert (shared["kind"], tuple(map(path_of, shared["pages"]))) == ("sitewide", paths)
    assert texts(shared) == [("", "The campus is shut.")]
    assert (told([own]), own["sections"], own["run"]) == ([("changed", "/c")], [], 2)
    assert own["fields"] == {"title": {"before": "Page /c", "after": "Sheet /c"}}
    assert texts(*diff(watcher, "/a")) == [("", "The campus is shut.")]

    watcher.edit(ignore_selectors=[".shut"])
    assert told(diff(watcher, "--from", 1)) == [("changed", "/c")]
    assert diff(watcher, "/a") == []


def test_pages_that_move_or_go_and_return(site, watcher):
    site.fill("/old", "/away")
    away = site["/away"]
    watcher.baseline(site.url())
    site["/new"], site["/old"] = site["/old"], redirect("/new", 301)
    del site["/away"]
    watcher.run()
    site["/away"] = away.replace("All", "More")
    assert watcher.run().told == [("added", "/away")]

    assert told(diff(watcher, "--from", 1, "--to", 2)) == [
        ("removed", "/away"),
        ("moved", "/old"),
    ]
    assert told(diff(watcher, "--from", 2)) == [("added", "/away")]
    assert told(diff(watcher, "--from", 1))[0] == ("changed", "/away")


def test_a_value_that_went_back_is_no_difference(site, watcher):
    site["/"] = page("Fees", "<p id=fee>40</p>")
    watcher.baseline(targets=[{"url": site.url(), "selector": "#fee"}])
    for fee in (45, 40):
        site["/"] = page(f"Fees of {fee}", f"<p id=fee>{fee}</p>")
        watcher.run()
    assert diff(watcher, "--from", 1) == diff(watcher, "/", "--from", 1, "--to", 3) == []
    assert texts(*diff(watcher, "/")) == [("45", "40")]


def test_a_pruned_version_is_named_and_does_not_pass_for_no_change(site, watcher):
    site["/"] = page("Fees", "<p>The fee is 40.</p>")
    watcher.baseline(site.url())
    for fee in (45, 50):
        site["/"] = page("Fees", f"<p>The fee is {fee}.</p>")
        watcher.run()
    assert watcher("prune", "w", "--keep", 2).code == 0

    (change,) = diff(watcher, "--from", 1)
    assert (change["kind"], change["sections"]) == ("changed", [])
    assert change["note"].startswith("Not compared") and "pruned" in change["note"]
    refused = watcher("diff", "w", "/", "--from", 1)
    assert refused.code == 2 and "pruned" in refused.err
    replayed = watcher("replay", "w", "--json").json
    assert (replayed["pruned"], replayed["pruned_to_run"], replayed["alerts"]) == (1, 1, [])
