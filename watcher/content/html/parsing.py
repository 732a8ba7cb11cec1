"""Reads an HTML page: its fields, its links and every visible block."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content.base_url import base_url
from watcher.content.facts.ignoring import without_ignored
from watcher.content.facts.signs import has_fact_elements, may_have_facts
from watcher.content.html.attaching import attach_classes, attach_to_labels
from watcher.content.html.inline import (
    HREF,
    PIXEL,
    UP_TO_HREF,
    Addresses,
    attributes_of,
    escape,
    hides,
    picture_of,
    rename_hidden_spans,
    spell_out_appearance,
    unescape,
)
from watcher.content.html.layout import Layout, OnParse, find_cards, find_numbered
from watcher.content.html.scripted_links import looks_like_action, scripted_links
from watcher.content.html.selecting import SelectorMarks, Selectors, without_marks
from watcher.content.html.shell import may_build
from watcher.content.html.splitting import Splitter
from watcher.content.html.states import rename_empty_spans
from watcher.content.indexing import SEARCH_ROBOTS, says_noindex
from watcher.errors import UnreadableError
from watcher.file_types import is_document, is_download
from watcher.records import Document, Embed, Format, Role
from watcher.urls import route_of

_UNSEEN = "head,script,style,template,title,desc,defs,symbol,path,noembed,noframes,datalist"
# Each name is tried on each element, so ruling out the commonest first halves the search.
_OF_INTEREST = (
    f":not(span,a,p,li,code,div):is({_UNSEEN},meta,link,base,input,noscript,iframe,xmp,plaintext)"
)
_UNSEEN_TAGS = frozenset(_UNSEEN.split(","))
# Highlighted code is mostly plain spans, and every later step is quicker without them.
_SPAN_OR_COMMENT = re.compile(r'<(?:/span>|span(?: class="[a-z0-9]{1,4}")?>|!--.*?-->)', re.S)
# Style sheets set these apart, and an age or a date must not run into the word before it.
_TOUCHING_NOTE = re.compile(r"</(?:a|small|time)>(?=<(?:span|small|time)\b[^>]*+>\w)")
_FOLLOWED = re.compile(
    rf'<(?:a(?:rea)?{UP_TO_HREF}|embed (?:[^>]*? )?src=|object (?:[^>]*? )?data=)"([^"#]+)'
)
_ROUTE_SIGN = re.compile("#[/!]")
_FRAME = re.compile(r"<i?frame [^>]*>")
_MOST_NESTED_FRAMES = 3
_OPENING_BUTTON = re.compile(
    r'(<button[^>]* data-opens="([^"]*)"[^>]*>)((?:[^<]++|<(?!/button>))*+)'
)
_ENCODED_EMAIL_LINK = re.compile(r'"[^"<>]*/cdn-cgi/l/email-protection#([0-9a-f]+)"')
_SHADOW_ROOT = re.compile(r"<template\s(?:[^<>]*?\s)?shadowroot(?:mode)?\s*=[^<>]*+>", re.I)
# A browser that runs scripts skips this frame. The parser would put the rest of the page in it.
_FRAME_LEFT_OPEN = re.compile(r"<iframe\s[^<>]*+>(?=\s*+</noscript>)")
MAX_NESTING = 5000
# With fewer elements than this, even the worst nesting is parsed in under a second.
_FEW_ELEMENTS = 20_000
_CHUNK = 2048
_LEAVES = "a|area|br|col|hr|img|input|link|meta|path|wbr"
_NAMED_TAG = re.compile(rf"<(/?+)(?!(?:{_LEAVES})(?![^\s/<>]))([a-z][^\s/<>]*)")
_CLOSED_BY_SAME_TAG = frozenset(("p", "li", "dd", "dt", "option", "tr", "td", "th"))
_OPENS_A_SCOPE = frozenset(("table", "ul", "ol", "dl"))


def read_html(
    served: str,
    url: str,
    selectors: Selectors,
    encoding: str = "utf-8",
    on_parse: OnParse | None = None,
) -> Layout:
    check_nesting(served)
    text = _FRAME_LEFT_OPEN.sub(r"\g<0></iframe>", with_shadow_roots(served))
    html = without_marks(text) if selectors else text
    tree = LexborHTMLParser(html)
    if on_parse and html == served:
        on_parse(served, tree)
    nodes = tree.css(_OF_INTEREST)
    addresses = Addresses(base_url(nodes, url), encoding)
    fields = _read_fields(nodes, addresses)
    has_encoded_email = "email-protection" in text or "data-cfemail" in text
    if has_encoded_email:
        for node in tree.css("[data-cfemail]"):
            node.inner_html = escape(_decode_email(node.attrs.sget("data-cfemail")))
    marks = SelectorMarks(tree, selectors) if selectors else None
    if has_fact_elements(tree) and may_have_facts(text):
        from watcher.content.facts.reading import with_facts_read

        fields = with_facts_read(text, tree, url, addresses, fields, marks)
    if "srcdoc" in text:
        nodes += _show_inline_frames(nodes, _MOST_NESTED_FRAMES)
    scripted = scripted_links(tree)
    while nodes:
        _drop_unseen(nodes.pop())  # children before their parents
    html = tree.html or ""
    del tree  # It takes three times the room of the page.
    html = rename_hidden_spans(spell_out_appearance(_TOUCHING_NOTE.sub(r"\g<0> ", html)))
    html = _SPAN_OR_COMMENT.sub("", rename_empty_spans(html))
    if " data-opens=" in html:
        html = _OPENING_BUTTON.sub(r'\1<a href="\2">\3</a>', html)
    if has_encoded_email:
        html = _ENCODED_EMAIL_LINK.sub(lambda m: f'"mailto:{escape(_decode_email(m[1]))}"', html)

    pages = (addresses.page(unescape(href)) for href in dict.fromkeys(_FOLLOWED.findall(html)))
    embeds, framed_pages = _frames(html, addresses) if "frame " in html else ((), [])
    opened = [*map(addresses.page, scripted), *_routes(html, scripted, addresses)]
    links = tuple(
        dict.fromkeys(p for p in (*pages, *framed_pages, *opened) if p and "/cdn-cgi/" not in p)
    )
    splitter = Splitter(addresses, marks)
    splitter.split(html)
    attach_to_labels(splitter.blocks, splitter.regions, splitter.wordless)
    attach_classes(splitter.blocks, splitter.regions)
    regions = [r for r in splitter.regions if r.end > r.start or r.tag == "form"]
    fields = replace(
        fields,
        links=links,
        embeds=embeds,
        cards=find_cards(regions),
        numbered=find_numbered(regions),
    )
    if marks:
        fields = replace(fields, facts=without_ignored(fields.facts, splitter.blocks))
    return Layout(fields, splitter.blocks, url, regions, splitter.link_lengths)


def _routes(html: str, scripted: list[str], addresses: Addresses) -> Iterator[str]:
    """Such as `#/fees`. The browser would run one that acts, and one that is an id is an anchor."""
    linked = map(unescape, HREF.findall(html)) if _ROUTE_SIGN.search(html) else ()
    for href in dict.fromkeys((*linked, *scripted)):
        route = route_of(href)
        is_view = route and not looks_like_action(route) and f' id="{route[1:]}"' not in html
        if is_view and (page := addresses.page(href)):
            yield page + route


def _show_inline_frames(nodes: list[LexborNode], depth: int) -> list[LexborNode]:
    """Puts each `srcdoc` before its frame. Returns the nodes of interest that this adds."""
    added: list[LexborNode] = []
    for frame in (node for node in nodes if node.tag == "iframe" and depth):
        html, attributes = frame.attrs.sget("srcdoc"), frame.attributes
        tag = "".join(f' {k}="{escape(v or "")}"' for k, v in attributes.items() if k != "srcdoc")
        if html and not (PIXEL.search(tag) or hides(tag)):
            check_nesting(html)
            # With the frame's names, so that the rules know an advertisement.
            frame.insert_before(LexborHTMLParser(f"<div{tag}></div>").css("div")[0])
            box = frame.prev
            assert box
            box.inner_html = without_marks(html)
            inner = box.css(_OF_INTEREST)
            added += inner + _show_inline_frames(inner, depth - 1)
    return added


def _frames(html: str, addresses: Addresses) -> tuple[tuple[Embed, ...], list[str]]:
    """The frames that are part of the page. A hidden one, or a file in one, is a link instead."""
    embeds, links = {}, []
    for tag in _FRAME.findall(html):
        shown, source = picture_of(tag, addresses), attributes_of(tag).get("src")
        url = shown[0] if shown else source and addresses.page(source)
        if url and shown and not (is_document(url) or is_download(url) or "/cdn-cgi/" in url):
            embeds[url] = Embed(Role.FRAME, url)
        elif url:
            links.append(url)
    return tuple(embeds.values()), links


def with_shadow_roots(text: str) -> str:
    """Puts each declarative shadow root in its host. The parser ignores the end tag left over."""
    return _SHADOW_ROOT.sub("", text)


def _read_fields(nodes: list[LexborNode], addresses: Addresses) -> Document:
    title = description = canonical = ""
    needs_browser = has_password_field = False
    noindex, hreflang = False, []
    for node in reversed(nodes):  # so that the first of each kind wins
        tag, attribute = node.tag, node.attrs.sget
        if tag in ("script", "noscript"):
            needs_browser = needs_browser or may_build((node.html or "").encode(errors="replace"))
        elif tag == "input":
            has_password_field |= attribute("type").lower() == "password"
        elif tag == "title" and not _is_in_svg(node):
            title = node.text()
        elif tag == "link" and "canonical" in attribute("rel").lower().split():
            canonical = attribute("href")
        elif tag == "link" and (language := attribute("hreflang").strip().lower()):
            if "alternate" in attribute("rel").lower().split() and (href := attribute("href")):
                hreflang.append((language, addresses.page(href)))
        elif tag == "meta" and attribute("http-equiv").lower() == "refresh":
            needs_browser = True
        elif tag == "meta" and attribute("name").lower() == "description":
            description = attribute("content")
        elif tag == "meta" and attribute("name").lower() in SEARCH_ROBOTS:
            noindex = noindex or says_noindex(attribute("content"))
    return Document(
        format=Format.HTML,
        title=" ".join(title.split()),
        description=" ".join(description.split()),
        noindex=noindex,
        hreflang=tuple((language, url) for language, url in hreflang if url),
        canonical=addresses.page(canonical) if canonical else None,
        has_password_field=has_password_field,
        needs_browser=needs_browser,
    )


def _is_in_svg(node: LexborNode) -> bool:
    parent = node.parent
    while parent and parent.tag != "svg":
        parent = parent.parent
    return parent is not None


def _drop_unseen(node: LexborNode) -> None:
    """Also leaves no raw text, whose brackets the serialiser would not escape."""
    tag = node.tag
    if tag == "title" and (drawing := node.parent) and drawing.tag == "svg":
        drawing.attrs["title"] = node.text()
    if tag in _UNSEEN_TAGS:
        node.decompose()
    elif tag == "iframe":
        for child in list(node.iter(include_text=True)):
            child.decompose()
    elif tag in ("xmp", "plaintext"):
        node.replace_with(node.text())


def _decode_email(encoded: str) -> str:
    """Cloudflare hides an e-mail address by XOR with its first byte, new at each fetch."""
    try:
        key, *rest = bytes.fromhex(encoded)
    except ValueError:
        return ""
    return bytes(byte ^ key for byte in rest).decode(errors="replace")


def check_nesting(html: str) -> None:
    if _may_be_too_deep(html) and _is_too_deep(html):
        raise UnreadableError(f"nested more than {MAX_NESTING:,} elements deep")


def _may_be_too_deep(html: str) -> bool:
    """Counts brackets, which is quick, and clears nearly every page."""
    brackets = html.count("<")
    if brackets <= MAX_NESTING:
        return False
    elements = brackets - html.count("</")
    if elements <= MAX_NESTING or elements > _FEW_ELEMENTS:
        return elements > MAX_NESTING
    chunks = (html[start : start + _CHUNK] for start in range(0, len(html), _CHUNK))
    depths = list(accumulate((c.count("<") - 2 * c.count("</") for c in chunks), initial=0))
    return max(depths) - min(depths) > MAX_NESTING - _CHUNK


def _is_too_deep(html: str) -> bool:
    """Follows the open elements, since old pages leave a `<font>` open in each of many cells."""
    stack: list[str] = []
    open_now: defaultdict[str, int] = defaultdict(int)
    for match in _NAMED_TAG.finditer(html.lower()):
        closing, name = match.groups()
        if open_now[name] and (closing or _closes_same_tag(name, stack)):
            while (top := stack.pop()) != name:
                open_now[top] -= 1
            open_now[name] -= 1
        if not closing:
            stack.append(name)
            open_now[name] += 1
            if len(stack) > MAX_NESTING:
                return True
    return False


def _closes_same_tag(name: str, stack: list[str]) -> bool:
    """Whether the tag closes an earlier one, as `<td>` does within one table."""
    if name not in _CLOSED_BY_SAME_TAG:
        return False
    ends = (above for above in reversed(stack) if above == name or above in _OPENS_A_SCOPE)
    return next(ends) == name
