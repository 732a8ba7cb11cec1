"""A shop on loopback, whose pages give their prices as JSON-LD."""

import json

from tests.support.site import page


def product_page(name, price, *, in_stock=True, currency="EUR", sku=None, shown=True):
    """Without `shown`, the price and the stock are only in the data."""
    offer = {
        "@type": "Offer",
        "price": f"{price:.2f}",
        "priceCurrency": currency,
        "availability": f"https://schema.org/{'InStock' if in_stock else 'OutOfStock'}",
    }
    data = {"@context": "https://schema.org", "@type": "Product", "name": name, "offers": offer}
    text = json.dumps(data | ({"sku": sku} if sku else {})).replace("<", "\\u003c")
    stock = "In stock" if in_stock else "Sold out"
    body = f'<p class="price">{price:.2f} {currency}</p><p>{stock}</p>' if shown else ""
    return page(name, body, head=f'<script type="application/ld+json">{text}</script>')
