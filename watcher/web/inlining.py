"""Puts a version's styles and pictures inside its page.

The frame that shows it is sandboxed and sends no cookies, so it could not ask the app for them.
"""

import re
from base64 import b64encode
from contextlib import suppress
from typing import AnyStr

from selectolax.lexbor import LexborHTMLParser, LexborNode

from watcher.content import assets
from watcher.content.css import rewritten
from watcher.content.formats import decode
from watcher.content.html.parsing import check_nesting
from watcher.errors import UnreadableError
from watcher.history.stored_files import StoredFiles
from watcher.records import Resource, Source
from watcher.urls import resolve

# A file counts each time that it is used.
MAX_BYTES = 64 * 2**20
MAX_USES = 20_000
_NOTHING = "data:,"
_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")
_OPENS_A_TAG = re.compile(r"<(?=[/!a-z])(?!(?:width|height)\b)", re.I)


class Inliner:
    def __init__(self, files: StoredFiles) -> None:
        self.files = files
        self._bytes = self._uses = 0

    def take(self, base: str, address: str) -> Resource | None:
        """What was kept of the address, while the page has room for it."""
        self._uses += 1
        has_room = self._bytes < MAX_BYTES and self._uses <= MAX_USES
        return self.files.find(resolve(base, address)) if has_room and address else None

    def counted(self, content: AnyStr) -> AnyStr:
        self._bytes += len(content)
        return content

    def _body(self, resource: Resource) -> bytes:
        return self.counted(self.files.body(resource))

    def pictures(self, tree: LexborHTMLParser, base: str) -> None:
        for node in tree.css(assets.PICTURES):
            self._attribute(node, "src", base)
            # One size is enough, and keeps the layout.
            sizes = ((self._data(base, address), size) for address, size in assets.candidates(node))
            if largest := next((f"{data} {size}" for data, size in sizes if data), None):
                node.attrs["srcset"] = largest
        for name, selector in assets.PICTURE_ATTRIBUTES.items():
            for node in tree.css(selector):
                self._attribute(node, name, base)
        for node in tree.css("svg image"):
            if data := self._data(base, assets.svg_link(node)):
                node.attrs["href"] = data

    def has_sheets(self, tree: LexborHTMLParser, base: str) -> bool:
        """Whether the assets were kept, with at least half of the page's style sheets."""
        urls = [resolve(base, node.attrs.sget("href")) for node in tree.css(assets.SHEETS)]
        kept = sum(self.files.find(url) is not None for url in urls)
        return self.files.assets_at is not None and kept * 2 >= len(urls)

    def styles(self, tree: LexborHTMLParser, base: str) -> None:
        for node in tree.css("[style]"):
            node.attrs["style"] = self._css(node.attrs.sget("style"), base)
        for node in tree.css("style"):
            if (css := self._css(node.text(), base)) != node.text():
                node.inner_html = _OPENS_A_TAG.sub(r"\\3c ", css)
        for link in tree.css(assets.SHEETS):
            # A preload counts only if a script turns it into a sheet. Scripts also switch `media`.
            is_scripted = "onload" in link.attrs
            if is_scripted or "stylesheet" in link.attrs.sget("rel").lower():
                style = tree.create_node("style")
                css = self._sheet(base, link.attrs.sget("href"))
                style.inner_html = _OPENS_A_TAG.sub(r"\\3c ", css)
                style.attrs["media"] = "all" if is_scripted else link.attrs.sget("media")
                link.insert_before(style)
        self._sprites(tree, base)

    def _sprites(self, tree: LexborHTMLParser, base: str) -> None:
        """A browser lets `use` point into the page, but not into a `data:` address."""
        added: set[Resource] = set()
        for node in tree.css("svg use"):
            address, _, name = assets.svg_link(node).partition("#")
            if not (tree.body and (sprite := self.take(base, address))):
                continue
            node.attrs["href"] = f"#{name}"
            if sprite not in added:
                added.add(sprite)
                with suppress(UnreadableError):
                    check_nesting(svg := self._body(sprite).decode(errors="replace"))
                    holder = tree.create_node("div")
                    holder.inner_html = svg
                    holder.attrs["style"] = "position:absolute;width:0;height:0;overflow:hidden"
                    tree.body.insert_child(holder)

    def _attribute(self, node: LexborNode, name: str, base: str) -> None:
        if data := self._data(base, node.attrs.sget(name)):
            node.attrs[name] = data

    def _data(self, base: str, address: str) -> str | None:
        if address.startswith("data:"):
            return address
        address, mark, fragment = address.partition("#")
        if not (resource := self.take(base, address)):
            return None
        media_type = _MEDIA_TYPE.match(resource.content_type)
        encoded = b64encode(self._body(resource)).decode()
        return f"data:{media_type[0] if media_type else ''};base64,{encoded}{mark}{fragment}"

    def _css(self, css: str, base: str, within: tuple[Resource, ...] = ()) -> str:
        def new_address(address: str) -> str:
            return address if address.startswith("#") else self._data(base, address) or _NOTHING

        return rewritten(css, new_address, lambda address: self._sheet(base, address, within))

    def _sheet(self, base: str, address: str, within: tuple[Resource, ...] = ()) -> str:
        sheet = self.take(base, address)
        if sheet is None or sheet in within:
            return ""
        css = decode(Source(self._body(sheet), sheet.final_url, sheet.content_type))[0]
        return self._css(css, sheet.final_url, (*within, sheet))
