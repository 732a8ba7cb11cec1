"""Making a watch's versions searchable."""

from watcher.content.terms import composed
from watcher.discovery.targets import watched_values
from watcher.errors import NotFoundError, UnreadableError
from watcher.history.documents import DocumentCache
from watcher.records import BlockKind, Capture
from watcher.store import search_index
from watcher.store.database import Store
from watcher.store.search_index import UnreadVersion
from watcher.store.watches import StoredWatch

BATCH_VERSIONS = 200
BATCH_CHARACTERS = 4_000_000


def index_versions(
    store: Store, watch: StoredWatch, documents: DocumentCache | None = None
) -> None:
    """Keep the text of each version that lacks it, and bring the index up to date."""
    while waiting := search_index.lacking(store, watch.id, BATCH_VERSIONS):
        documents = documents or DocumentCache(store, watch.id, watch.settings)
        search_index.add_texts(store, _TextReader(watch, documents).batch(waiting))
    search_index.catch_up(store, watch.id)


class _TextReader:
    def __init__(self, watch: StoredWatch, documents: DocumentCache) -> None:
        self._documents = documents
        self._selections = {each.id: each.selection for each in watched_values(watch.settings)}

    def batch(self, waiting: list[UnreadVersion]) -> dict[int, str]:
        """The texts of as many of the first versions as can be read at once."""
        texts: dict[int, str] = {}
        size = 0
        for each in waiting:
            if size >= BATCH_CHARACTERS:
                break
            texts[each.version] = self._text(each)
            size += len(texts[each.version])
        return texts

    def _text(self, version: UnreadVersion) -> str:
        """One that can no longer be read is still found by its title."""
        try:
            body = self._body(version.capture, version.target) if version.capture else ""
        except (UnreadableError, NotFoundError):
            body = ""
        body = "\n".join(filter(None, (body, version.held_back_text)))
        # Line by line, since most lines are ASCII and are passed over.
        return "\n".join(map(composed, (" ".join(version.title.split()), *body.split("\n"))))

    def _body(self, capture: Capture, target: str) -> str:
        if not target:
            return "\n".join(
                block.text
                for block in self._documents.words(capture)
                if not block.chrome and block.kind is not BlockKind.BYTES
            )
        if target not in self._selections:
            return ""
        return self._documents.value(capture, self._selections[target]).text or ""
