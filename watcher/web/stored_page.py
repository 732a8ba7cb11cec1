"""Shows a stored page, so that it runs nothing, loads nothing and can still be read."""

import re
from importlib.resources import files

from selectolax.lexbor import LexborHTMLParser, LexborNode
from werkzeug.wrappers import Response

from watcher.content.html.parsing import check_nesting, with_shadow_roots

_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_ACTIVE = "script, link, base, meta, iframe, frame, object, embed, template"
_MEDIA = "video, audio, canvas, source"
# These say something about the text, and need no other style to make sense.
_TELLING_STYLE = re.compile(
    r"(?<![\w-])(?:display\s*:\s*none|(?:text-decoration(?:-line)?|font-weight|font-style"
    r"|white-space)\s*:[\w -]+)",
    re.I,
)
_MENU_LINKS = 6
_MENUS = "nav, header, [role=navigation], ul:is([class*=nav], [class*=menu], [id*=nav], [id*=menu])"
# A shorter `noscript` only asks for JavaScript. A longer one may be all the text there is.
_LONGEST_NOSCRIPT_NOTICE = 300


def parse(html: str) -> LexborHTMLParser:
    """Raises UnreadableError for a page that is nested too deep."""
    check_nesting(html)
    return LexborHTMLParser(with_shadow_roots(html))


def sandboxed(tree: LexborHTMLParser, *, same_origin: bool = False) -> Response:
    """With `same_origin`, the app's scripts can read the page. Its own still cannot run."""
    policy = f"sandbox{' allow-same-origin' * same_origin}; {_POLICY}"
    headers = {"Content-Security-Policy": policy, "X-DNS-Prefetch-Control": "off"}
    return Response(tree.html, headers=headers, mimetype="text/html")


def make_readable(tree: LexborHTMLParser) -> None:
    """A page keeps its own design only if all of that is in the page. Half a design hides text."""
    styles = [node.text() for node in tree.css("style")]
    is_whole = not tree.css_first('link[rel~="stylesheet" i], link[as="style"], script[src]')
    keeps_design = bool(styles) and is_whole and not any("@import" in each for each in styles)
    _disarm(tree)
    if not keeps_design:
        _remove_design(tree)
        _fold_menus(tree)
    sheet = tree.create_node("style")
    sheet.inner_html = (files("watcher.web") / "static/stored.css").read_text()
    if tree.head and tree.root:
        tree.head.insert_child(sheet)
        tree.root.attrs["data-design"] = "own" if keeps_design else "plain"


def _disarm(tree: LexborHTMLParser) -> None:
    """The Content-Security-Policy is the guard. This stops the rest, such as `preconnect`."""
    for node in reversed(tree.css(f"{_ACTIVE}, {_MEDIA}")):
        node.decompose()
    for node in reversed(tree.css("noscript")):
        if len(node.text(strip=True)) <= _LONGEST_NOSCRIPT_NOTICE:
            node.decompose()
    for name in ("src", "srcset", "poster", "background"):
        for node in tree.css(f'[{name}]:not([{name}^="data:"])'):
            del node.attrs[name]
    for node in reversed(tree.css("svg use, svg image")):
        if not re.search(r'href="(?:#|data:)', node.html or ""):
            node.decompose()
    for node in tree.css("a[href], area[href]"):
        node.attrs["href"] = "#"


def _remove_design(tree: LexborHTMLParser) -> None:
    for node in tree.css("style"):
        node.decompose()
    for node in tree.css("[style]"):
        node.attrs["style"] = ";".join(_TELLING_STYLE.findall(node.attrs.sget("style")))
    # A script would have shown what is hidden around the content.
    around = _start(tree)
    while around:
        for name in {"style", "hidden"}.intersection(around.attrs.keys()):
            del around.attrs[name]
        around = around.parent if around.tag != "html" else None


def _start(tree: LexborHTMLParser) -> LexborNode | None:
    """Where the content begins."""
    main = ":is(main, [role=main])"
    for selector in (f"{main} h1", main, "h1:not(header *, nav *)", "h1", "h2:not(nav *)"):
        if node := next((each for each in tree.css(selector) if each.text(strip=True)), None):
            return node
    return None


def _fold_menus(tree: LexborHTMLParser) -> None:
    """Without its styles, a menu is several screens long."""
    candidates, around_content, node = tree.css(_MENUS), set(), _start(tree)
    while node and node.tag != "body":
        around_content.add(node.mem_id)
        sibling = node.prev
        while sibling:
            candidates += [sibling] if sibling.is_element_node else []
            sibling = sibling.prev
        node = node.parent
    for menu in candidates:
        if menu.mem_id not in around_content and _is_menu(menu):
            menu.attrs["data-menu"] = ""


def _is_menu(node: LexborNode) -> bool:
    links = node.css("a, button, option")
    linked = sum(len(link.text(strip=True)) for link in links)
    is_mostly_links = linked * 3 > len(node.text(strip=True))
    return len(links) >= _MENU_LINKS and is_mostly_links
