"""A watch's targets with their defaults filled in."""

import re

from msgspec import to_builtins

from watcher.config.credentials import without_login
from watcher.config.schema import Settings, Target
from watcher.config.secrets import is_form
from watcher.content.selectors import Selection
from watcher.discovery.scope import Scope
from watcher.errors import UsageError
from watcher.records import Page
from watcher.urls import host_of
from watcher.utils import digest
from watcher.verdicts.policy import WatchedValue
from watcher.verdicts.targets import asks_alike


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
        framing = _framing(settings, selection, label) if selection.is_image else ""
        values[target_id] = WatchedValue(
            framing=framing,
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
                framing=framing,
                wait_for=wait_for,
                steps=to_builtins(target.steps),
            ),
        )
    return list(values.values())


def _framing(settings: Settings, selection: Selection, label: str) -> str:
    """A stored image cannot be read again with other selectors, so those take a new baseline."""
    if settings.render == "never":
        raise UsageError(f"Target {label!r}: an image needs a browser; set render to auto.")
    return digest(selection.selector, settings.noise and settings.ignore_selectors)


def _derived_id(target: Target, selection: Selection, taken: dict[str, WatchedValue]) -> str:
    # Not the headers' values: a new key must not give the target a new id.
    request = (without_login(target.url), target.method, sorted(target.headers), target.body)
    chosen = (selection.selector, selection.selector_type, selection.extract_as)
    steps = [step.fill or to_builtins(step) for step in target.steps]
    derived = digest(request, chosen, *steps)[:12]
    twins = sum(known.startswith(derived) for known in taken)
    return f"{derived}-{twins + 1}" if twins else derived


def _headers(settings: Settings, target: Target) -> dict[str, str]:
    """A target's headers override the watch's. A target on another site gets only its own."""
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
    # Not its fields: a new password must not start a new baseline.
    parts["login"] = settings.login is not None
    return digest({name: part for name, part in parts.items() if part})


def site_request(settings: Settings, **parts: object) -> str:
    return request_digest(settings, headers=settings.headers, wait_for=settings.wait_for, **parts)


def start_request(settings: Settings) -> str:
    return site_request(settings, steps=to_builtins(settings.steps))


def pages_of_targets(targets: list[WatchedValue], stored: list[Page]) -> dict[WatchedValue, Page]:
    """A target whose selector or steps changed has a new id, and takes over the old page."""
    unclaimed = {(page.key, page.target): page for page in stored if page.target}
    found = {target: unclaimed.pop((target.key, target.id), None) for target in targets}
    pages = {}
    for target, page in found.items():
        if page is None:
            here = (p for p in unclaimed.values() if p.key == target.key)
            has_steps = bool(target.target.steps)
            alike = (
                p for p in here if asks_alike(p, target) or (has_steps and p.title == target.label)
            )
            orphans = sorted((p for p in alike if p.status), key=lambda p: p.title != target.label)
            page = unclaimed.pop((orphans[0].key, orphans[0].target)) if orphans else None
        pages[target] = page or Page(target.key, target.url, target.id)
    return pages
