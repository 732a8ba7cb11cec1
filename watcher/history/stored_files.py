"""A version's page with its frames, pictures and assets, as they may be shown."""

from watcher.config.redaction import Redactor, edit_body
from watcher.content.formats import decode
from watcher.records import Capture, Resource, Role, Source
from watcher.store import assets, captures, resources
from watcher.store.database import Store


class StoredFiles:
    """Bodies are read when they are asked for, so the store must stay open."""

    def __init__(self, store: Store, capture: Capture, redactor: Redactor) -> None:
        self.capture, self._store, self._redactor = capture, store, redactor
        self.assets_at = assets.fetched_at(store, capture.id)
        stored = resources.of_capture(store, capture.id)
        self.resources = [each for each in stored if each.role is not Role.SCREENSHOT]
        self._by_url = {redactor.address(each.url): each for each in self.resources}

    def find(self, url: str | None) -> Resource | None:
        return self._by_url.get(self._redactor.address(url)) if url else None

    def html(self, capture: Capture) -> str:
        """Of the page, or of one of its parts."""
        body = captures.body(self._store, capture.body_hash)
        return self._redactor.html(decode(Source(body, capture.url, capture.content_type))[0])

    def body(self, resource: Resource) -> bytes:
        body = captures.body(self._store, resource.body_hash)
        if resource.role is Role.FRAME or "svg" in resource.content_type:
            return self._redactor.body(body)
        # As in a page's own styles, a secret that is a plain word is no secret here.
        return edit_body(body, self._redactor.address) if self._redactor else body
