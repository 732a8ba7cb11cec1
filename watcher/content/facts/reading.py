"""Reads a page's facts."""

from selectolax.lexbor import LexborNode

from watcher.content.facts.json_ld import parse_script, script_texts
from watcher.records.facts import Availability, Fact

_STATES = {state.replace("_", ""): state.value for state in Availability}


def read_facts(nodes: list[LexborNode]) -> tuple[Fact, ...]:
    facts: list[Fact] = []
    for product in map(parse_script, script_texts(nodes)):
        if not isinstance(product, dict) or not isinstance(offer := product.get("offers"), dict):
            continue
        name, key = str(product.get("name", "")), str(product.get("sku", ""))
        if (price := str(offer.get("price"))).replace(".", "", 1).isdecimal():
            facts.append(Fact(name, "price", float(price), offer.get("priceCurrency"), key))
        if state := _STATES.get(str(offer.get("availability")).rpartition("/")[2].lower()):
            facts.append(Fact(name, "availability", state, key=key))
    return tuple(facts)
