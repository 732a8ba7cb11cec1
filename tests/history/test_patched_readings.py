"""A page that differs in noise alone is stored as a patch, and reads as a parse would."""

import pytest
from msgspec.structs import replace

from tests.support.site import page
from watcher.config.redaction import Redactor
from watcher.config.schema import Settings
from watcher.history.documents import DocumentCache
from watcher.records import outline_of
from watcher.store import captures, readings
from watcher.store.database import Store
from watcher.verdicts.loader import DocumentLoader

pytestmark = pytest.mark.slow


def edition(views=1041, day="May 12", token="a1b2", fee=40):
    body = f"<p>The fee is {fee} a term.</p><p>Visitors: {views}</p><script>t='{token}'</script>"
    footer = f"<footer><p>Last updated on {day}, 2026.</p></footer>"
    return page("Fees", body).replace("</main>", f"</main>{footer}")


def rows(watcher):
    """How many readings are whole, and how many are patches."""
    return watcher.query("SELECT sum(base IS NULL), count(base) FROM readings")[0]


def assert_reads_as_parsed(watcher):
    with Store(watcher.db) as store:
        (capture,) = captures.in_use(store, "w").values()
        cache = DocumentCache(store, "w", Settings())
        parsed = DocumentLoader(cache.rules, cache.body, Redactor(())).document(capture)
        assert replace(cache.document(capture), is_patched=False) == parsed
        assert cache.document(capture, exact=True) == parsed
        assert cache.outline(capture) == outline_of(parsed)
        assert [b.text for b in cache.words(capture)] == [b.text for b in parsed.blocks]
        assert readings.facts(store, "w", cache.key(capture)) in (parsed.facts, None)


def test_patches_add_up_on_one_parsed_reading_which_goes_with_the_last_of_them(site, watcher):
    site["/"], edits = edition(), {}
    watcher.baseline(site.url())
    for edit in ({"day": "June 3"}, {"token": "zz"}, {"views": 998}, {"day": "July 7"}):
        edits |= edit
        site["/"] = edition(**edits)
        assert watcher.run().told == []
        assert rows(watcher) == (1, 1)
        assert_reads_as_parsed(watcher)
    site["/"] = edition(**edits, fee=45)
    (change,) = watcher.run()["changes"]
    assert change["sections"][0]["after"] == "The fee is 45 a term."
    assert rows(watcher) == (1, 0)


def test_a_patch_whose_parsed_reading_is_lost_is_read_from_the_body(site, watcher):
    site["/"] = edition()
    watcher.baseline(site.url())
    site["/"] = edition(day="June 3")
    watcher.run()
    watcher.query("DELETE FROM readings WHERE base IS NULL")
    assert_reads_as_parsed(watcher)
    site["/"] = edition(day="July 7", fee=45)
    assert watcher.run().told == [("changed", "/")]
