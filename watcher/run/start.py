"""Beginning a run: the last checks, then what the store remembers."""

from __future__ import annotations

from pathlib import Path

from msgspec.structs import replace

from watcher.config.checks import PLACEHOLDER
from watcher.config.credentials import address_of
from watcher.config.schema import Settings
from watcher.config.trust import Trust, hosts_in
from watcher.discovery.targets import site_request, watched_values
from watcher.errors import UsageError
from watcher.extras import require
from watcher.history.documents import DocumentCache
from watcher.noise.rules import Rules
from watcher.report.folder import last_writer
from watcher.run.crawl import SiteCrawl
from watcher.run.ending import begin_numbered
from watcher.run.health_checks import held_up
from watcher.run.log import RunLog
from watcher.run.sitemaps import SitemapWalk
from watcher.run.state import RunState
from watcher.run.targets.checks import TargetChecks
from watcher.store import addresses, incidents, pages
from watcher.store.database import Store
from watcher.store.secrets import remember
from watcher.store.watches import StoredWatch, secrets_of
from watcher.watches import feed_folders
from watcher.watches.renewal import follow_renewed_keys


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

    values, rules = watched_values(settings), Rules.from_settings(settings)
    remember(store, watch.id, settings)
    follow_renewed_keys(store, watch, settings)
    stored = pages.load(store, watch.id)
    number = begin_numbered(store, watch, settings)
    resets = reset or (settings.reset_state and not watch.memory.reset_state_done)
    ongoing = incidents.load(store, watch.id)
    slow = held_up(ongoing, number - 1)
    requests = {site_request(settings), *(value.request for value in values)}
    made_with = {page.reference.request for page in stored if page.reference}
    is_overridden = site_request(settings) != site_request(watch.settings)
    state = RunState(
        store,
        watch,
        settings,
        number,
        DocumentCache(store, watch.id, rules),
        secrets,
        TargetChecks(values, [page for page in stored if page.target], number, slow),
        stored,
        ongoing,
        RunLog(),
        resets,
        is_trial=is_overridden and bool(made_with) and not (resets or requests & made_with),
    )
    if settings.reset_state and not resets:
        state.warnings.append("reset_state has been applied already; take it out of the settings.")
    if (other := last_writer(folder)) not in (None, watch.id):
        state.warnings.append(
            f"The feeds of the watch {other!r} in {folder} were replaced; "
            "give each watch a feed_dir of its own."
        )
    if settings.url:
        _add_site(state, address_of(settings.url), slow)
    return state


def _add_site(state: RunState, url: str, slow: set[str]) -> None:
    state.site = SiteCrawl(
        url,
        state.settings,
        state.watch.memory,
        run=state.number,
        reader=state.reader,
        addresses=addresses.load(state.store, state.watch.id),
        pages={page.key: page for page in state.pages if not page.target},
        slow=slow,
        resets=state.resets,
    )
    state.sitemaps = SitemapWalk(state.site, state.watch.memory, state.warnings, state.secrets)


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
