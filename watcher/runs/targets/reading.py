"""A target's value in a capture, under today's selector and rules."""

from __future__ import annotations

from dataclasses import dataclass

from watcher.config.secrets import Secrets
from watcher.content.document import Source
from watcher.content.values import Selection, select
from watcher.noise.values import mask_value
from watcher.runs.reader import Reader
from watcher.store.captures import Capture


@dataclass(frozen=True)
class Value:
    text: str | None
    """None when the selector matches nothing."""
    key: str | None
    """What is compared."""
    rules: tuple[str, ...] = ()
    swallowed: bool = False


class ValueReader:
    def __init__(self, reader: Reader, selection: Selection, secrets: Secrets) -> None:
        self._reader = reader
        self._selection = selection
        self._secrets = secrets
        self._by_body: dict[tuple[str, str], Value] = {}

    def value(self, capture: Capture) -> Value:
        """Raises UnreadableError."""
        body = capture.body_hash, capture.content_type
        if body not in self._by_body:
            source = Source(self._reader.body(capture), capture.url, capture.content_type)
            self._by_body[body] = self._masked(select(source, self._selection))
        return self._by_body[body]

    def _masked(self, text: str | None) -> Value:
        if text is None:
            return Value(None, None)
        # A server may echo the token that it was sent.
        text = self._secrets.redact(text)
        masked = mask_value(text, self._selection, self._reader.rules)
        return Value(text, masked.key, masked.rules, masked.swallowed)
