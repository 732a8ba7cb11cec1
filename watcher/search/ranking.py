"""Finding the versions that match a query: through the index, and by a scan where that lags."""

from collections.abc import Sequence

from watcher.config.redaction import Redactor
from watcher.content.terms import fold
from watcher.search.query import Phrase, Query
from watcher.store import search_index, secrets
from watcher.store.database import Store
from watcher.store.search_index import TITLE_WEIGHT, indexed_scores

# BM25's usual constants, and a typical page's length in characters.
_SATURATION, _LENGTH_BIAS, _USUAL_LENGTH = 1.2, 0.75, 5000


def scores(store: Store, query: Query, watch_ids: Sequence[str]) -> dict[int, float]:
    """How well each matching version of these watches matches, by id. Higher is better."""
    found: dict[int, float] = {}
    if query.phrases and search_index.has_index(store):
        phrases = [(phrase.terms, phrase.is_prefix) for phrase in query.phrases]
        found = {
            version: score
            for version, score in indexed_scores(store, phrases, watch_ids)
            if not query.signs or _has_signs(search_index.text_of(store, version), query)
        }
    for watch_id in watch_ids:
        redactor = secrets.redactor(store, watch_id)
        # Text that was indexed with a secret in it must not confirm a guess at that secret.
        uses_index = query.phrases and not _finds_a_secret(query, redactor)
        after = search_index.last_indexed(store, watch_id) if uses_index else 0
        for version, text in search_index.texts_of(store, watch_id, after=after):
            found.pop(version, None)
            if score := _scanned(redactor.text(text), query):
                found[version] = score
    return found


def _finds_a_secret(query: Query, redactor: Redactor) -> bool:
    hidden = fold(" ".join(secret.value for secret in redactor.secrets))
    words = (Phrase((term,), phrase.is_prefix) for phrase in query.phrases for term in phrase.terms)
    return any(word.pattern.search(hidden) for word in words)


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
