"""Replies that are believable one at a time, but not when much of a site gives them at once."""

from __future__ import annotations

from collections import defaultdict

from watcher.history.documents import DocumentCache
from watcher.noise.walls import MAX_WALL_CHARACTERS
from watcher.records import Capture, Cause, Failure, FetchResult, Outcome
from watcher.run.crawl import SiteCrawl
from watcher.urls import page_key
from watcher.utils import digest

MANY = 5


def doubt_mass_events(site: SiteCrawl, reader: DocumentCache, alert_after: int) -> None:
    """Turn the looks of a bad deploy into failures, until it has lasted `alert_after` runs."""
    looks = site.looks.items()
    known = {
        key: look
        for key, look in looks
        if site.reference(key) and look.outcome not in (Outcome.NOT_REACHED, Outcome.BARRED)
    }
    doubted = _collapsed(site, reader, known)
    # Someone who resets a watch whose site has new addresses knows that the old ones are gone.
    if not (site.resets and any(look.capture and key not in known for key, look in looks)):
        doubted |= _vanished(known)
    for key in known:
        memory = site.pages[key].memory
        memory.doubted_runs = memory.doubted_runs + 1 if key in doubted else 0
    # A whole site that shows one text is down, however long that lasts.
    lasting = 2 * sum(known[key].outcome is Outcome.READ for key in doubted) > len(known)
    for key, failure in doubted.items():
        if lasting or site.pages[key].memory.doubted_runs < alert_after:
            destination = page_key(known[key].url)
            if destination != key and destination not in site.pages:
                site.looks.pop(destination, None)
            site.looks[key] = FetchResult(Outcome.FAILED, site.pages[key].url, failure)


def _vanished(known: dict[str, FetchResult]) -> dict[str, Failure]:
    by_destination: dict[str, list[str]] = defaultdict(list)
    vanished = {}
    for key, look in known.items():
        if look.outcome is Outcome.GONE:
            vanished[key] = Failure(Cause.NOT_FOUND, f"{look.reason}, along with most of the site")
        elif look.outcome is Outcome.REDIRECTED:
            # The query often says where the visitor came from, as in /sorry?from=/fees.
            by_destination[page_key(look.url).partition("?")[0]].append(key)
    crowd = max(by_destination.values(), key=len, default=[])
    if len(crowd) > 1:
        vanished |= {
            key: Failure(Cause.REDIRECT, f"{known[key].reason}, as most of the site does")
            for key in crowd
        }
    return vanished if len(vanished) >= MANY and 2 * len(vanished) > len(known) else {}


def _collapsed(
    site: SiteCrawl, reader: DocumentCache, known: dict[str, FetchResult]
) -> dict[str, Failure]:
    edited = {
        key: look.read[0]
        for key, look in known.items()
        if look.outline and look.outline.content_hash != site.pages[key].memory.content_hash
    }
    if len(edited) < MANY:
        return {}
    by_content: dict[str, list[str]] = defaultdict(list)
    for key, capture in edited.items():
        by_content[_content(reader, capture)].append(key)
    return {
        key: Failure(
            Cause.HTTP_ERROR,
            f"shows the same text as {len(keys) - 1} other pages that used to differ",
        )
        for keys in by_content.values()
        if len(keys) >= MANY
        and len({_content(reader, was) for was in map(site.reference, keys) if was}) >= MANY
        for key in keys
    }


def _content(reader: DocumentCache, capture: Capture) -> str:
    """A short page is masked first, since an error page often shows a time or a request's id."""
    blocks = [block for block in reader.document(capture).blocks if not block.chrome]
    is_short = sum(len(block.text) for block in blocks) <= MAX_WALL_CHARACTERS
    return digest(*(reader.block_key(block) if is_short else block.text for block in blocks))
