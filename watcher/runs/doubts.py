"""Replies that are believable one at a time, but not when much of a site gives them at once."""

from __future__ import annotations

from collections import defaultdict

from watcher.runs.looks import Look, Outcome
from watcher.runs.site import SiteCrawl
from watcher.urls import page_key

MANY = 5


def doubt_mass_events(site: SiteCrawl, alert_after: int) -> None:
    """Turn the looks of a bad deploy into failures, until it has lasted `alert_after` runs."""
    known = {
        key: look
        for key, look in site.looks.items()
        if site.reference(key) and look.outcome not in (Outcome.NOT_REACHED, Outcome.BARRED)
    }
    doubted = _vanished(known) | _collapsed(site, known)
    for key in known:
        memory = site.pages[key].memory
        memory.doubted_runs = memory.doubted_runs + 1 if key in doubted else 0
    # A whole site that shows one text is down, however long that lasts.
    lasting = 2 * sum(known[key].outcome is Outcome.READ for key in doubted) > len(known)
    for key, reason in doubted.items():
        if lasting or site.pages[key].memory.doubted_runs < alert_after:
            destination = page_key(known[key].url)
            if destination != key and destination not in site.pages:
                site.looks.pop(destination, None)
            site.looks[key] = Look(Outcome.FAILED, site.pages[key].url, reason)


def _vanished(known: dict[str, Look]) -> dict[str, str]:
    by_destination: dict[str, list[str]] = defaultdict(list)
    vanished = {}
    for key, look in known.items():
        if look.outcome is Outcome.GONE:
            vanished[key] = f"{look.error}, along with most of the site"
        elif look.outcome is Outcome.REDIRECTED:
            # The query often says where the visitor came from, as in /sorry?from=/fees.
            by_destination[page_key(look.url).partition("?")[0]].append(key)
    crowd = max(by_destination.values(), key=len, default=[])
    if len(crowd) > 1:
        vanished |= {
            key: f"redirects to {known[key].url}, as most of the site does" for key in crowd
        }
    return vanished if len(vanished) >= MANY and 2 * len(vanished) > len(known) else {}


def _collapsed(site: SiteCrawl, known: dict[str, Look]) -> dict[str, str]:
    by_content: dict[str, list[str]] = defaultdict(list)
    for key, look in known.items():
        if look.outline and look.outline.content_hash != site.pages[key].memory.content_hash:
            by_content[look.outline.content_hash].append(key)
    return {
        key: f"shows the same text as {len(keys) - 1} other pages that used to differ"
        for keys in by_content.values()
        if len({site.pages[key].memory.content_hash for key in keys}) >= MANY
        for key in keys
    }
