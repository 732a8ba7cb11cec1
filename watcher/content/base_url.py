"""The address against which a page's relative links are resolved."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from watcher.urls import resolve

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode


def base_url(nodes: Iterable["LexborNode"], url: str) -> str:
    """The first `<base href>` among the nodes, or else the page's own `url`."""
    href = next((n.attrs.sget("href") for n in nodes if n.tag == "base" and "href" in n.attrs), "")
    return resolve(url, href) or url
