"""Beginning a run: the last checks, then what the store remembers."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from watcher.config.checks import PLACEHOLDER
from watcher.config.schema import Settings
from watcher.config.trust import Trust, hosts_in
from watcher.errors import UsageError, WatcherError
from watcher.extras import require
from watcher.model import StoppedBy, Summary
from watcher.noise.rules import Rules
from watcher.report.folder import last_writer
from watcher.runs import clock, feed_folders
from watcher.runs.making import secrets_of
from watcher.runs.reader import Reader
from watcher.runs.site import SiteCrawl
from watcher.runs.sitemaps import SitemapWalk
from watcher.runs.state import RunState
from watcher.runs.targets.checks import TargetChecks
from watcher.runs.targets.definitions import watched_values
from watcher.store import addresses, pages, runs
from watcher.store.database import Store
from watcher.store.pages import Page, PageMemory, Presence
from watcher.store.watches import StoredWatch


def begin(
    store: Store, watch: StoredWatch, settings: Settings, folder: Path, *, reset: bool
) -> RunState:
    """Raises UsageError, before the run is recorded, for anything that would make it fail."""
    # A receiver's variables are checked when it is sent to, so they cannot stop the crawl.
    secrets = secrets_of(watch, replace(settings, notify=(), heartbeat_url=None))
    secrets.check()
    if watch.trust.environment and settings.proxy and PLACEHOLDER.search(settings.proxy):
        watch.trust |= Trust(tuple(hosts_in(secrets.proxy() or "")))
    if settings.render == "always":
        require("browser", "The browser that render = always needs")
    _check_ca_bundle(settings.ca_bundle)
    feed_folders.prepare(store, watch.id, settings)

    number = runs.begin(store, watch.id, clock.stamp())
    stored = pages.load(store, watch.id)
    resets = reset or (settings.reset_state and not watch.memory.reset_state_done)
    if resets:
        for page in stored:
            _forget(page)
    state = RunState(
        store,
        watch,
        settings,
        number,
        Reader(store, watch.id, Rules.from_settings(settings)),
        secrets,
        TargetChecks(watched_values(settings), [page for page in stored if page.target], number),
        stored,
        resets,
    )
    if settings.reset_state and not resets:
        state.warnings.append("reset_state has been applied already; take it out of the settings.")
    if (other := last_writer(folder)) not in (None, watch.id):
        state.warnings.append(
            f"The feeds of the watch {other!r} in {folder} were replaced; "
            "give each watch a feed_dir of its own."
        )
    if settings.url:
        _add_site(state, settings.url)
    return state


def _add_site(state: RunState, url: str) -> None:
    state.site = SiteCrawl(
        url,
        state.settings,
        state.watch.memory,
        run=state.number,
        reader=state.reader,
        addresses=addresses.load(state.store, state.watch.id),
        pages={page.key: page for page in state.pages if not page.target},
    )
    state.site.baseline = state.site.baseline or state.resets
    state.sitemaps = SitemapWalk(state.site, state.watch.memory, state.warnings)


def _forget(page: Page) -> None:
    """Its versions stay. If the run does not get to it, it is baselined quietly later."""
    was_live = page.presence is Presence.LIVE
    page.memory = PageMemory(failed_at_baseline=was_live or page.memory.failed_at_baseline)
    page.reference = page.candidate = None
    if was_live:
        page.presence = Presence.UNREAD


def _check_ca_bundle(path: str | None) -> None:
    if path is None:
        return
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except OSError as error:
        raise UsageError(
            f"ca_bundle {path} cannot be read; name a file of PEM certificates."
        ) from error


def record_refusal(store: Store, watch_id: str, error: str) -> None:
    """Record a run that could not begin as a failed one, so that the watch does not look well."""
    with suppress(WatcherError):
        number = runs.begin(store, watch_id, clock.stamp())
        failed = Summary(watch=watch_id, run=number, stopped_by=StoppedBy.ERROR, error=error)
        runs.finish(store, failed, clock.stamp())
