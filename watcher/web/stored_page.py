"""Shows a stored page, so that it runs nothing, loads nothing and can still be read."""

import re
from contextlib import suppress
from html import escape
from importlib.resources import files

from selectolax.lexbor import LexborHTMLParser, LexborNode
from werkzeug.wrappers import Response

from watcher.content import assets
from watcher.content.base_url import base_url
from watcher.content.html.parsing import check_nesting, with_shadow_roots
from watcher.errors import UnreadableError
from watcher.history.stored_files import StoredFiles
from watcher.records import Capture, Role
from watcher.web.inlining import Inliner

_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_ACTIVE = "script, link, base, meta, iframe:not([srcdoc]), frame, object, embed, template"
_MEDIA = 'video:not([poster^="data:"]), audio, canvas, source:not([srcset^="data:"])'
_FRAME_SIZE = re.compile(r"([\d.]*)\s*([*%]?)")
# These say something about the text, and need no other style to make sense.
_MEANINGFUL_STYLE = re.compile(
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
    """For a page without any of its files."""
    for node in tree.css("iframe"):
        node.decompose()
    _make_readable(tree, _holds_its_design(tree))


def as_it_was(files: StoredFiles, *, plain: bool) -> LexborHTMLParser:
    return _with_its_files(Inliner(files), (files.capture,), plain)


def _with_its_files(inliner: Inliner, path: tuple[Capture, ...], plain: bool) -> LexborHTMLParser:
    """`path` leads from the page to the frame that is meant."""
    capture, html = path[-1], inliner.files.html(path[-1])
    is_text = len(path) > 1 and "html" not in (capture.content_type or "html").lower()
    tree = parse(f"<pre>{escape(html)}</pre>" if is_text else html)
    base = base_url(tree.css("base"), capture.url)
    if frameset := tree.css_first("frameset"):
        tree = parse(f'<body style="margin:0;height:100vh;max-width:none">{_grid(frameset)}')
    assets.load_lazy(tree)
    for node in tree.css("iframe"):
        if "srcdoc" in node.attrs:
            del node.attrs["srcdoc"]
        frame = inliner.take(base, node.attrs.sget("data-src") or node.attrs.sget("src"))
        if frame and frame.role is Role.FRAME and (part := path[0].part(frame)) not in path:
            with suppress(UnreadableError):
                inner = _with_its_files(inliner, (*path, part), plain)
                for link in inner.css("a[href], area[href]"):
                    link.attrs["href"] = "about:srcdoc#"
                node.attrs["srcdoc"] = inliner.counted(inner.html or "")
    inliner.pictures(tree, base)
    has_sheets = not plain and inliner.has_sheets(tree, base)
    keeps_design = has_sheets or bool(frameset) or (not plain and _holds_its_design(tree))
    if has_sheets:
        inliner.styles(tree, base)
    _make_readable(tree, keeps_design)
    return tree


def _grid(node: LexborNode) -> str:
    """A `frame` cannot hold its page, as an `iframe` can."""
    if node.tag == "frame":
        source = escape(node.attrs.sget("src"))
        return (
            f'<div><iframe src="{source}" style="border:0;width:100%;height:100%"></iframe></div>'
        )

    def tracks(name: str) -> str:
        sizes = (_FRAME_SIZE.match(each.strip()) for each in node.attrs.sget(name).split(","))
        units = {"*": "fr", "%": "%", "": "px"}
        return " ".join(f"{s[1] or 1}{units[s[2] if s[1] else '*']}" for s in sizes if s)

    inner = "".join(_grid(each) for each in node.iter() if each.tag in ("frame", "frameset"))
    style = f"display:grid;height:100%;grid-template:{tracks('rows')}/{tracks('cols')}"
    return f'<div style="{style}">{inner}</div>'


def _holds_its_design(tree: LexborHTMLParser) -> bool:
    """Whether all the styles are inside the page. With only some of them, text may be hidden."""
    styles = [node.text() for node in tree.css("style")]
    is_whole = not tree.css_first('link[rel~="stylesheet" i], link[as="style"], script[src]')
    return bool(styles) and is_whole and not any("@import" in each for each in styles)


def _make_readable(tree: LexborHTMLParser, keeps_design: bool) -> None:
    _remove_active_content(tree)
    if not keeps_design:
        _remove_design(tree)
        _fold_menus(tree)
    sheet = tree.create_node("style")
    sheet.inner_html = (files("watcher.web") / "static/stored.css").read_text()
    if tree.head and tree.root:
        tree.head.insert_child(sheet)
        tree.root.attrs["data-design"] = "own" if keeps_design else "plain"


def _remove_active_content(tree: LexborHTMLParser) -> None:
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
        node.attrs["style"] = ";".join(_MEANINGFUL_STYLE.findall(node.attrs.sget("style")))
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
