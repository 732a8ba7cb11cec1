from datetime import UTC, datetime

import pytest

from tests.support.comparing import ARTICLE, compare, held_by, read, rules, told, vary
from watcher.diff.blocks import compare_documents
from watcher.noise.masked import GAP
from watcher.noise.masks import mask_block

HEX = ("9f86d081884c7d659a2feaa0c55ad015", "60303ae22b998861bce3b28f33eec1be")
UUID = ("123e4567-e89b-12d3-a456-426614174000", "9b2f1c3a-77aa-4c1d-8e2f-0a1b2c3d4e5f")
BASE64 = ("dGhpcyBpcyBhIHRva2VuIDEyMzQ1Njc4OTA=", "QW5vdGhlcjF0b2tlbjJoZXJlMzQ1Njc4OTA=")
DAYS = ("3 May 2027", "9 May 2027")

NOISE = [
    ("countdown", "{} days until the exam", "12", "11"),
    ("countdown", "<div class=countdown><p>{}<p>Days<p>04<p>Hours</div>", "12", "11"),
    ("countdown", "<div id=countdown>{}</div>", "12d 04h 10m", "11d 22h 45m"),
    ("countdown", "Sale ends in {}", "02:14:33", "01:58:02"),
    ("countdown", "Entries close in {}", "3 days 4 hours 12 minutes", "2 days, 22 hours"),
    ("countdown", "Order within {} for delivery tomorrow", "1 hr 5 mins", "23 hrs 12 mins"),
    ("countdown", "Noch {} bis zur Tagung", "12 Tage", "11 Tage"),
    ("countdown", "締切まであと{}", "12日", "11日"),
    ("relative-time", "Ann <time datetime=2027-05-03>{}</time>", "6 days ago", "3 May"),
    ("relative-time", "Ann <time datetime=2027-05-03>{}</time>", "5m", "2h"),
    ("relative-time", "Posted {} by Ann", "yesterday", "2 days ago"),
    ("relative-time", "{} dakika önce", "5", "9"),
    ("relative-time", "před {} minutami", "5", "9"),
    ("update-stamp", "Son güncelleme: {}", "03.05.2027", "04.05.2027"),
    ("update-stamp", "Τελευταία ενημέρωση: {}", "03/05/2027", "04/05/2027"),
    ("update-stamp", "Printed on {}", *DAYS),
    ("clock", "All times are GMT. The time now is {}.", "04:12 PM", "06:40 PM"),
    ("build-stamp", "About 120 results ({} seconds)", "0.31", "0.44"),
    ("build-stamp", "Page created in 0.1 seconds. Memory: {} MB", "4.3", "4.9"),
    ("token", "Your IP address is 203.0.113.{}", "4", "77"),
    ("live-audience", "{} sold in the last 24 hours", "12", "17"),
    ("counter", "<a href=/form.pdf>Form</a> ({} downloads)", "120", "134"),
    ("counter", "{} people found this helpful", "12", "13"),
    ("counter", "<button>👍 {}</button>", "12", "13"),
    ("counter", "<h3>Categories</h3><a href=/sport>Sport</a> ({})", "12", "13"),
    ("counter", "Total visitors: 100 Today: {} Yesterday: 44", "12", "17"),
    ("counter", "<h3>Visitor counter</h3><table><tr><td>Today<td>{}</table>", "12", "17"),
    ("unicode-variant", "{}", "It's 9-5 at the café", "It’s 9–5 at the cafe\u0301"),
    ("update-stamp", "Last updated: {}", *DAYS),
    (
        "update-stamp",
        "This page was last edited on {} (UTC).",
        "3 May 2027, at 09:12",
        "4 May 2027",
    ),
    ("update-stamp", "Updated {} by the registry", "Monday, May 3rd", "Tuesday, May 4th"),
    ("update-stamp", "Page generated at {}", "2027-05-03T09:12:44Z", "2027-05-04T10:00:00Z"),
    ("update-stamp", "Stand: {} Uhr", "03.05.2027, 9:00", "04.05.2027, 11:30"),
    ("update-stamp", "Dernière mise à jour le {}", "1er février 2027", "2 août 2027"),
    ("update-stamp", "Última actualización: {}", "3 de mayo de 2027", "4 de junio de 2027"),
    ("update-stamp", "Ultimo aggiornamento {}", "03/05/2027", "04/05/2027"),
    ("update-stamp", "最終更新日：{}", "2027年5月3日", "2027年5月4日"),
    ("update-stamp", "<dl><dt>Date modified:<dd>{}</dl>", "2027-05-03", "2027-05-04"),
    ("update-stamp", "<table><tr><td>Last updated<td>{}</table>", *DAYS),
    ("update-stamp", "<time class='last-updated'>{}</time>", *DAYS),
    ("build-stamp", "Page generated in {} seconds", "0.031", "0.12"),
    ("build-stamp", "Build {}", "3fa9c1d", "77be0a2"),
    ("build-stamp", "Build {}", "2027.01.04-a1b2c3d", "2027.01.05-9f8e7d6"),
    ("build-stamp", "Build: {}", "20261201.1", "20261202.3"),
    ("build-stamp", "{} queries in 0.1 seconds", "12", "13"),
    ("update-stamp", "更新日：令和{}", "9年5月3日", "9年5月4日"),
    ("clock", "<div id=clock>{}</div>", "10:00", "10:05"),
    ("counter", "<div id=counter>{}</div>", "001041", "001042"),
    ("counter", "Nombre de vues : {}", "12", "13"),
    ("counter", "By the bursar Views: {}", "12", "13"),
    ("counter", "Affichages : {}", "12", "13"),
    ("counter", "あなたは{}人目の訪問者です", "12", "13"),
    ("counter", "{}", "No comments", "1 comment"),
    ("counter", "{} thoughts on “Fees”", "2", "3"),
    ("live-audience", "We have {} guests and no members online", "12", "7"),
    ("relative-time", "Asked {} years ago", "2", "3"),
    ("relative-time", "Nurse · Posted {}", "yesterday", "30+ days ago"),
    ("clock", "Current time: {}", "14:02", "14:07"),
    ("clock", "{}", "14:02:11", "14:07:56"),
    ("clock", "<div id=c class=clock>{}</div>", "14:02", "14:07"),
    ("relative-time", "Exam timetable ({})", "5 minutes ago", "an hour ago"),
    ("relative-time", "Prüfungsplan, vor {}", "5 Minuten", "2 Tagen"),
    ("relative-time", "Publié il y a {}", "3 heures", "2 jours"),
    ("relative-time", "考试安排 {}", "5分钟前", "2小时前"),
    ("copyright-year", "© {} Example College", "2019-2026", "2019-2027"),
    ("copyright-year", "Copyright © Example College {}", "2026", "2027"),
    ("counter", "Visitors: {}", "10,482", "10,519"),
    ("counter", "You are visitor number {}.", "004821", "004822"),
    ("counter", "Exam timetable · {} views", "999", "1.2k"),
    ("counter", "This page has been viewed {} times.", "12", "13"),
    ("counter", "<span>{} hits</span><a href=/a>Exam timetable</a>", "12", "13"),
    ("counter", "阅读次数：{}", "12", "13"),
    ("counter", "<table><tr><th>Topic<th>Views<tr><td>Exams<td>{}</table>", "12", "13"),
    ("live-audience", "{} people are viewing this right now", "12", "7"),
    ("token", "Session ID: {}", "a81Kq0zP", "Zt5m11xQ"),
    ("jwt", "eyJhbGciOiJIUzI1NiJ9.{}.c2ln", "eyJzdWIiOiIxIn0", "eyJzdWIiOiIyIn0"),
    ("token", "Request ID: <code>{}</code>", *UUID),
    ("token", "<dl><dt>Request ID<dd><code>{}</code></dl>", *UUID),
    ("update-stamp", "Diese Seite wurde geändert am {}", "10.01.2027", "15.01.2027"),
    ("update-stamp", "Events calendar last updated {}", *DAYS),
    ("update-stamp", "Case counts updated {}", *DAYS),
    ("build-stamp", "Built from commit {}", "a1b2c3d", "e4f5a6b"),
    ("build-stamp", "This page was generated in {} seconds", "0.1", "0.2"),
    ("greeting", "Good {}! The office is open.", "morning", "afternoon"),
    ("greeting", "Guten {}, liebe Gäste", "Tag", "Abend"),
    ("greeting", "¡{}!", "Buenos días", "Buenas tardes"),
    ("greeting", "{} !", "Bonjour", "Bonsoir"),
    ("counter", "Visitors: {}", "9,998", "10,000"),
    ("uuid", "Reference {}", *UUID),
    ("hex-blob", "Reference {}", *HEX),
    ("base64-blob", "State {}", *BASE64),
    ("tracking-parameter", "<a href='/apply?utm_source={}'>Apply</a>", "x", "y"),
    ("session-id", "<a href='/apply;jsessionid={}'>Apply</a>", "A1", "B2"),
    ("session-id", "<a href='/apply?_wpnonce={}'>Apply</a>", "a1", "b2"),
    ("cache-buster", "<a href='/fees.pdf?v={}'>Fees</a>", "1714000000", "1715000000"),
    ("signed-url", "<a href='/fees.pdf?Expires=1&Signature={}'>Fees</a>", "abc", "def"),
    ("signed-url", "<a href='/out?u=https%3A%2F%2Fexample.net%2F&h={}'>Out</a>", *HEX),
    ("link-spelling", "<a href='{}'>Apply</a>", "/apply/", "http://www.example.edu/apply"),
    ("image-address", "<img src='{}'>", "/i/map.3fa9c1d2.png?v=1", "//cdn.example.net/i/map.webp"),
    ("image-address", "<img src='/i/map-{}.png'>", "300x200", "1024x768"),
]

