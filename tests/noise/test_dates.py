from datetime import UTC, date, datetime, timedelta

import pytest
from babel.dates import format_date, format_timedelta

from scripts.cldr_dates import extract
from tests.support.comparing import ARTICLE, held_by, read, rules, source, vary
from watcher.diff.blocks import compare_documents
from watcher.noise import cldr
from watcher.noise.dates import days_in, has_date

LANGUAGES = (
    "ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv ms nb nl pl pt ro ru"
    " sk sl sr sv sw ta th tr uk ur vi zh zh_Hant"
)
FIRST = datetime(2027, 5, 3, 6, 17, 9, tzinfo=UTC)
SECOND = datetime(2027, 5, 4, 11, 42, 31, tzinfo=UTC)


def rules_between(before, after, times=(FIRST, SECOND), kind="text/html; charset=utf-8"):
    """The rules that held the difference back; None if it is told."""
    lead = ARTICLE if "html" in kind else ""
    old, new = (read(source(lead + each, kind)) for each in (before, after))
    difference = compare_documents(old, new, rules(), times)
    return None if difference.edits else {held.rule for held in difference.held}


@pytest.mark.slow
def test_the_script_writes_every_table():
    written = extract()
    assert all(f'"{name}"' in written for name in cldr._extract())


@pytest.mark.parametrize("language", LANGUAGES.split())
def test_ages_in_any_language(language):
    ages = [
        format_timedelta(-timedelta(**length), add_direction=True, locale=language)
        for length in ({"minutes": 5}, {"hours": 3}, {"hours": 11}, {"days": 4})
    ]
    for age in ages[1:]:
        assert held_by(vary(ARTICLE + "<p lang=en>Ann · {}", ages[0], age)) == {"relative-time"}


@pytest.mark.parametrize("language", LANGUAGES.split())
def test_dates_in_any_language(language):
    for month in range(1, 13):
        for length in ("long", "full"):
            written = format_date(date(2027, month, 17), length, language)
            assert (2027, month, 17) in days_in(written), written
    days = (format_date(each, "full", language) for each in (FIRST, SECOND))
    assert rules_between(*(f"<p>Prices, {day}" for day in days)) == {"own-date"}


@pytest.mark.parametrize("text", ["iPhone 15 Pro", "2 Mac", "Top 10", "Room 4, Mart", "v1.2.3"])
def test_what_is_no_date(text):
    assert not has_date(text)


@pytest.mark.parametrize(
    ("before", "after", "rule"),
    [
        ("نُشر الإعلان قبل 5 دقائق", "نُشر الإعلان قبل ساعتين", "relative-time"),
        ("منذ ٥ دقائق", "منذ ٣ ساعات", "relative-time"),
        ("about an hour ago", "2 hours, 5 minutes ago", "relative-time"),
        ("vor einer Stunde", "vor 2 Stunden und 5 Minuten", "relative-time"),
        ("il y a environ une heure", "à l'instant", "relative-time"),
        ("5分前に投稿", "3時間前に投稿", "relative-time"),
        ("5 dakika önce yayınlandı", "3 saat önce yayınlandı", "relative-time"),
        ("2026年12月27日（日）更新", "2026年12月28日（月）更新", "update-stamp"),
        ("Päivitetty 3. tammikuuta 2027 klo 9:15", "Päivitetty eilen", "update-stamp"),
        ("Heute, 14:02 Uhr", "Gestern, 14:02 Uhr", "same-day"),
        ("Ann, сегодня в 14:02", "Ann, вчера в 14:02", "same-day"),
        ("今日 14:02", "昨日 14:02", "same-day"),
        ("Yesterday at 14:02", "2 May 2027 at 14:02", "same-day"),
        ("Yesterday at 14:02", "Sunday at 14:02", "same-day"),
        ("Ann · 23 hours ago", "Ann · yesterday", "same-day"),
        ("Ann · 6 days ago", "Ann · 27 April", "same-day"),
        ("Heute, 14:02 Uhr", "Gestern, 16:00 Uhr", None),
        ("Gestern, 14:02 Uhr", "Heute, 14:02 Uhr", None),
        ("Today at 15:00", "Today at 16:00", None),
        ("Closed today", "Closed tomorrow", None),
        ("Closed today", "Closed 9 May", None),
        ("Closed today", "Closed Friday", None),
        ("From 3 May 2027", "From May 03, 2027", "same-day"),
        ("From 03/04/2027", "From 04/03/2027", None),
        ("Monday 3 May", "Tuesday 3 May", None),
        ("3 May, 9:00", "3 May", None),
        ("Open today", "Closed yesterday", None),
        ("परीक्षा से 3 दिन पहले आवेदन करें।", "परीक्षा से 7 दिन पहले आवेदन करें।", None),
        ("시험 3일 전까지 신청", "시험 7일 전까지 신청", None),
        ("Parkera för 5 minuter", "Parkera för 10 minuter", None),
        ("5 g left", "4 g left", None),
    ],
)
def test_the_passing_of_time(before, after, rule):
    assert rules_between(f"<p>{before}", f"<p>{after}") == (rule and {rule})


@pytest.mark.parametrize("hours", [0, -8, 5.75, 13])
@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%dT%H:%M:%S.%f+01:00",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%a %b %d %H:%M:%S UTC %Y",
        "%d/%b/%Y:%H:%M:%S +0000",
        "%B %d, %Y at %I:%M %p",
        "%d.%m.%Y, %H:%M Uhr",
        "%Y年%m月%d日 %H時%M分%S秒",
        "%H:%M:%S on %d/%m/%Y",
        "%Y%m%dT%H%M%SZ",
        "%I:%M:%S %p",
        "%H:%M",
    ],
)
def test_the_time_of_the_request_in_any_form_and_zone(form, hours):
    shift = timedelta(hours=hours, seconds=-2)
    old, new = (f"<p>All is well ({each + shift:{form}})" for each in (FIRST, SECOND))
    assert rules_between(old, new) == {"request-time"}
    assert rules_between(old, new.replace("well", "lost")) is None
    assert rules_between(old, new, (FIRST, SECOND + timedelta(minutes=17))) is None


@pytest.mark.parametrize("scale", [1, 1000, 1_000_000, 1.0000000001])
@pytest.mark.parametrize(
    ("kind", "body"),
    [("application/json", '{"up": true, "t": %s}'), ("text/xml", '<r><s t="%s">up</s></r>')],
)
def test_the_time_of_the_request_as_a_number(kind, body, scale):
    old, new = (body % (int(each.timestamp()) * scale) for each in (FIRST, SECOND))
    assert rules_between(old, new, kind=kind) == {"request-time"}
    assert rules_between(old, new, (FIRST, SECOND + timedelta(hours=1)), kind) is None


def test_a_time_that_was_set_is_told_though_the_runs_fall_on_it():
    times = FIRST.replace(minute=0), FIRST.replace(hour=7, minute=0)
    assert rules_between("<p>Doors open 18:00", "<p>Doors open 19:00", times) is None
    assert rules_between("<p>Exam 3 May, 09:00", "<p>Exam 3 May, 10:00", times) is None


@pytest.mark.parametrize("label", ["Departure updated:", "Geändert:", "Revised:"])
def test_a_date_that_has_yet_to_come_is_no_stamp(label):
    assert rules_between(f"<p>{label} 1.5.2027", f"<p>{label} 4.5.2027") == {"update-stamp"}
    assert rules_between(f"<p>{label} 1.5.2027", f"<p>{label} 20.5.2027") is None
