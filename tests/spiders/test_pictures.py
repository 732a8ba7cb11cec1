from contextlib import closing

import pytest
from PIL import Image

from tests.support.pictures import saved, served, timetable
from tests.support.site import Reply, Site, page

pytestmark = pytest.mark.slow


def held(watcher):
    return {each["rule"] for each in watcher("explain", "w", "--json").json}


def test_a_picture_is_watched_as_a_start_url_and_as_a_target(site, watcher):
    site["/bus.png"] = site["/tram"] = served(timetable())
    watcher.baseline(site.url("/bus.png"), targets=[{"url": site.url("/tram")}])

    site["/bus.png"] = site["/tram"] = served(timetable().resize((576, 378)), "JPEG")
    assert not watcher.run()["changes"] and held(watcher) == {"recompressed"}

    site["/bus.png"] = site["/tram"] = Reply(saved(timetable())[:900], content_type="image/png")
    failed = watcher.run()
    assert failed.code and "damaged" in str(failed["error"])

    site["/bus.png"] = site["/tram"] = served(timetable("08:16"), "WEBP")
    changes = [each for each in watcher.run()["changes"] if each["sections"]]
    assert len(changes) == 2
    for change in changes:
        assert "changed at the top left (x 4" in change["headline"]
    assert not watcher("replay", "w", "--json").json["alerts"]


def test_a_main_picture_is_part_of_its_page(site, watcher):
    def shown(address):
        more = '<img src="/dot.png"><a href="/photo">Our bus</a> <a href="/map.png">Map</a>'
        return page("Buses", f'<p><img src="{address}" alt="Times"></p><p>{more}</p>')

    site.etags = True
    site["/"], site["/bus.png"] = shown("/bus.png"), served(timetable())
    site["/photo"] = site["/dot.png"] = served(Image.new("RGB", (32, 32), "red"))
    watcher.baseline(site.url())
    assert [row["url"] for row in watcher("pages", "w", "--json").json] == [site.url()]
    assert not site.asked_for("/map.png")

    site["/dot.png"] = served(Image.new("RGB", (32, 32), "blue"))
    assert not watcher.run()["changes"]
    assert any("if-none-match" in hit.headers for hit in site.hits if hit.path == "/bus.png")

    site["/"], site["/summer.jpg"] = shown("/summer.jpg"), served(timetable(), "JPEG")
    assert not watcher.run()["changes"] and held(watcher) == {"recompressed"}

    site["/summer.jpg"] = page("Please wait")
    assert "/summer.jpg: is not a picture" in watcher.run()["error"]

    site["/summer.jpg"] = served(timetable(light="#007a00"), "JPEG")
    [change] = [each for each in watcher.run()["changes"] if each["sections"]]
    assert change["headline"].startswith("Buses: summer.jpg changed at the bottom right")
    assert "bottom right" in watcher("diff", "w", site.url()).out
    assert not watcher("replay", "w", "--json").json["alerts"]


def test_slow_drift_adds_up(site, watcher):
    def with_grey(level):
        site["/"] = site["/target"] = served(Image.new("RGB", (300, 300), (level,) * 3))

    with_grey(100)
    watcher.baseline(site.url(), targets=[{"url": site.url("/target")}])
    with_grey(106)
    assert not watcher.run()["changes"]
    with_grey(112)
    assert len(watcher.run()["changes"]) == 2
    assert "changed throughout" in watcher("diff", "w", site.url()).out


def test_a_main_picture_on_another_host_is_told_once(site, watcher):
    with closing(Site()) as cdn:
        host = cdn.origin.removeprefix("http://")
        site["/"] = page("Buses", f'<p><img src="{cdn.url("/bus.png")}" alt="Times"></p>')
        cdn["/bus.png"] = served(timetable())
        watcher.create(site.url())
        (warning,) = watcher.run()["warnings"]
        assert f"add {host} to allowed_hosts" in warning
        site["/"] += "<!-- Built again -->"
        assert watcher.run()["warnings"] == watcher.run()["warnings"] == cdn.hits == []
        watcher.edit(allowed_hosts=[host])
        assert not watcher.run()["changes"]
        cdn["/bus.png"] = served(timetable("08:16"))
        assert watcher.run().told == [("changed", "/")]
