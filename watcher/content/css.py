"""The addresses in a style sheet."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

import tinycss2

_MAY_HAVE_ADDRESSES = re.compile(r"url\(|@import|image-set\(", re.I)
_TAKE_ADDRESSES = ("url", "image-set", "-webkit-image-set")

Rewrite = Callable[[str], str]


def rewritten(css: str, new_address: Rewrite, imported: Rewrite) -> str:
    """With each address replaced, and the text of each imported sheet in place of its `@import`.

    >>> rewritten('@import "a" print; p{cursor:url(b)}', str.upper, lambda name: "i{}")
    '@media print{i{}} p{cursor:url("B")}'
    """
    if not _MAY_HAVE_ADDRESSES.search(css):
        return css
    tokens = iter(tinycss2.parse_component_value_list(css))
    try:
        return "".join(_top_level(tokens, new_address, imported))
    except RecursionError:
        return ""


def _top_level(tokens: Iterator[Any], new_address: Rewrite, imported: Rewrite) -> Iterator[str]:
    for token in tokens:
        keyword = token.lower_value if token.type == "at-keyword" else ""
        if keyword in ("import", "namespace"):
            rule = list(takewhile(lambda each: each != ";", tokens))
            if keyword == "import":
                yield _import(rule, imported)
            else:
                yield f"@namespace{tinycss2.serialize(rule)};"
        else:
            yield _with_addresses(token, new_address).serialize()


def _with_addresses(token: Any, new_address: Rewrite, *, text_is_address: bool = False) -> Any:
    if token.type == "url" or (token.type == "string" and text_is_address):
        quoted = re.sub(r'["\\\n]', lambda sign: f"\\{ord(sign[0]):x} ", new_address(token.value))
        token.representation = f'url("{quoted}")' if token.type == "url" else f'"{quoted}"'
    takes_addresses = token.type == "function" and token.lower_name in _TAKE_ADDRESSES
    for inner in getattr(token, "arguments", None) or getattr(token, "content", ()):
        _with_addresses(inner, new_address, text_is_address=takes_addresses)
    return token


def _import(rule: list[Any], imported: Rewrite) -> str:
    """The sheet, inside the layer and the conditions that the rule names."""
    tokens = [each for each in rule if each.type not in ("whitespace", "comment")]
    first = tokens[0] if tokens else None
    addresses = getattr(first, "arguments", [first])
    address = next((t.value for t in addresses if t and t.type in ("url", "string")), "")
    css, media = imported(address) if address else "", []
    for token in tokens[1:]:
        name = getattr(token, "lower_name", None) or getattr(token, "lower_value", "")
        inner = tinycss2.serialize(getattr(token, "arguments", ()))
        if name == "layer":
            css = f"@layer {inner}{{{css}}}"
        elif name == "supports":
            css = f"@supports ({inner}){{{css}}}"
        else:
            media.append(token.serialize())
    return f"@media {' '.join(media)}{{{css}}}" if media else css
