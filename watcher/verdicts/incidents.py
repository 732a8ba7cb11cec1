"""What a run's verdicts say of the health of its start page, pages and targets."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace

from watcher.config.schema import Settings
from watcher.content.html.shell import is_shell, is_unfilled
from watcher.errors import UnreadableError
from watcher.noise.walls import SHELL, suspected_wall
from watcher.records import Capture, Cause, Failure, Incident, Outcome, Page, Source, Subject
from watcher.urls import page_key
from watcher.verdicts.advance import Verdict
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.site import SiteVerdict
from watcher.verdicts.targets import TargetVerdict

_NEVER_MATCHED = Failure(Cause.NO_MATCH, "the selector has never matched")
_ABSENT = Failure(Cause.NO_MATCH, "the selector matches nothing")


def incident_key(page: Page) -> str:
    return f"{Subject.TARGET} {page.target}" if page.target else f"{Subject.PAGE} {page.key}"


def site_incidents(
    site: SiteVerdict, loader: DocumentLoader, settings: Settings, ongoing: Container[str]
) -> dict[str, Incident | None]:
    """By key, an incident for each page that failed and None for one that was read.

    Of the pages that were read and have no `ongoing` incident, the first stands for them all.
    """
    crawl = site.crawl
    start, home = next(iter(crawl.results), None), crawl.home and page_key(crawl.home)
    found: dict[str, Incident | None] = {}
    is_any_read = False
    for key, verdict in site.verdicts.items():
        if key != start and (verdict.failure or verdict.page.was_read):
            capture = crawl.results[key].capture if key != home else None
            doubt = _suspicion(capture, loader, settings, is_named=False) if capture else None
            name, new = incident_key(verdict.page), _incident(verdict, verdict.failure or doubt)
            if new or name in ongoing or not is_any_read:
                found[name], is_any_read = new, is_any_read or not new
    if start and crawl.results[start].outcome is not Outcome.DROPPED:
        found[Subject.START] = _start_incident(site, start, loader, settings)
    return found


def _start_incident(
    site: SiteVerdict, key: str, loader: DocumentLoader, settings: Settings
) -> Incident | None:
    crawl = site.crawl
    if crawl.results[key].outcome is Outcome.REDIRECTED and crawl.is_start_covered:
        landing = page_key(crawl.results[key].url)
        key = landing if landing in crawl.results else key
    result, verdict = crawl.results[key], site.verdicts.get(key)
    failure = verdict.failure if verdict else None
    if result.capture:
        failure = failure or _suspicion(result.capture, loader, settings, is_named=True)
    else:
        failure = result.why_unread
    if failure is None:
        return None
    is_waiting = result.outcome is Outcome.GONE and crawl.home is None
    title = (verdict.page.title or "") if verdict else ""
    start = Subject.START
    return Incident(start, start, crawl.start_url, title, failure.cause, failure.reason, is_waiting)


def target_incidents(
    judged: TargetVerdict, loader: DocumentLoader, settings: Settings
) -> dict[str, Incident | None]:
    """A target that was read may still see nothing."""
    verdict, selection = judged.verdict, judged.target.selection
    page, failure = verdict.page, verdict.failure
    capture = page.candidate or page.reference
    if judged.value and capture:
        is_absent = judged.value.text is None
        if is_absent or selection.selector is None:
            failure = _suspicion(capture, loader, settings, is_named=selection.mode != "json")
        matched_by = page.state.matched_by or (page.state.changed_at and selection.selector)
        if is_absent and (matched_by == selection.selector or Cause.NO_MATCH in settings.accept):
            verdict, failure = replace(verdict, is_waiting=True), _ABSENT
        elif is_absent:
            failure = failure or _NEVER_MATCHED
    return {incident_key(page): _incident(verdict, failure)} if judged.value or failure else {}


def _incident(verdict: Verdict, failure: Failure | None) -> Incident | None:
    if failure is None:
        return None
    page = verdict.page
    is_known = page.live_reference or page.state.was_reset
    subject = Subject.TARGET if page.target else Subject.PAGE if is_known else Subject.LINK
    key, title = incident_key(page), page.title or ""
    return Incident(
        key, subject, page.url, title, failure.cause, failure.reason, verdict.is_waiting
    )


def _suspicion(
    capture: Capture, loader: DocumentLoader, settings: Settings, *, is_named: bool
) -> Failure | None:
    """Why a capture that was accepted may not show the page.

    Only a page that the user named is suspected of being a wall: a site has its own login page.
    """
    failure = None
    if settings.render == "never":
        body = loader.body(capture)
        if is_shell(Source(body, capture.url, capture.content_type)) and is_unfilled(body):
            failure = SHELL
    if is_named and failure is None:
        with suppress(UnreadableError):
            failure = suspected_wall(loader.document(capture), capture.url)
    return None if failure and failure.cause in settings.accept else failure
