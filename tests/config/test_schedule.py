from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from watcher.api.watches import fetch_settings
from watcher.config.schedule import (
    checked_schedule,
    next_due,
    parse_age,
    parse_duration,
    typed_schedule,
)
from watcher.errors import UsageError
from watcher.web.pages.display import SCHEDULES


def test_durations():
    expected = {"90": 90, "90s": 90, "30m": 1800, " 2H ": 7200, "7d": 604_800, "1w": 604_800}
    expected |= {"1h30m": 5400, "2 hours": 7200, "1.5h": 5400, "daily": 86_400, "0": 0}
    assert {text: parse_duration(text).total_seconds() for text in expected} == expected


@pytest.mark.parametrize("text", ["", "-1h", "1h30", "1M", "5ms", "nan", "1,5h", "99999w"])
def test_other_text_is_refused(text):
    with pytest.raises(UsageError):
        parse_duration(text)


def test_an_age_needs_a_unit_that_is_clear():
    days = {"0s": 0, "0d": 0, "5min": 0, "3mo": 90, "2 months": 60, "1y": 365, "2 Years": 730}
    assert {text: parse_age(text, deletes=True).days for text in days} == days
    assert parse_age("3m").total_seconds() == 180
    for text, deletes in [("90", False), ("1.5", False), ("1M", False), ("3m", True)]:
        with pytest.raises(UsageError, match="write"):
            parse_age(text, deletes=deletes)


def test_nicknames_and_no_schedule():
    assert [checked_schedule(text) for text in ("off", "Never", "none")] == [None] * 3
    firsts = {"@hourly": "01-01T01", "@daily": "01-02T00", "@weekly": "01-03T00"}
    for name, first in {**firsts, "@monthly": "02-01T00"}.items():
        assert times(checked_schedule(f"{name} UTC"), "2027-01-01T00:10Z", 1) == [f"{first}:00"]


def test_an_interval_is_real_time_when_the_clocks_change():
    last = datetime(2027, 3, 28, 1, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    assert next_due("2h", last) == datetime(2027, 3, 28, 2, 30, tzinfo=UTC)


def times(schedule, start, count):
    found = [datetime.fromisoformat(start)]
    for _ in range(count):
        found.append(next_due(schedule, found[-1]))
    return [each.isoformat(timespec="minutes")[5:16] for each in found[1:]]


def test_a_time_that_the_clocks_skip_or_repeat_comes_once_that_day():
    daily = "30 2 * * * Europe/Berlin"
    assert times(daily, "2027-03-27T00:00Z", 3) == ["03-27T01:30", "03-28T01:00", "03-29T00:30"]
    assert times(daily, "2027-10-30T12:00Z", 2) == ["10-31T00:30", "11-01T01:30"]
    assert times(daily, "2027-10-31T01:10Z", 1) == ["11-01T01:30"]


def test_weekday_one_is_monday_and_the_zone_may_come_first():
    assert times("CRON_TZ=asia/tokyo 0 9 * * 1", "2027-01-01T00:00Z", 1) == ["01-04T00:00"]


@pytest.mark.parametrize("line", ["* * *", "61 * * * *", "0 0 30 2 *", "0 0 * * * Mars/Olympus"])
def test_a_bad_cron_line_is_refused(line):
    with pytest.raises(UsageError, match="Europe/Berlin"):
        next_due(line, datetime.fromisoformat("2027-01-01T00:00Z"))


def test_the_words_that_the_app_shows_are_schedules():
    for short, words in SCHEDULES.items():
        stored = typed_schedule(words)
        assert (stored and parse_duration(stored)) == (parse_duration(short) if short else None)
    for words in ("daily", " Every  Day ", "once a day", "each day", "every 24 hours"):
        assert parse_duration(typed_schedule(words)).total_seconds() == 86_400


def test_a_bare_number_is_seconds_only_for_programs(watcher):
    for text in ("24", "every 24", "3600"):
        with pytest.raises(UsageError, match="no unit"):
            typed_schedule(text)
    watcher.create("https://example.edu/", schedule=24)
    assert "24 hours" in watcher("edit", "w", "--schedule", "24").err
    watcher("edit", "w", "--schedule", "7200")
    assert fetch_settings("w")["schedule"] == "2h"
    watcher("edit", "w", "--schedule-seconds", "24")
    assert fetch_settings("w")["schedule"] == "24s"
