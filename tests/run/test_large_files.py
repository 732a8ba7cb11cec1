import json
import sys

import pytest

from tests.support.pdfs import pdf
from tests.support.site import Reply
from watcher import UnreadableError, compare

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_BLOCKS = 3_000_000


def catalogue(day, price):
    others = dict.fromkeys("abcdefg", "some text")
    items = [{"id": n, "name": f"Item {n}", "price": 40, **others} for n in range(10_500)]
    items[7000]["price"] = price
    body = json.dumps({"generated_at": f"2027-01-0{day}T06:00:00Z", "items": items})
    return Reply(body, content_type="application/json")


@pytest.mark.slow
def test_a_large_json_file_names_the_edit_and_is_quiet_about_its_stamp(site, watcher):
    site["/"] = catalogue(1, 40)
    watcher.baseline(site.url())
    site["/"] = catalogue(2, 40)
    assert watcher.run().told == []
    site["/"] = catalogue(3, 45)
    (section,) = watcher.run()["changes"][0]["sections"]
    assert section["heading"] == "items: Item 7000"
    assert ("price: 40" in section["before"], "price: 45" in section["after"]) == (True, True)


def test_a_file_past_a_limit_fails_by_name_and_keeps_its_reference(site, watcher):
    def publish(text):
        site["/"] = Reply(text, content_type="text/csv")

    publish("fee,40\n")
    watcher.baseline(site.url())
    publish("a\n" * (MAX_BLOCKS + 1))
    assert ("changed", "/") not in watcher.run().told
    assert "limit of 3,000,000 lines" in watcher.pages()["/"]["error"]
    publish("fee,45\n")
    (change,) = (each for each in watcher.run()["changes"] if each["kind"] == "changed")
    assert "fee,40" in change["sections"][0]["before"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: json.dumps([""] * (MAX_BLOCKS + 1)), "3,000,000 lines or members"),
        (lambda: f"<?xml version='1.0'?><r>{'<a/>' * MAX_BLOCKS}</r>", "3,000,000 lines"),
        (lambda: json.dumps({"k" * 100_000: [""] * 1001}), "100,000,000 characters"),
        (lambda: "[" * 201 + "]" * 201, "200 levels"),
        (lambda: "[" * 5000 + "]" * 5000, "200 levels"),
        (lambda: "<?xml version='1.0'?>" + "<r>" * 257 + "</r>" * 257, "256 levels"),
        (lambda: "<?xml version='1.0'?>" + "<r>" * 5000 + "</r>" * 5000, "256 levels"),
        (lambda: pdf(*[["Fees"]] * 10_001), "10,000 pages"),
    ],
)
def test_each_limit_is_named(make, limit):
    with pytest.raises(UnreadableError, match=limit):
        compare("{}", make())


def test_a_version_stored_under_other_limits_does_not_block_its_page(site, watcher):
    site["/"] = Reply("[]", content_type="application/json")
    watcher.baseline(site.url())
    watcher.query("DELETE FROM readings")
    watcher.query("UPDATE bodies SET zstd = ?", zstd.compress(b"[" * 300 + b"]" * 300))
    site["/"] = Reply('["fee"]', content_type="application/json")
    assert watcher.run().told == [("changed", "/")]
