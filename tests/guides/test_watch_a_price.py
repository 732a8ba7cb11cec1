import json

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

    def sent():
        """The messages since the last call."""
        hits, hook.hits = hook.hits, []
        messages = (json.loads(hit.body) for hit in hits)
        return [guide.as_written(f"{each['title']}\n{each['message']}") for each in messages]

    shop["/"] = page("Kitchen shop", to=["/kettle", "/espresso", "/grinder"])
    shop["/kettle"] = product_page("Kettle", 249)
    shop["/espresso"] = product_page("Espresso machine", 549)
    shop["/grinder"] = product_page("Grinder", 329, in_stock=False)
    guide.run_block()
    assert sent() == []
    shop["/kettle"] = product_page("Kettle", 199)
    shop["/espresso"] = product_page("Espresso machine", 579)
    guide.run_block()
    (message,) = sent()
    assert f"```text\n{message}\n```" in guide.text
    guide.run_block()

    guide.run_block()
    shop["/grinder"] = product_page("Grinder", 329)
    guide.run_block()
    (message,) = sent()
    assert "Grinder: back in stock" in message

    bikes["/tourer"] = page("Tourer", '<p class="price">1.299,00 €</p>')
    guide.run_block()
    bikes["/tourer"] = page("Tourer", '<p class="price">1.099,00 €</p>')
    guide.run_block()
    (message,) = sent()
    assert "1299.00 → 1099.00 EUR" in message

    guide.run_block()
    assert guide.blocks == []
