"""Finds the empty elements in a page's content that its scripts may fill."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.formats import decode
from watcher.content.html.shell import is_html, is_placeholder, may_build
from watcher.records import Source
from watcher.utils import digest

_LISTS = ("ul", "ol", "dl", "table", "tbody")
_BLOCKS = ("div", "section", "article", "aside")
_INLINE = ("p", "span", "li", "tr", "td", "em", "i", "b")
_UNSEEN = ("-comment", "script", "noscript", "template", "style", "br")
_MAY_BE_EMPTY = frozenset((*_BLOCKS, *_LISTS, *_INLINE))
# Most elements are ruled out by a child, which the parser finds far sooner than `_placeholder`.
_CANDIDATES = f":is(:blank,{','.join(_BLOCKS + _LISTS)}):not(:has(> :is(div,a,dt,pre), > li > a))"
_OUTSIDE_CONTENT = ("nav", "header", "footer", "dialog", "button", "a", "pre", "code", "svg")
_ROLES_OUTSIDE_CONTENT = ("navigation", "banner", "contentinfo", "search", "dialog")
_SCRIPT = re.compile("<script", re.I | re.A)
_SPINNER = re.compile("load|spin", re.I)
_EDGE_OF_WORD = re.compile(r"\b")
_MOST_PLACEHOLDER_PARTS = 12
_MOST_NAMES = 500
_AFTER_A_WORD = re.compile("[^a-z_]", re.I)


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
    files = sorted({_file_name(node.attrs.sget("src")) for node in scripts})
    found = {}
    for name, node, placeholder in islice(_empty_elements(content), _MOST_NAMES):
        own = node.attrs.sget("id")
        is_in_code = any(_is_named(each, code) for each in (own, *node.attrs.sget("class").split()))
        if is_in_code or node.tag in _LISTS or "-" in (node.tag or "") or _hooks(node.attributes):
            is_container = True
        elif node.tag in _BLOCKS and own:
            is_container = f'#{own}"' not in text  # A link's anchor is none.
        elif node.tag in _BLOCKS and name != node.tag:
            # Nor is what a page repeats for its layout.
            is_container = text.count(f'"{node.attrs.sget("class")}"') <= 1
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


def _empty_elements(content: LexborNode) -> Iterator[tuple[str, LexborNode, str]]:
    """The last of each name, with its placeholder. A page may have thousands that are alike."""
    by_name = defaultdict(list)
    for node in content.css(_CANDIDATES):
        if (words := _placeholder(node)) is not None:
            by_name[_name(node)].append((node, words))
    for name, alike in by_name.items():
        if last := next((each for each in reversed(alike) if _is_in_content(each[0])), None):
            yield name, *last


def _file_name(address: str) -> str:
    """Its first word, without a version or a hash."""
    return _AFTER_A_WORD.split(address.partition("?")[0].rpartition("/")[2], maxsplit=1)[0]


def _placeholder(node: LexborNode) -> str | None:
    """The words that stand in for a container's content, if any. None if it is not empty."""
    if node.tag not in _MAY_BE_EMPTY and "-" not in (node.tag or ""):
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
    attributes = node.attributes
    return _name_from(node.tag, attributes.get("id") or attributes.get("class"), *attributes)


@lru_cache(maxsize=1024)
def _name_from(tag: str | None, own: str | None, *attributes: str) -> str:
    """Without numbers, which differ between the pages of a template."""
    return re.sub(r"\d+", "", " ".join(filter(None, [tag, own, *_hooks(attributes)])))


def _hooks(attributes: Iterable[str]) -> list[str]:
    """The attributes that are meant for scripts, such as `data-src` and `hx-get`."""
    return sorted(name for name in attributes if "-" in name and not name.startswith("aria-"))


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
