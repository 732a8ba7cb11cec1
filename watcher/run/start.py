"""Starting a run: its lock, the last checks, then what the store remembers."""

from collections.abc import Mapping
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from watcher import clock
from watcher.config.checks import PLACEHOLDER
from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.config.trust import Trust, hosts_in
from watcher.discovery.targets import start_request, watched_values
from watcher.errors import NotDueError, UsageError, WatcherError, describe_error
from watcher.extras import require
from watcher.history.documents import DocumentCache
from watcher.records import Page, StoppedBy, Summary
from watcher.report.folder import last_writer
from watcher.run.after_commit import publish, save_log, with_unpublished
from watcher.run.crawl import SiteCrawl
from watcher.run.health import HealthRecorder
from watcher.run.run import Run, traceback_lines
from watcher.run.sitemaps import SitemapWalk
from watcher.run.targets import TargetChecks
from watcher.store import addresses, pages, runs, watches
from watcher.store.captures import CaptureWriter
from watcher.store.database import Store
from watcher.store.secrets import remember
from watcher.store.watches import StoredWatch, secrets_of
from watcher.verdicts.health import held_up
from watcher.verdicts.policy import Policy
from watcher.watches import feed_folders
from watcher.watches.due import due_since
from watcher.watches.editing import checked
from watcher.watches.renewal import follow_renewed_keys


def start_run(
    store: Store,
    watch_id: str,
    overrides: Mapping[str, object],
    *,
    reset: bool,
    only_due: bool = False,
) -> Run:
    """The run owns the store's connection from here on, even if it cannot begin."""
    with ExitStack() as resources:
        resources.callback(store.close)
        resources.enter_context(runs.locked(store, watch_id))
        # Read under the lock, so that it is as the last run left it.
        watch = watches.get(store, watch_id)
        if only_due and not due_since(store, watch):
            raise NotDueError(f"The watch {watch_id!r} is no longer due, so it was not run.")
        # A mistake in the overrides is the caller's, and says nothing of the watch.
        settings = checked(overrides, watch.settings) if overrides else watch.settings
        try:
            settings = checked({}, settings)
            if overrides:
                watch.trust |= Trust.of_operator(parse_settings(overrides))
            run = _begin(store, watch, settings, reset=reset)
        except Exception as error:
            record_refusal(store, watch, settings, error)
            raise
        run.resources = resources.pop_all()
    return run


def _begin(store: Store, watch: StoredWatch, settings: Settings, *, reset: bool) -> Run:
    secrets = _checked_secrets(watch, settings)
    if settings.render == "always":
        require("browser", "The browser that render = always needs")
    _check_ca_bundle(settings.ca_bundle)
    feed_folders.prepare(store, watch.id, settings)
    remember(store, watch.id, settings)
    follow_renewed_keys(store, watch, settings)

    writer = CaptureWriter(store, watch.id)
    documents, targets = DocumentCache(store, watch.id, settings, writer), watched_values(settings)
    known, of_targets = documents.page_mapping(Page, pages.total(store, watch.id)), []
    made_with = set()
    for page in pages.stream(store, watch.id):
        if page.target:
            of_targets.append(page)
        else:
            known[page.key] = page
        if page.reference:
            made_with.add(page.reference.request)
    warnings = _warnings(store, watch, settings, reset)
    number = _next_number(store, watch, settings)
    resets = reset or (settings.reset_state and not watch.memory.reset_state_done)
    ongoing = watches.incidents(store, watch.id)
    slow = held_up(ongoing, number - 1)
    site = None
    if settings.url:
        urls = addresses.load(store, watch.id)
        site = SiteCrawl(
            settings, watch.memory, number, documents, urls, known, slow, resets=resets
        )
    requests = {start_request(settings), *(target.request for target in targets)}
    is_overridden = start_request(settings) != start_request(watch.settings)
    return Run(
        store=store,
        watch=watch,
        settings=settings,
        number=number,
        secrets=secrets,
        writer=writer,
        documents=documents,
        policy=Policy.of(settings, documents),
        pages=known,
        target_pages=of_targets,
        incidents=ongoing,
        targets=TargetChecks(targets, of_targets, number, slow),
        site=site,
        sitemaps=SitemapWalk(site, watch.memory, warnings, secrets) if site else None,
        resets=resets,
        is_trial=is_overridden and bool(made_with) and not (resets or requests & made_with),
        warnings=warnings,
    )


def _checked_secrets(watch: StoredWatch, settings: Settings) -> Secrets:
    # A receiver's variables are checked when it is sent to, so they cannot stop the crawl.
    secrets = secrets_of(watch, replace(settings, notify=(), heartbeat_url=None))
    secrets.check()
    if watch.trust.environment and settings.proxy and PLACEHOLDER.search(settings.proxy):
        watch.trust |= Trust(tuple(hosts_in(secrets.proxy() or "")))
    return secrets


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


def _warnings(store: Store, watch: StoredWatch, settings: Settings, reset: bool) -> list[str]:
    warnings = []
    if settings.reset_state and watch.memory.reset_state_done and not reset:
        warnings.append("reset_state has been applied already; take it out of the settings.")
    folder = feed_folders.feed_folder(store, watch.id, settings)
    if (other := last_writer(folder)) not in (None, watch.id, *watch.memory.former_ids):
        warnings.append(
            f"The feeds of the watch {other!r} in {folder} were replaced; "
            "give each watch a feed_dir of its own."
        )
    return warnings


def _next_number(store: Store, watch: StoredWatch, settings: Settings) -> int:
    """A run before this one that never ended counts against the watch's health."""
    last = runs.recent(store, watch.id, 1)
    number = runs.begin(store, watch.id, clock.stamp())
    if last and last[0].was_interrupted:
        HealthRecorder(store, watch, settings, number).interrupted()
    return number


def record_refusal(store: Store, watch: StoredWatch, settings: Settings, error: Exception) -> None:
    """Record and tell a run that could not begin, so that the watch does not look well."""
    with suppress(WatcherError):
        number, message = _next_number(store, watch, settings), describe_error(error)
        summary = Summary(watch=watch.id, run=number, stopped_by=StoppedBy.ERROR, error=message)
        runs.finish(store, summary, clock.stamp())
        save_log(store, traceback_lines(error), summary)
        health = HealthRecorder(store, watch, settings, number)
        health.send()
        health.ended(message)
        feed_folders.prepare(store, watch.id, settings)
        publish(store, watch, settings, with_unpublished(store, watch, summary))
