"""The names by which an element can be selected, each with the risk that it will not last."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from watcher.content.html.classes import SCRAMBLED, stable_classes
from watcher.content.selectors.html_values import is_generated_id

VAGUE = 5
"""The risk of a plain tag. A class that only lays things out is worse."""
_ATTRIBUTES = (
    *("itemprop", "property", "data-testid", "data-test-id", "data-test", "data-qa", "data-cy"),
    *("data-field", "data-label", "data-title", "data-sku", "data-product-id", "name"),
)
_LANDMARKS = ("main", "h1", "article", "header", "footer", "aside", "nav", "time", "address")
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{1,60}")
_ATTRIBUTE_VALUE = re.compile(r"\w[\w :.-]{0,60}")
# These come and go with the value, or with the element's place in a list.
_STATE = re.compile(
    r"(?:^|[-_])(?:active|current|selected|open|closed|first|last|odd|even|new|sale|sold|soldout"
    r"|(?:in|out|low|no)[-_]?(?:of[-_]?)?stock|(?:un)?available|(?:en|dis)abled|success|danger"
    r"|warning|error|ok|up|down|positive|negative|red|green|amber|yellow|orange|operational"
    r"|degraded|loaded|loading|hidden|visible|show)(?:$|[-_])|^(?:is|has)-",
    re.I,
)
_LAYOUT = re.compile(
    r"(?:[mp][trblxyse]?|[whdu]|text|font|fw|fs|bg|col|row|flex|grid|gap|items|justify|align|border"
    r"|rounded|leading|tracking|inline|block|float|pull|max|min|space|relative|absolute|container"
    r"|clearfix|left|right|center|bold|small|large|wrapper|inner|tw|uppercase|truncate)(?:-.*)?"
)


class Name(NamedTuple):
    risk: float
    css: str
    xpath: str


def names(node: LexborNode, value: str) -> list[Name]:
    """The safest first. `value` is the text that is watched, on which no name may depend."""
    tag = node.tag if re.fullmatch(r"[a-z][a-z\d-]*", node.tag or "") else None
    bare = Name(2 if tag in _LANDMARKS else VAGUE, tag or "*", tag or "*")
    return sorted([*_given_names(node, bare.css, value), bare], key=lambda name: name.risk)[:4]


def _given_names(node: LexborNode, tag: str, value: str) -> Iterator[Name]:
    attribute = node.attrs.sget
    for key in _ATTRIBUTES:
        if _ATTRIBUTE_VALUE.fullmatch(own := attribute(key)) and _is_steady(own, value):
            yield Name(1, f'[{key}="{own}"]', f'*[@{key}="{own}"]')
    own = attribute("id")
    is_written = _NAME.fullmatch(own) and not (is_generated_id(own) or SCRAMBLED.search(own))
    if is_written and _is_steady(own, value):
        # A number in an id often counts the elements before it.
        yield Name(4.5 if re.search(r"\d", own) else 0.5, f"#{own}", f'*[@id="{own}"]')
    classes = attribute("class").split()
    for stem in stable_classes(classes):
        if not _NAME.fullmatch(stem) or SCRAMBLED.search(stem) or not _is_steady(stem, value):
            continue
        risk = VAGUE + 0.5 if _LAYOUT.fullmatch(stem) or re.search(r"\d", stem) else 2
        if stem in classes:
            # The first class tends to say what a thing is, and later ones how it is today.
            risk += 0.2 * (stem != classes[0])
            test = f'contains(concat(" ", @class, " "), " {stem} ")'
            yield Name(risk + ("--" in stem), f".{stem}", f"{tag}[{test}]")
        else:
            yield Name(risk + 1, f'[class*="{stem}"]', f'{tag}[contains(@class, "{stem}")]')


def _is_steady(name: str, value: str) -> bool:
    letters, own = (re.sub(r"[\W_]", "", text.casefold()) for text in (name, value))
    repeats_value = (len(own) > 1 and own in letters) or bool(
        {*re.findall(r"\d+", name)} & {*re.findall(r"\d+", value)}
    )
    return not (repeats_value or _STATE.search(name))
