"""Input that fuzzing found to raise or to hang."""

import pytest

from watcher import UnreadableError, UsageError, compare
from watcher.config.files import load_config
from watcher.config.schedule import checked_schedule
from watcher.discovery.sitemaps import parse_sitemap

SITEMAP = "https://example.edu/sitemap.xml"


@pytest.mark.parametrize("value", ["!!int ", "!!float ", "!!bool maybe", "!!timestamp soon"])
def test_a_yaml_tag_that_does_not_fit_its_value(tmp_path, value):
    (tmp_path / "w.yaml").write_text(f"id: w\ntimeout: {value}\n")
    with pytest.raises(UsageError, match="line 2: a value does not fit"):
        load_config(tmp_path / "w.yaml")


def test_a_yaml_escape_that_is_no_character(tmp_path):
    (tmp_path / "w.yaml").write_text('id: w\nfeed_dir: "C:\\UFFFFFFFF"\n')
    with pytest.raises(UsageError, match="line 2: an escape is out of range"):
        load_config(tmp_path / "w.yaml")


def test_yaml_aliases_that_double_on_each_line(tmp_path):
    lines = "".join(f" - &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    (tmp_path / "w.yaml").write_text(f"max_pages:\n - &a0 [x]\n{lines}")
    with pytest.raises(UsageError, match="aliases come to over"):
        load_config(tmp_path / "w.yaml")


def test_a_sitemap_with_a_tag_that_never_ends_gives_what_came_before():
    body = b'<urlset><url><loc>/a</loc></url><url a="' + b"a" * 3_000_000
    sitemap = parse_sitemap(body, SITEMAP)
    assert sitemap.pages == ("https://example.edu/a",) and "too long" in sitemap.problem


def test_a_sitemap_of_many_short_tags_is_read_to_its_end():
    entries = "".join(f"<url><loc>/{n}</loc><x>{'a' * 9000}</x></url>" for n in range(300))
    sitemap = parse_sitemap(f"<urlset>{entries}</urlset>".encode(), SITEMAP)
    assert (len(sitemap.pages), sitemap.problem) == (300, None)


def test_a_time_zone_with_very_many_parts():
    with pytest.raises(UsageError, match="not a time zone"):
        checked_schedule("30 2 * * * Europe" + "/a" * 1000)


@pytest.mark.parametrize(
    "body",
    [
        "<sitemapİndex><sitemap><loc>/s.xml</loc></sitemap></sitemapindex>".encode(),
        b'<?xml version="1.0" encoding="iso-2022-jp"?><urlset><url>!/\x1b$url></urlset>',
        b'<?xml version="1.0" encoding="utf-7"?><urlset a+2AA-',
    ],
)
def test_a_sitemap_in_odd_letters(body):
    with pytest.raises(UnreadableError):
        parse_sitemap(body, SITEMAP)


@pytest.mark.parametrize("opening", ["<main<h1>", "<t<pre>"])
def test_what_looks_like_an_element_that_never_ends(opening):
    before, after = (f"<html><body>{opening}Fees<p>The fee is {fee}.</p>" for fee in (100, 200))
    assert "200" in str(compare(before, after, content_type="text/html").to_dict()["sections"])
