"""The web app lists a change with parts once, and the HTTP API gives every change."""

from tests.support.college import College
from tests.web.test_pages import read, texts


def test_a_redesign_is_listed_below_the_fee_and_opens_to_its_parts(client, site, watcher):
    College(6).serve(site)
    watcher.baseline(site.url())
    College(6, "divs", fee=1300).serve(site)
    fee, redesign, *parts = watcher.run()["changes"]
    assert client.get("/api/watch/w/changes").json == [fee, redesign, *parts]
    schemas = client.get("/api/openapi.json").json["components"]["schemas"]
    assert {"part_of", "headline", "items"} <= schemas["Change"]["properties"].keys()

    listed = read(client.get("/watch/w"))
    assert texts(listed, ".change h2") == [fee["headline"], "New design on 6 pages"]
    assert texts(listed, ".activity strong") == ["2 changes"]
    links = listed.css(".change details a")
    assert len(links) == len(parts) == 6
    part = read(client.get(links[0].attributes["href"]))
    assert "Part of New design on 6 pages" in texts(part, ".lead")[0]
    assert "Read about Home." in texts(part, ".change")[0]