NEWS = [
    ("Good {} classes are free.", "morning", "evening"),
    ("Tonight's film: Good {}!", "Morning", "Evening"),
    ("Good morning! The pool is {}.", "open", "closed"),
    ("Applications close in {} days 4 hours", "30", "2"),
    ("Open {} until 23h", "18h 30m", "20h 30m"),
    ("Parking is free for {} until 6pm", "2 hours", "1 hour"),
    ("<div class=countdown><p>Deadline<p>{} days</div>", "2", "45"),
    ("<div class=countdown><p>{}<p>Days<p>04<p>Hours</div>", "2", "45"),
    ("<div class=countdown><p>3 days<p>Kick-off<p>{}</div>", "15:00", "19:45"),
    ("<div class=countdown><p>3 days<p>Seats left<p>{}</div>", "20", "3"),
    ("Each book can be downloaded {} times.", "5", "3"),
    ("Başvurular sınavdan {} gün önce kapanır.", "3", "7"),
    ("<h2>Archive</h2><a href=/report>Annual report ({})</a>", "2025", "2026"),
    ("Note that the time is now {} in Room 4.", "2pm", "4pm"),
    ("{} days left to apply", "12", "30"),
    ("{} days left to apply", "12", "3"),
    ("Entries close in {} days 4 hours", "3", "10"),
    ("Reply within {} days", "14", "13"),
    ("Delivery in {} days", "3", "2"),
    ("{} m left on the roll", "3", "2"),
    ("Exam <time datetime=2027-05-03>{}</time>", "3 May", "9 May"),
    ("Exam <time datetime=2027-05-03>{}</time>", "10:00", "11:00"),
    ("Basic ({} downloads)", "10", "5"),
    ("{} subscribers", "500", "250"),
    ("<h3>Vacancies</h3><a href=/it>IT</a> ({})", "0", "1"),
    ("<h3>New cases</h3><p>Today: {}", "12", "17"),
    ("Server IP: 203.0.113.{}", "4", "77"),
    ("Last seen {}", *DAYS),
    ("Rooms with sea views: {}", "4", "5"),
    ("Rooms with harbour views: {}", "4", "5"),
    ("Founded {} years ago", "20", "25"),
    ("Opened {} years ago", "2", "3"),
    ("<div id=counter>{}</div>", "1041", "1042"),
    ("<div id=start-time>{}</div>", "10:00", "11:00"),
    ("<i class='clock icon'></i> {}", "10:00", "11:00"),
    ("<h2>Build {}</h2>", "20261201.1", "20261202.3"),
    ("Latest commit {}", "a1b2c3d", "e4f5a6b"),
    ("Server: {}.example.org", "mc1", "mc2"),
    ("予約締切：{}日前", "3", "5"),
    ("アクセス：{}分", "5", "10"),
    ("{} responses to the survey", "40", "45"),
    ("Area: 10{}", "²", "2"),
    ("Pay {}", "1 000", "10 00"),
    ("{} (updated 5 min ago)", "Open", "Closed"),
    ("Updated 3 May 2027: the deadline is {}", *DAYS),
    ("Deadline updated: {}", *DAYS),
    ("Revised date: {}", *DAYS),
    ("Update: {} is a holiday", *DAYS),
    ("Hours updated: {}-17:00", "9:00", "10:00"),
    ("The list will be updated on {}", *DAYS),
    ("Next update: {}", *DAYS),
    ("As of {}, fees rise", *DAYS),
    ("<dl><dt>Closing date<dd>{}</dl>", *DAYS),
    ("{}", *DAYS),
    ("{}", "4821", "4822"),
    ("{}", "16:9", "4:3"),
    ("{}", "09:30:00", "10:00:00"),
    ("Open {} to 17:00", "09:00", "10:00"),
    ("Kick-off at local time {}", "15:00", "16:00"),
    ("Version {}", "2.1.0", "2.2.0"),
    ("Fixed in build {}", "4121", "4122"),
    ("Build {}", "2.4.1-a1b2c3d", "2.5.0-9f8e7d6"),
    ("Build {}", "2027.01.04", "2027.02.01"),
    ("The repair was completed in {} seconds", "30", "40"),
    ("The college was founded {} years ago by a group of weavers.", "20", "25"),
    ("请于{}日前提交", "15", "20"),
    ("The Copyright Act {} applies", "1968", "1976"),
    ("Visitors: {} per patient", "2", "3"),
    ("The hall holds {} visitors.", "200", "150"),
    ("The council has read {} comments.", "40", "45"),
    ("{} people are in hospital", "12", "7"),
    ("<div class=counter>{}</div>", "12", "13"),
    ("Session: {}", "2026-2027", "2027-2028"),
    ("Token: {}", "12", "13"),
    ("Licence key {}", *UUID),
    ("SHA-256: {}", *HEX),
    ("<h2>Checksums</h2><p>Linux<p>amd64 {}", *HEX),
    ("<code>{}</code>", *HEX),
    ("Set the client id to <code>{}</code>.", *UUID),
    ("<pre>client_id = {}</pre>", *UUID),
    ("Type <kbd>{}</kbd>", HEX[0][:20], HEX[1][:20]),
    ("Send <code>token={}</code>", "a81Kq0zP9", "Zt5m11xQ7"),
    ("<pre>{}</pre>", *BASE64),
    ("<table><tr><th>Tenant<th>Id<tr><td>Law<td>{}</table>", *UUID),
    ("Der Termin wurde geändert: {}", "10.01.2027", "15.01.2027"),
    ("Die Abfahrt wurde geändert: {}", "10.01.2020", "15.01.2020"),
    ("La date du concours a été modifiée : {}", "10 janvier 2027", "15 janvier 2027"),
    ("The hearing schedule has been updated: {}", *DAYS),
    ("Delivery revised: {}", *DAYS),
    ("{}更新予定", "2027年5月3日", "2027年5月9日"),
    ("Fixed in commit {}.", "a1b2c3d", "e4f5a6b"),
    ("Orders are processed in {} seconds", "5", "30"),
    ("Node: {}", "v18", "v20"),
    ("© Hill College. Fees for {}", "2026", "2027"),
    ("Prices for {}. All rights reserved.", "2026", "2027"),
    ("{} page views", "10,000", "5,000"),
    ("Visitors: {}", "25 000", "10 000"),
    ("Up to {} users online", "50", "20"),
    ("Public key: {}", *BASE64),
    ("IBAN {}", "DE89370400440532013000", "DE89370400440532013999"),
    ("Call {}", "1800123456", "1800123457"),
    ("<a href='/file?id={}'>Timetable</a>", "1", "2"),
    ("<a href='/files/{}.pdf'>Timetable</a>", *HEX),
    ("<a href='/get?doc={}'>Timetable</a>", *UUID),
    ("<a href='/terms#{}'>Terms</a>", "refunds", "fees"),
    ("<a href='/out?u=https%3A%2F%2Fexample.net%2F{}'>Out</a>", "a", "b"),
    ("<a href='tel:{}'>Call</a>", "5550100", "5550199"),
    ("<img src='/i/{}.png'>", "timetable-spring", "timetable-autumn"),
    ("<img src='/i/menu-{}.jpg'>", "20270503", "20270510"),
    ("<img src='/image?id={}'>", "1", "2"),
    ("Open day {}", "3 May", "<del>3 May</del>"),
]


