"""A target's value in a capture, under today's selector and rules."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

from watcher.content.selectors import Selection, select
from watcher.history.documents import DocumentCache
from watcher.noise.values import MaskedValue, mask_value
from watcher.records import Capture, Source


@dataclass(frozen=True)
class Value:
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

    def matches(self, other: Value) -> bool:
        """Whether they differ in noise at most. Raises UnreadableError."""
        return self.exact == other.exact or self.key == other.key


class ValueReader:
    def __init__(self, reader: DocumentCache, selection: Selection) -> None:
        self._reader = reader
        self._selection = replace(selection, ignored=reader.rules.selectors.ignore)
        self._by_body: dict[tuple[str, str], Value] = {}

    def value(self, capture: Capture) -> Value:
        """Raises UnreadableError."""
        body = capture.body_hash, capture.content_type
        if body not in self._by_body:
            redactor = self._reader.redactor
            source = Source(
                redactor.source(self._reader.body(capture)), capture.url, capture.content_type
            )
            text = exact = select(source, self._selection)
            if text is not None and self._selection.selector_type == "jsonpath":
                exact = select(source, self._selection, quoted=True)
            mask = partial(mask_value, selection=self._selection, rules=self._reader.rules)
            self._by_body[body] = Value(
                text and redactor.text(text), exact and redactor.text(exact), mask
            )
        return self._by_body[body]
