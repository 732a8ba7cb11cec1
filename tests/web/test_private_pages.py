"""A visitor may share their own private pages, and never the operator's."""

import pytest

from tests.support.site import page
from tests.web.test_pages import filled, read
from watcher.api.proofs import verify_bundle

HEADERS = {"X-Api-Key": "k3y-of-the-operator"}
PROOF, SETTINGS = "/watch/w/version/1/proof", "/watch/w/settings"


@pytest.fixture(autouse=True)
def _payroll(site):
    site["/"] = page("Payroll")


def test_a_visitor_can_end_the_operators_consent_but_not_give_it(client, site, watcher):
    watcher.baseline(site.url(), headers=HEADERS)
    form = filled(read(client.get(SETTINGS)))
    for refused in (
        client.patch("/api/watch/w", json={"share_private": True}),
        client.patch("/api/watch/w", json={"sharePrivate": True, "headers": {}}),
        client.post(SETTINGS, data=form | {"share_private": "on"}),
        client.get(PROOF),
    ):
        assert (refused.status_code, "watcher edit" in refused.text) == (400, True)

    watcher.edit(share_private=True)
    assert client.patch("/api/watch/w", json={"retries": 1}).status_code == 200
    assert verify_bundle(client.get(PROOF).data).holds
    assert client.patch("/api/watch/w", json={"share_private": False}).status_code == 200
    assert client.get(PROOF).status_code == 400


@pytest.mark.parametrize("how", ["edit", "file"])
def test_a_visitors_consent_ends_when_the_operator_edits_the_watch(client, site, watcher, how):
    own = {"id": "w", "url": site.url(), "headers": {"Cookie": "sid=the-visitors-0wn"}}
    assert client.post("/api/watch", json=own).status_code == 201
    watcher.run()
    assert client.get(PROOF).status_code == 400
    form = filled(read(client.get(SETTINGS)))
    assert client.post(SETTINGS, data=form | {"share_private": "on"}).status_code == 303
    assert verify_bundle(client.get(PROOF).data).holds

    if how == "edit":
        watcher.edit(headers=HEADERS)
    else:
        (watcher.folder / "w.toml").write_text(f'url = "{site.url()}"\nheaders.Cookie = "sid=0ps"')
        watcher.run(name="w.toml")
    assert client.get(PROOF).status_code == 400