def page(template):
    return f"{ARTICLE}<div>{template}</div>"


@pytest.mark.parametrize(("rule", "template", "before", "after"), NOISE)
def test_noise_is_held_back_by_name(rule, template, before, after):
    assert held_by(vary(page(template), before, after)) == {rule}
    assert vary(page(template), before, after, noise=False).changed


@pytest.mark.parametrize(("rule", "template", "before", "after"), NOISE)
def test_news_beside_noise_is_told(rule, template, before, after):
    was, now = (page(template).replace("{}", value) for value in (before, after))
    assert told(compare(f"{was}<p>Fee: 40", f"{now}<p>Fee: 45")) == [("Fee: 40", "Fee: 45")]


@pytest.mark.parametrize(("template", "before", "after"), NEWS)
def test_what_resembles_noise_is_told(template, before, after):
    assert vary(page(template), before, after).changed


def test_epoch_numbers_are_masked_only_on_request():
    result = vary(page("At {}"), "1714000000", "1715000000", enabled_rules=("epoch",))
    assert held_by(result) == {"epoch"}


def test_a_disabled_rule_lets_its_difference_through():
    assert vary(page("Visitors: {}"), "1", "2", disabled_rules=("counter",)).changed
    link = page("<a href='/a?utm_source={}'>a</a>")
    assert vary(link, "x", "y", disabled_rules=("tracking-parameter",)).changed


