import csv
import hashlib
import io
import json
import lzma

import pytest

from tests.store.first_release import ORIGIN, serve
from tests.store.test_formats import FIXTURES
from tests.support.commands import path_of
from tests.support.shop import product_page
from tests.support.site import links, page, redirect
from watcher import NotFoundError, list_values
from watcher.store.codec import compress

pytestmark = pytest.mark.slow


def history(watcher, url=None, name="price", **options):
    rows = list_values("w", url, db=watcher.db, **options)
    assert [row.at for row in rows] == sorted(row.at for row in rows)
    return [(row.product, row.value, row.unit) for row in rows if row.name == name]


def test_a_product_keeps_one_history_whatever_happens_to_its_page(site, watcher):
    site["/"] = page("Shop", to=["/kettle", "/pan", "/mug"])
    site["/kettle"] = product_page("Kettle", 249, sku="K1", shown=False)
    site["/pan"] = product_page("=Pan()", 30)
    site["/mug"] = product_page("Mug", 8)
    watcher.baseline(site.url())

    site["/kettle"] = product_page("Kettle", 199, sku="K1", shown=False, in_stock=False)
    site["/pan"] = 404
    site["/mug"], site["/cup"] = redirect("/cup", 301), product_page("Mug", 8)
    watcher.run()
    site["/kettle"] = product_page("Kettle II", 199, sku="K1", shown=False, currency="CHF")
    site["/pan"] = product_page("=Pan()", 30)
    site["/cup"] = product_page("Mug", 9)
    watcher.run()

    kettle = [("Kettle II", 249, "EUR"), ("Kettle II", 199, "EUR"), ("Kettle II", 199, "CHF")]
    assert history(watcher, "/kettle") == kettle
    stock = [value for _, value, _ in history(watcher, "/kettle", "availability")]
    assert stock == ["in_stock", "out_of_stock", "in_stock"]
    assert [value for _, value, _ in history(watcher, "/pan")] == [30, None, 30]
    mug = [("Mug", 8, "EUR"), ("Mug", 9, "EUR")]
    assert history(watcher, "/mug") == history(watcher, "/cup") == mug
    assert len(history(watcher)) == 8

    rows = watcher("values", "w", "--json").json
    assert list(rows[0]) == ["at", "url", "product", "name", "value", "unit"]
    assert {path_of(row["url"]) for row in rows} == {"/kettle", "/pan", "/mug", "/cup"}
    table = list(csv.reader(io.StringIO(watcher("values", "w", "/pan", "--format", "csv").out)))
    assert table[1][2:] == ["'=Pan()", "price", "30.0", "EUR"]

    assert watcher("prune", "w", "--keep", "1").code == 0
    assert watcher.query("SELECT 1 FROM versions WHERE capture IS NULL")
    watcher.edit(ignore_selectors=[".advert"])
    assert history(watcher, "/kettle") == kettle

    watcher("backup", "--output", "copy.db")
    watcher("import", "copy.db", "--id", "copy")
    restored = watcher("values", "copy", "--json")
    assert (restored.err, restored.json) == ("", rows)


def test_a_listed_product_has_one_history(site, watcher):
    def listing(title, **prices):
        items = [
            {"@type": "Product", "name": name, "url": site.url(f"/{name}"), "offers": offer(price)}
            for name, price in prices.items()
        ]
        data = json.dumps({"@type": "ItemList", "itemListElement": items})
        head = f'<script type="application/ld+json">{data}</script>'
        return page(title, links(*(f"/{name}" for name in prices)), to=["/sale"], head=head)

    def offer(price):
        return {"@type": "Offer", "price": price, "priceCurrency": "EUR"}

    site["/"], site["/sale"] = listing("All", Jug=5, Pot=20, Pan=9), listing("Sale", Pot=20, Cup=2)
    site["/Pot"] = product_page("Pot", 20)
    watcher.baseline(site.url())
    site["/"], site["/sale"] = listing("All", Pot=20, Pan=9), listing("Sale", Jug=4, Pot=20, Cup=2)
    watcher.run()
    found = sorted((name, value) for name, value, _ in history(watcher))
    assert found == [("Cup", 2), ("Jug", 4), ("Jug", 5), ("Pan", 9), ("Pot", 20)]


