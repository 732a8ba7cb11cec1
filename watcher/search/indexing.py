"""Making a watch's versions searchable."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from watcher.content.documents.json_lines import line_paths
from watcher.content.terms import composed
from watcher.errors import NotFoundError, UnreadableError
from watcher.records import BlockKind
from watcher.search.snippets import PATH_CLOSING, PATH_OPENING
from watcher.store import search_index
from watcher.store.database import Store
from watcher.store.search_index import VersionWithoutText
from watcher.store.watches import StoredWatch

if TYPE_CHECKING:
    from watcher.content.selectors.selection import Selection
    from watcher.history.documents import DocumentCache

BATCH_VERSIONS = 200
BATCH_CHARACTERS = 4_000_000


def index_versions(
    store: Store, watch: StoredWatch, documents: DocumentCache | None = None
) -> None:
    """Store the text of each version that has none, and bring the index up to date."""
    while waiting := search_index.versions_without_text(store, watch.id, BATCH_VERSIONS):
        # Imported late: they load the noise rules and the diff, which a search seldom needs.
        from watcher.discovery.targets import watched_values
        from watcher.history.documents import DocumentCache

        documents = documents or DocumentCache(store, watch.id, watch.settings)
        selections = {each.id: each.selection for each in watched_values(watch.settings)}
        texts, size = {}, 0
        for each in waiting:
            texts[each.version] = _text(each, documents, selections.get(each.target))
            size += len(texts[each.version])
            if size >= BATCH_CHARACTERS:
                break
        search_index.add_texts(store, texts)
        texts.clear()
    search_index.catch_up(store, watch.id)


def _text(
    version: VersionWithoutText, documents: DocumentCache, selection: Selection | None
) -> str:
    body: list[str] = []
    # A version that can no longer be read is still found by its title.
    with suppress(UnreadableError, NotFoundError):
        if version.capture and not version.target:
            words = documents.words(version.capture)
            if words and words[0].kind is BlockKind.CODE:
                blocks = documents.document(version.capture).blocks
                body = _with_paths((b.path, b.text) for b in blocks if not b.chrome)
            else:
                shown = (b for b in words if not b.chrome and b.kind is not BlockKind.BYTES)
                body = [block.text for block in shown]
        elif version.capture and selection is not None:
            lines = (documents.value(version.capture, selection).text or "").split("\n")
            body = _with_paths(zip(line_paths(lines), lines, strict=True))
    if version.held_back_text:
        body = [*(body if body != [""] else ()), version.held_back_text]
    # Line by line, since `composed` is quick on a line of ASCII, and most lines are.
    lines = [composed(line) for text in body for line in text.split("\n")] or [""]
    return "\n".join((composed(" ".join(version.title.split())), *lines))


def _with_paths(lines: Iterable[tuple[tuple[str, ...], str]]) -> list[str]:
    """Each record of JSON or XML opens with its path."""
    found, above = [], tuple[str, ...]()
    for path, line in lines:
        if path != above and line.strip(" {}[],"):
            found.append(f"{PATH_OPENING}{' › '.join(path) or '$'}{PATH_CLOSING}")
            above = path
        found.append(line)
    return found
