"""Reading and comparing stored versions, under today's rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from watcher.content.markdown import document_markdown, escape
from watcher.diff.values import value_section
from watcher.discovery.targets import watched_values
from watcher.errors import NotFoundError, UnreadableError
from watcher.history.documents import DocumentCache
from watcher.noise.rules import Rules
from watcher.records import Capture, Category, Change, ChangeKind, Page, Version
from watcher.run import comparisons, entries
from watcher.run.comparisons import Comparison
from watcher.run.targets.reading import ValueReader
from watcher.store import captures, changes, versions
from watcher.store.changes import ChangeFilter
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.urls import page_key

_PRESENCE_KINDS = (ChangeKind.ADDED, ChangeKind.REMOVED, ChangeKind.MOVED)


class History:
    def __init__(self, store: Store, watch: StoredWatch) -> None:
        self._store = store
        self._watch = watch
        self._reader = DocumentCache(
            store, watch.id, Rules.from_settings(watch.settings), writes=False
        )
        self._selections = {value.id: value.selection for value in watched_values(watch.settings)}

    def capture(self, version: Version) -> Capture:
        if version.capture is None:
            raise NotFoundError(
                f"The version of {version.url} from {version.captured_at} has been pruned; "
                "only its hash and its searchable text are left."
            )
        return captures.get(self._store, version.capture)

    def raw(self, version: Version) -> bytes:
        return self._reader.body(self.capture(version))

    def markdown(self, version: Version) -> str:
        """The content of a page, or the value of a target."""
        if values := self._values(version):
            return "  \n".join(
                map(escape, (values.value(self.capture(version)).text or "").split("\n"))
            )
        content = document_markdown(self._reader.document(self.capture(version)))
        if edited := [f"- {escape(line)}" for line in version.held_back_text.splitlines()]:
            content += "\n\n---\n\nEdits that were held back:\n\n" + "\n".join(edited)
        return content

    def _values(self, version: Version) -> ValueReader | None:
        selection = self._selections.get(version.target)
        return ValueReader(self._reader, selection) if selection else None

    def between_versions(self, before: Version, after: Version) -> list[Change]:
        if self._values(after):
            return self._stamped(self._value_changes(before, after), after.run)
        comparison = self._comparison(before, after)
        found = [entries.changed(comparison, after.title)] if comparison.edits else []
        return self._stamped(found, after.run)

    def _comparison(self, before: Version, after: Version) -> Comparison:
        page = Page(after.key, after.url, title=after.title)
        return comparisons.compare_page(
            self._reader, page, self.capture(before), self.capture(after)
        )

    def _value_changes(self, before: Version, after: Version) -> list[Change]:
        values = self._values(after)
        assert values
        old, new = values.value(self.capture(before)), values.value(self.capture(after))
        if old.matches(new):
            return []
        selection = self._selections[after.target]
        section = value_section(after.title, old.text, new.text, selection, self._reader.rules)
        return [
            replace(
                _bare(ChangeKind.CHANGED, after, before), category=Category.BODY, sections=[section]
            )
        ]

    def between_runs(self, first: int, last: int) -> list[Change]:
        """The net difference: an edit that was made and undone in between does not show."""
        found: list[Change] = []
        edited: list[Comparison] = []
        for before, after, vanished in self._ends(first, last):
            try:
                if before and after and not self._values(after):
                    edited.append(self._comparison(before, after))
                elif before and after:
                    found += self._value_changes(before, after)
                elif after:
                    capture = self.capture(after)
                    found.append(entries.added(self._reader, capture, set(), backfill=False))
                elif vanished:
                    found.append(vanished)
            except (NotFoundError, UnreadableError) as error:
                assert after
                kind = ChangeKind.CHANGED if before else ChangeKind.ADDED
                found.append(replace(_bare(kind, after, before), note=f"Not compared: {error}"))
        found += map(entries.sitewide, comparisons.group_sitewide(self._reader, edited, {}).shared)
        found += [entries.changed(each, each.page.title or "") for each in edited if each.edits]
        return self._stamped(sorted(found, key=lambda change: change.url), last)

    def _ends(
        self, first: int, last: int
    ) -> Iterator[tuple[Version | None, Version | None, Change | None]]:
        """For each page that differs: its version after each run, and the entry of its going."""
        by_page: dict[int, list[Version]] = defaultdict(list)
        for version in versions.of_watch(self._store, self._watch.id):
            by_page[version.page].append(version)
        comings_and_goings: dict[str, list[Change]] = defaultdict(list)
        for change in changes.oldest(
            self._store, ChangeFilter(watch=self._watch.id, redacted=False)
        ):
            if change.kind in _PRESENCE_KINDS:
                comings_and_goings[page_key(change.url)].append(change)
        for own in by_page.values():
            told = [] if own[0].target else comings_and_goings[own[0].key]
            (before, _), (after, vanished) = _at(own, told, first), _at(own, told, last)
            if before != after:
                yield before, after, vanished

    def _stamped(self, found: list[Change], run: int) -> list[Change]:
        stamped = [replace(change, watch=self._watch.id, run=run) for change in found]
        return self._reader.redactor.record(stamped)


def _at(own: list[Version], told: list[Change], run: int) -> tuple[Version | None, Change | None]:
    version = next((each for each in reversed(own) if each.run <= run), None)
    change = next((each for each in reversed(told) if each.run <= run), None)
    if version and change and change.kind is not ChangeKind.ADDED and change.run >= version.run:
        return None, change
    return version, None


def _bare(kind: ChangeKind, after: Version, before: Version | None) -> Change:
    return Change(
        kind=kind,
        url=after.url,
        title=after.title,
        before_hash=before.body_hash if before else None,
        after_hash=after.body_hash,
    )
