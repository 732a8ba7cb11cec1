"""Finding the versions that match a query: through the index, and by a scan where that lags."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from watcher.config.redaction import Redactor
from watcher.content.query import Phrase, Query
from watcher.content.terms import fold
from watcher.records import Presence
from watcher.store import search_index, search_texts, secrets
from watcher.store.codec import to_json
from watcher.store.database import Store

TITLE_WEIGHT = 10

# BM25's usual constants, and a typical page's length in characters.
_SATURATION, _LENGTH_BIAS, _USUAL_LENGTH = 1.2, 0.75, 5000


class Match(NamedTuple):
    version: int
    page: int
    watch: str
    first_seen: str
    last_seen: str
    is_current: int


def scores(store: Store, query: Query, watch_ids: Sequence[str]) -> dict[int, float]:
    """How well each matching version of these watches matches, by id. Higher is better."""
    found: dict[int, float] = {}
    if query.phrases and search_index.is_usable(store):
        found = {
            version: score
            for version, score in _indexed(store, query, watch_ids)
            if not query.signs or _has_signs(search_texts.get(store, version), query)
        }
    for watch_id in watch_ids:
        redactor = secrets.redactor(store, watch_id)
        # Text that was indexed with a secret in it must not confirm a guess at that secret.
        uses_index = query.phrases and not _finds_a_secret(query, redactor)
        after = search_index.reach(store, watch_id) if uses_index else 0
        for version, text in search_texts.of_watch(store, watch_id, after=after):
            found.pop(version, None)
            if score := _scanned(redactor.text(text), query):
                found[version] = score
    return found


def _finds_a_secret(query: Query, redactor: Redactor) -> bool:
    hidden = fold(" ".join(secret.value for secret in redactor.secrets))
    words = (Phrase((term,), phrase.is_prefix) for phrase in query.phrases for term in phrase.terms)
    return any(word.pattern.search(hidden) for word in words)


def _indexed(store: Store, query: Query, watch_ids: Sequence[str]) -> Iterator[tuple[int, float]]:
    # A term holds no ASCII punctuation, so nothing in it is FTS5's syntax.
    expression = " AND ".join(
        f'"{" ".join(phrase.terms)}"{"*" * phrase.is_prefix}' for phrase in query.phrases
    )
    return store.execute(
        f"SELECT v.id, -bm25(search_index, {TITLE_WEIGHT}, 1)"
        " FROM search_index CROSS JOIN versions v ON v.id = search_index.rowid"
        " WHERE search_index MATCH ? AND +v.watch IN (SELECT value FROM json_each(?))",
        [expression, to_json(watch_ids)],
    )


def _has_signs(text: str, query: Query) -> bool:
    return all(sign in text for sign in query.signs)


def _scanned(text: str, query: Query) -> float:
    """0 for no match. It is BM25, less the rarity of each word, which only the index knows."""
    if not _has_signs(text, query):
        return 0
    counts = [text.count(sign) for sign in query.signs]
    title, _, body = fold(text).partition("\n") if query.phrases else ("", "", "")
    for phrase in query.phrases:
        find = phrase.pattern.findall
        counts.append(TITLE_WEIGHT * len(find(title)) + len(find(body)))
        if not counts[-1]:
            return 0
    damping = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * len(text) / _USUAL_LENGTH)
    return sum(count / (count + damping) for count in counts)


def matches(store: Store, version_ids: Sequence[int]) -> Iterator[Match]:
    """When each of these versions was on its page."""
    rows = store.execute(
        "SELECT v.id, page, v.watch, captured_at,"
        " max(captured_at, coalesce(replaced_seen_at, seen_at, '')),"
        " replaced_seen_at IS NULL AND presence = ? AND status NOT NULL"
        " FROM json_each(?) wanted CROSS JOIN versions v ON v.id = wanted.value"
        " CROSS JOIN page_states p ON p.id = page",
        [Presence.LIVE, to_json(version_ids)],
    )
    return map(Match._make, rows)
