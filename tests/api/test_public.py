from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta

import feedparser
import pytest

import watcher as api
from tests.support.commands import wait_until
from tests.support.site import page


@pytest.mark.slow
def test_a_watch_is_run_again_and_again_from_any_thread(site):
    site["/"] = page("Fees", "<h2>Tuition</h2><p>40 a term.</p>")
    watch = api.create_watch(site.url(), {"maxPages": 200})
    assert api.create_watch(site.url(), {"max_pages": 200}).id == watch.id
    assert api.run_watch(watch.id).baseline

    site["/"] = page("Fees", "<h2>Tuition</h2><p>45 a term.</p>")
    with ThreadPoolExecutor(1) as thread:
        events = thread.submit(lambda: list(api.stream_watch(watch.id))).result()
    assert [event.type for event in events] == ["watch", "page", "page", "change", "done"]
    assert events[0].data["baseline_run"] == 1

    (change,) = api.list_changes(watch.id)
    assert change.to_dict() == events[-2].data
    assert (change.kind, change.sections[0]["heading"]) == ("changed", "Tuition")
    assert len(feedparser.parse(api.export_changes(watch.id, fmt="atom")).entries) == 1


def test_closing_the_stream_cancels_the_run(site):
    site["/"] = lambda hit: site.closing.wait() and None
    watch = api.create_watch(site.url())
    events = api.stream_watch(watch.id)
    assert next(events).type == "watch"
    wait_until(lambda: site.asked_for("/"))
    with pytest.raises(api.AlreadyRunningError):
        api.delete_watch(watch.id)
    events.close()

    after = api.get_watch(watch.id)
    assert (after.running, after.last_run.summary.stopped_by) == (False, "cancelled")
    assert after.health == "new"


def test_mistakes_raise_usage_errors(tmp_path):
    with pytest.raises(api.NotFoundError):
        api.stream_watch("nope")
    with pytest.raises(api.UsageError, match="max_pages"):
        api.create_watch("http://127.0.0.1/", {"max_page": 3})
    (tmp_path / "file").touch()
    watch = api.create_watch("http://127.0.0.1/", {"feed_dir": str(tmp_path / "file")})
    with pytest.raises(api.UsageError, match="feed folder"):
        api.run_watch(watch.id)


def test_compare_needs_no_store(tmp_path):
    result = api.compare(
        page("Fees", "<p><a href='a.pdf'>Timetable</a></p>").encode(),
        page("Fees", "<p><a href='b.pdf'>Timetable</a></p>"),
        url="https://example.edu/fees/",
    )
    assert result.changed
    assert set(result.to_dict()) == {
        "changed",
        "category",
        "sections",
        "fields",
        "items",
        "facts",
        "suppressed",
    }
    assert result.sections[0]["after"] == "[Timetable](https://example.edu/fees/b.pdf)"
    assert list(tmp_path.iterdir()) == []


def test_every_public_name_exists():
    assert all(getattr(api, name) for name in api.__all__)


def test_a_line_that_a_pattern_takes_whole_goes_with_its_links():
    settings = {"noise_patterns": ["^Sponsored:.*"]}
    before, line = "<h1>News</h1><p>Term begins.</p>", "<p>Sponsored: <a href='/x'>a deal</a></p>"
    assert not api.compare(before, before + line, settings=settings).changed
    assert api.compare(before, before + line.replace("Sp", "Not sp"), settings=settings).changed


def test_since_takes_dates_and_ages_and_an_id_must_be_text():
    watch = api.create_watch("https://example.edu/")
    for since in (date(2027, 1, 4), timedelta(days=7)):
        assert api.list_changes(watch.id, since=since) == []
    with pytest.raises(api.UsageError, match="named by its id"):
        api.run_watch(watch)
