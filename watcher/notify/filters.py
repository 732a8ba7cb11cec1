"""Decides which changes each receiver gets."""

from collections.abc import Callable, Iterable, Sequence

from watcher.config.receivers import receiver_key
from watcher.config.schema import Receiver
from watcher.errors import UnreadableError
from watcher.records import Change, ChangeKind
from watcher.report.matching import mentions, occurs, with_new_words
from watcher.store.outbox import QueuedMessage

_SECONDS_PER_PATTERN = 1
_HEALTH = (ChangeKind.UNREACHABLE, ChangeKind.RECOVERED)

PageText = Callable[[Change], Iterable[str]]
"""All of an added page's text, of which the change itself holds only a part."""


def messages_for(
    watch_id: str,
    run: int,
    main_url: str,
    receivers: Sequence[Receiver],
    changes: Sequence[Change],
    page_text: PageText | None = None,
) -> list[QueuedMessage]:
    """For changes that have their ids. Without `page_text`, every added page passes `match`."""
    chosen: dict[str, set[str]] = {}
    for receiver in receivers:
        tried = with_new_words(changes) if receiver.match else changes
        wanted = (each.id for each in tried if _passes(each, receiver, main_url, page_text))
        chosen.setdefault(receiver_key(receiver.url), set()).update(wanted)
    return [
        QueuedMessage(watch_id, key, run, sorted(ids), considered=sorted(chosen))
        for key, ids in chosen.items()
        if ids
    ]


def _passes(change: Change, receiver: Receiver, main_url: str, page_text: PageText | None) -> bool:
    if change.kind in _HEALTH and change.url == main_url:
        return True
    if receiver.url_patterns and not _is_at(change, receiver.url_patterns):
        return False
    if change.kind in _HEALTH or (change.event and change.event["changeType"] == "removed"):
        return True
    if receiver.kinds and change.kind not in receiver.kinds:
        return False
    if not receiver.match or mentions(change, receiver.match):
        return True
    if change.kind is not ChangeKind.ADDED:
        return False
    try:
        return page_text is None or occurs(page_text(change), receiver.match)
    except UnreadableError:
        return True


def _is_at(change: Change, patterns: tuple[str, ...]) -> bool:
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
