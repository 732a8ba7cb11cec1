import pytest

from tests.support.site import Reply, page, redirect
from watcher.api.permissions import create_for_visitor

EVERY_NAME_IS_LOOPBACK = """
import socket
look_up = socket.getaddrinfo
socket.getaddrinfo = lambda host, *rest, **options: look_up("127.0.0.1", *rest, **options)
"""


def test_a_private_host_that_the_operator_did_not_name_is_not_reached(make_site, watcher):
    site, other = make_site(), make_site("127.0.0.2")
    other.fallback = page("Internal")
    by_name = f"http://localhost:{site.port}/secret"
    as_number = f"http://{0x7F000002}:{other.port}/sitemap.xml"
    site["/"] = page("Home", f"<a href='{site.url('/doc.pdf')}'>Document</a>")
    site["/robots.txt"] = Reply(f"Sitemap: {other.url('/map.xml')}\nSitemap: {as_number}\n")
    site["/away"], site["/named"] = redirect(other.url()), redirect(by_name)
    targets = [{"url": site.url(path)} for path in ("/away", "/named")]

    watcher.create(site.url(), targets=targets)
    ran = watcher.run()
    assert all("private address" in target["error"] for target in ran["targets"])
    assert sum("sitemap" in each and "private address" in each for each in ran["warnings"]) == 2
    assert (other.hits, site.asked_for("/secret")) == ([], [])


def test_an_operators_other_edit_does_not_vouch_for_a_visitors_host(site, watcher):
    site["/"] = page("Home")
    disguised = f"http://intranet.test:{site.port}/"
    create_for_visitor({"id": "w", "url": disguised}, allow_private=False, db=watcher.db)
    watcher.edit(max_pages=5)
    ran = watcher.run("--max-pages", "4", prelude=EVERY_NAME_IS_LOOPBACK)
    assert (ran.code, "private address" in ran["error"], site.hits) == (3, True, [])

    watcher.edit(url=site.url())
    assert watcher.run()["pages_ok"] == 1


@pytest.mark.parametrize("host", ["rebinding.test", "xn--bcher-kva.test"])
def test_the_address_that_was_checked_is_the_one_connected_to(make_site, watcher, host):
    """The name first gives the site's address, which passes for public here, and then another."""
    prelude = """
import socket
from watcher.download import guard
guard.is_public = lambda address: address == "127.0.0.2"
look_up, answers = socket.getaddrinfo, iter(["127.0.0.2"])
socket.getaddrinfo = lambda _, *rest, **more: look_up(next(answers, "127.0.0.3"), *rest, **more)
"""
    site = make_site("127.0.0.2")
    site.fill("/a")
    settings = {"id": "w", "url": f"http://{host}:{site.port}/"}
    create_for_visitor(settings, allow_private=False, db=watcher.db)
    assert watcher.run(prelude=prelude)["pages_ok"] == 2
