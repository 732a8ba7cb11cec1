"""Which versions a run takes screenshots of, once it has been committed."""

from dataclasses import dataclass

from watcher.content.html.shell import is_html
from watcher.records import Capture, Failure, Fetch, Incident, Source, Subject
from watcher.run.crawl import SiteCrawl
from watcher.run.health import HealthRecorder
from watcher.run.run import Run
from watcher.store import pages, screenshots


@dataclass(frozen=True)
class Wanted:
    version: Capture
    """The screenshot is stored with this."""
    shown: Capture
    """The newest capture with the same content, whose styles and pictures are still served."""
    fetch: Fetch


def wanted_screenshots(run: Run, site: SiteCrawl | None) -> tuple[list[Wanted], list[str]]:
    """Of the run's new versions, and then of the present ones that have none. Also warnings."""
    lacking = screenshots.lacking(run.store, run.watch.id, run.number)
    lacking = [each for each in lacking if _is_page(run, each.capture)]
    stored = pages.load(run.store, run.watch.id) if lacking else []
    read = {page.id: page for page in stored if page.was_read and page.status_run == run.number}
    sharing = run.targets.sharing
    of_targets = {t.id: fetch for fetch in run.targets.fetches() for t in sharing[fetch.request]}
    found: dict[int, Wanted] = {}
    warnings = []
    for page_id, version, is_newest in lacking:
        if (page := read.get(page_id)) is None:
            continue
        # A target's pending value is no version yet, and a page's is.
        present = page.reference if page.target else page.candidate or page.reference
        shown = present if present and is_newest else version
        # What scripts built can only be fetched again, so it must be what the site still shows.
        if shown.rendered and (not is_newest or (page.target and page.candidate)):
            if not is_newest:
                warnings.append(f"A version of {page.url} was replaced before its screenshot.")
            continue
        if page.target:
            found[version.id] = Wanted(version, shown, of_targets[page.target])
        elif site and page.key in site.results:
            found[version.id] = Wanted(version, shown, site.again(page.key))
    return list(found.values()), list(dict.fromkeys(warnings))


def _is_page(run: Run, capture: Capture) -> bool:
    """As opposed to a file, a feed or an API's reply."""
    if capture.rendered or "html" in capture.content_type:
        return True
    return not capture.content_type and is_html(Source(run.documents.body(capture), capture.url))


def record_browser(run: Run, missing: Failure | None) -> None:
    """The watch is degraded for as long as there is none."""
    name = Subject.SCREENSHOTS
    incident = Incident(name, name, "", "", missing.cause, missing.reason) if missing else None
    HealthRecorder(run.store, run.watch, run.settings, run.number).record(name, {name: incident})
