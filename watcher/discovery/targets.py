"""A watch's targets with their defaults filled in."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from watcher.config.credentials import address_of, without_login
from watcher.config.schema import Settings, Target
from watcher.config.secrets import is_form
from watcher.content.selectors import Selection
from watcher.discovery.scope import Scope
from watcher.errors import UsageError
from watcher.urls import host_of, page_key
from watcher.utils import digest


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

    @property
    def url(self) -> str:
        return address_of(self.target.url)

    @property
    def payload(self) -> str:
        """Equal for requests to one address that differ at most in their headers and proxy."""
        asked = self.target.method, self.target.body
        return "" if asked == ("GET", None) else digest(*asked)

    @property
    def key(self) -> str:
        return page_key(self.url)


def watched_values(settings: Settings) -> list[WatchedValue]:
    """Raises UsageError for a selector that cannot be parsed, or an id that is used twice."""
    values: dict[str, WatchedValue] = {}
    for number, target in enumerate(settings.targets, 1):
        try:
            selection = Selection.of(target)
        except UsageError as error:
            name = repr(target.label) if target.label else number
            raise UsageError(f"Target {name}: {error}") from None
        target_id = target.id or _derived_id(target, selection, values)
        if target_id in values:
            raise UsageError(f"Two targets have the id {target_id!r}; give each its own.")
        label = target.label or host_of(target.url)
        topic = ".".join((settings.topic_prefix, _slug(host_of(target.url)), _slug(label)))
        headers = _headers(settings, target)
        wait_for = target.wait_for or settings.wait_for
        values[target_id] = WatchedValue(
            id=target_id,
            label=label,
            topic=target.topic or topic,
            selection=selection,
            target=target,
            headers=headers,
            wait_for=wait_for,
            request=request_digest(
                settings,
                url=target.url,
                method=target.method,
                headers=headers,
                body=target.body,
                wait_for=wait_for,
            ),
        )
    return list(values.values())


def _derived_id(target: Target, selection: Selection, taken: dict[str, WatchedValue]) -> str:
    # Not the headers' values: a new key must not give the target a new id.
    request = (without_login(target.url), target.method, sorted(target.headers), target.body)
    chosen = (selection.selector, selection.selector_type, selection.extract_as)
    derived = digest(request, chosen)[:12]
    twins = sum(known.startswith(derived) for known in taken)
    return f"{derived}-{twins + 1}" if twins else derived


def _headers(settings: Settings, target: Target) -> dict[str, str]:
    """The target's own over the watch's. A site's headers do not go to a target elsewhere."""
    shared = settings.headers
    if settings.url and not Scope(settings.url, settings).on_site(target.url):
        shared = {}
    merged = {name.lower(): value for name, value in (*shared.items(), *target.headers.items())}
    if target.body and target.body.lstrip().startswith(("{", "[")):
        merged.setdefault("content-type", "application/json")
    elif target.body and is_form(target.body):
        merged.setdefault("content-type", "application/x-www-form-urlencoded")
    return merged


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.casefold())) or "value"


def request_digest(settings: Settings, **parts: object) -> str:
    """What a capture records of its request. Defaults are left out, so that parts can be added."""
    parts |= {"proxy": settings.proxy, "render": settings.render != "auto" and settings.render}
    return digest({name: part for name, part in parts.items() if part})


def site_request(settings: Settings) -> str:
    return request_digest(settings, headers=settings.headers, wait_for=settings.wait_for)
