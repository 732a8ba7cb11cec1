"""What becomes of the messages that wait for a receiver that is gone."""

import json

import pytest

from tests.support.receivers import posted, set_fee, told
from tests.support.site import page
from watcher import get_watch

CHANGED = [[("changed", "/")]]


@pytest.fixture
def dead(hook):
    hook["/dead"] = 500
    return f"json://127.0.0.1:{hook.port}/dead"


def leave_a_message(site, watcher, *arguments, **settings):
    set_fee(site, 40)
    watcher.baseline(site.url(), **settings)
    set_fee(site, 45)
    watcher.run(*arguments)
    assert get_watch("w").waiting[0]["count"] == 1


@pytest.mark.slow
def test_they_go_to_each_added_receiver_through_its_filters(site, hook, dead, watcher):
    site["/"] = page("Home", "<p>The fee is 40.</p>")
    watcher.baseline(site.url(), notify=[dead, hook.url("/kept")])
    site["/"] = page("Home", "<p>The fee is 45.</p>", to=["/long", "/other"])
    site["/long"] = page("Long", "<p>Some words to read.</p>" * 2000 + "<p>The exam is near.</p>")
    site["/other"] = page("Other")
    watcher.run()
    filters = {"/all": {}, "/edits": {"kinds": ["changed"]}, "/exams": {"match": ["exam"]}}
    added = [{"url": hook.url(path), **only} for path, only in filters.items()]
    assert watcher.edit(notify=[hook.url("/kept"), *added]).dropped_messages == 0
    assert watcher("notify").code == 0
    assert told(hook, "/all") == told(hook, "/kept")
    assert told(hook, "/edits") == CHANGED
    assert told(hook, "/exams") == [[("added", "/long")]]


@pytest.mark.parametrize("notify", ["[]", "['${UNUSED}']"])
@pytest.mark.slow
def test_a_file_and_an_option_are_one_edit(site, hook, dead, watcher, tmp_path, notify):
    leave_a_message(site, watcher, notify=dead)
    (file := tmp_path / "w.toml").write_text(f"notify = {notify}")
    done = watcher("edit", "w", "--config", file, "--notify", hook.url("/new"))
    assert (done.code, "Dropped" in done.err) == (0, False)
    watcher("notify")
    assert told(hook, "/new") == CHANGED


@pytest.mark.slow
def test_an_edit_says_how_many_it_drops(site, hook, dead, watcher):
    leave_a_message(site, watcher, notify=[dead, hook.url("/kept")])
    assert "Dropped 1 waiting message" in watcher("edit", "w", "--notify", hook.url("/kept")).err
    assert (get_watch("w").waiting, told(hook, "/kept")) == ([], CHANGED)


@pytest.mark.slow
def test_one_that_the_new_filters_leave_out_is_counted(site, hook, dead, watcher):
    leave_a_message(site, watcher, notify=dead)
    edited = watcher.edit(notify=[{"url": hook.url(), "kinds": ["added"]}])
    assert (edited.dropped_messages, edited.waiting) == (1, [])


@pytest.mark.slow
def test_an_outage_passes_the_new_filters_when_the_address_has_a_login(site, hook, dead, watcher):
    set_fee(site, 40)
    watcher.baseline(site.url().replace("://", "://me:s3cret-word@"), notify=dead, alert_after=1)
    site["/"] = 403
    watcher.run()
    edited = watcher.edit(notify=[{"url": hook.url("/new"), "url_patterns": ["/nowhere"]}])
    assert edited.dropped_messages == 0
    watcher("notify")
    assert told(hook, "/new") == [[("unreachable", "/")]]


@pytest.mark.parametrize("is_replaced", [True, False])
@pytest.mark.slow
def test_running_an_edited_settings_file(site, hook, dead, watcher, tmp_path, is_replaced):
    leave_a_message(site, watcher, notify=dead)
    settings = {"url": site.url(), "notify": [hook.url("/new")] * is_replaced}
    (file := tmp_path / "w.json").write_text(json.dumps(settings))
    done = watcher("run", file, "--quiet")
    assert told(hook, "/new") == CHANGED * is_replaced
    assert ("Dropped 1 waiting message" in done.out + done.err) is not is_replaced
    assert get_watch("w").waiting == []


@pytest.mark.slow
def test_the_run_after_one_with_notify_passes_them_on(site, hook, dead, watcher):
    had_it, missed_it = hook.url("/had"), hook.url("/missed")
    leave_a_message(site, watcher, "--notify", dead, "--notify", had_it, notify=[had_it, missed_it])
    done = watcher("notify")
    assert (done.code, "run --notify" in done.err) == (3, True)
    assert watcher.run()["warnings"] == []
    assert told(hook, "/had") == told(hook, "/missed") == CHANGED
    assert posted(hook, "/missed")[0]["run"] == 2


def test_with_no_receiver_of_its_own_that_run_says_how_many_it_drops(site, dead, watcher):
    leave_a_message(site, watcher, "--notify", dead)
    ran = watcher.run("--quiet")
    assert (ran.code, ran["dropped_messages"], get_watch("w").waiting) == (0, 1, [])
    assert "Dropped 1 waiting message" in ran["warnings"][0]
