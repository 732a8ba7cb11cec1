"""The filter on a watch's Pages tab."""

from selectolax.lexbor import LexborHTMLParser

from tests.support.site import page

NEWS = "/%D0%9D%D0%BE%D0%B2%D0%BE%D1%81%D1%82%D0%B8"
TITLES = {"/ru": "НОВОСТИ", NEWS: "Latest", "/fr": "École 3.5", "/de": "Straße: 100% €"}


def test_it_ignores_case_and_accents_in_titles_and_addresses(client, site, watcher):
    site.fill(*TITLES)
    for path, title in TITLES.items():
        site[path] = page(title, f"<p>The page at {path}.</p>")
    watcher.baseline(site.url())

    def found(text):
        html = client.get("/watch/w/pages", query_string={"q": text}).text
        links = {link.text(strip=True) for link in LexborHTMLParser(html).css("main a")}
        return [title for title in TITLES.values() if title in links]

    assert found("новости") == ["НОВОСТИ", "Latest"]
    assert found(site.url(NEWS)) == found(NEWS.lower()[:11]) == ["Latest"]
    assert found("école") == found("E\u0301COLE") == found("ecole 3.") == ["École 3.5"]
    assert found("STRASSE") == found("100%") == found("€") == ["Straße: 100% €"]
    assert found("_") == []
    assert found("") == list(TITLES.values())
