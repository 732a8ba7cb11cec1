"""Checking settings before they are stored or used."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.content.html.selecting import is_valid_selector
from watcher.discovery.targets import watched_values
from watcher.errors import UsageError
from watcher.noise.rules import Rules
from watcher.urls import route_of

Options = Mapping[str, object]


def checked(options: Options, base: Settings | None = None) -> Settings:
    """The options laid over `base`, as settings that a run can use."""
    settings = parse_settings(options, base)
    if settings.url is None and not settings.targets:
        raise UsageError("A watch needs something to watch; give it a url or targets.")
    if settings.url and (route := route_of(settings.url)):
        raise UsageError(
            f"A site is not crawled by routes such as {route}; leave that off to watch its first "
            "view, or watch this view as a target, as with --css body."
        )
    Rules.from_settings(settings)
    watched_values(settings)
    for selector in (settings.wait_for, *(target.wait_for for target in settings.targets)):
        if selector and not is_valid_selector(selector):
            raise UsageError(
                f"wait_for {selector!r} is not a CSS selector; write one like '#news'."
            )
    # A later run may start in another folder.
    return replace(
        settings,
        feed_dir=_absolute(settings.feed_dir),
        ca_bundle=_absolute(settings.ca_bundle),
        archivebox_dir=_absolute(settings.archivebox_dir),
    )


def _absolute(path: str | None) -> str | None:
    return str(Path(path).expanduser().absolute()) if path else None
