"""Failures that last: one `unreachable`, and later one `recovered`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from watcher.model import Change, ChangeKind
from watcher.store.pages import Page, Presence
from watcher.store.watches import WatchMemory


def commonest_error(pages: Sequence[Page]) -> str:
    errors = Counter(page.error for page in pages if page.error)
    return errors.most_common(1)[0][0] if errors else "not reached in this run"


def outage_changes(
    memory: WatchMemory,
    *,
    url: str,
    failed: list[Page],
    answered: list[Page],
    untried: list[Page],
    run_failed: bool,
    alert_after: int,
) -> list[Change]:
    """Count this run's failures, and tell of those that have lasted or ended."""
    for page in failed:
        page.memory.failures += 1
    memory.failing_runs = memory.failing_runs + 1 if run_failed else 0
    site_is_back = memory.told_unreachable and not run_failed
    changes = []

    back = [page for page in answered if page.memory.told_unreachable and _is_live(page)]
    if back or site_is_back:
        changes.append(_entry(ChangeKind.RECOVERED, back, url if site_is_back else None))
    for page in answered + (untried if site_is_back else []):
        page.memory.failures, page.memory.told_unreachable = 0, False

    site_is_down = memory.failing_runs >= alert_after
    down = [
        page
        for page in failed
        if (site_is_down or page.memory.failures >= alert_after)
        and not page.memory.told_unreachable
    ]
    if down and not (site_is_down and memory.told_unreachable):
        runs = f"{alert_after} runs in a row" if alert_after > 1 else "this run"
        note = f"Failed in {runs}: {commonest_error(down)}."
        changes.append(_entry(ChangeKind.UNREACHABLE, down, url if site_is_down else None, note))
    for page in down:
        page.memory.told_unreachable = True
    memory.told_unreachable = site_is_down
    return changes


def _is_live(page: Page) -> bool:
    return page.presence is Presence.LIVE and page.status is not None


def _entry(
    kind: ChangeKind, pages: list[Page], site_url: str | None, note: str | None = None
) -> Change:
    urls = list(dict.fromkeys(page.url for page in pages)) or [site_url or ""]
    title = (pages[0].title or "") if len(pages) == 1 else ""
    return Change(kind=kind, url=site_url or urls[0], title=title, pages=urls, note=note)
