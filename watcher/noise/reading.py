"""From what was fetched to a Document with its chrome labelled."""

from __future__ import annotations

from watcher.content.formats import extract
from watcher.noise.chrome import label_chrome
from watcher.noise.rules import Rules
from watcher.records import Document, Source


def read_document(source: Source, rules: Rules) -> Document:
    """Raises UnreadableError when the source is past a limit."""
    layout = extract(source, rules.selectors)
    if layout.regions:
        label_chrome(layout, rules)
    return layout.document()
