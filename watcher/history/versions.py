"""Reading and comparing stored versions, under today's rules."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from watcher.content.markdown import blocks_markdown, document_markdown, escape
from watcher.discovery.targets import watched_values
from watcher.errors import NotFoundError, UnreadableError
from watcher.history.documents import DocumentCache
from watcher.records import Block, BlockKind, Capture, Change, ChangeKind, Edit, Evidence, Version
from watcher.report.headlines import with_headlines
from watcher.store import captures, changes, checks, versions
from watcher.store.database import Store
from watcher.store.watches import StoredWatch
from watcher.urls import key_among, page_key
from watcher.verdicts.changes import AddedPages, changed, sitewide, value_changed
from watcher.verdicts.compare import CaptureComparison, compare
from watcher.verdicts.moves import followed
from watcher.verdicts.notices import Origin, fold_notices
from watcher.verdicts.pages import fold
from watcher.verdicts.policy import Policy
from watcher.verdicts.redesigns import fold_moves, redesign_changes
from watcher.verdicts.volatile import confirmations_from

_PRESENCE_KINDS = (ChangeKind.ADDED, ChangeKind.REMOVED, ChangeKind.MOVED)


class History:
    def __init__(self, store: Store, watch: StoredWatch) -> None:
        self._store, self._watch = store, watch
        self.documents = DocumentCache(store, watch.id, watch.settings)
        self._targets = {target.id: target for target in watched_values(watch.settings)}

    def capture(self, version: Version) -> Capture:
        if version.capture is None:
            raise NotFoundError(
                f"The version of {version.url} from {version.captured_at} has been pruned; "
                "only its hash and its searchable text are left."
            )
        return captures.get(self._store, version.capture)

    def raw(self, version: Version) -> bytes:
        return self.documents.body(self.capture(version))

    def markdown(self, version: Version) -> str:
        """The content of a page, or the value of a target."""
        if target := self._targets.get(version.target):
            value = self.documents.value(self.capture(version), target.selection)
            if (value.text or "").startswith(("{\n", "[\n")):
                return blocks_markdown([Block(BlockKind.CODE, value.text or "")])
            return "  \n".join(map(escape, (value.text or "").split("\n")))
        content = document_markdown(self.documents.document(self.capture(version)))
        if edited := [f"- {escape(line)}" for line in version.held_back_text.splitlines()]:
            content += "\n\n---\n\nEdits that were held back:\n\n" + "\n".join(edited)
        return content

    def policy(self, version: Version) -> Policy:
        """Someone who asks for two versions sees even a difference below `min_change_ratio`."""
        return Policy(self.documents, finds_walls=False, target=self._targets.get(version.target))

    def compare(self, before: Version, after: Version) -> CaptureComparison:
        """With the evidence that the runs had. Raises NotFoundError or UnreadableError."""
        old, new = self.capture(before), self.capture(after)
        first, last = sorted((before.run, after.run))
        stored = checks.of_page(self._store, self._watch.id, after.page, first, last)
        marks = {each.run: each.evidence.marks for each in stored}
        explained: dict[str, tuple[Edit, ...]] = defaultdict(tuple)
        for check in stored if before.run < after.run else ():
            for rule, edits in check.evidence.explained.items() if check.run > first else ():
                explained[rule] += edits
        later = (check.evidence.moved or {} for check in stored if check.run > first)
        moved = followed(later) if before.run < after.run else None
        evidence = Evidence(
            moved=moved,
            marks=marks.get(before.run, ()),
            confirmations=confirmations_from(marks.get(after.run, ()), self.documents.block_key),
            explained=explained,
            sitewide_fields=tuple(
                text
                for each in stored
                if each.run > first
                for text in each.evidence.sitewide_fields
            ),
            steady=tuple(s for each in stored if each.run > first for s in each.evidence.steady),
        )
        # A run would take a new baseline where only one side was rendered. Here they are compared.
        comparison = compare(replace(old, rendered=new.rendered), new, self.policy(after), evidence)
        if comparison.failure:
            raise UnreadableError(comparison.failure.reason)
        if comparison.before is None:
            raise UnreadableError("the target's selector cannot read the older version")
        return comparison

    def between_versions(self, before: Version, after: Version) -> list[Change]:
        comparison = self.compare(before, after)
        return self._stamped(
            [self._change(comparison, after)] if comparison.edits else [], after.run
        )

    def _change(self, comparison: CaptureComparison, after: Version) -> Change:
        assert comparison.before
        if comparison.values:
            return value_changed(comparison, self.policy(after))
        return changed(comparison.before, comparison.after, comparison.edits, after.title)

    def between_runs(self, first: int, last: int) -> list[Change]:
        """The net difference: an edit that was made and undone in between does not show."""
        found: list[Change] = []
        edited: dict[str, tuple[CaptureComparison, Version]] = {}
        origins: dict[int, Origin] = {}
        ends = list(self._ends(first, last))
        moved_to = {page_key(gone.to): old for old, _, gone in ends if gone and gone.to}
        for earlier, after, vanished in ends:
            before = earlier or (moved_to.get(after.key) if after and not after.target else None)
            try:
                if before and after and (comparison := self.compare(before, after)).edits:
                    if after.target:
                        found.append(self._change(comparison, after))
                    else:
                        edited[after.key] = comparison, after
                elif after and not before:
                    new = self.capture(after)
                    found.append(AddedPages(self.documents, None).change(new))
                    origins |= {} if after.target else {len(found) - 1: Origin(new, new)}
                elif vanished:
                    if before and before.capture and not vanished.to:
                        origins[len(found)] = Origin(self.capture(before), self.capture(before))
                    found.append(replace(vanished, part_of=None))
            except (NotFoundError, UnreadableError) as error:
                assert after
                found.append(_not_compared(before, after, error))
        pairs = {key: (c.before or c.after, c.after) for key, (c, _) in edited.items()}
        every = {key: c.edits for key, (c, _) in edited.items()}
        folded = fold(every, pairs, Policy(self.documents), {}, {})
        grouping = folded.grouping
        if folded.redesign:
            titles = {key: version.title for key, (_, version) in edited.items()}
            found += redesign_changes(folded.redesign, pairs, titles)
        for shared in grouping.shared:
            own = [edited[key][0] for key in shared.pages]
            origins[len(found)] = Origin(*pairs[shared.pages[0]], shared.edits)
            found.append(
                sitewide(own[0].before or own[0].after, [c.after for c in own], shared.edits)
            )
        for key, edits in grouping.own.items():
            origins[len(found)] = Origin(*pairs[key], edits)
            found.append(self._change(replace(edited[key][0], edits=edits), edited[key][1]))
        shown = {v.key: v for v in self._kept() if v.run <= last} if origins else {}
        start = self._watch.memory.home or self._watch.settings.url
        home = shown.get(page_key(start)) if start else None
        pages = map(self.capture, shown.values())
        fold_notices(found, origins, self.documents, self.capture(home) if home else None, pages)
        arrived = {after.key for before, after, _ in ends if after and not before}
        fold_moves(found, lambda key: key not in arrived)
        parents = {change.part_of for change in found}
        found.sort(key=lambda change: (bool(change.part_of), change.id in parents, change.url))
        return self._stamped(found, last)

    def _kept(self) -> Iterator[Version]:
        """The versions of pages that still have their bodies."""
        every = versions.of_watch(self._store, self._watch.id)
        return (version for version in every if version.capture and not version.target)

    def _ends(
        self, first: int, last: int
    ) -> Iterator[tuple[Version | None, Version | None, Change | None]]:
        """For each page that differs: its version after each run, and its removal or move."""
        by_page: dict[int, list[Version]] = defaultdict(list)
        for version in versions.of_watch(self._store, self._watch.id):
            by_page[version.page].append(version)
        keys = {own[0].key for own in by_page.values()}
        comings_and_goings: dict[str, list[Change]] = defaultdict(list)
        every = changes.ChangeFilter(watch=self._watch.id, redacted=False)
        for change in changes.oldest(self._store, every):
            if change.kind in _PRESENCE_KINDS:
                comings_and_goings[key_among(change.url, keys)].append(change)
        for own in by_page.values():
            told = [] if own[0].target else comings_and_goings[own[0].key]
            (before, _), (after, vanished) = _at(own, told, first), _at(own, told, last)
            if before != after:
                yield before, after, vanished

    def _stamped(self, found: list[Change], run: int) -> list[Change]:
        stamped = [replace(change, watch=self._watch.id, run=run) for change in found]
        return with_headlines(self.documents.redactor.record(stamped))


def _at(own: list[Version], told: list[Change], run: int) -> tuple[Version | None, Change | None]:
    version = next((each for each in reversed(own) if each.run <= run), None)
    change = next((each for each in reversed(told) if each.run <= run), None)
    if version and change and change.kind is not ChangeKind.ADDED and change.run >= version.run:
        return None, change
    return version, None


def _not_compared(before: Version | None, after: Version, error: Exception) -> Change:
    return Change(
        kind=ChangeKind.CHANGED if before else ChangeKind.ADDED,
        url=after.url,
        title=after.title,
        before_hash=before.body_hash if before else None,
        after_hash=after.body_hash,
        note=f"Not compared: {error}",
    )
