"""Private pages: those that were fetched with a secret."""

from watcher.config.credentials import carries_secret, typed_secrets, with_login_of
from watcher.config.schema import Settings
from watcher.discovery.targets import site_request, start_request, watched_values
from watcher.errors import UsageError
from watcher.store import captures
from watcher.store.database import Store
from watcher.store.watches import StoredWatch


def label_captures(store: Store, watch_id: str, settings: Settings, run: int | None = None) -> None:
    """Label what has no label yet. `run` is the run that had these settings, if one just did.

    A request that these settings do not explain is private, since it may have held a secret.
    """
    unlabelled = captures.unlabelled(store, watch_id)
    if not unlabelled:
        return
    try:
        public = {request for request, has_secret in _requests(settings).items() if not has_secret}
    except UsageError:
        # A stored selector that no longer parses must not block the edit that mends it.
        return
    captures.save_labels(
        store,
        (
            # A site's request hash omits its URL, which may have held a key in an earlier run.
            (request not in public or (made_in != run and carries_secret(url, {})), capture_id)
            for capture_id, made_in, url, request in unlabelled
        ),
    )


def sends_secrets(settings: Settings) -> bool:
    return any(_requests(settings).values())


def has_private_pages(store: Store, watch: StoredWatch) -> bool:
    label_captures(store, watch.id, watch.settings)
    return captures.has_private(store, watch.id)


def _requests(settings: Settings) -> dict[str, bool]:
    """By digest, whether each request carries a secret."""
    requests = {
        value.request: carries_secret(
            with_login_of(settings.url, value.target.url), value.headers, value.target.body
        )
        or bool(typed_secrets(value.target.steps))
        for value in watched_values(settings)
    }
    if settings.url:
        requests[site_request(Settings())] = carries_secret(settings.url, {})
        requests[site_request(settings)] = carries_secret(settings.url, settings.headers)
        is_typed = bool(typed_secrets(settings.steps))
        requests[start_request(settings)] = requests[site_request(settings)] or is_typed
    if settings.login:
        own = requests.keys() - {site_request(Settings())}
        requests |= dict.fromkeys(own, True)
    return requests
