"""From a capture to its document, its value, or its difference from another capture."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, MutableMapping, MutableSequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from msgspec import structs

from watcher.config.redaction import Redactor
from watcher.content.embedding import with_embedded
from watcher.content.html.layout import OnParse
from watcher.content.redaction import redacted
from watcher.content.selectors.reading import is_markup, select, selected_markup
from watcher.content.selectors.selection import Selection
from watcher.diff.blocks import compare_documents
from watcher.diff.fragments import spelled_texts
from watcher.errors import UnreadableError
from watcher.noise.masks import mask_block
from watcher.noise.reading import read_document
from watcher.noise.rules import Rules
from watcher.noise.values import MaskedValue, mask_value
from watcher.records import Block, Capture, Difference, Document, Fact, Outline, Source, outline_of
from watcher.verdicts.indexing import with_indexing_edits
from watcher.verdicts.pictures import compare_with_pictures, picture_values

if TYPE_CHECKING:
    from watcher.verdicts.value_facts import ValueFacts

DOCUMENTS_IN_MEMORY = 4
BYTES_PER_BLOCK = 200
PAGES_IN_MEMORY = 20_000
"""For more pages, even their small records are kept on disk, which takes a little longer."""

_V = TypeVar("_V")
Texts = tuple[str | None, str | None]
"""A value's `text` and `exact`."""


@dataclass(frozen=True)
class Value:
    """What a target's selector finds in a capture."""

    text: str | None
    """None when the selector matches nothing."""
    exact: str | None
    """The same, but a JSON string such as "40" keeps its quotes."""
    _mask: Callable[[str], MaskedValue]

    @cached_property
    def _masked(self) -> MaskedValue | None:
        # Masking a large value is slow, and is needed only when it differs.
        return None if self.exact is None else self._mask(self.exact)

    @property
    def key(self) -> str | None:
        return self._masked.key if self._masked else None

    @property
    def rules(self) -> tuple[str, ...]:
        return self._masked.rules if self._masked else ()

    @property
    def taken(self) -> tuple[tuple[str, str], ...]:
        return self._masked.taken if self._masked else ()

    def matches(self, other: Self) -> bool:
        """Whether they differ in noise at most."""
        return self.exact == other.exact or self.key == other.key


