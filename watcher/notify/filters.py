"""Decides which changes each receiver gets."""

from collections.abc import Callable, Sequence

from watcher.config.receivers import receiver_key
from watcher.config.schema import Receiver
from watcher.records import Change, ChangeKind, Reason
from watcher.report.matching import MOST_REASONS, Matcher, Site
from watcher.store.outbox import QueuedMessage

_SECONDS_PER_PATTERN = 1
HEALTH = (ChangeKind.UNREACHABLE, ChangeKind.RECOVERED)

Met = Callable[[Receiver, Change], list[Reason] | None]
"""Why a change meets a receiver's conditions. None if it does not, and empty if there are none."""


def messages_for(
    watch_id: str,
    run: int,
    main_url: str,
    receivers: Sequence[Receiver],
    changes: Sequence[Change],
    site: Site | None = None,
    met: Met = lambda receiver, change: [],
) -> list[QueuedMessage]:
    """For changes that have their ids."""
    chosen: dict[str, dict[str, list[Reason]]] = {}
    for receiver in receivers:
        passed = chosen.setdefault(receiver_key(receiver.url), {})
        matcher = Matcher(changes, receiver.match, site) if receiver.match else None
        for change in changes:
            own = [] if change.kind in HEALTH else met(receiver, change)
            reasons = None if own is None else _passes(change, receiver, main_url, matcher)
            if own is not None and reasons is not None:
                reasons = own + reasons
                # Another entry for the same address may take the whole change.
                is_whole = not reasons or passed.get(change.id) == []
                passed[change.id] = [] if is_whole else passed.get(change.id, []) + reasons
    return [
        QueuedMessage(
            watch_id,
            key,
            run,
            sorted(passed),
            considered=sorted(chosen),
            reasons=[reason for reasons in passed.values() for reason in reasons],
        )
        for key, passed in chosen.items()
        if passed
    ]


def _passes(
    change: Change, receiver: Receiver, main_url: str, matcher: Matcher | None
) -> list[Reason] | None:
    """Why the change passes the filters. None if it fails, and empty if no reason is needed."""
    if change.kind in HEALTH and change.url == main_url:
        return []
    if receiver.url_patterns and not is_at(change, receiver.url_patterns):
        return None
    if change.kind in HEALTH or (change.event and change.event["changeType"] == "removed"):
        return []
    if not receiver.kinds or change.kind in receiver.kinds:
        return (matcher.reasons(change) or None) if matcher else []
    new = [item for item in change.items if item["kind"] == "added"]
    if ChangeKind.ADDED not in receiver.kinds or not new:
        return None
    if matcher is None:
        return [
            Reason(change.id, "", "item", item["title"] or item["text"])
            for item in new[:MOST_REASONS]
        ]
    return matcher.item_reasons(change, new) or None


def is_at(change: Change, patterns: tuple[str, ...]) -> bool:
    import regex

    urls = [change.url, *change.pages, *([change.to] if change.to else [])]
    try:
        return any(
            regex.search(pattern, url, timeout=_SECONDS_PER_PATTERN)
            for pattern in patterns
            for url in urls
        )
    except TimeoutError:
        return True
