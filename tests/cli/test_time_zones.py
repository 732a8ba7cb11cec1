"""A cron schedule with no zone follows the machine's clock, whatever TZ holds."""

import pytest

from tests.support.site import page

BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
# The test's process is forked, so the C library has read TZ already.
READ_TZ = "import time; time.tzset()"


def next_run(watcher, last):
    watcher.query("UPDATE runs SET started_at = ?", last)
    done = watcher("list", "--json", prelude=READ_TZ)
    assert done.code == 0, done.err
    return done.json[0]["next_run"]


@pytest.mark.parametrize(
    ("zone", "winter", "summer"),
    [
        ("UTC0", "09:00", "09:00"),
        (BERLIN, "08:00", "07:00"),
        ("<+0530>-5:30", "03:30", "03:30"),
        (":Europe/Berlin", "08:00", "07:00"),
        ("Europe/Dublin", "09:00", "08:00"),
        ("no such/zone!", "09:00", "09:00"),
        ("", "09:00", "09:00"),
    ],
)
def test_any_tz_gives_local_times(site, watcher, zone, winter, summer):
    site["/"] = page("Home")
    watcher.create(site.url(), schedule="0 9 * * *")
    watcher.env["TZ"] = zone
    assert watcher("run", "--due", prelude=READ_TZ).code == 0
    assert next_run(watcher, "2025-01-10T00:00:00Z") == f"2025-01-10T{winter}:00Z"
    assert next_run(watcher, "2025-07-10T00:00:00Z") == f"2025-07-10T{summer}:00Z"


def test_tz_may_name_a_file(site, watcher):
    site["/"] = page("Home")
    watcher.baseline(site.url(), schedule="0 9 * * *")
    without = next_run(watcher, "2025-01-10T00:00:00Z")
    watcher.env["TZ"] = ":/etc/localtime"
    assert next_run(watcher, "2025-01-10T00:00:00Z") == without


def test_a_time_that_a_posix_rule_skips_or_repeats_comes_once_that_day(site, watcher):
    site["/"] = page("Home")
    watcher.baseline(site.url(), schedule="30 2 * * *")
    watcher.env["TZ"] = BERLIN
    assert next_run(watcher, "2025-03-29T12:00:00Z") == "2025-03-30T01:00:00Z"
    assert next_run(watcher, "2025-10-25T12:00:00Z") == "2025-10-26T00:30:00Z"
    assert next_run(watcher, "2025-10-26T01:10:00Z") == "2025-10-27T01:30:00Z"
    watcher.edit(schedule="0 * * * *")
    assert next_run(watcher, "2025-10-26T00:10:00Z") == "2025-10-26T01:00:00Z"


@pytest.mark.parametrize("schedule", ["0 9 * * * Mars/Olympus", "soon"])
def test_a_schedule_that_cannot_be_read_stops_no_watch_and_is_shown(site, watcher, schedule):
    site["/"], site["/other"] = page("Home"), page("Other")
    watcher.baseline(site.url(), schedule="1h")
    watcher.query("UPDATE watches SET settings = json_set(settings, '$.schedule', ?)", schedule)
    assert next_run(watcher, "2025-01-10T00:00:00Z") == "2025-01-11T00:00:00Z"
    watcher.create(site.url("/other"), id="other", schedule="1h")
    assert watcher("run", "--due").code == 0
    assert watcher.query("SELECT count(*) FROM runs") == [(3,)]
    done = watcher("status", "--check", "--json")
    assert (done.code, schedule.split()[-1] in done.out) == (3, True)
    watcher.edit(schedule="2h")
    assert watcher("status", "--check").code == 0
