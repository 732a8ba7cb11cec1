"""Creating and editing watches for a web visitor or an agent, who lacks the operator's rights."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Any

from msgspec.structs import replace

from watcher.api.health import describe
from watcher.api.selection import describe_edited
from watcher.config.credentials import typed_secrets, watched_requests, without_login
from watcher.config.parse import parse_settings, settings_to_dict
from watcher.config.receivers import refuse_local_features
from watcher.config.schema import Settings, receivers
from watcher.config.secrets import placeholder_uses, request_secrets
from watcher.config.shown_settings import restore_secrets
from watcher.config.trust import Trust, hosts_in, is_plainly_private, named_hosts
from watcher.discovery.scope import Scope
from watcher.errors import IdTakenError, UsageError
from watcher.records import Watch
from watcher.store import addresses, pages, secrets, watches
from watcher.store.database import Store, StorePath
from watcher.store.watches import StoredWatch
from watcher.watches import editing, selection
from watcher.watches.editing import checked
from watcher.watches.receivers import drop_removed

# These name files on the server, or services in its network.
OPERATORS_SETTINGS = (
    *("feed_dir", "ca_bundle", "timestamp_calendars", "bitcoin_api", "ipfs_api"),
    *("archivebox_dir", "archivebox_command", "archivebox_url"),
)

# A callable runs under the store's write lock, so the settings that it reads are current.
Edits = Mapping[str, Any] | Callable[[], Mapping[str, Any]]


def create_for_visitor(
    given: Mapping[str, Any], *, allow_private: bool, db: StorePath = None
) -> Watch:
    settings, trust = _checked_settings(given, Settings(), Trust(), allow_private=allow_private)
    with Store(db) as store:
        with store.transaction():
            if settings.id and watches.find(store, settings.id):
                raise IdTakenError(f"There is already a watch {settings.id!r}; choose another id.")
            watch = editing.create(store, settings, trust)
        return describe(store, watch)


def edit_for_visitor(
    watch_id: str, edits: Edits, *, allow_private: bool, db: StorePath = None
) -> Watch:
    """A secret that comes back as it was shown, hidden, keeps its stored value."""
    with Store(db) as store:
        dropped = _edit(store, watch_id, edits, allow_private)
        return describe_edited(store, {watch_id: dropped})[0]


def edit_many_for_visitor(
    ids: Collection[str],
    given: Mapping[str, Any],
    *,
    add_tags: Collection[str],
    remove_tags: Collection[str],
    allow_private: bool,
    db: StorePath = None,
) -> list[Watch]:
    """All of them, or none."""

    def edit(watch_id: str) -> int:
        dropped = _edit(store, watch_id, given, allow_private)
        if add_tags or remove_tags:
            retagging = selection.retagging(store, watch_id, add_tags, remove_tags)
            _edit(store, watch_id, retagging, allow_private)
        return dropped

    with Store(db) as store:
        chosen = selection.select(store, ids, ())
        selection.refuse_own_settings(chosen, given)
        return describe_edited(store, selection.edit_each(store, chosen, edit))


def _edit(store: Store, watch_id: str, edits: Edits, allow_private: bool) -> int:
    """Returns how many waiting messages were dropped."""
    with store.transaction():
        watch = watches.get(store, watch_id)
        given = edits() if callable(edits) else edits
        settings, trust = _checked_settings(
            given,
            watch.settings,
            watch.trust,
            allow_private=allow_private,
            read=partial(_pages_read, store, watch),
        )
        _refuse_exposing_stored_keys(store, watch_id, watch.settings, settings)
        editing.save(store, watch, settings, trust)
        return drop_removed(store, watch_id, watch.settings, settings)


def check_new(given: Mapping[str, Any], allow_private: bool) -> tuple[Settings, Trust]:
    """What a new watch would be, without saving it."""
    return _checked_settings(given, Settings(), Trust(), allow_private=allow_private)


def check_edit(
    watch_id: str, given: Mapping[str, Any], *, allow_private: bool, db: StorePath = None
) -> tuple[Settings, Trust]:
    """What an edit would give, without saving it."""
    with Store(db) as store:
        watch = watches.get(store, watch_id)
        read = partial(_pages_read, store, watch)
        return _checked_settings(
            given, watch.settings, watch.trust, allow_private=allow_private, read=read
        )


def _checked_settings(
    given: Mapping[str, Any],
    old: Settings,
    trust: Trust,
    *,
    allow_private: bool,
    read: Callable[[], set[str]] = set,
) -> tuple[Settings, Trust]:
    """`old` with the `given` values, and what the result is trusted with. Raises UsageError."""
    new = parse_settings(restore_secrets(given, old), old)
    for name in OPERATORS_SETTINGS:
        if getattr(new, name) != getattr(old, name):
            raise UsageError(
                f"{name} cannot be set through the web or MCP; use `watcher edit` for it."
            )
    if new.share_private and not old.share_private and trust.environment:
        raise UsageError(
            "share_private cannot be turned on through the web for a watch that was made or "
            "edited outside it; use `watcher edit` for it."
        )
    _refuse_server_features(old, new)
    fresh = _addresses(new) - _addresses(old)
    _refuse_moving_secrets(old, new, read)
    _refuse_steps_with_secrets(old, new, given)
    hosts = {host for address in fresh for host in hosts_in(address[0])}
    if allow_private:
        trust |= Trust(named_hosts(new))
    else:
        _refuse_private(hosts)
        kept = tuple(h for h in trust.private_hosts if not any(map(Trust((h,)).allows, hosts)))
        trust = replace(trust, private_hosts=kept)
    return checked(settings_to_dict(new)), trust.within(new)


def _refuse_server_features(old: Settings, new: Settings) -> None:
    if not placeholder_uses(new) <= placeholder_uses(old):
        raise UsageError(
            "${NAME} cannot be used through the web or MCP; give the value, or use `watcher edit`."
        )
    for url in {each.url for each in receivers(new)} - {each.url for each in receivers(old)}:
        refuse_local_features(url)


def trust_for_receivers(settings: Settings, *, allow_private: bool) -> Trust:
    """For settings that have only new receivers, as a digest's do. Raises UsageError."""
    _refuse_server_features(Settings(), settings)
    if allow_private:
        return Trust(named_hosts(settings))
    _refuse_private(set(named_hosts(settings)))
    return Trust()


