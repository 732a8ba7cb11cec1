import json
import re
import tomllib
from pathlib import Path
from typing import Literal

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from watcher.config.parse import ALIASES, coerce_table, derive_id, parse_settings, settings_to_dict
from watcher.config.schema import Settings
from watcher.errors import UsageError

MANUAL = (Path(__file__).parents[2] / "docs" / "settings.md").read_text(encoding="utf-8")
FIELDS = Settings.__struct_fields__


@pytest.mark.parametrize(
    ("key", "value", "field", "expected"),
    [
        ("maxPages", "5", "max_pages", 5),
        (" MAX-PAGES ", " 1e3 ", "max_pages", 1000),
        ("max_depth", 0, "max_depth", 0),
        ("max_seconds", "none", "max_seconds", None),
        ("verifyTLS", "No", "verify_tls", False),
        ("noise", 0, "noise", False),
        ("crawl_mode", " Sitemap", "crawl_mode", "sitemap"),
        ("startUrl", "example.edu/dept", "url", "https://example.edu/dept"),
        ("state_store_name", 2027, "id", "2027"),
        ("schedule_seconds", 7200, "schedule", "2h"),
        ("schedule", "2 Hours", "schedule", "2 hours"),
        ("headers", '{"a": " b "}', "headers", {"a": "b"}),
        ("headers", {"A": "${TOKEN}", "B": 1}, "headers", {"A": "${TOKEN}", "B": "1"}),
        ("proxy", "${PROXY}", "proxy", "${PROXY}"),
        ("proxy", "http://u:${P}@${H}:${N}", "proxy", "http://u:${P}@${H}:${N}"),
        ("proxy", "proxy.example.edu:3128", "proxy", "http://proxy.example.edu:3128"),
        ("allowed_hosts", "a.edu, *.b.edu", "allowed_hosts", ("a.edu", "*.b.edu")),
        ("noise_patterns", "[0-9]{1,2}", "noise_patterns", ("[0-9]{1,2}",)),
        ("noise_patterns", "[\"']", "noise_patterns", ("[\"']",)),
        ("noise_patterns", r"a\ ", "noise_patterns", (r"a\ ",)),
        ("noise_patterns", '["a", "", "b"]', "noise_patterns", ("a", "b")),
        ("feed_dir", Path("feeds"), "feed_dir", "feeds"),
    ],
)
def test_values_are_read_as_typed_and_written_back(key, value, field, expected):
    parsed = parse_settings({key: value})
    assert getattr(parsed, field) == expected
    for defaults in (False, True):
        stored = json.dumps(settings_to_dict(parsed, defaults=defaults))
        assert parse_settings(json.loads(stored)) == parsed


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        ({"max_page": 1}, "did you mean 'max_pages'"),
        ({"exclude": "x"}, "did you mean 'url_exclude_patterns'"),
        ({"max_pages": 1, "maxPages": 2}, "different values"),
        ({"url": "a.edu", "start_url": "b.edu"}, "different values"),
        ({"max_pages": 0}, "at least 1"),
        ({"max_pages": True}, "whole number"),
        ({"max_pages": "1.000"}, "whole number"),
        ({"max_pages": 10**30}, "at most"),
        ({"concurrency": 65}, "at most 64"),
        ({"timeout": 0}, "more than 0"),
        ({"delay": float("nan")}, "a number"),
        ({"delay": "1e999"}, "a number"),
        ({"noise": "maybe"}, "true or false"),
        ({"crawl_mode": "all"}, "auto, links, sitemap"),
        ({"url": "ftp://example.edu"}, "not a web address"),
        *(({"id": bad}, "cannot be an id") for bad in ("..", "-a", "a/b", "a" * 65, "é")),
        ({"url_exclude_patterns": "*.pdf"}, r"use '\.pdf$'"),
        ({"noise_patterns": "(a"}, "not a regular expression"),
        ({"noise_patterns": "\bword"}, "backspace"),
        ({"allowed_hosts": "a b"}, "not a host"),
        ({"schedule": 0}, "too short"),
    ],
)
def test_mistakes_are_named(raw, message):
    with pytest.raises(UsageError, match=re.escape(message)):
        parse_settings(raw)


@pytest.mark.parametrize(
    "raw",
    [
        {"headers": {"A": "SECRET\r\nB: c"}},
        {"headers": {"A: SECRET": ""}},
        {"headers": {"A: SECRET": None}},
        {"headers": {"A": ["SECRET"]}},
        {"headers": {"A": "SECRET", "a": "other"}},
        {"headers": '{"A": "SECRET", "A": "other"}'},
        {"headers": "A: SECRET"},
        {"headers": ["SECRET"]},
        {"proxy": "socks5://u:SECRET@example.edu"},
        {"proxy": "http://u:SECRET@example.edu:port"},
        {"proxy": "http://u:1/SECRET@example.edu"},
    ],
)
def test_errors_keep_secrets(raw):
    with pytest.raises(UsageError) as caught:
        parse_settings(raw)
    assert "SECRET" not in str(caught.value)


def test_settings_are_laid_over_a_base():
    base = parse_settings({"max_pages": 5, "delay": 2, "noise": False})
    edited = parse_settings({"maxPages": None, "delay": "1", "DELAY": 1.0}, base)
    assert settings_to_dict(edited) == {"delay": 1, "noise": False}


class Target(msgspec.Struct):
    url: str
    match_mode: Literal["any", "all"] = "any"
    selector: str | tuple[str, ...] | None = None


class Nested(msgspec.Struct):
    targets: tuple[Target, ...] = ()


def test_nested_tables_follow_their_types():
    kind = msgspec.inspect.type_info(Nested)
    raw = {"watchers": '[{"URL": "a.edu", "matchMode": "ALL", "selector": ["p"]}]'}
    assert msgspec.convert(coerce_table(raw, kind, ""), Nested) == Nested(
        (Target("https://a.edu/", "all", ("p",)),)
    )
    with pytest.raises(UsageError, match=r"in targets\[2\]; did you mean 'selector'"):
        coerce_table({"targets": [{"url": "a.edu"}, {"selectr": "p"}]}, kind, "")
    with pytest.raises(UsageError, match="has no url"):
        coerce_table({"targets": {"selector": "p"}}, kind, "")


TEXT = st.text(max_size=6) | st.text("a1.:/@[]*${}\\ ", max_size=10)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(FIELDS), VALUES)
def test_any_value_is_refused_plainly_or_survives_storage(field, value):
    try:
        parsed = parse_settings({field: value})
    except UsageError:
        return
    assert parse_settings(json.loads(json.dumps(settings_to_dict(parsed)))) == parsed


def test_derived_ids_are_readable_valid_and_distinct():
    assert derive_id("https://www.example.edu/dept/") == "example-edu-dept"
    assert derive_id("http://u:secret@localhost:8000/index.html") == "localhost-8000"
    assert derive_id("Café Menu") == "cafe-menu"
    ids = {derive_id(text) for text in ("", "..", "大学", "新闻", "a" * 99, "a" * 100)}
    assert len(ids) == 6
    assert all(parse_settings({"id": name}).id == name for name in ids)


def test_every_setting_is_in_the_manual():
    assert set(FIELDS) <= set(re.findall(r"^\| `(\w+)` \|", MANUAL, re.M))
    assert all(f"`{alias}`" in MANUAL for alias, name in ALIASES.items() if name in FIELDS)


def test_the_manuals_example_is_valid():
    example = re.search(r"```toml\n(.*?)```", MANUAL, re.S)[1]
    assert parse_settings(tomllib.loads(example)).max_pages == 200
