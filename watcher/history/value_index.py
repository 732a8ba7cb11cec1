"""Reading the facts of stored versions, once for each."""

from functools import cached_property

from watcher.content.facts.signs import may_have_facts
from watcher.content.formats import decode
from watcher.discovery.targets import watched_values
from watcher.errors import NotFoundError, UnreadableError
from watcher.history.documents import DocumentCache
from watcher.records import Capture, Fact, Source
from watcher.store import captures, facts, readings, search_index
from watcher.store.database import Store
from watcher.store.facts import VersionFacts
from watcher.store.watches import StoredWatch
from watcher.utils import digest
from watcher.verdicts.policy import WatchedValue
from watcher.version import VERSION

BATCH_VERSIONS = 500
_UNREADABLE = "unreadable"


class ValueIndex:
    def __init__(
        self, store: Store, watch: StoredWatch, documents: DocumentCache | None = None
    ) -> None:
        self._store, self._watch = store, watch
        self.documents = documents or DocumentCache(store, watch.id, watch.settings)
        secrets = self.documents.redactor.secrets
        self.key = digest(self.documents.rules.reading_key, VERSION, *secrets)

    @cached_property
    def targets(self) -> dict[str, WatchedValue]:
        return {each.id: each for each in watched_values(self._watch.settings)}

    def catch_up(self) -> None:
        """Read the versions that have never been read."""
        while rows := facts.unread(self._store, self._watch.id, BATCH_VERSIONS):
            facts.save(self._store, [self._read(row) for row in rows])

    def of_pages(self, page_ids: list[int]) -> list[VersionFacts]:
        """Oldest first, under today's rules. A version that cannot be read is left out."""
        stored = facts.of_pages(self._store, page_ids)
        rows = [row if self._is_fresh(row) else self._read(row) for row in stored]
        if edited := [new for old, new in zip(stored, rows, strict=True) if new != old]:
            facts.save(self._store, edited)
        return [row for row in rows if row.selection != _UNREADABLE]

    def _selection(self, row: VersionFacts) -> str:
        target = self.targets.get(row.target)
        return digest(repr(target.selection)) if target else row.selection if row.target else ""

    def _is_fresh(self, row: VersionFacts) -> bool:
        return row.read_with == self.key and row.selection == self._selection(row)

    def _read(self, row: VersionFacts) -> VersionFacts:
        selection = self._selection(row)
        try:
            found = self._of_target(row) if row.target else self._of_page(row)
        except (NotFoundError, UnreadableError):
            if row.facts is None or row.selection == _UNREADABLE:
                selection = _UNREADABLE
            # What was read before the version was pruned still holds.
            found = row.facts or ()
        if row.target:
            # A selector that was edited after a redesign finds nothing in the older versions.
            found = found or row.facts or ()
        return row._replace(facts=found, read_with=self.key, selection=selection)

    def _capture(self, row: VersionFacts) -> Capture:
        if row.capture is None:
            raise NotFoundError("The version has been pruned.")
        return captures.get(self._store, row.capture)

    def _of_target(self, row: VersionFacts) -> tuple[Fact, ...]:
        if (target := self.targets.get(row.target)) is None:
            raise NotFoundError("The target has been removed.")
        if not row.capture and (version := facts.version_of(self._store, row)):
            # Imported late, since it loads the number formats of every language.
            from watcher.verdicts.value_facts import read_value_facts

            # The search index still has the value, under the target's label.
            if value := search_index.text_of(self._store, version).partition("\n")[2]:
                return read_value_facts(value, Source(b"", row.url), target.selection).facts
        capture = self._capture(row)
        return self.documents.value_facts(capture, target.selection, target.label)

    def _of_page(self, row: VersionFacts) -> tuple[Fact, ...]:
        capture = self._capture(row)
        cached = readings.facts(self._store, self._watch.id, self.documents.key(capture))
        if cached is not None:
            return cached
        source = Source(self.documents.body(capture), capture.url, capture.content_type)
        if not may_have_facts(decode(source)[0]):
            return ()
        return self.documents.document(capture).facts