def test_a_value_that_was_never_confirmed_is_left_out(site, watcher):
    site["/"] = product_page("Kettle", 249)
    target = {"url": site.url(), "selector": ".price", "label": "Shown"}
    watcher.baseline(site.url(), stability_checks=2, targets=[target])
    for price in (2, 249, 199, 199, 5):
        site["/"] = product_page("Kettle", price)
        watcher.run()
    assert history(watcher, target="Shown") == [("Shown", 249, "EUR"), ("Shown", 199, "EUR")]
    assert [value for name, value, _ in history(watcher, "/") if name == "Kettle"] == [249, 199]
    with pytest.raises(NotFoundError, match="no target 'Other'"):
        history(watcher, target="Other")

    site["/"] = product_page("Kettle", 180).replace('class="price"', 'class="cost"')
    watcher.edit(stability_checks=1, targets=[target | {"selector": ".cost"}])
    watcher.run()
    assert [value for _, value, _ in history(watcher, target="Shown")] == [249, 199, 180]


def test_a_watch_without_values_says_so(site, watcher):
    site["/"] = page("Home", "<p>The price of entry is 4 EUR.</p>")
    watcher.baseline(site.url())
    done = watcher("values", "w")
    assert (done.code, done.out) == (0, "")
    assert "No price, stock or number has been found" in done.err
    assert watcher("values", "w", "--json").json == []
    assert "has no page" in watcher("values", "w", "/nowhere").err


def test_a_secret_that_is_set_later_is_hidden_in_pruned_history(site, watcher):
    secret = "k3y-0123456789abcdef"
    site["/"] = product_page(f"Kettle {secret}", 249)
    watcher.baseline(site.url())
    site["/"] = page("Gone")
    watcher.run()
    watcher("prune", "w", "--keep", "1")
    watcher.edit(headers={"Authorization": f"Bearer {secret}"})
    assert history(watcher) == [("Kettle (hidden)", 249, "EUR"), ("Kettle (hidden)", None, "EUR")]


def test_history_reaches_back_into_a_store_of_the_first_format(site, watcher):
    watcher.db.parent.mkdir()
    watcher.db.write_bytes(lzma.decompress((FIXTURES / "format1.db.xz").read_bytes()))
    # That format kept a page whose data alone had changed as a reference, but not as a version.
    (reference,) = watcher.query("SELECT reference FROM page_states WHERE url = ?", f"{ORIGIN}/")
    body = product_page("Prospectus", 12).encode()
    name = hashlib.sha256(body).hexdigest()
    watcher.query("INSERT INTO bodies VALUES (?, ?, ?)", name, len(body), compress(body))
    watcher.query("UPDATE captures SET body_hash = ? WHERE id = ?", name, *reference)
    assert watcher.query("SELECT is_version FROM captures WHERE id = ?", *reference) == [(0,)]
    first_fee = "SELECT min(v.id) FROM versions v JOIN pages p ON p.id = page WHERE target NOT NULL"
    watcher.query(f"UPDATE versions SET capture = NULL, pruned_at = 1 WHERE id = ({first_fee})")

    watcher.env["http_proxy"] = site.origin
    serve(site, 4)
    site[f"{ORIGIN}/"] = product_page("Prospectus", 10)
    for _ in range(3):
        watcher.run()
    assert not watcher.query("SELECT 1 FROM bodies WHERE hash = ?", name)
    assert [value for _, value, _ in history(watcher, "/")] == [12, 10]
    assert [value for _, value, _ in history(watcher, name="value", target="Fee")] == [40, 45, 50]
