"""How captures are judged. Where two callers differ, a field of the policy says so."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Self

from msgspec import to_builtins

from watcher.config.credentials import address_of
from watcher.config.schema import Settings, Target
from watcher.content.selectors.selection import Selection
from watcher.urls import key_without_route
from watcher.utils import digest
from watcher.verdicts.loader import DocumentLoader


@dataclass(frozen=True)
class Policy:
    loader: DocumentLoader
    min_change_ratio: float = 0
    stability_checks: float = 1
    accept: tuple[str, ...] = ()
    finds_walls: bool = True
    """Off for a capture that a run has accepted already."""
    target: WatchedValue | None = None
    """Compare this value, and not the page."""
    holds_pushed_off: bool = True
    """Off while the pages of a listing are searched for the items that one gave to another."""
    merges_copies: bool = True
    """Off between two sites, where losing a copy of a page at another path is a loss too."""

    @classmethod
    def of(cls, settings: Settings, loader: DocumentLoader, *, finds_walls: bool = True) -> Self:
        least, checks = settings.min_change_ratio, settings.stability_checks
        return cls(loader, least, checks, settings.accept, finds_walls)


@dataclass(frozen=True, eq=False)
class WatchedValue:
    id: str
    label: str
    topic: str
    selection: Selection
    target: Target = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    wait_for: str | None
    request: str
    """Equal for targets that can share a fetch."""
    framing: str = ""
    """For an image, a digest of what decides which part of the page it shows."""

    @property
    def url(self) -> str:
        return address_of(self.target.url)

    @property
    def payload(self) -> str:
        """Equal for requests to one address that differ at most in their headers and proxy."""
        asked = self.target.method, self.target.body, *to_builtins(self.target.steps)
        if self.framing:
            return digest(*asked, self.framing)
        return "" if asked == ("GET", None) else digest(*asked)

    @property
    def key(self) -> str:
        return key_without_route(self.url)
