"""A push message, which is read on a lock screen: a few headlines, and a link to open."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

from w3lib.url import safe_url_string

from watcher.records import Change
from watcher.report import wording
from watcher.report.headlines import headline
from watcher.report.safety import link_target, one_line
from watcher.utils import count

_HEADLINES = 4
_TITLE_ON_A_PHONE = 40
_WHY_LENGTH = 80
# Besides those with "push" in their names.
_SERVICES = {
    *("ntfy", "Bark", "Chanify", "Firebase Cloud Messaging", "Gorush", "Gotify", "Join"),
    *("OneSignal", "Parse Platform", "Prowl", "MacOSX Notification"),
}
_LONGEST_CLICK = 512


def is_push(service: Any) -> bool:
    name = str(service.service_name)
    return name in _SERVICES or "push" in name.lower()


def push_body(
    changes: list[Change],
    why: str,
    written: Callable[[list[str], list[str]], str],
    fits: Callable[[str], bool],
) -> str | None:
    """`written` makes a text of lines and addresses. None if not even one headline fits."""
    for number in range(min(len(changes), _HEADLINES), 0, -1):
        lines = [headline(change) for change in changes[:number]]
        if len(changes) == 1:
            # The title has the headline too, but a phone cuts a long title.
            lines = lines if len(lines[0]) > _TITLE_ON_A_PHONE else []
            lines += filter(None, [wording.context(changes[0])])
        elif rest := len(changes) - number:
            lines.append(f"and {count(rest, 'more change')}")
        lines += filter(None, [one_line(why, _WHY_LENGTH)])
        if fits(text := written(lines, list(dict.fromkeys(map(link_of, changes[:number]))))):
            return text
    return None


def link_of(change: Change) -> str:
    """The new item that the headline names, or else the page."""
    said = headline(change)
    added = (item for item in change.items if item["kind"] == "added" and item["url"])
    named = (item["url"] or "" for item in added if said.startswith(f"New: {item['title'][:80]}"))
    url = next(named, "")
    return link_target(url if url.startswith("http") else change.to or change.url)


def open_on_tap(service: Any, url: str) -> None:
    """Make a tap open `url`, unless the receiver's address names its own link."""
    url = safe_url_string(url)
    if service.service_name == "ntfy":
        # apprise quotes this link, even if it is quoted. A link that this would break is not set.
        url = unquote(url) if quote(unquote(url), safe=":/?@&=#").lower() == url.lower() else ""
    for name in ("click", "click_url", "supplemental_url"):
        if hasattr(service, name) and not getattr(service, name) and 0 < len(url) <= _LONGEST_CLICK:
            setattr(service, name, url)
