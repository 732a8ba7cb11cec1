import json

import pytest

from tests.support.comparing import compare, held_by, read, source, vary
from watcher.records import Format


def report(before, after):
    sides = (x if isinstance(x, str) else json.dumps(x) for x in (before, after))
    return [
        (x["path"], x["kind"], x["before"].strip("`\n"), x["after"].strip("`\n"))
        for x in compare(*sides).sections
    ]


@pytest.mark.parametrize(
    ("body", "content_type", "expected"),
    [
        ('\ufeff{"seats": 4}', "", Format.JSON),
        ('{"seats": "<p>4</p>", "\\ud800": {"a": 1}}', "text/html", Format.JSON),
        ("ok[4]", "application/json", Format.TEXT),
        ("<rss><channel/></rss>", "text/html", Format.FEED),
        ("<rooms><room/></rooms>", "text/plain", Format.XML),
        ("<a>" * 250 + "</a>" * 250, "text/xml", Format.XML),
        ('<?xml version="1.0"?><!DOCTYPE html><html><p>a</p></html>', "text/xml", Format.HTML),
        ("<div><p>a</p></div>", "text/html", Format.HTML),
        ('<!DOCTYPE r [<!ENTITY e "x">]><r>&e;</r>', "text/xml", Format.TEXT),
        ("A PDF starts with %PDF-1.4", "text/plain", Format.TEXT),
        ("a,b".encode("utf-16"), "text/csv", Format.TEXT),
        (b"PK\x03\x04word/document.xml", "text/html", Format.BINARY),
        (bytes(range(256)), "", Format.BINARY),
        ("<r><a>" + "long " * 2_100_000 + "</a></r>", "text/xml", Format.XML),
    ],
    ids=lambda value: ascii(value[:20])[:20],
)
def test_the_bytes_decide_the_format(body, content_type, expected):
    assert read(source(body, content_type)).format is expected


def test_spelling_never_matters():
    assert report('{"a": 1.0, "b": {"c": []}}', '{\n "b": {"c": [ ]},\n "a": 1}') == []
    before = '<?xml version="1.0"?><x:r xmlns:x="urn:a" a="1" b="2"><x:t>a &amp; b</x:t></x:r>'
    after = '<?xml version="1.0"?><r xmlns="urn:a" b="2" a="1">\n <t><![CDATA[a & b]]></t></r>'
    assert report(before, after) == []


def test_a_member_is_told_under_its_path_with_its_number_intact():
    before, after = ({"rooms": [{"id": 7, "name": "Lab", "n": 10**22 + n}]} for n in (1, 2))
    expected = (["rooms: Lab"], "edited", f"n: {10**22 + 1}", f"n: {10**22 + 2}")
    assert report(before, after) == [expected]


@pytest.mark.parametrize(
    "template",
    [
        '[{"name": "A", "state": %s}, {"name": "B", "state": %s}]',
        '[{"x": 1, "y": %s}, {"x": 2, "y": %s}]',
        '{"a": {"state": %s}, "b": {"state": %s}}',
        '{"point": [%s, %s]}',
        '[["A", %s], ["B", %s]]',
        '<?xml version="1.0"?><r><room n="1">%s</room><room n="2">%s</room></r>',
    ],
)
def test_values_that_swap_are_a_change(template):
    assert report(template % (4, 9), template % (9, 4))


def test_records_that_only_change_places_are_held_back():
    rooms = [{"room": name, "seats": 4, "open": True} for name in ("Gym", "Lab", "Pool")]
    assert held_by(compare(json.dumps(rooms), json.dumps(rooms[::-1]))) == {"moved"}
    assert [x[:2] for x in report(rooms, rooms[1:])] == [(["Gym"], "removed")]


@pytest.mark.parametrize(
    ("key", "before", "after", "is_news"),
    [
        ("generated_at", '"2027-01-04T06:17:09Z"', '"2027-01-05T07:00:01.123456-05:00"', False),
        ("timestamp", "1799043429", "1799049999", False),
        ("serverTime", "1799043429000", "1799049999000", False),
        ("requestId", '"a81f0c22d1"', '"77be0a2c90"', False),
        ("view_count", "10", "11", False),
        ("next_update", '"2027-01-04"', '"2027-01-05"', True),
        ("deadline", '"2027-01-04T06:17:09Z"', '"2027-01-05T06:17:09Z"', True),
        ("updated", "4", "5", True),
        ("seats", "4", '"4"', True),
    ],
)
def test_a_key_is_its_values_label(key, before, after, is_news):
    assert vary(f'{{"{key}": {{}}, "z": 1}}', before, after).changed is is_news
