"""A change's headline: one line, in the page's own words, that says what happened."""

from collections.abc import Iterable
from dataclasses import replace
from urllib.parse import urlsplit

from watcher.records import Change, ChangeKind
from watcher.report.facts import fact_lines, fact_phrase
from watcher.report.safety import one_line, short_url, shortened
from watcher.utils import count

MAX_LENGTH = 120

LABELS = {
    ChangeKind.CHANGED: "Changed",
    ChangeKind.ADDED: "Added",
    ChangeKind.REMOVED: "Removed",
    ChangeKind.MOVED: "Moved",
    ChangeKind.SITEWIDE: "Site-wide",
    ChangeKind.UNREACHABLE: "Unreachable",
    ChangeKind.RECOVERED: "Recovered",
}


def with_headlines(changes: Iterable[Change]) -> list[Change]:
    return list(map(with_headline, changes))


def with_headline(change: Change) -> Change:
    """An earlier release stored none, and the store withholds one that may show a secret."""
    return change if change.headline else replace(change, headline=headline(change))


def headline(change: Change) -> str:
    """For example "Exam fee: deadline 10 Jan → 5 Jan (+2 more)"."""
    return change.headline or shortened(one_line(_built(change)), MAX_LENGTH)


def _built(change: Change) -> str:
    name, kind = one_line(change.title) or short_url(change.url), change.kind
    pages = count(len(change.pages), "page") if len(change.pages) > 1 else ""
    if change.backfill:
        older = f"{count(len(change.pages), 'older page')} read for the first time"
        return f"Now watched: {older if change.pages else name}"
    if kind is ChangeKind.ADDED:
        prices = [fact for fact in change.facts if fact["name"] == "price"]
        if len(prices) == 1:
            return f"New: {shortened(name, 90)} ({fact_phrase(prices)})"
        return f"New: {name}"
    if kind is ChangeKind.MOVED and change.to:
        is_same_host = urlsplit(change.to).netloc == urlsplit(change.url).netloc
        to = short_url(change.to)
        path = "/" + to.partition("/")[2]
        return f"Moved: {shortened(name, 60)} to {path if is_same_host else to}"
    if kind is ChangeKind.UNREACHABLE:
        reason = one_line(change.note or "").partition(": ")[2].partition(". ")[0].rstrip(".")
        reason = reason.removeprefix(f"{name} ")
        return f"Unreachable: {pages or shortened(name, 60)}" + f" — {reason}" * bool(reason)
    if kind is ChangeKind.SITEWIDE and change.title and not change.before_hash:
        return name
    # An edit to many pages is not named after the first of them.
    label = LABELS[kind] if kind is ChangeKind.SITEWIDE else name
    if kind in (ChangeKind.CHANGED, ChangeKind.SITEWIDE) and (said := _edit(change, label)):
        return f"{shortened(said, MAX_LENGTH - 20)} (on {pages})" if pages else said
    return f"{LABELS[kind]}: {pages or name}"


def _edit(change: Change, name: str) -> str:
    # Its libraries are slow to load, and a quiet run needs none of them.
    from watcher.report.edits import main_edit

    # A target's plain number is told best in its own words, and a new product as a new item.
    is_new_item = any(item["kind"] == "added" for item in change.items)
    facts = [f for f in change.facts if f["name"] != "value"]
    facts = [f for f in facts if f["before"] is not None] if is_new_item else facts
    if not facts:
        return main_edit(change, name)
    first, *others = fact_lines(facts)
    more = len(others) + sum(item["kind"] != "edited" for item in change.items)
    return first + f" (+{more:,} more)" * bool(more)