@pytest.mark.parametrize(
    ("block", "is_news"),
    [
        ("Updated 5 min ago", False),
        ("By Admin, 5 min ago", False),
        ("Lift now working, 5 min ago", True),
        ("Room 4, 5 min ago", True),
        ("<a href=/a>Results</a> 5 min ago", True),
        ("Closed", True),
    ],
)
def test_a_block_that_comes_is_news_unless_a_mask_left_next_to_nothing(block, is_news):
    assert vary(page("{}"), "", block).changed is is_news
    assert vary(page("{}"), block, "").changed is is_news


def test_a_date_that_follows_the_stamp_is_noise_but_a_deadline_is_not():
    stamp = "<footer>Last updated on {}.</footer>"
    assert held_by(vary(page("Date: {}") + stamp, *DAYS)) == {"stamp-date", "footer"}
    assert vary(page("Deadline: {}") + stamp, *DAYS).changed
    other = page("Date: 4 May 2027") + stamp.replace("{}", DAYS[0])
    assert compare(other, (page("Date: {}") + stamp).replace("{}", DAYS[1])).changed


@pytest.mark.parametrize(
    ("template", "days", "held"),
    [
        ("Prices for {}", (3, 9), ["own-date"]),
        ("Prices for {}", (3, 3), []),
        ("Deadline: {}", (3, 9), []),
    ],
)
def test_the_captures_own_date_is_noise(template, days, held):
    before, after = (read(page(template).replace("{}", day)) for day in DAYS)
    times = tuple(datetime(2027, 5, day, 12, tzinfo=UTC) for day in days)
    difference = compare_documents(before, after, rules(), times)
    assert [item.rule for item in difference.held] == held
    assert bool(difference.edits) != bool(held)


def test_masked_keys_ignore_noise_and_nothing_else():
    def key(html):
        return mask_block(read(f"<p>{html}</p>").blocks[0], rules()).key

    assert key("Open (updated 5 min ago)") == key("Open (updated 2 min ago)") == key("Open")
    assert key("<a href=/a>Open</a>") != key("<a href=/b>Open</a>")
    assert key(f"Linux {HEX[0]}") != key(f"Linux {HEX[1]}")


def test_a_countdown_may_fall_as_far_as_the_calendar_has_gone():
    before, after = (read(f"{ARTICLE}<p>{days} days left to apply</p>") for days in (12, 5))
    for day, is_told in ((10, False), (4, True)):
        times = datetime(2027, 5, 3, tzinfo=UTC), datetime(2027, 5, day, tzinfo=UTC)
        assert bool(compare_documents(before, after, rules(), times).edits) is is_told


def test_a_page_may_hold_the_character_that_stands_for_a_masked_span():
    assert vary(ARTICLE + "{}", "", f"<p>Closed {GAP}</p>").changed
