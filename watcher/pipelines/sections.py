from dataclasses import replace

from watcher.items import PageItem
from watcher.records import outline_of


class SectionsPipeline:
    """Outlines a page: its title and H1, its links, and a hash of its sections' text."""

    def process_item(self, item: PageItem) -> PageItem:
        if item.parsed and item.result and item.result.capture:
            item.result = replace(item.result, outline=outline_of(item.parsed))
        if item.result and (outline := item.result.outline):
            item.title, item.h1, item.meta_description = (
                outline.title,
                outline.h1,
                outline.description,
            )
            item.content_hash = outline.content_hash
        return item
