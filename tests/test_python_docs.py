"""Two builds of Debian's Python manual, read from the yardstick beside the checkout."""

import tarfile
from pathlib import Path
from urllib.parse import unquote

import pytest

from tests.support.site import Reply

ARCHIVE = Path(__file__).parents[2] / "shared" / "yardstick" / "python-docs.tar.xz"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(900),
    pytest.mark.skipif(not ARCHIVE.exists(), reason="the yardstick is not here"),
]


@pytest.fixture(scope="module")
def builds():
    files = {"before": {}, "after": {}}
    with tarfile.open(ARCHIVE) as archive:
        for member in archive:
            if member.isfile():
                _, build, path = member.name.split("/", 2)
                files[build][f"/{path}"] = archive.extractfile(member).read()
    return files


def serve(site, files, edit=lambda body: body):
    def answer(hit):
        path = unquote(hit.path).partition("?")[0]
        body = files.get(f"{path}index.html" if path.endswith("/") else path)
        return 404 if body is None else Reply(edit(body), content_type="text/html")

    site.fallback = answer


def test_the_four_real_changes_are_told_under_their_headings(builds, site, watcher):
    serve(site, builds["before"])
    baseline = watcher.baseline(site.url())
    assert baseline["pages_ok"] > 520
    assert (baseline["pages_failed"], baseline["warnings"]) == (0, [])

    serve(site, builds["after"])
    headings = {
        change["url"].removeprefix(site.url()): {
            section["heading"] for section in change["sections"]
        }
        for change in watcher.run()["changes"]
    }
    assert headings == {
        "library/asyncio-eventloop.html": {"Opening network connections"},
        "library/asyncio-stream.html": {"StreamWriter"},
        "library/ssl.html": {"SSL Contexts"},
        "library/urllib.request.html": {"HTTPPasswordMgr Objects"},
    }


def test_captures_that_differ_only_in_noise_do_not_pile_up(builds, site, watcher):
    watcher.create(site.url())
    sizes = []
    for day in range(1, 26):
        stamp = f"Last updated on May {day:02}".encode()
        serve(
            site, builds["before"], lambda body, s=stamp: body.replace(b"Last updated on May 12", s)
        )
        ran = watcher.run()
        assert ran["changes"] == []
        sizes.append(watcher.db.stat().st_size)
    assert ran["suppressed"] == ran["pages_ok"]
    assert sizes[-1] < 1.1 * sizes[4]
