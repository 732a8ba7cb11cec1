"""Checking a store: every hash is computed again, from the bodies up to the roots."""

from collections.abc import Sequence
from hashlib import sha256
from itertools import zip_longest

from watcher.errors import NotFoundError
from watcher.provenance import chain
from watcher.provenance.chain import BrokenProofError, VerificationResult, name_of
from watcher.provenance.merkle import CompactTree
from watcher.provenance.timestamps import check_ots
from watcher.records import Resource, Version
from watcher.store import captures, resources, seals, services
from watcher.store.codec import CorruptError
from watcher.store.database import Store
from watcher.store.seals import Leaf, VersionRow
from watcher.utils import count


def verify(store: Store, watch_ids: Sequence[str]) -> VerificationResult:
    notes: list[str] = []
    for watch_id in watch_ids:
        try:
            with seals.snapshot(store):
                found = _StoreVerifier(store, watch_id).run()
        except BrokenProofError as broken:
            return VerificationResult(False, f"{watch_id}: {broken}", notes)
        except seals.DamagedError as error:
            return VerificationResult(
                False, f"{watch_id}: The store's file is damaged ({error}).", notes
            )
        notes += (f"{watch_id}: {note}" for note in found)
    return VerificationResult(True, notes=notes or ["The store has no watches."])


def stored_body(store: Store, facts: chain.Facts) -> bytes | None:
    """None if it is not there. Raises BrokenProofError if it is not what its hash says."""
    altered = BrokenProofError(f"The body of {name_of(facts)} was altered.")
    return _checked_body(store, facts.body_hash, altered)


def stored_parts(store: Store, version: Version | VersionRow, leaf: Leaf) -> dict[Resource, bytes]:
    """Its frames and main pictures. Raises BrokenProofError if they are not as sealed."""
    embedded, altered = (
        resources.embedded_in_version(store, version.id),
        chain.altered_part(version),
    )
    if chain.embedded_hash(embedded) != chain.embedded_in(leaf.record):
        raise altered
    bodies = {each: _checked_body(store, each.body_hash, altered) for each in embedded}
    if None in bodies.values():
        raise altered
    return {each: body or b"" for each, body in bodies.items()}


def _checked_body(store: Store, body_hash: str, altered: BrokenProofError) -> bytes | None:
    try:
        body = captures.body(store, body_hash)
    except NotFoundError:
        return None
    except (TypeError, CorruptError):
        body = None
    if body is None or sha256(body).hexdigest() != body_hash:
        raise altered
    return body


