"""What a run has learnt of the health of its start page, pages and targets."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from watcher.config.schema import Settings
from watcher.content.html.shell import is_shell, is_unfilled
from watcher.errors import UnreadableError
from watcher.history.documents import DocumentCache
from watcher.noise.walls import SHELL, suspected_wall
from watcher.records import (
    Capture,
    Cause,
    Failure,
    Incident,
    Outcome,
    Page,
    PageStatus,
    Presence,
    Source,
    Subject,
)
from watcher.run.crawl import SiteCrawl
from watcher.run.ledger import Ledger
from watcher.run.targets.checks import TargetChecks
from watcher.urls import page_key

SLOW_CAUSES = (Cause.TIMEOUT, Cause.OUT_OF_TIME, Cause.RATE_LIMITED)


def page_incident(key: str) -> str:
    return f"{Subject.PAGE} {key}"


def target_incident(target_id: str) -> str:
    return f"{Subject.TARGET} {target_id}"


def incident_key(page: Page) -> str:
    return target_incident(page.target) if page.target else page_incident(page.key)


def held_up(incidents: Mapping[str, Incident], run: int) -> set[str]:
    """The keys of the pages, and the ids of the targets, that the given run had to wait for."""
    return {
        key.partition(" ")[2]
        for key, each in incidents.items()
        if each.cause in SLOW_CAUSES and each.last_run == run and not each.has_ended
    }


def suspicion(
    reader: DocumentCache, capture: Capture, settings: Settings, *, is_named: bool
) -> Failure | None:
    """Why a capture that was accepted may not show the page.

    Only a page that the user named is suspected of being a wall: a site has its own login page.
    """
    failure = None
    if settings.render == "never":
        body = reader.body(capture)
        if is_shell(Source(body, capture.url, capture.content_type)) and is_unfilled(body):
            failure = SHELL
    if is_named and failure is None:
        with suppress(UnreadableError):
            failure = suspected_wall(reader.document(capture), capture.url)
    return None if failure and failure.cause in settings.accept else failure


def page_results(
    ledger: Ledger, site: SiteCrawl | None, reader: DocumentCache, settings: Settings
) -> dict[str, Incident | None]:
    """By key, an incident for each page that failed and None for each that was read."""
    read = set(ledger.read_pages())
    start = next(iter(site.looks), None) if site else None
    home = page_key(site.home) if site and site.home else None
    results: dict[str, Incident | None] = {}
    for page in ledger.pages:
        if page.target:
            if page in read or page in ledger.failures:
                results[target_incident(page.target)] = _incident(ledger, page)
        elif page.key != start and (page in read or page in ledger.failures):
            capture = site.looks[page.key].capture if site and page.key != home else None
            if capture and (doubt := suspicion(reader, capture, settings, is_named=False)):
                ledger.failures[page] = doubt
            results[page_incident(page.key)] = _incident(ledger, page)
    if site and start:
        results[Subject.START] = _start_incident(site, start, reader, settings)
    return results


def renamed(checks: TargetChecks) -> dict[str, str]:
    """An edited target has a new id, and keeps its incident."""
    return {target_incident(old): target_incident(new) for old, new in checks.new_ids.items()}


def untried(ledger: Ledger) -> set[str]:
    """The keys of what waits its turn. Its incidents stay as they are."""
    return {incident_key(page) for page in ledger.pages if page.status is PageStatus.UNVERIFIED}


def _incident(ledger: Ledger, page: Page) -> Incident | None:
    failure = ledger.failures.get(page)
    if failure is None:
        return None
    is_known = page.presence is Presence.LIVE or page.memory.was_reset
    subject = Subject.TARGET if page.target else Subject.PAGE if is_known else Subject.LINK
    key, title, is_waiting = incident_key(page), page.title or "", page in ledger.awaited
    return Incident(key, subject, page.url, title, failure.cause, failure.reason, is_waiting)


def _start_incident(
    site: SiteCrawl, key: str, reader: DocumentCache, settings: Settings
) -> Incident | None:
    look = site.looks[key]
    if look.outcome is Outcome.REDIRECTED and site.covers(look.url):
        look = site.looks.get(page_key(look.url), look)
    failure: Failure | None = look.why_unread
    if look.capture:
        failure = suspicion(reader, look.capture, settings, is_named=True)
    if failure is None:
        return None
    is_waiting = look.outcome is Outcome.GONE and site.home is None
    title = (site.pages[key].title or "") if key in site.pages else ""
    return Incident(
        Subject.START, Subject.START, site.url, title, failure.cause, failure.reason, is_waiting
    )
