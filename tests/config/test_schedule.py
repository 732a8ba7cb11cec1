from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from watcher.config.schedule import next_due, parse_duration
from watcher.errors import UsageError


def test_durations():
    expected = {"90": 90, "90s": 90, "30m": 1800, " 2H ": 7200, "7d": 604_800, "1w": 604_800}
    expected |= {"1h30m": 5400, "2 hours": 7200, "1.5h": 5400, "daily": 86_400, "0": 0}
    assert {text: parse_duration(text).total_seconds() for text in expected} == expected


@pytest.mark.parametrize("text", ["", "-1h", "1h30", "1 month", "5ms", "nan", "1,5h", "99999w"])
def test_other_text_is_refused(text):
    with pytest.raises(UsageError):
        parse_duration(text)


def test_an_interval_is_real_time_when_the_clocks_change():
    last = datetime(2027, 3, 28, 1, 30, tzinfo=ZoneInfo("Europe/Berlin"))
    assert next_due("2h", last) == datetime(2027, 3, 28, 2, 30, tzinfo=UTC)
