"""A listing's card is told with the page that it leads to."""

from tests.support.site import page


def test_a_badge_that_touches_the_price_is_part_of_the_products_change(site, watcher):
    def serve(badge, state):
        card = '<li><a href="/{0}"><h3>The {0}</h3></a><span>€6.50</span><span>{1}</span>'.format
        cards = card("grinder", badge) + card("kettle", "") + card("mug", "")
        site["/"] = page("Shop", to=["/all"])
        site["/all"] = page("All products", f"<ul>{cards}</ul>")
        site["/grinder"] = page("The grinder", f"<p>€6.50</p><p>{state}</p>")

    site.fill("/kettle", "/mug")
    serve("", "Add to cart")
    watcher.baseline(site.url())
    serve("Sold out", "Sold out")
    changes = {each["url"]: each for each in watcher.run()["changes"]}
    assert changes[site.url("/all")]["part_of"] == changes[site.url("/grinder")]["id"]
