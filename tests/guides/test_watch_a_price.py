import pytest

from tests.guides.harness import Guide
from tests.support.shop import product_page
from tests.support.site import page


@pytest.mark.slow
def test_the_guide_runs_as_written(make_site, hook, watcher):
    shop, bikes = make_site(), make_site()
    swaps = {
        "https://shop.example": shop.origin,
        "https://bikes.example": bikes.origin,
        "ntfys://ntfy.example": hook.origin.replace("http", "ntfy"),
    }
    guide = Guide("watch-a-price.md", watcher, swaps)

    shop["/"] = page("Kitchen shop", to=["/kettle", "/espresso", "/grinder"])
    shop["/kettle"] = product_page("Kettle", 249)
    shop["/espresso"] = product_page("Espresso machine", 549)
    shop["/grinder"] = product_page("Grinder", 329, in_stock=False)
    guide.run_block()
    assert guide.pushed(hook) == []
    shop["/kettle"] = product_page("Kettle", 199)
    shop["/espresso"] = product_page("Espresso machine", 579)
    guide.run_block()
    (message,) = guide.pushed(hook)
    assert message == guide.listing("text")
    guide.run_block()

    guide.run_block()
    shop["/grinder"] = product_page("Grinder", 329)
    guide.run_block()
    (message,) = guide.pushed(hook)
    assert "Grinder: back in stock" in message

    bikes["/tourer"] = page("Tourer", '<p class="price">1.299,00 €</p>')
    guide.run_block()
    bikes["/tourer"] = page("Tourer", '<p class="price">1.099,00 €</p>')
    guide.run_block()
    (message,) = guide.pushed(hook)
    assert "1299.00 → 1099.00 EUR" in message

    guide.run_block()
    assert guide.blocks == []
