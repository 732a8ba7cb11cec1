import pytest

import watcher

DE, FR = (f'<link rel=alternate hreflang={x} href="/{x}/">' for x in ("de", "fr"))
CANONICAL = '<link rel=canonical href="{}">'.format


@pytest.mark.parametrize(
    ("before", "after", "told"),
    [
        (DE + FR, FR + DE.replace("=de", "=DE").replace('"/', '"HTTPS://Example.edu:443/'), []),
        (DE + FR, DE, ["hreflang"]),
        (CANONICAL("/é?a=1&b=2"), CANONICAL("/%c3%a9?b=2&a=1&utm_source=x#top"), []),
        (CANONICAL("/a"), CANONICAL("http://example.edu/a"), ["canonical"]),
        (CANONICAL("/a"), "", ["canonical"]),
        ("", '<meta name=robots content="max-image-preview: none">', []),
    ],
)
def test_only_the_meaning_counts_and_only_with_seo(before, after, told):
    pages = [f"<title>Fees</title>{head}<p>Fees are 40." for head in (before, after)]
    found = watcher.compare(*pages, "https://example.edu/", settings={"seo": True})
    assert list(found.fields) == told
    assert not watcher.compare(*pages).changed


def test_noindex_is_structural():
    found = watcher.compare("<p>Fees are 40.", "<meta name=robots content=none><p>Fees are 40.")
    assert found.category == "structural"
    assert found.fields == {"noindex": {"before": "false", "after": "true"}}
