"""Selects in an HTML page, and reads the text of what was selected."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.html.parsing import check_nesting, read_html
from watcher.content.html.selecting import Selectors
from watcher.content.selectors.markup import normal_markup
from watcher.content.selectors.selection import Selection

_RAW_TEXT = frozenset(("script", "style", "textarea", "pre"))
_TABLE_PARTS = frozenset(("tr", "tbody", "thead", "tfoot", "caption"))


def html_matches(text: str, url: str, selection: Selection) -> Iterator[str]:
    check_nesting(text)
    tree = LexborHTMLParser(text)
    matches = _find(tree, selection)
    if selection.ignored:
        matches = _without_ignored(tree, matches, selection)
    for match in matches:
        if isinstance(match, str):
            yield match
        else:
            yield normal_markup(match) if selection.extract_as == "html" else _text(match, url)


def _find(tree: LexborHTMLParser, selection: Selection) -> list[LexborNode | str]:
    selector = selection.selector or "html"
    if selection.selector_type == "xpath" and tree.root:
        from watcher.content.selectors.xpath import browser_matches

        return list(browser_matches(tree.root, selector))
    # lexbor gives an element once for each selector in a list that it matches.
    return list({node.mem_id: node for node in tree.css(selector)}.values())


def _without_ignored(
    tree: LexborHTMLParser, matches: list[LexborNode | str], selection: Selection
) -> list[LexborNode | str]:
    """Elements are found first, so that taking some out moves no `:nth-child`."""
    ignored = {node.mem_id: node for each in selection.ignored for node in tree.css(each)}
    for node in ignored.values():
        if node.tag != "html":
            node.decompose(recursive=False)
    if any(isinstance(match, str) for match in matches):
        return _find(tree, selection) or matches
    attached = {node.mem_id for node in tree.css("*")}
    return [x for x in matches if isinstance(x, str) or x.mem_id in attached] or matches


def _text(node: LexborNode, url: str) -> str:
    """What a visitor sees of it. A script or a title that was itself selected gives its text."""
    tag, child = node.tag, node.first_child
    is_plain = child is not None and child.is_text_node and child.next is None
    is_code = tag in _RAW_TEXT or (tag == "code" and node.parent and node.parent.tag == "pre")
    if is_plain and "data-cfemail" not in node.attrs:
        return node.text().rstrip().lstrip("\n") if is_code else " ".join(node.text().split())
    markup = node.html or ""
    if tag in _TABLE_PARTS:
        markup = f"<table>{markup}</table>"
    elif is_code and tag == "code":
        markup = f"<pre>{markup}</pre>"
    blocks = read_html(markup, url, Selectors()).blocks
    return "\n".join(block.text for block in blocks if block.text)
