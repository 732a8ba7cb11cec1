"""Small pure helpers that any layer may use."""

import hashlib
from datetime import UTC, datetime
from uuid import NAMESPACE_URL, uuid5

import msgspec


def timestamp(moment: datetime) -> str:
    """The one form in which times are stored and shown; it sorts as text."""
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()[:16]


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"


def stable_id(*parts: object) -> str:
    """A UUID that depends on `parts` alone."""
    return str(uuid5(NAMESPACE_URL, f"watcher:{list(parts)!a}"))