def _requests(settings: Settings) -> set[tuple[str, ...]]:
    """Where the watch's headers and bodies may be sent, and the settings that can expose them."""
    requests = {
        (t.url, t.method, t.body or "", *sorted(map(str, t.headers.items())))
        for t in settings.targets
    }
    requests |= {(url,) for url in (settings.url, settings.proxy) if url}
    requests |= {(settings.login.url, "login")} if settings.login else set()
    requests |= {(f"//{host.rpartition('//')[2]}",) for host in settings.allowed_hosts}
    return requests if settings.verify_tls else requests | {("", "unverified")}


def _addresses(settings: Settings) -> set[tuple[str, ...]]:
    urls = (settings.heartbeat_url, *(receiver.url for receiver in receivers(settings)))
    return _requests(settings) | {(url,) for url in urls if url}


def _pages_read(store: Store, watch: StoredWatch) -> set[str]:
    """The addresses that the watch gets anyway, with the headers that a target there would send."""
    settings = watch.settings
    urls = {target.url for target in settings.targets if target.method == "GET"}
    if settings.url:
        scope = Scope(settings.url, settings)
        known = (page.url for page in pages.load(store, watch.id) if page.live_reference)
        urls |= {settings.url, without_login(settings.url), *filter(scope.contains, known)}
    return urls


def _refuse_moving_secrets(old: Settings, new: Settings, read: Callable[[], set[str]]) -> None:
    fresh = _requests(new) - _requests(old)
    if set(request_secrets(old)).isdisjoint(request_secrets(new)):
        return
    # The start URL says which targets get the watch's headers. Without one, they all do.
    frees_headers = (
        old.url and not new.url and not all(Scope(old.url, old).on_site(t.url) for t in new.targets)
    )
    is_moved = fresh and (new.url != old.url or fresh - {(url, "GET", "") for url in read()})
    if frees_headers or is_moved:
        raise UsageError(
            "This watch holds secrets, so it cannot be pointed at another address through the web; "
            "choose a page that it reads already, take them out first, or use `watcher edit`."
        )


def _refuse_steps_with_secrets(old: Settings, new: Settings, given: Mapping[str, Any]) -> None:
    """With the watch's secrets, a new step could act as the owner. A search word is no secret."""
    before, after = ({(r.url, r.steps) for r in watched_requests(s) if r.steps} for s in (old, new))
    steps = [step for _, each in before for step in each]
    words = {step.value for step in steps if step.fill and not typed_secrets([step])}
    if after - before and (set(request_secrets(old)) - words).intersection(request_secrets(new)):
        raise UsageError(
            "This watch holds secrets, so its steps cannot be changed through the web; "
            "take the secrets out first, or use `watcher edit`."
        )
    # Any hidden value may be a password, which other steps could make the page show.
    filled = {step.value for _, each in after - before for step in each if step.fill and step.value}
    if (filled & words).difference(_texts_in(given)):
        raise UsageError(
            "Steps with a hidden fill cannot be changed through the web; "
            "type its value again, or use `watcher edit`."
        )


def _texts_in(given: Any) -> Iterator[str]:
    if isinstance(given, Mapping | list | tuple):
        for each in given.values() if isinstance(given, Mapping) else given:
            yield from _texts_in(each)
    else:
        yield str(given)


def _refuse_exposing_stored_keys(store: Store, watch_id: str, old: Settings, new: Settings) -> None:
    """Crawled URLs can still hold an API key after it was removed from the settings."""
    if new.proxy not in (None, old.proxy) or (old.verify_tls and not new.verify_tls):
        redactor = secrets.redactor(store, watch_id)
        urls = (address.url for address in addresses.load(store, watch_id).values())
        if any(redactor.address(url) != url for url in urls):
            raise UsageError(
                "The addresses of this watch's pages hold secrets, so its proxy and verify_tls "
                "cannot be changed through the web; use `watcher edit`."
            )


def _refuse_private(hosts: set[str]) -> None:
    for host in sorted(hosts):
        if is_plainly_private(host):
            raise UsageError(
                f"{host} is a private address; to watch such hosts, "
                "start `watcher web` or `watcher mcp` with --allow-private."
            )