class _StoreVerifier:
    """Walks a watch's versions and its leaves side by side. Both are in the same order."""

    def __init__(self, store: Store, watch_id: str) -> None:
        self._store, self._watch = store, watch_id
        self._seals = {seal.size: seal for seal in seals.of_watch(store, watch_id)}
        self._tree = CompactTree()
        self._chain_heads: dict[int, bytes] = {}

    def run(self) -> list[str]:
        """Returns notes on the watch. Raises BrokenProofError at the first alteration."""
        store, watch_id = self._store, self._watch
        unsealed = pruned = 0
        for entry, leaf in zip_longest(
            seals.version_rows(store, watch_id), seals.leaves(store, watch_id)
        ):
            if leaf:
                self._check_version(entry, leaf)
                self._check_leaf(entry, leaf)
            self._check_content(entry)
            if leaf and not entry.is_pruned:
                stored_parts(store, entry, leaf)
            unsealed += leaf is None
            pruned += entry.is_pruned
        self._check_end()
        return [*self._notes(unsealed, pruned), *self._check_timestamps()]

    def _check_version(self, entry: VersionRow | None, leaf: Leaf) -> None:
        if leaf.position != self._tree.size:
            raise BrokenProofError(
                f"A version was dropped from the tree, which has no leaf {self._tree.size}."
            )
        fact = chain.altered_fact(entry, leaf.record) if entry else None
        is_its_row = entry is not None and entry.id == leaf.version
        if is_its_row and not fact:
            return
        is_sealed = entry is None or seals.leaf_of(self._store, entry.id) is not None
        for other in seals.version_rows(self._store, self._watch):
            is_moved = other.id != leaf.version and self._is_moved(other, leaf)
            if is_moved or (other.id == leaf.version and not is_its_row and is_sealed):
                raise BrokenProofError(
                    f"The versions were reordered: {name_of(other)} is out of place."
                )
        if entry and is_its_row:
            raise BrokenProofError(f"The {fact} of {name_of(entry)} was altered.")
        if entry and not is_sealed and entry.id < leaf.version:
            raise BrokenProofError(f"No seal covers {name_of(entry)}, which was inserted later.")
        raise BrokenProofError(f"{self._name_of_lost_version(leaf)} was dropped.")

    def _is_moved(self, entry: VersionRow, leaf: Leaf) -> bool:
        """Whether it fits this leaf and not its own. Targets on one page have equal versions."""
        if chain.altered_fact(entry, leaf.record):
            return False
        own = seals.leaf_of(self._store, entry.id)
        return own is None or chain.altered_fact(entry, own.record) is not None

    def _name_of_lost_version(self, leaf: Leaf) -> str:
        number = len(seals.leaves_of_page(self._store, leaf))
        url = seals.page_url(self._store, leaf.page) or "a page that is gone too"
        return f"Version {number} of {url}"

    def _check_leaf(self, entry: VersionRow, leaf: Leaf) -> None:
        if entry.page != leaf.page:
            raise BrokenProofError(f"The page of {name_of(entry)} was altered.")
        if chain.previous_in(leaf.record) != self._chain_heads.get(leaf.page, chain.NO_PREVIOUS):
            raise BrokenProofError(f"A version before {name_of(entry)} was dropped or reordered.")
        chain_hash = self._chain_heads[leaf.page] = chain.chain_hash(leaf.record)
        if b"".join(self._tree.append(chain_hash)) != leaf.subtrees:
            raise BrokenProofError(f"The tree was altered or reordered at {name_of(entry)}.")
        if leaf.first_seal not in self._seals:
            raise BrokenProofError(f"The seal that covered {name_of(entry)} was dropped.")
        seal = self._seals.get(self._tree.size)
        if seal and seal.root != self._tree.root():
            raise BrokenProofError(
                f"The root sealed at {seal.sealed_at}, or a version under it, was altered."
            )

    def _check_content(self, entry: VersionRow) -> None:
        if not entry.has_page:
            raise BrokenProofError(f"The page of {name_of(entry)} was dropped.")
        if stored_body(self._store, entry) is None and not entry.is_pruned:
            raise BrokenProofError(f"The body of {name_of(entry)} is missing, and was not pruned.")
        if not (entry.matches_capture or entry.is_pruned):
            raise BrokenProofError(
                f"The capture of {name_of(entry)} is missing, "
                "or has another URL, date, content type or body."
            )

    def _check_end(self) -> None:
        sealed, reached = max(self._seals, default=0), seals.tree_size(self._store, self._watch)
        if self._tree.size < sealed:
            raise BrokenProofError(
                f"The last version was dropped: the newest seal covers {sealed}, "
                f"and the tree has {self._tree.size}."
            )
        if not sealed == reached == self._tree.size:
            raise BrokenProofError(
                f"The last seal was dropped or altered: it covers {count(sealed, 'version')}, "
                f"and the tree had reached {max(reached, self._tree.size)}."
            )
        if lost := seals.capture_without_version(self._store, self._watch):
            raise BrokenProofError(f"The version of {lost[0]} captured at {lost[1]} was dropped.")

    def _check_timestamps(self) -> list[str]:
        """Returns a note on the newest timestamp, if there is one."""
        notes = []
        for seal in self._seals.values():
            if anchor := services.anchor(self._store, self._watch, seal.size):
                data = anchor.ots if isinstance(anchor.ots, bytes) else b""
                try:
                    result = check_ots(seal.root, data)
                except BrokenProofError as error:
                    raise BrokenProofError(
                        f"The root sealed at {seal.sealed_at}, or its timestamp, was altered. "
                        f"{error}"
                    ) from None
                notes = [f"The root of {count(seal.size, 'version')} was stamped. {result}"]
        return notes

    def _notes(self, unsealed: int, pruned: int) -> list[str]:
        size, root = self._tree.size, self._tree.root().hex()
        notes = [
            f"{count(size, 'version')} sealed under the root {root}." if size else "Nothing sealed."
        ]
        if unsealed:
            notes.append(
                f"{count(unsealed, 'version')} not sealed yet; "
                f"the next run or `watcher seal {self._watch}` does that."
            )
        if pruned:
            notes.append(
                f"{count(pruned, 'version')} pruned: the hashes remain, without the bodies."
            )
        return notes
