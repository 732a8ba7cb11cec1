"""Running a settings file again, beside other edits and other files."""

import json

import pytest

from watcher import get_watch

HOOK = "http://127.0.0.1:9/hook"


def write(watcher, name, **settings):
    path = watcher.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(settings))
    return name


@pytest.mark.parametrize("first", [("run",), ("create", "--config")])
def test_a_file_applies_its_edits_and_leaves_what_it_never_named(site, watcher, first):
    site.fill()
    watcher(*first, write(watcher, "w.json", url=site.url(), maxPages=7, delay=0.01, retries=1))
    watcher.edit(notify=HOOK, schedule="2h", retries=5, timeout=9)
    assert watcher("run", write(watcher, "w.json", url=site.url(), retries=1, timeout=30)).code == 0
    settings = get_watch("w", db=watcher.db).settings
    assert (set(settings), settings["retries"]) == (
        {"id", "url", "retries", "notify", "schedule"},
        1,
    )


def test_inline_json_leaves_the_other_settings_of_the_watch_that_it_finds(site, watcher):
    site.fill()
    watcher.create(site.url(), schedule="2h")
    assert (
        watcher.crawl("-a", f"config={json.dumps({'url': site.url(), 'max_pages': 2})}").code == 0
    )
    settings = get_watch("w", db=watcher.db).settings
    assert (settings["max_pages"], settings["schedule"]) == (2, "2h")


def test_two_files_of_one_name_do_not_replace_each_other(site, watcher):
    site.fill("/a", "/b")
    uni = write(watcher, "uni/w.json", url=site.url("/a"))
    town = write(watcher, "town/w.json", url=site.url("/b"))
    done = watcher("run", uni, town)
    assert (done.code, "give one of the files an id" in done.err) == (2, True)
    assert site.page_hits() == ["/a"]
    (watcher.folder / uni).unlink()
    assert watcher("run", town).code == 0


def test_two_watches_in_one_feed_folder_are_warned_of(site, watcher):
    site.fill()
    watcher.baseline(site.url(), feed_dir=str(watcher.folder / "out"))
    watcher.create(site.url(), id="other", feed_dir=str(watcher.folder / "out"))
    assert watcher.run()["warnings"] == []
    [warning] = watcher.run(name="other")["warnings"]
    assert "The feeds of the watch 'w'" in warning


def test_what_a_file_set_through_edit_is_reset_when_it_is_taken_out(site, watcher):
    site.fill()
    watcher.create(site.url())
    watcher("edit", "w", "--config", write(watcher, "w.json", url=site.url(), max_pages=7))
    assert watcher("run", write(watcher, "w.json", url=site.url())).code == 0
    assert "max_pages" not in get_watch("w", db=watcher.db).settings


def test_headers_added_by_hand_do_not_follow_a_file_to_another_host(site, make_site, watcher):
    other = make_site()
    other.fill()
    watcher.create(site.url(), headers={"Authorization": "Bearer secret"})
    assert watcher("run", write(watcher, "w.json", url=other.url())).code == 0
    assert not [hit for hit in other.hits if "authorization" in hit.headers]
