"""`when`, on a shop whose listing and product pages both have product data."""

import json

import pytest

from tests.support.commands import path_of
from tests.support.receivers import posted
from tests.support.shop import product_page
from tests.support.site import in_turn, page

pytestmark = pytest.mark.slow


class Shop:
    def __init__(self, site, **prices):
        self.site, self.offers, self.listed = site, {}, {}
        self.set(**prices)

    def set(self, *, on_listing=True, **offers):
        """An offer is a price, None, or a price with "out" or a currency after it."""
        self.offers |= offers
        self.listed |= self.offers if on_listing else {}
        for name, offer in self.offers.items():
            data, text = self._product(name, offer)
            self.site[f"/{name}"] = page(name, f"{_script(data)}<p>A good {name}.</p>{text}")
        cards = {name: self._product(name, offer) for name, offer in self.listed.items()}
        entries = [{"@type": "ListItem", "item": data} for data, _ in cards.values()]
        rows = "".join(f"<li><a href='/{n}'>{n}</a>{text}</li>" for n, (_, text) in cards.items())
        listing = _script({"@type": "ItemList", "itemListElement": entries})
        self.site["/"] = page("Shop", f"{listing}<ul>{rows}</ul>")

    def _product(self, name, offer):
        data = {"@type": "Product", "name": name, "url": self.site.url(f"/{name}")}
        if offer is None:
            return data, "<p>Ask us.</p>"
        price, _, more = str(offer).partition(" ")
        unit, stock = ("EUR", "OutOfStock") if more == "out" else (more or "EUR", "InStock")
        offers = {"@type": "Offer", "price": price, "priceCurrency": unit, "availability": stock}
        return {**data, "offers": offers}, f"<p>{price} {unit}</p>"


def _script(data):
    text = json.dumps({"@context": "https://schema.org", **data})
    return f'<script type="application/ld+json">{text}</script>'


def sent(watcher, hook, *arguments, name="w"):
    """What a run sends, as (receiver, page, product or words)."""
    before = {path: len(posted(hook, path)) for path in ("/", "/a", "/b")}
    ran = watcher.run(*arguments, name=name)
    assert ran.code == 0, ran
    found = []
    for path, number in before.items():
        for body in posted(hook, path)[number:]:
            for change in body["changes"]:
                met = [x["text"] for x in body.get("matches", ()) if x["change"] == change["id"]]
                found += [(path, path_of(change["url"]), text) for text in met or [None]]
    return sorted(found, key=str)


def test_a_threshold_is_sent_once_for_each_crossing_of_each_product(site, hook, watcher):
    shop = Shop(site, Kettle=249, Mug=12)
    given = ("--set", 'when={"below": 200}', "--notify", hook.url())

    def after(**offers):
        shop.set(**offers)
        return [found[1:] for found in sent(watcher, hook, *given, name=site.url())]

    (warning,) = watcher.run(*given, name=site.url())["warnings"]
    assert "already met for Mug (below 200, at 12.00 EUR)" in warning
    assert after(Kettle=210, Mug=11) == []
    assert after(Kettle=190, on_listing=False) == [("/Kettle", "Kettle")]
    assert after(Mug=10) == []
    assert after(Kettle=None) == []
    assert after(Kettle=180, Pan=90, Oven=900) == [("/Pan", "Pan")]
    assert after(Kettle=200, Oven="150 GBP") == []
    assert after(Kettle=199.99) == [("/Kettle", "Kettle")]
    assert len(watcher("changes", "--json").json) > 12


def test_steps_add_up_and_the_levels_count_together(site, hook, watcher):
    shop = Shop(site, Kettle=100, Mug="12 out")
    notify = [
        {"url": hook.url("/a"), "when": {"drops_by": "10%"}},
        {"url": hook.url("/b"), "when": {"back_in_stock": True}},
    ]
    watcher.baseline(site.url(), notify=notify, when={"below": 95})

    def after(name="w", **offers):
        shop.set(**offers)
        return [(receiver, product) for receiver, _, product in sent(watcher, hook, name=name)]

    assert after(Kettle=110, Mug=12) == [("/b", "Mug")]
    assert after(Kettle=104) == []
    assert watcher("rename", "w", "v").code == 0
    assert after("v", Kettle=94) == [("/a", "Kettle"), ("/b", "Kettle")]
    assert after("v", Kettle=88) == []
    assert watcher("backup", "v", "-o", "v.db").code == 0
    assert watcher("delete", "v", "--yes").code == watcher("import", "v.db").code == 0
    assert after("v", Kettle=84.6) == [("/a", "Kettle")]


def test_a_message_leads_with_the_product_that_met_the_condition(site, mail, hook, watcher):
    mail.start()
    shop = Shop(site, Kettle=205, Oven=900, Fridge=700)
    watcher.baseline(site.url(), notify=[mail.url()], when={"below": 200}, max_depth=0)
    assert watcher("digest", "create", "d", "--notify", hook.url()).code == 0
    shop.set(Fridge=650, Kettle=None)
    watcher.run()
    shop.set(Kettle=199, Oven=450)
    assert watcher.run()["changes"][0]["headline"].startswith("Oven")

    (message,) = mail.messages
    text = message.get_body(["html"]).get_content()
    assert message["Subject"].startswith("Kettle: 199.00 EUR, in stock — w")
    assert "below 200" in text
    assert "450" not in text
    assert watcher("digest", "send", "d").code == 0
    (digest,) = posted(hook, "/")
    assert (len(digest["changes"]), digest["matches"][0]["text"]) == (1, "Kettle")

    watcher.edit(max_depth=None)
    assert all(change["backfill"] for change in watcher.run()["changes"])
    assert len(mail.messages) == 1


