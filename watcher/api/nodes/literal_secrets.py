"""Secrets that are written out in the settings, which a node's job list would show."""

from __future__ import annotations

from watcher.config.checks import PLACEHOLDER
from watcher.config.credentials import has_literal_secret
from watcher.config.schema import Settings, receivers
from watcher.errors import UsageError


def check_dispatchable(settings: Settings) -> None:
    """Raises UsageError if a node's job list would show a secret."""
    if not settings.share_private and (place := _place_of_literal_secret(settings)):
        raise UsageError(
            f"The node's job list would show the secret in its {place}; write that as ${{NAME}} "
            "and set NAME on the node, or consent with "
            f"`watcher edit {settings.id} --set share_private=true`."
        )


def _place_of_literal_secret(settings: Settings) -> str | None:
    if has_literal_secret(settings):
        return "address, headers, body or proxy"
    for receiver in receivers(settings):
        if _is_literal(receiver.url) or _is_literal(receiver.secret):
            return "notify setting"
    return "heartbeat_url" if _is_literal(settings.heartbeat_url) else None


def _is_literal(text: str | None) -> bool:
    """Any part of a receiver's address may be its password."""
    if not text:
        return False
    return not PLACEHOLDER.search(text) or has_literal_secret(Settings(url=text))
