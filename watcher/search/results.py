"""Finds and ranks the versions that match a query, and makes one hit for each page."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from watcher.config.redaction import Redactor
from watcher.content.phrases import Language, language_of
from watcher.content.terms import fold
from watcher.records import Record
from watcher.report.safety import one_line
from watcher.search.query import Query
from watcher.search.snippets import make_snippet
from watcher.search.spans import SearchSpan, matches_by_page, spans_of, without_gaps
from watcher.store import search_index, secrets, versions
from watcher.store.database import Store
from watcher.store.search_index import TITLE_WEIGHT, Match, indexed_scores

# BM25's usual constants, and a typical page's length in characters.
_SATURATION, _LENGTH_BIAS, _USUAL_LENGTH = 1.2, 0.75, 5000


def _scores(store: Store, query: Query, watch_ids: Sequence[str]) -> dict[int, float]:
    """How well each matching version of these watches matches, by id. Higher is better."""
    found: dict[int, float] = {}
    if query.phrases and search_index.has_index(store):
        phrases = [(phrase.terms, phrase.is_prefix) for phrase in query.phrases]
        found = {
            version: score
            for version, score in indexed_scores(store, phrases, watch_ids)
            if not query.symbols or _has_symbols(search_index.text_of(store, version), query)
        }
        for version in _candidates(store, query, watch_ids) - found.keys():
            if score := _scan_score(search_index.text_of(store, version), query):
                found[version] = score
    for watch_id in watch_ids:
        redactor = secrets.redactor(store, watch_id)
        # Text that was indexed with a secret in it must not confirm a guess at that secret.
        uses_index = query.phrases and not _finds_a_secret(query, redactor)
        after = search_index.last_indexed(store, watch_id) if uses_index else 0
        for version, text in search_index.texts_of(store, watch_id, after=after):
            found.pop(version, None)
            if score := _scan_score(redactor.text(text), query):
                found[version] = score
    return found


def _candidates(store: Store, query: Query, watch_ids: Sequence[str]) -> set[int]:
    """The indexed versions that may hold the words in other forms, such as in a compound."""
    stems = {
        (stem, phrase.is_inside_english(term))
        for phrase in query.phrases
        for term in phrase.terms
        if (stem := phrase.stem(term))
    }
    holding = [search_index.holding(store, *stem, watch_ids) for stem in stems]
    return set.intersection(*holding) if holding else set()


def _finds_a_secret(query: Query, redactor: Redactor) -> bool:
    hidden = fold(" ".join(secret.value for secret in redactor.secrets))
    words = (replace(phrase, terms=(term,)) for phrase in query.phrases for term in phrase.terms)
    return any(word.pattern(Language.COMPOUNDING).search(hidden) for word in words)


def _has_symbols(text: str, query: Query) -> bool:
    return all(symbol in text for symbol in query.symbols)


def _scan_score(text: str, query: Query) -> float:
    """0 for no match. It is BM25 without the rarity of each word, which only the index knows."""
    if not _has_symbols(text, query):
        return 0
    counts = [text.count(symbol) for symbol in query.symbols]
    title, _, body = fold(text).partition("\n") if query.phrases else ("", "", "")
    for phrase in query.phrases:
        # Telling the language is slow, and most texts do not have the word in any.
        if not any(map(phrase.pattern(Language.COMPOUNDING).search, (title, body))):
            return 0
        find = phrase.pattern(language_of(text)).findall
        counts.append(TITLE_WEIGHT * len(find(title)) + len(find(body)))
        if not counts[-1]:
            return 0
    damping = _SATURATION * (1 - _LENGTH_BIAS + _LENGTH_BIAS * len(text) / _USUAL_LENGTH)
    return sum(count / (count + damping) for count in counts)


@dataclass(frozen=True, kw_only=True)
class SearchHit(Record):
    """One page, however many of its versions match."""

    watch: str
    url: str
    title: str
    snippet: str
    highlights: list[tuple[int, int]]
    """The words that matched, each as `snippet[start:end]`."""
    first_seen: str
    last_seen: str
    spans: list[SearchSpan]
    """Oldest first. Words that went and came back have more than one."""
    current: bool
    """Whether the page still says it."""
    page: int
    version: int
    """The newest that matches, within the dates that were asked for."""
    versions: int

    def snippet_parts(self) -> Iterator[tuple[str, bool]]:
        """The snippet in pieces, each with whether it matched."""
        done = 0
        for start, end in self.highlights:
            yield self.snippet[done:start], False
            yield self.snippet[start:end], True
            done = end
        yield self.snippet[done:], False


@dataclass(frozen=True, kw_only=True)
class SearchFacets(Record):
    """How many pages match in each watch, and in each month, such as "2027-01"."""

    watch: dict[str, int]
    month: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class SearchResult(Record):
    hits: list[SearchHit]
    facets: SearchFacets
    total: int
    unsearched: int
    """Versions whose text could not be kept yet, as in a store that cannot be written."""


class _PageMatches(NamedTuple):
    """A page's matching versions."""

    closeness: int
    """2 for the query's exact phrase, 1 for that with another ending, 0 for scattered words."""
    score: float
    in_period: list[Match]
    ever: list[Match]


