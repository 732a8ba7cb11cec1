"""Finds the empty elements in a page's content that its scripts may fill."""

import re
from collections import Counter
from collections.abc import Collection

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.formats import decode
from watcher.content.html.shell import is_html, is_placeholder, may_build
from watcher.records import Source
from watcher.utils import digest

_LISTS = ("ul", "ol", "dl", "table", "tbody")
_BLOCKS = ("div", "section", "article", "aside")
_INLINE = ("p", "span", "li", "tr", "td", "em", "i", "b")
_UNSEEN = ("-comment", "script", "noscript", "template", "style", "br")
_OUTSIDE_CONTENT = ("nav", "header", "footer", "dialog", "button", "a", "pre", "code", "svg")
_ROLES_OUTSIDE_CONTENT = ("navigation", "banner", "contentinfo", "search", "dialog")
_SCRIPT = re.compile("<script", re.I | re.A)
_SPINNER = re.compile("load|spin", re.I)
_EDGE_OF_WORD = re.compile(r"\b")
_MOST_PLACEHOLDER_PARTS = 12
_MOST_NAMES = 500
_FILE_NAME = re.compile(r"(?:[^?]*/)?([a-z_]*)", re.I)


def empty_containers(source: Source) -> dict[str, str]:
    """By each container's name, its template: the same on pages that have the same scripts."""
    if not is_html(source) or not _SCRIPT.search(text := decode(source)[0]):
        return {}
    return containers_in(text, LexborHTMLParser(text))


def containers_in(text: str, tree: LexborHTMLParser) -> dict[str, str]:
    """The same, for a page that has been parsed already."""
    scripts = [node for node in tree.tags("script") if may_build((node.html or "").encode())]
    content = tree.css_first("main,[role=main]") or tree.body
    if not scripts or content is None:
        return {}
    code = " ".join(node.text() for node in scripts)
    files = sorted({_FILE_NAME.findall(node.attrs.sget("src"))[0] for node in scripts})
    nodes = content.css(f":is(:blank,{','.join(_BLOCKS + _LISTS)})")
    held = ((node, _placeholder(node)) for node in nodes)
    leaves = [(node, words) for node, words in held if words is not None and _is_in_content(node)]
    found = {}
    # Once for each name, since each is looked for in the whole page.
    for name, (node, placeholder) in list({_name(e[0]): e for e in leaves}.items())[:_MOST_NAMES]:
        own = node.attrs.sget("id")
        is_in_code = any(_is_named(each, code) for each in (own, *node.attrs.sget("class").split()))
        if is_in_code or node.tag in _LISTS or "-" in (node.tag or "") or _hooks(node):
            is_container = True
        elif node.tag in _BLOCKS:
            # A link's anchor is none, and nor is what a page repeats for its layout.
            is_alone = name != node.tag and text.count(f'"{node.attrs.sget("class")}"') <= 1
            is_container = f'#{own}"' not in text if own else is_alone
        else:
            is_container = False
        if is_container or placeholder:
            found[name] = digest(name, is_in_code, files)[:12]
    return found


def count_textless(source: Source, names: Collection[str]) -> Counter[str]:
    """How many elements of each name have nothing to read. A frame or a picture is nothing."""
    tree = LexborHTMLParser(decode(source)[0])
    tree.strip_tags(["script", "noscript", "style"])
    nodes = tree.css("body *")
    texts = ((name, node.text().strip()) for node in nodes if (name := _name(node)) in names)
    return Counter(name for name, text in texts if not text or is_placeholder(text))


def _placeholder(node: LexborNode) -> str | None:
    """The words that stand in for a container's content, if any. None if it is not empty."""
    if node.tag not in (*_BLOCKS, *_LISTS, *_INLINE) and "-" not in (node.tag or ""):
        return None
    text, waiting = "", [node]
    for _ in range(_MOST_PLACEHOLDER_PARTS):
        for child in waiting.pop().iter(include_text=True):
            if child.tag == "-text":
                text += child.text().strip()
                if text and not is_placeholder(text):
                    return None
            elif child.tag in _INLINE:
                waiting.append(child)
            elif child.tag not in _UNSEEN and not (
                child.tag == "img" and _SPINNER.search(child.attrs.sget("src"))
            ):
                return None
        if not waiting:
            return text
    return None


def _is_in_content(node: LexborNode | None) -> bool:
    while node and node.tag not in ("main", "body"):
        is_outside = (
            node.tag in _OUTSIDE_CONTENT or node.attrs.get("role") in _ROLES_OUTSIDE_CONTENT
        )
        if is_outside or node.attrs.get("aria-hidden") == "true":
            return False
        node = node.parent
    return True


def _name(node: LexborNode) -> str:
    """Without numbers, which differ between the pages of a template."""
    own = node.attrs.sget("id") or node.attrs.sget("class")
    return re.sub(r"\d+", "", " ".join(filter(None, [node.tag, own, *_hooks(node)])))


def _hooks(node: LexborNode) -> list[str]:
    """The attributes that are meant for scripts, such as `data-src` and `hx-get`."""
    return sorted(name for name in node.attributes if "-" in name and not name.startswith("aria-"))


def _is_named(name: str, code: str) -> bool:
    """In quotes, in a selector, or as the variable that a browser makes of an id."""
    at = code.find(name) if name else -1
    while at >= 0:
        after = code[at + len(name) : at + len(name) + 1]
        if at and code[at - 1] in "\"'#." and (after in ('"', "'") or after.isspace()):
            return True
        if after == "." and _EDGE_OF_WORD.match(code, at):
            return True
        at = code.find(name, at + 1)
    return False
