"""Runs and changes as plain text, for pipes, logs and cron's mail."""

from collections.abc import Sequence

from watcher.records import Change, Summary
from watcher.report.layout import history_rows, outcome_row, summary_rows
from watcher.report.safety import printable
from watcher.utils import count

__all__ = ["changes_text", "printable", "summary_line", "summary_text"]


def summary_line(summary: Summary) -> str:
    """For example "uni: 2 changes; 198 pages read, 1 failed", with no newline."""
    return outcome_row(summary).text


def summary_text(summary: Summary) -> str:
    """The summary line, the error and warnings, then the changes at a readable length."""
    return "".join(f"{row.text}\n" for row in summary_rows(summary))


def changes_text(changes: Sequence[Change]) -> str:
    """Every change in full."""
    return "".join(f"{row.text}\n" for row in history_rows(changes))


def has_news(summary: Summary) -> bool:
    """Whether a quiet run speaks. A page that goes on failing is told as `unreachable`."""
    return bool(
        summary.changes or summary.error or summary.newly_failed or summary.dropped_messages
    )


def dropped_note(watch_id: str, messages: int) -> str:
    """Empty if none were dropped."""
    if not messages:
        return ""
    return (
        f"Dropped {count(messages, 'waiting message')} that no other receiver took over. "
        f"The changes are still in `watcher changes {watch_id}`."
    )
