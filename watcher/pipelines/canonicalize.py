from __future__ import annotations

from watcher.items import PageItem
from watcher.urls import page_key


class CanonicalizePipeline:
    """Gives the item the identity of the address at which its fetch ended.

    Whether a page merges into its `rel=canonical` takes both pages' content, so that waits for
    the close of the run.
    """

    def process_item(self, item: PageItem) -> PageItem:
        item.key = page_key(item.look.url)
        return item
