import pytest

import watcher
from tests.support.comparing import ARTICLE, links, read
from watcher.errors import UnreadableError
from watcher.noise.walls import is_wall_address, wall

FEES = f"<title>Fees</title>{ARTICLE}"
MENU = f"<nav>{links('Home', 'Study', 'Research', 'News', 'About')}</nav>"


def verdict(body, earlier=None, **options):
    failure = wall(
        read(body), (lambda: read(earlier)) if earlier else None, "https://example.edu/", **options
    )
    return failure and failure.reason


@pytest.mark.parametrize("earlier", [FEES, None])
@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("<title>Just a moment...</title><p>Enable JavaScript and cookies to go on</p>", "robot"),
        ("<h1>Bitte bestätigen Sie, dass Sie kein Roboter sind</h1>", "robot"),
        ("<h1>Down for maintenance</h1><p>We will be back on Monday.</p>", "maintenance"),
        ("<h1>Scheduled maintenance</h1><p>The site will be down until 5.</p>", "maintenance"),
        ("<h1>Error establishing a database connection</h1>", "maintenance"),
        ("<html><body> </body></html>", "blank"),
    ],
)
def test_a_wall_is_known_with_or_without_an_earlier_page(body, reason, earlier):
    assert reason in verdict(body, earlier)


@pytest.mark.parametrize("earlier", [FEES, None])
@pytest.mark.parametrize(
    "body",
    [
        "<p>Closed</p>",
        "<p>Sorry, no such page</p>",
        "<title>Fees</title><h1>Fees</h1><p>None this year.</p>",
        FEES + "<p>The website is down for maintenance tonight.</p>",
        FEES + "<form><input type=password></form>",
        "<h1>Scheduled maintenance</h1><p>The portal will be offline on Sunday 3 May.</p>",
        "<p>The website will be down for maintenance tomorrow.</p>",
        "<h1>Are you a robot?</h1>"
        + "<p>An essay on machines and on those who test them.</p>" * 40,
    ],
)
def test_short_pages_and_real_notices_are_pages(body, earlier):
    assert verdict(body, earlier) is None


def test_a_new_page_with_the_sites_menu_is_not_judged_by_its_headline():
    assert verdict(f"{MENU}<h1>Are you a robot?</h1><p>A talk in the main hall.</p>") is None


def test_a_status_page_may_say_that_the_site_is_down():
    status = "<title>Status</title><h1>Status</h1><p>{}</p>"
    assert not verdict(status.format("The site is down for maintenance."), status.format("Fine."))


def test_a_login_form_is_a_wall_only_in_place_of_another_page():
    login = "<h1>Sign in</h1><form><input type=password></form>"
    assert "login" in verdict(login, FEES)
    assert "login" in verdict(login, redirected=True)
    assert verdict(login) is None
    assert verdict(login + "<p>Now with passkeys.</p>", login) is None


def test_addresses_of_walls():
    assert is_wall_address("https://sso.example.org/start")
    assert not is_wall_address("https://example.org/challenges?next=/login")


FEED = "<?xml version='1.0'?><rss><channel><item><title>Exams</title></item></channel></rss>"
HOLD = "<title>Hetkinen</title><h1>Hetkinen</h1><p>Selaimesi ratkaisee tehtävää.</p>"
CLOSED = "<h1>Applications are closed</h1>"
SCRIPT = "<script src=/a.js></script>"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FEES, HOLD + SCRIPT),
        (FEES, HOLD + "<noscript>Tarvitset JavaScriptin.</noscript>"),
        (FEES, "<meta http-equiv=refresh content=30>" + HOLD),
        (FEES, HOLD + SCRIPT + "<a href=https://maker.example/>Maker</a> <a href=?r=1>Again</a>"),
        (FEES, '{"virhe": "Hetkinen"}'),
        (FEED, HOLD),
        ('{"places": 4}', HOLD),
        ("Tuition is 400 a term.", HOLD + SCRIPT),
    ],
)
def test_a_wall_in_unknown_words_is_known_by_its_structure_and_quoted(before, after):
    with pytest.raises(UnreadableError, match=r"Hetkinen.*instead of the page"):
        watcher.compare(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (FEES, CLOSED),
        (FEES, "<title>Fees</title>" + CLOSED + SCRIPT),
        ("<title>Applications 2027</title>" + ARTICLE, "<title>Closed</title>" + CLOSED + SCRIPT),
        (FEES, CLOSED + SCRIPT + "<a href=/courses>Courses</a>"),
        (FEES, CLOSED + "<script src=https://www.googletagmanager.com/gtag/js></script>"),
        (FEES + "<footer>Hill College</footer>", CLOSED + SCRIPT + "<footer>Hill College</footer>"),
        ("<h1>Open</h1>" + SCRIPT, CLOSED + SCRIPT),
        ("<title>Open</title><h1>Yes</h1><p>Apply now.</p>" + SCRIPT, CLOSED + SCRIPT),
        ("Apply by 3 May.", "<!doctype html>" + CLOSED),
        (FEED, MENU + CLOSED),
    ],
)
def test_a_notice_in_place_of_the_page_is_told(before, after):
    assert "Applications are closed" in str(watcher.compare(before, after).to_dict())
