"""Searching two builds of Debian's Python manual."""

from tests import test_python_docs
from tests.test_python_docs import serve
from watcher.api.search import search

builds = test_python_docs.builds
pytestmark = test_python_docs.pytestmark

# The later build only adds words. This sentence grew, so it is told by what followed its end.
ONLY_BEFORE = "have the same meaning as in SSLContext.wrap_socket(). Changed in version 3.6"
ONLY_AFTER = "A URI without a scheme matches authentication URIs with any scheme."
IN_BOTH = "realm, user and passwd must be strings."


def test_sentences_are_found_with_the_dates_on_which_they_stood(builds, site, watcher):
    serve(site, builds["before"])
    watcher.baseline(site.url())
    serve(site, builds["after"])
    watcher.run()
    first, second = watcher.query("SELECT started_at, finished_at FROM runs ORDER BY run")

    def find(sentence, path, *, first_in, last_in):
        (hit,) = search(f'"{sentence}"', db=watcher.db).hits
        assert hit.url == site.url(path)
        assert first_in[0] <= hit.first_seen <= first_in[1]
        assert last_in[0] <= hit.last_seen <= last_in[1]
        assert sentence in hit.snippet
        return hit.current, hit.versions

    ssl, urllib = "/library/ssl.html", "/library/urllib.request.html"
    assert find(ONLY_BEFORE, ssl, first_in=first, last_in=first) == (False, 1)
    assert find(ONLY_AFTER, urllib, first_in=second, last_in=second) == (True, 1)
    assert find(IN_BOTH, urllib, first_in=first, last_in=second) == (True, 2)