def test_a_limit_holds_in_its_currency_and_a_new_receiver_keeps_to_its_own(site, hook, watcher):
    shop = Shop(site, Kettle="249 USD", Mug="249 USD", Pan="249 USD")
    hook["/"] = 503
    ran = watcher.baseline(site.url(), notify=[hook.url()], when={"below": "€200"}, max_depth=0)
    assert "needs a price in EUR" in ran["warnings"][0]
    shop.set(Kettle="190 USD", Mug=150, Pan=90)
    assert [name for *_, name in sent(watcher, hook)][:2] == ["Mug", "Pan"]
    limits = {"/a": 100, "/b": 50}
    watcher.edit(notify=[{"url": hook.url(x), "when": {"below": n}} for x, n in limits.items()])
    assert sent(watcher, hook) == [("/a", "/", "Pan")]


def test_steps_add_up_while_variants_come_and_a_listed_product_changes_page(site, hook, watcher):
    def offer(price, **more):
        return {"price": price, "priceCurrency": "EUR", **more}

    def serve(variants, **listed):
        offers = [offer(price, name=name, sku=name) for name, price in variants.items()]
        data = _script({"@type": "Product", "name": "Kettle", "offers": offers})
        site["/"] = page("Kettle", data, to=("/all", "/all?page=2"))
        names = sorted(listed, key=listed.get)
        for path, own in (("/all", names[:3]), ("/all?page=2", names[3:])):
            items = [
                {"@type": "Product", "name": n, "url": f"/p/{n}", "offers": offer(listed[n])}
                for n in own
            ]
            rows = (
                f"<li><a href='/p/{n}'>The model {n}</a><p>{listed[n]} EUR</p></li>" for n in own
            )
            site[path] = page("All", f"{_script({'@graph': items})}<ul>{''.join(rows)}</ul>")

    listed = {"A": 100, "B": 110, "C": 120, "D": 130, "E": 140, "F": 150}
    serve({"Red": 100}, **listed)
    watcher.baseline(site.url(), notify=[hook.url()], when={"drops_by": "10%"}, max_depth=1)
    serve({"Red": 94}, **listed | {"F": 90})
    assert sent(watcher, hook) == [("/", "/all", "F")]
    serve({"Red": 94, "Blue": 100}, **listed | {"F": 145})
    assert sent(watcher, hook) == []
    serve({"Red": 88, "Blue": 100}, **listed | {"F": 115})
    assert sent(watcher, hook) == [("/", "/", "Kettle (Red)"), ("/", "/all", "F")]


def test_a_drop_is_sent_though_the_new_price_differs_between_fetches(site, hook, watcher):
    def after(*prices):
        site["/"] = in_turn(*(product_page("Kettle", price) for price in prices * 12))
        return sent(watcher, hook)

    watcher.create(site.url(), notify=[hook.url()], when={"drops_by": 1})
    assert after(249) == after(190, 249) == []
    assert after(180, 185) == [("/", "/", "Kettle")]
    assert after(185, 180) == after(178, 179) == []


def test_prices_past_a_limit_are_not_left_out_in_silence(site, watcher):
    broken = _script({"name": "x" * 100_000, "offers": {"price": 5}}).replace("}}", ",}}")
    site["/"] = page("Kettle", broken)
    for ran in (watcher.baseline(site.url()), watcher.run()):
        assert "were not read, for the amount of broken JSON" in ran["warnings"][0]


def test_not_in_stock_is_not_in_stock(site, hook, watcher):
    def after(text):
        site["/"] = page("Kettle", f"<p>A good kettle.</p><p id=s>{text}</p>")
        return [receiver for receiver, *_ in sent(watcher, hook)]

    notify = [
        {"url": hook.url("/"), "match": "in stock"},
        {"url": hook.url("/a"), "when": {"back_in_stock": True}},
        {"url": hook.url("/b"), "when": {"contains": "in stock", "lacks": "not in stock"}},
    ]
    watcher.create(site.url(), notify=notify)
    assert after("Not in stock") == []
    assert after("In stock") == ["/", "/a", "/b"]
    assert after("In stock, and ships today") == ["/"]
    assert after("Not in stock") == []
    assert after("Sold out. Tell me when it is back in stock.") == []
    assert after("Only 2 left in stock") == ["/", "/a", "/b"]


def test_a_target_that_vanishes_or_has_no_number_is_not_silent(site, hook, watcher):
    def serve(price):
        site["/"] = page("Kettle", f"<p>A good kettle.</p>{price}")

    serve("<b>249,00 €</b>")
    target = {"url": site.url(), "selector": "b", "label": "Kettle", "when": {"below": "199,99"}}
    assert watcher.baseline(targets=[target], notify=[hook.url()])["warnings"] == []
    for price, expected in [
        ("<b>229,00 €</b>", []),
        ("<b>189,00 €</b>", ["Kettle"]),
        ("", [None]),
        ("<b>179,00 €</b>", []),
    ]:
        serve(price)
        assert [text for *_, text in sent(watcher, hook)] == expected
    serve("<b>Call us</b>")
    assert "the target 'Kettle' does not give that" in watcher.run()["warnings"][0]
    watcher.edit(url=site.url(), targets=None, when={"below": 5})
    assert any("no page of this watch gives" in each for each in watcher.run()["warnings"])
