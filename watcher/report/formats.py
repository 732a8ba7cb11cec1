"""Changes in a format chosen by name."""

from collections.abc import Sequence

from watcher.errors import UsageError
from watcher.records import Change
from watcher.report.digest import changes_markdown
from watcher.report.feeds import FeedInfo, render_feed
from watcher.report.records import events_of, json_array, json_lines
from watcher.report.text import changes_text

CHANGE_FORMATS = ("text", "md", "json", "events", "atom", "rss", "jsonfeed")


def render_changes(info: FeedInfo, changes: Sequence[Change], fmt: str) -> str:
    """The text ends in a newline."""
    match fmt:
        case "text":
            return changes_text(changes)
        case "md":
            return changes_markdown(changes)
        case "json":
            return "".join(json_array(changes))
        case "events":
            return "".join(json_lines(events_of(changes)))
        case "atom" | "rss" | "jsonfeed":
            return render_feed(info, changes, fmt)
    raise UsageError(f"There is no format {fmt!r}; use one of {', '.join(CHANGE_FORMATS)}.")
