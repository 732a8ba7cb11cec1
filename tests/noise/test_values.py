import pytest

from watcher.config.schema import Settings
from watcher.content.documents.json_text import canonical_json
from watcher.content.selectors import Selection
from watcher.noise.rules import Rules
from watcher.noise.values import mask_value

TEXT = Selection("p", "css")
MARKUP = Selection("p", "css", extract_as="html")
JSON = Selection(mode="json")
UUIDS = ("3f2a1b4c-1111-4222-8333-abcdef012345", "9e8d7c6b-1111-4222-8333-abcdef543210")
TIMES = ("2027-01-04T06:17:09Z", "2027-01-05T11:42:31Z")


def masked(value, selection=TEXT, **settings):
    return mask_value(value, selection, Rules.from_settings(Settings(**settings)))


@pytest.mark.parametrize(
    ("old", "new", "is_noise"),
    [
        ("40\nUpdated 3 minutes ago", "40\nUpdated just now", True),
        ("40\nLast updated\n04.01.2027", "40\nLast updated\n05.01.2027", True),
        ("It’s  open", "It's open", True),
        ("40", "45", False),
        ("Views\n40", "Views\n45", False),
        ("$1,299.00", "$1,199.00", False),
        ("v2.10.1", "v2.10.2", False),
        ("1700000000", "1700000001", False),
        ("a\nb", "b\na", False),
        ("3 days ago", "", False),
        ("ab12" * 10, "cd34" * 10, False),
    ],
)
def test_text(old, new, is_noise):
    assert (masked(old).key == masked(new).key) is is_noise


@pytest.mark.parametrize(
    ("name", "values", "is_noise"),
    [
        ("updated_at", TIMES, True),
        ("lastModified", TIMES, True),
        ("generated_at", ("2027-01-04T06:17:09.123456+00:00", TIMES[1]), True),
        ("now", TIMES, True),
        ("timestamp", (1700000000, 1700000060), True),
        ("request_id", UUIDS, True),
        ("views", (9, 1200), True),
        ("deadline", TIMES, False),
        ("next_update", TIMES, False),
        ("published_at", TIMES, False),
        ("expires", (1700000000, 1700000060), False),
        ("updated", (3, 4), False),
        ("price", (40, "40"), False),
        ("open", (True, "true"), False),
        ("sha", ("ab12" * 5, "cd34" * 5), False),
    ],
)
def test_a_json_member_is_judged_by_its_key(name, values, is_noise):
    old, new = (masked(canonical_json({name: x, "z": 1}, indent=2), JSON) for x in values)
    assert (old.key == new.key) is is_noise
    assert bool(old.rules) is is_noise


def test_a_selected_time_or_counter_is_a_value():
    assert masked(TIMES[0], Selection("$.published_at", "jsonpath", "json")).key == TIMES[0]
    assert masked("12", Selection("$.views", "jsonpath", "json")).key == "12"


@pytest.mark.parametrize(
    ("value", "selection", "is_compared"),
    [
        ("Posted {} minutes ago", TEXT, True),
        ("Last commit\n{} days ago", TEXT, True),
        ("Last updated\n{} May 2027", TEXT, True),
        ("Last updated {} May 2027 by Ann", TEXT, True),
        ("Order: 9f86d081884c7d6{}", TEXT, True),
        ("<p>{} minutes ago</p>", MARKUP, True),
        ("{} days ago and 2 days ago", Selection("p", "css", join_with=" and "), True),
        ("Open (updated {} min ago)", TEXT, False),
        ("Status: Open {} min ago", TEXT, False),
        ("Open\n{} minutes ago", TEXT, False),
        ("✓\n{} minutes ago", TEXT, False),
        ("{} minutes ago", Selection(), False),
    ],
)
def test_a_picked_value_that_masks_would_swallow(value, selection, is_compared):
    old, new = (masked(value.format(n), selection).key for n in (3, 4))
    assert (old != new) is is_compared


def test_links_in_markup():
    link = '<a href="/{}.pdf?a=1&amp;utm_source={}">Fees</a>'
    keys = [masked(link.format(*parts), MARKUP).key for parts in ("ax", "ay", "bx")]
    assert keys[0] == keys[1] != keys[2]


def test_noise_patterns_see_the_value_as_it_is_shown():
    old, new = (
        masked(canonical_json({"seq": n, "z": 1}, indent=2), JSON, noise_patterns=(r'"seq": \d+',))
        for n in (1, 2)
    )
    assert old == new
    assert old.rules == ("noise-pattern",)


def test_noise_within_a_very_long_line():
    line = "Some words. " * 500 + "Posted {} days ago. " + "More words. " * 500
    assert masked(line.format(2)).key == masked(line.format(3)).key
