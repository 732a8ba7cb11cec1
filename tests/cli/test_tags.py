import pytest

import watcher as api
from tests.support.receivers import set_fee
from tests.support.site import page
from watcher.store import runs
from watcher.store.database import Store

TAGS = {"a": ["Cloud Vendors", "legal"], "b": ["cloud vendors"], "c": []}


@pytest.fixture(autouse=True)
def _three_watches(watcher, site):
    for name, tags in TAGS.items():
        site[f"/{name}/"] = page(name, "<p>The fee is 40 euros a term.</p>")
        watcher.create(site.url(f"/{name}/"), id=name, tags=tags)


def ids(records):
    return "".join(each["id"] for each in records)


def setting(name):
    return {watch.id: watch.settings.get(name) for watch in api.list_watches()}


@pytest.mark.parametrize(
    "typed",
    ["cloud vendors", " CLOUD\N{NO-BREAK SPACE} Vendors ", "cloudvendors", "legal, cloud vendors"],
)
def test_case_and_spaces_do_not_make_two_tags(typed):
    assert [watch.id for watch in api.list_watches(tags=[typed])] == ["a", "b"]
    assert api.edit_watches(["a"], add_tags=[typed])[0].tags == TAGS["a"]


@pytest.mark.parametrize(
    ("tags", "said"),
    [(["x" * 65], "over 64"), (["a\x1b"], "control"), (list(map(str, range(101))), "over 100")],
)
def test_a_bad_tag_is_refused(tags, said):
    with pytest.raises(api.UsageError, match=said):
        api.edit_watch("a", {"tags": tags})


def test_create_list_and_status(watcher, site):
    watcher("create", site.url("/d/"), "--id", "d", "--tag", "Legal", "--tag", "eu, legal")
    assert api.get_watch("d").tags == ["Legal", "eu"]
    assert ids(watcher("list", "--tag", "LEGAL", "--json").json) == "ad"
    assert ids(watcher("status", "--tag", "eu", "--tag", "cloud vendors", "--json").json) == "abd"
    assert "Cloud Vendors, legal" in watcher("list").out
    assert watcher("list", "--tag", "none", "--json").json == []


def test_edit_gives_a_tag_to_named_watches_and_otherwise_selects_by_it(watcher):
    assert watcher("edit", "a", "c", "--tag", "eu", "--remove-tag", "LEGAL").code == 0
    assert setting("tags") == {"a": ["Cloud Vendors", "eu"], "b": ["cloud vendors"], "c": ["eu"]}
    assert watcher("edit", "--tag", "eu", "--pause", "--add-tag", "x").err == "Edited 2 watches.\n"
    assert setting("paused") == {"a": True, "b": None, "c": True}
    assert setting("tags")["c"] == ["eu", "x"]


def test_an_edit_of_several_watches_is_all_or_nothing():
    api.edit_watch("b", {"tags": list(map(str, range(100)))})
    with pytest.raises(api.UsageError, match="No watch was edited, because of b"):
        api.edit_watches(["a", "b"], {"paused": True}, add_tags=["one more"])
    assert not any(setting("paused").values())


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["delete", "--yes"], "Say which watches"),
        (["delete", "--yes", "--tag", " "], "The tag is empty"),
        (["delete", "--yes", "c", "--tag", "legal"], "not both"),
        (["delete", "--yes", "a", "missing"], "no watch 'missing'"),
        (["delete", "--tag", "cloud vendors"], "add --yes to delete 2 watches (a, b)"),
        (["edit", "--pause"], "Say which watches"),
        (["edit", "--tag", "legal"], "name the watch too"),
        (["edit", "--tag", "cloud vendors", "--url", "http://127.0.0.1:1/"], "its own url"),
        (["run", "--tag", "legal", "--tag", "legl"], "did you mean 'legal'"),
        (["status", "--check", "--tag", "legl"], "No watch has the tag"),
        (["changes", "--tag", "legl"], "No watch has the tag"),
    ],
)
def test_an_unclear_selection_does_nothing(watcher, arguments, said):
    before = api.list_watches()
    done = watcher(*arguments)
    assert (done.code, said in done.err) == (2, True), done.err
    assert api.list_watches() == before


def test_run_changes_and_delete_by_tag(watcher, site):
    api.edit_watch("b", {"paused": True})
    assert watcher("run", "--tag", "cloud vendors", "--json").json["watch"] == "a"
    set_fee(site, 40)
    done = watcher("run", site.url(), "--id", "d", "--tag", "new", "--max-depth", 0)
    assert "not tagged" not in done.err
    site["/a/"] = page("a", "<p>The fee is 45 euros a term.</p>")
    set_fee(site, 45)
    assert "a was not tagged" in watcher("run", "a", "d", "--tag", "new").err
    assert [each["watch"] for each in watcher("changes", "--tag", "NEW", "--json").json] == ["d"]
    assert [each.watch for each in api.list_changes(tags=["legal"])] == ["a"]

    assert watcher("delete", "--tag", "cloud vendors", "--yes").code == 0
    assert list(setting("id")) == ["c", "d"]
    assert [folder.name for folder in watcher.feeds.parent.iterdir()] == ["d"]


def test_a_running_watch_stops_a_delete_of_all_but_not_the_runs_of_others(watcher):
    with Store(watcher.db) as store, runs.locked(store, "b"):
        with pytest.raises(api.AlreadyRunningError):
            api.delete_watches(tags=["cloud vendors"])
        first, second = api.run_watches(["b", "a"])
    assert "already running" in first.error
    assert (second.watch, second.baseline, second.error) == ("a", True, None)
    assert list(setting("id")) == ["a", "b", "c"]
