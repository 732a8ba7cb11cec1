"""Tells a page's own product from those that it recommends, and joins its descriptions."""

from urllib.parse import urlsplit

from watcher.content.facts.products import Product, Syntax, Variant, spaced_words, words_of
from watcher.urls import page_key, resolve

_ANY_SITE = "https://example.com/"  # Text that is compared directly may have no address.


class PageIdentity:
    def __init__(self, addresses: tuple[str, ...], heading: str, titles: tuple[str, ...]) -> None:
        self.heading = heading
        self._places = [_place(each) for each in addresses]
        self._heading = spaced_words(heading)
        self._titles = [spaced_words(each) for each in titles]

    def is_at(self, url: str) -> bool:
        """The host may be a mirror's, and a query may choose a variant."""
        path, query = _place(url)
        return any(
            path == own and (query <= pairs or pairs <= query) for own, pairs in self._places
        )

    def is_headed(self, name: str) -> bool:
        return bool(name) and spaced_words(name) == self._heading

    def is_titled(self, name: str) -> bool:
        spaced = spaced_words(name)
        return bool(name) and any(spaced in title for title in self._titles)

    def closeness(self, name: str) -> tuple[bool, int]:
        return _are_alike(name, self.heading), len(name)

    def mentions(self, name: str) -> bool:
        return self.is_titled(name) or _are_alike(name, self.heading)


def own_products(products: list[Product], page: PageIdentity, *, is_known: bool) -> list[Product]:
    """The descriptions of the page's own product. `is_known`: another source has named it."""
    products = [each for each in products if each.variants or each.is_product]
    certain = [each for each in products if _is_certain(each, page)]
    if any(page.is_headed(each.name) for each in certain):
        # Some templates give the page's address to the products that it recommends.
        return [each for each in certain if not each.name or page.mentions(each.name)]
    if certain:
        return certain
    # A shop may pose as a product on each of its pages, to show its rating.
    products = [each for each in products if each.variants or _are_alike(each.name, page.heading)]
    free = [each for each in products if not each.is_listed]
    is_alone = len({each.name for each in products} - {""}) == 1
    named = [
        each
        for each in free
        if page.mentions(each.name)
        and (is_alone or not each.url or (page.is_headed(each.name) and page.is_titled(each.name)))
    ]
    # Many cards under the heading "Kettle" have that word in their names.
    if len(names := {each.name for each in named}) > 1:
        names = {max(filter(page.is_titled, sorted(names)), key=page.closeness, default="")}
    if named := [each for each in named if each.name in names]:
        return named
    return _lone(products, is_known)


def _lone(products: list[Product], is_known: bool) -> list[Product]:
    """A lone product that leads nowhere else is the page's, whatever its name."""
    unlinked = [each for each in products if not each.is_listed and not each.url]
    lone = [each for each in unlinked if each.is_product]
    if len({each.name for each in lone}) == 1 and lone[0].name:
        return [] if is_known else lone
    if not lone and (is_known or len(products) == 1):
        # Microdata, which marks what the page shows, may have an offer and no product.
        lone = [each for each in unlinked if not each.name and each.syntax is Syntax.MICRODATA]
    return lone if len(lone) == 1 else []


def _is_certain(product: Product, page: PageIdentity) -> bool:
    is_headed = page.is_headed(product.name)
    if product.url and page.is_at(product.url):
        return is_headed or not product.is_listed
    return product.is_main or (is_headed and not product.url and not product.is_listed)


def is_category(own: list[Product]) -> bool:
    """For search engines, a category may pose as a product with a rating or a range of prices."""
    offers = (offer for product in own for each in product.variants for offer in each.offers)
    return not any(each.code for each in own) and all(offer.is_range for offer in offers)


def merged(descriptions: list[Product]) -> list[Variant]:
    """The fullest description counts, or of equals the first. The others fill its gaps."""
    descriptions = [each for each in descriptions if each.variants]
    if not descriptions:
        return []
    first = max(descriptions, key=lambda each: len(each.variants))
    variants = list(first.variants)
    codes = {each.code for each in variants}
    repeats = []
    for other in (each for each in descriptions if each is not first):
        if _is_sibling(other, first, codes):
            variants += other.variants
            codes.update(each.code for each in other.variants)
        else:
            repeats += other.variants[:1]
    if len(variants) == 1:
        for repeat in repeats:
            _fill_gaps(variants[0], repeat)
    return variants


def _is_sibling(other: Product, first: Product, codes: set[str]) -> bool:
    """Whether it is another variant, rather than the same product described again."""
    variant = other.variants[0]
    if other.syntax != first.syntax or not other.name or len(first.variants) > 1:
        return False
    if variant.code and first.variants[0].code:
        return variant.code not in codes
    has_own_address = bool(other.url and first.url) and other.url != first.url
    is_namesake = other.name == first.name and not (variant.code or first.variants[0].code)
    return (has_own_address and is_namesake) or not _are_alike(other.name, first.name)


def _fill_gaps(variant: Variant, repeat: Variant) -> None:
    offer = repeat.offers[0]
    if not any(each.price for each in variant.offers):
        price, currency = offer.price, offer.currency
        variant.offers = [e._replace(price=price, currency=currency) for e in variant.offers[:1]]
    if not any(each.availability for each in variant.offers):
        variant.offers = [e._replace(availability=offer.availability) for e in variant.offers]


def _place(url: str) -> tuple[str, set[str]]:
    path, _, query = page_key(resolve(_ANY_SITE, url) or _ANY_SITE).partition("?")
    return urlsplit(path).path.strip("/").lower(), set(query.split("&")) - {""}


def _are_alike(one: str, other: str) -> bool:
    """Whether one name is the other with more words, such as a brand."""
    ones, others = set(words_of(one)), set(words_of(other))
    return bool(ones and others) and (ones <= others or others <= ones)