class DocumentLoader:
    """Reads captures from their bytes, under today's rules. Any method may raise UnreadableError.

    This is the long way. `DocumentCache` adds the shortcuts, and must give the same results.
    """

    def __init__(self, rules: Rules, body: Callable[[Capture], bytes], redactor: Redactor) -> None:
        self.rules, self.body, self.redactor = rules, body, redactor
        self.before_parse: Callable[[Capture, Source], OnParse | None] | None = None
        self._values: dict[tuple[str, str, Selection], Value] = {}
        self._facts: dict[tuple[str, str, Selection], ValueFacts] = {}
        self._places: dict[tuple[str, str], str] = {}
        self._recent: OrderedDict[Hashable, Document] = OrderedDict()

    def mapping(self, kind: type[_V]) -> MutableMapping[Any, _V]:
        """An empty one, for something bulky about each page. It may keep its values on disk."""
        return {}

    def sequence(self, kind: type[_V]) -> MutableSequence[_V]:
        """Likewise."""
        return []

    def page_mapping(self, kind: type[_V], pages: int) -> MutableMapping[str, _V]:
        """An empty one, for a small record of each of that many pages."""
        return {} if fits_in_memory(pages) else self.mapping(kind)

    def page_sequence(self, kind: type[_V], pages: int) -> MutableSequence[_V]:
        """Likewise."""
        return [] if fits_in_memory(pages) else self.sequence(kind)

    def forget_differences(self) -> None:
        """To make room, for a loader that keeps them."""

    def forget_documents(self) -> int:
        """Returns how many blocks they had."""
        blocks = sum(len(document.blocks) for document in self._recent.values())
        self._recent.clear()
        return blocks

    def parse(self, capture: Capture, body: bytes) -> Document:
        source = Source(body, capture.url, capture.content_type)
        on_parse = self.before_parse(capture, source) if self.before_parse else None
        document = self._call(read_document, len(body), source, self.rules, on_parse)
        return redacted(document, self.redactor)

    def document(self, capture: Capture, *, exact: bool = False) -> Document:
        """Without `exact`, a document that differs from the capture's in noise alone will do."""
        key = capture.content, capture.url, capture.content_type
        document = self._recent.pop(key, None)
        if document is None or (exact and document.is_patched):
            document = self._load(capture, exact)
            if capture.embedded:
                parts = {each.url: capture.part(each) for each in capture.embedded}
                document = self._with_parts(document, parts, exact)
        self._recent[key] = document
        if len(self._recent) > DOCUMENTS_IN_MEMORY:
            self._recent.popitem(last=False)
        return document

    def _load(self, capture: Capture, exact: bool) -> Document:
        return self.parse(capture, self.body(capture))

    def _with_parts(self, page: Document, parts: dict[str, Capture], exact: bool) -> Document:
        """Each part is used once, so that frames which show each other come to an end."""
        for embed in page.embeds:
            if part := parts.pop(embed.url, None):
                inner = self._with_parts(self._load(part, exact), parts, exact)
                page = with_embedded(page, embed.url, inner)
        return page

    def comparable(self, capture: Capture, other: Capture) -> Capture:
        """Without the frames and pictures that `other` showed, but did not fetch."""
        fetched = {embed_key(each.url) for each in other.embedded}
        if fetched.issuperset(embed_key(each.url) for each in capture.embedded):
            return capture
        parts = (other.bare, *map(other.part, other.embedded))
        shown = {embed_key(each.url) for part in parts for each in self.outline(part).embeds}
        kept = (r for r in capture.embedded if embed_key(r.url) not in shown - fetched)
        return replace(capture, embedded=tuple(kept))

    def outline(self, capture: Capture) -> Outline:
        return outline_of(self.document(capture))

    def difference(self, before: Capture, after: Capture) -> Difference:
        before, after = self.comparable(before, after), self.comparable(after, before)
        difference = self._between(before, after)
        if difference.edits and before.url != after.url:
            # Relative links lead elsewhere from a new address, though nobody edited them.
            rebased = self._between(replace(before, url=after.url), after)
            difference = min(difference, rebased, key=lambda each: len(each.edits))
        return with_indexing_edits(difference, before, after, self)

    def _between(self, before: Capture, after: Capture) -> Difference:
        def compare(old: Document, new: Document) -> Difference:
            size = BYTES_PER_BLOCK * (len(old.blocks) + len(new.blocks))
            arguments = old, new, self.rules, capture_times(before, after)
            difference: Difference = self._call(compare_documents, size, *arguments)
            return difference

        return compare_with_pictures(before, after, self, compare)

    def where_changed(self, before: Capture, after: Capture) -> str:
        """Of two pictures. Empty if they look alike."""
        from watcher.diff.pixels import where_changed

        key = before.body_hash, after.body_hash
        if key not in self._places:
            bodies = self.body(before), self.body(after)
            # A picture is far larger than its bytes.
            self._places[key] = self._call(where_changed, 10 * len(bodies[1]), *bodies)
        return self._places[key]

    def _call(self, work: Callable[..., Any], size: int, *arguments: object) -> Any:
        """`size` is in bytes, for a loader that does long work elsewhere."""
        return work(*arguments)

    def value(self, capture: Capture, selection: Selection) -> Value:
        key = capture.body_hash, capture.content_type, selection
        if key not in self._values:
            selection = replace(selection, ignored=self.rules.selectors.ignore)
            mask = partial(mask_value, selection=selection, rules=self.rules)
            self._values[key] = Value(*self._select(capture, selection), mask)
        return self._values[key]

    def _select(self, capture: Capture, selection: Selection) -> Texts:
        hide, body = self.redactor.text, self.redactor.source(self.body(capture))
        source = Source(body, capture.url, capture.content_type)
        text = exact = select(source, selection)
        if text is not None and selection.selector_type == "jsonpath":
            exact = select(source, selection, quoted=True)
        return text and hide(text), exact and hide(exact)

    def is_markup(self, capture: Capture) -> bool:
        return is_markup(Source(self.body(capture), capture.url, capture.content_type))

    def value_facts(self, capture: Capture, selection: Selection, label: str) -> tuple[Fact, ...]:
        """The price, number or availability that the value states."""
        facts = self._value_facts(capture, selection).facts
        return tuple(structs.replace(fact, product=label) for fact in facts)

    def value_doubt(self, capture: Capture, selection: Selection) -> str | None:
        """Why the value's number is not read, if it is ambiguous, and what to do about it."""
        return self._value_facts(capture, selection).doubt

    def _value_facts(self, capture: Capture, selection: Selection) -> "ValueFacts":
        from watcher.verdicts.value_facts import read_value_facts

        key = capture.body_hash, capture.content_type, selection
        if key not in self._facts:
            text, body = self.value(capture, selection).text, self.body(capture)
            source = Source(self.redactor.source(body), capture.url, capture.content_type)
            selection = replace(selection, ignored=self.rules.selectors.ignore)
            self._facts[key] = read_value_facts(text or "", source, selection)
        return self._facts[key]

    def spelled_values(
        self, before: Capture, after: Capture, selection: Selection
    ) -> tuple[Value, Value] | None:
        """The two values with what else differs spelled out, such as a picture. None if nothing."""
        old, new = self.value(before, selection), self.value(after, selection)
        if old is new or old.text is None or new.text is None:
            return None
        if pictures := picture_values(before, after, selection, self):
            return _spelled(old, new, pictures)
        selection = replace(selection, ignored=self.rules.selectors.ignore)
        # With one address for both, since a redirect edits no relative link.
        sources = (
            Source(self.body(each), after.url, each.content_type) for each in (before, after)
        )
        parts = [part for source in sources if (part := selected_markup(source, selection))]
        if len(parts) < 2 or parts[0] == parts[1]:
            return None
        size = sum(len(part.body) for part in parts)
        texts = self._call(spelled_texts, size, *parts, self.rules, self.redactor)
        return _spelled(old, new, texts) if texts else None

    def block_key(self, block: Block) -> str:
        """Equal for blocks that differ in noise alone."""
        try:
            return mask_block(block, self.rules).key
        except UnreadableError:
            return block.text


def fits_in_memory(pages: int) -> bool:
    return pages <= PAGES_IN_MEMORY


def _spelled(old: Value, new: Value, texts: tuple[str, str]) -> tuple[Value, Value]:
    return replace(old, text=texts[0], exact=texts[0]), replace(new, text=texts[1], exact=texts[1])


def embed_key(url: str) -> str:
    """A frame's query often holds a token that is new at each fetch."""
    return url.partition("?")[0]


def capture_times(before: Capture, after: Capture) -> tuple[datetime, datetime] | None:
    if not (before.fetched_at and after.fetched_at):
        return None
    return datetime.fromisoformat(before.fetched_at), datetime.fromisoformat(after.fetched_at)