def find_pages(
    store: Store, query: Query, watch_ids: list[str], start: str, end: str, limit: int, offset: int
) -> SearchResult:
    """The pages that matched at some time from `start` to `end`, best first."""
    scored, closeness = _scores(store, query, watch_ids), Counter[int]()
    for phrase in query.in_a_row if scored else ():
        closeness.update(_scores(store, Query((phrase,), ()), watch_ids).keys())
    found = _pages(store, scored, closeness, start, end)
    return SearchResult(
        hits=[_hit(store, page, query) for page in found[offset : offset + limit]],
        facets=_facets(found, start, end),
        total=len(found),
        unsearched=sum(search_index.count_without_text(store, each) for each in watch_ids),
    )


def _pages(
    store: Store, scored: dict[int, float], closeness: Counter[int], start: str, end: str
) -> list[_PageMatches]:
    def within(own: list[Match]) -> list[Match]:
        return [each for each in own if each.first_seen <= end and each.last_seen >= start]

    found = []
    for ever in matches_by_page(store, scored):
        # Prefer the versions that have the words as a phrase.
        as_phrase = [each for each in ever if each.version in closeness]
        for own in filter(None, (as_phrase, ever)):
            # Prefer the versions that a run saw within the period.
            if in_period := within(own) or within(without_gaps(own)):
                closest = max([closeness[each.version] for each in in_period])
                score = max([scored[each.version] for each in in_period])
                found.append(_PageMatches(closest, score, in_period, own))
                break
    return sorted(found, key=lambda p: (p.closeness, p.score, p.ever[-1].last_seen), reverse=True)


def _hit(store: Store, page: _PageMatches, query: Query) -> SearchHit:
    version = versions.get(store, page.in_period[-1].version)
    redactor = secrets.redactor(store, version.watch)
    text = redactor.text(search_index.text_of(store, version.id))
    title, _, body = map(one_line, text.partition("\n"))
    snippet = make_snippet(body, query, language_of(text))
    if not snippet.highlights:
        snippet = make_snippet(f"{title} {body}".strip(), query, language_of(text))
    return SearchHit(
        watch=version.watch,
        url=redactor.address(version.url),
        title=title,
        snippet=snippet.text,
        highlights=snippet.highlights,
        first_seen=min(match.first_seen for match in page.ever),
        last_seen=max(match.last_seen for match in page.ever),
        spans=spans_of(page.ever),
        current=any(match.is_current for match in page.ever),
        page=version.page,
        version=version.id,
        versions=len({match.version for match in page.in_period}),
    )


def _facets(found: list[_PageMatches], start: str, end: str) -> SearchFacets:
    by_watch = Counter(page.ever[0].watch for page in found)
    by_month = Counter(month for page in found for month in _months(without_gaps(page.ever)))
    return SearchFacets(
        watch=dict(by_watch.most_common()),
        month={month: by_month[month] for month in sorted(by_month) if start[:7] <= month <= end},
    )


def _months(spans: Iterable[Match]) -> set[str]:
    return {month for span in spans for month in _between(span.first_seen[:7], span.last_seen[:7])}


@lru_cache(maxsize=1000)
def _between(first: str, last: str) -> tuple[str, ...]:
    low, high = (int(month[:4]) * 12 + int(month[5:]) - 1 for month in (first, last))
    return tuple(f"{number // 12:04}-{number % 12 + 1:02}" for number in range(low, high + 1))
