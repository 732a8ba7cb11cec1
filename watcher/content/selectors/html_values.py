"""Selects in an HTML page, and reads the text or the markup of what was selected."""

import html
import re
from collections.abc import Iterator, Mapping

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.html.classes import HEX, LONGEST_NAME, stable_classes
from watcher.content.html.contains import select_nodes
from watcher.content.html.inline import escape
from watcher.content.html.parsing import check_nesting, read_html, with_shadow_roots
from watcher.content.html.selecting import Selectors
from watcher.content.html.states import NO_WORDS
from watcher.content.selectors.selection import Selection

_RAW_TEXT = frozenset(("script", "style", "textarea", "pre"))
_TABLE_PARTS = frozenset(("td", "th", "tr", "tbody", "thead", "tfoot", "caption"))

_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
INLINE = re.compile(
    "a|abbr|b|bd[io]|big|button|cite|code|data|del|dfn|em|font|i|img|input|ins|kbd|label|mark|q|s"
    "|samp|small|span|strike|strong|su[bp]|time|tt|u|var|wbr"
)
# The parser leaves no NUL in a page, so these cannot be mistaken for its text.
_LINE = "\0|"
_TRIM = "\0-"
_GENERATED_ATTRIBUTE = re.compile(
    r"nonce|data-v-[0-9a-f]{6,}|_ng(?:content|host)-.*|data-astro-cid-.*|data-react(?:id|-checksum)"
    r"|data-(?:emotion|styled)(?:-.*)?"
)
_GENERATED_ID = re.compile(
    r".*(?:[:«_][rR]_?[0-9a-zA-Z]{1,8}[:»_](?![a-z]))[\w-]*"
    r"|(?:ember|ext-(?:gen|comp|element)|mui|radix|react-aria|react-select|headlessui|downshift"
    r"|rc[-_]\w+?|ui-id|yui|mat-[a-z-]+|cdk-[a-z-]+|el-id|gwt-uid|j_idt?|__BVID__|uid)"
    r"(?:[-_][a-z-]*)?\d.*"
    rf"|(?:.*[-_:])?{HEX}{{8,}}(?:[-_].*)?|.*[0-9a-f]{{8}}(?:-[0-9a-f]{{4}}){{3}}-.*|\D*1\d{{9,}}"
)
_ID_ATTRIBUTE = re.compile(
    "id|for|form|list|headers|popovertarget"
    "|aria-(?:labelledby|describedby|controls|owns|activedescendant|details|errormessage)"
)


def html_matches(text: str, url: str, selection: Selection) -> Iterator[str]:
    for match in _matches(text, selection):
        if isinstance(match, str):
            yield match
        else:
            yield normal_markup(match) if selection.extract_as == "html" else _text(match, url)


def html_fragment(text: str, selection: Selection) -> str:
    """The selected elements as a page of their own."""
    nodes = (match for match in _matches(text, selection) if not isinstance(match, str))
    # A block needs words, and an icon or a checkbox that was itself selected has none.
    return "".join(
        f"<div>{_markup(node)}{'' if node.text(strip=True) else NO_WORDS}</div>" for node in nodes
    )


def _matches(text: str, selection: Selection) -> list[LexborNode | str]:
    check_nesting(text)
    tree = LexborHTMLParser(with_shadow_roots(text))
    matches = _find(tree, selection)
    return _without_ignored(tree, matches, selection) if selection.ignored else matches


def _find(tree: LexborHTMLParser, selection: Selection) -> list[LexborNode | str]:
    selector = selection.selector or "html"
    if selection.selector_type == "xpath" and tree.root:
        from watcher.content.selectors.xpath import browser_matches

        return list(browser_matches(tree.root, selector))
    # lexbor gives an element once for each selector in a list that it matches.
    return list({node.mem_id: node for node in select_nodes(tree, selector)}.values())


def _without_ignored(
    tree: LexborHTMLParser, matches: list[LexborNode | str], selection: Selection
) -> list[LexborNode | str]:
    """Elements are found first, so that taking some out moves no `:nth-child`."""
    ignored = {node.mem_id: node for each in selection.ignored for node in select_nodes(tree, each)}
    for node in ignored.values():
        if node.tag != "html":
            node.decompose(recursive=False)
    if any(isinstance(match, str) for match in matches):
        return _find(tree, selection) or matches
    attached = {node.mem_id for node in tree.css("*")}
    return [x for x in matches if isinstance(x, str) or x.mem_id in attached] or matches


def _text(node: LexborNode, url: str) -> str:
    """What a visitor sees of it. A script or a title that was itself selected gives its text."""
    child = node.first_child
    is_plain = child is not None and child.is_text_node and child.next is None
    if is_plain and "data-cfemail" not in node.attrs:
        is_raw = node.tag in _RAW_TEXT or _is_code(node)
        return node.text().rstrip().lstrip("\n") if is_raw else " ".join(node.text().split())
    blocks = read_html(_markup(node), url, Selectors()).blocks
    return "\n".join(block.text for block in blocks if block.text)


def _is_code(node: LexborNode) -> bool:
    return node.tag == "code" and node.parent is not None and node.parent.tag == "pre"


def _markup(node: LexborNode) -> str:
    """Within the element that it needs around it, to be read as it was on its page."""
    if node.tag in _TABLE_PARTS:
        return f"<table>{node.html}</table>"
    return f"<pre>{node.html}</pre>" if _is_code(node) else node.html or ""


def normal_markup(root: LexborNode) -> str:
    """An element's markup in one spelling, without the names that a build generated.

    Each block-level element starts a line, so that a difference is a few lines.
    """
    text = " ".join("".join(_pieces(root)).split())
    text = re.sub(f" ?(?:{_TRIM} ?)+", "", text)
    return "\n".join(filter(None, (line.strip() for line in text.split(_LINE))))


def _pieces(root: LexborNode) -> Iterator[str]:
    waiting: list[LexborNode | str] = [root]
    while waiting:
        node = waiting.pop()
        if isinstance(node, str):
            yield node
        elif node.is_text_node:
            yield html.escape(node.text_content or "", quote=False)
        elif node.is_element_node and (node is root or node.tag not in ("script", "style")):
            tag = node.tag or ""
            attributes = _stable_attributes(node.attributes)
            written = "".join(f' {name}="{escape(value)}"' for name, value in attributes)
            opening, closing = f"<{tag}{written}>", "" if _VOID.fullmatch(tag) else f"</{tag}>"
            if not INLINE.fullmatch(tag):
                opening, closing = f"{_LINE}{opening}{_TRIM}", f"{_TRIM}{closing}{_LINE}"
            yield opening
            waiting.append(closing)
            waiting.extend(reversed(list(node.iter(include_text=True))))


def _stable_attributes(attributes: Mapping[str, str | None]) -> list[tuple[str, str]]:
    """Sorted by name, and without what would differ after a rebuild."""
    stable = []
    for name in sorted(attributes):
        value = attributes[name] or ""
        if name == "class":
            value = " ".join(stable_classes(value.split()))
        elif _ID_ATTRIBUTE.fullmatch(name):
            value = " ".join(word for word in value.split() if not is_generated_id(word))
        was_emptied = not value and (name == "class" or _ID_ATTRIBUTE.fullmatch(name))
        if not was_emptied and not _GENERATED_ATTRIBUTE.fullmatch(name):
            stable.append((name, value))
    return stable


def is_generated_id(word: str) -> bool:
    return len(word) <= LONGEST_NAME and _GENERATED_ID.fullmatch(word) is not None
