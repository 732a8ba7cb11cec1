import re

import pytest
from playwright.sync_api import expect

from tests.support.shop import product_page
from tests.support.site import page
from tests.support.web import TOKEN

pytestmark = pytest.mark.slow


@pytest.fixture
def shop(site, watcher):
    site["/"] = page("Shop", to=["/kettle", "/mug", "/about"])
    site["/about"] = page("About")
    site["/mug"] = product_page("<i>Mug</i>", 8, shown=False).replace("<h1><i>", "<h1>")
    site["/kettle"] = product_page("Kettle", 249)
    target = {"url": site.url("/kettle"), "selector": ".price", "label": "Shown"}
    watcher.baseline(site.url(), targets=[target])
    for price, in_stock in ((279, False), (199, True)):
        site["/kettle"] = product_page("Kettle", price, in_stock=in_stock)
        watcher.run()
    return site


def test_the_pages_and_the_api_give_the_history(shop, watcher, client):
    rows = client.get("/api/watch/w/values?url=/kettle").json
    assert rows == watcher("values", "w", "/kettle", "--json").json
    as_csv = watcher("values", "w", "--format", "csv").out
    assert client.get("/api/watch/w/values?format=csv").text == as_csv
    assert client.get("/watch/w/values.csv").data == as_csv.encode("utf-8-sig")
    assert client.get("/api/watch/w/values?format=xml").status_code == 400
    assert client.get("/api/watch/w/values?url=/nowhere").status_code == 404
    assert client.get("/watch/other/values").status_code == 404

    listed = client.get("/watch/w/values").text
    assert "3 found" in listed
    assert "&lt;i&gt;Mug" in listed
    assert "Kettle" not in client.get("/watch/w/values?q=MUG").text
    assert "Always 8.00 EUR" in client.get("/watch/w/values/history?url=/mug").text

    for path in ("/watch/w", "/watch/w/targets", "/watch/w/timeline?url=/kettle"):
        link = re.search(r'href="([^"]+)">History of values', client.get(path).text)[1]
        chart = client.get(link.replace("&amp;", "&")).text
        assert "Lowest 199.00 EUR" in chart
        assert "Highest 279.00 EUR" in chart
    assert "History of values" not in client.get("/watch/w/timeline?url=/about").text


def test_the_chart_in_a_browser(shop, watcher, serve, tab, check_accessibility):
    watcher.query("UPDATE facts SET at = '2020-01-0' || run || 'T09:00:00Z'")
    watcher.query("UPDATE page_states SET seen_at = '2020-01-05T09:00:00Z'")
    tab.goto(f"{serve()}/login")
    tab.get_by_label("Token").fill(TOKEN)
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="w", exact=True).click()
    tab.get_by_role("link", name="Values", exact=True).click()
    check_accessibility()
    tab.get_by_role("link", name="Kettle", exact=True).press("Enter")
    check_accessibility()
    (band,) = tab.locator("svg.values rect").all()
    highest, lowest = (each.bounding_box() for each in tab.locator("svg.values circle").all())
    assert highest["y"] < lowest["y"]
    assert highest["x"] < band.bounding_box()["x"] < lowest["x"]
    assert tab.get_by_role("row").count() == 7


def test_a_first_price_on_a_phone(site, watcher, serve, tab):
    site["/"] = product_page("Gooseneck kettle", 249)
    watcher.create(site.url())
    tab.set_viewport_size({"width": 375, "height": 800})
    base = serve("--allow-private", "--no-scheduler")
    tab.goto(f"{base}/watch/w?token={TOKEN}")
    tab.get_by_role("button", name="Run now").first.click()
    expect(tab.get_by_role("link", name="Values")).to_be_visible(timeout=60_000)

    site["/"] = product_page("Gooseneck kettle", 199)
    watcher.run()
    tab.goto(f"{base}/watch")
    headline = tab.get_by_role("link", name="249.00 → 199.00")
    assert headline.evaluate("link => link.scrollWidth <= link.clientWidth"), "It is cut short."
