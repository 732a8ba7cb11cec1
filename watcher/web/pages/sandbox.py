"""Serves a stored page so that it runs nothing and loads nothing."""

from __future__ import annotations

from selectolax.lexbor import LexborHTMLParser
from werkzeug.wrappers import Response

_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_ACTIVE = "script, link, base, meta, iframe, frame, object, embed, noscript, template"


def sandboxed(html: str) -> Response:
    """The policy is the guard. Tidying stops what it does not cover, such as `preconnect`."""
    tree = LexborHTMLParser(html)
    for node in reversed(tree.css(_ACTIVE)):
        node.decompose()
    for name in ("src", "srcset", "poster"):
        for node in tree.css(f'[{name}]:not([{name}^="data:"])'):
            del node.attrs[name]
    for node in tree.css("a[href], area[href]"):
        node.attrs["href"] = "#"
    headers = {"Content-Security-Policy": _POLICY, "X-DNS-Prefetch-Control": "off"}
    return Response(tree.html, headers=headers, mimetype="text/html")
