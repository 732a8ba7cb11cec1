"""Handing what a run fetched to the verdicts."""

from collections.abc import Iterator, Mapping, MutableSequence, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, partial
from itertools import chain

from watcher import clock
from watcher.records import BrokenLinks, Change, Incident, Subject
from watcher.run.crawl import SiteCrawl
from watcher.run.run import Run
from watcher.store import captures, changes, pages
from watcher.utils import timestamp
from watcher.verdicts.advance import Verdict, unread
from watcher.verdicts.broken_links import find_broken_links
from watcher.verdicts.duplicates import mark_near_duplicates, renewed, sketch
from watcher.verdicts.incidents import site_incidents, target_incidents
from watcher.verdicts.rebase import rebase
from watcher.verdicts.site import SiteVerdict, judge_site
from watcher.verdicts.targets import TargetVerdict, judge_target

# For how long a notice that reaches another page is no news.
NOTICES_KNOWN_FOR = timedelta(days=14)
_MOST_RECENT_CHANGES = 300


@dataclass(frozen=True)
class RunVerdict:
    site: SiteVerdict | None
    targets: list[TargetVerdict]
    others: list[Verdict]
    """For the targets, and for the pages that the watch no longer has."""
    changes: Sequence[Change]
    incidents: dict[str, Incident | None]
    """By key, an incident for each that failed and None for one that was read."""
    sketches: Mapping[str, bytes]
    """By key, for the pages whose content is new."""

    @property
    def verdicts(self) -> Iterator[Verdict]:
        """For every page and target whose row is written."""
        return chain(self.site.verdicts.values() if self.site else (), self.others)

    @cached_property
    def failed(self) -> list[Verdict]:
        return [each for each in self.verdicts if each.failure]


def _recent(run: Run) -> Iterator[Change]:
    since = timestamp(datetime.fromisoformat(clock.stamp()) - NOTICES_KNOWN_FOR)
    wanted = changes.ChangeFilter(watch=run.watch.id, since=since, backfill=False, redacted=False)
    yield from changes.newest(run.store, wanted, _MOST_RECENT_CHANGES)


def _check_links(run: Run, site: SiteCrawl) -> None:
    """A page whose bytes are as before is a new capture if other links of it are broken."""
    found: Mapping[str, BrokenLinks] = {}
    if run.settings.seo:
        found = dict(find_broken_links(site.result(), run.documents, run.settings.alert_after))
    checked = []
    for key, result in site.results.items():
        if (old := result.capture) and old.broken_links != found.get(key):
            new = replace(old, broken_links=found.get(key))
            if old.run != run.number:
                new = replace(
                    new, id=run.writer.next_id(), run=run.number, fetched_at=clock.stamp()
                )
            site.results[key] = replace(result, capture=new)
            checked.append((old, new))
    if checked:
        run.writer.flush()
        captures.save_broken_links(run.store, checked)


def judge_run(run: Run) -> RunVerdict:
    site, verdicts, sketches = None, list[Verdict](), run.documents.mapping(bytes)
    found: MutableSequence[Change] = []
    incidents: dict[str, Incident | None] = {}
    if run.site:
        _check_links(run, run.site)
        # The extract pipeline has looked for walls.
        policy, told = (
            replace(run.policy, finds_walls=False),
            changes.sitewide_told(run.store, run.watch.id),
        )
        crawl, moves = (
            run.site.result(is_trial=run.is_trial),
            changes.moves(run.store, run.watch.id),
        )
        site = judge_site(crawl, policy, run.settings.alert_after, told, moves, _recent(run))
        sketches.update((key, sketch(run.documents.words(each))) for key, each in renewed(site))
        mark_near_duplicates(site, sketches, partial(pages.sketch_of, run.store, run.watch.id))
        rebase(site, run.site.new_references)
        found = site.changes
        incidents = site_incidents(site, run.documents, run.settings, run.incidents)
        if run.sitemaps and run.settings.crawl_mode == "sitemap" and site.was_read:
            incidents[Subject.SITEMAP] = run.sitemaps.incident()
    targets = []
    for target, page in run.targets.pages.items():
        results, policy = run.targets.results[target.request], replace(run.policy, target=target)
        judged = judge_target(page, results, policy, run.number, clock.stamp(), resets=run.resets)
        targets.append(judged)
        verdicts.append(judged.verdict)
        found += judged.changes
        incidents |= target_incidents(judged, run.documents, run.settings)
    watched = {page.id for page in run.targets.pages.values()}
    verdicts += [
        unread(page, None, run.number)
        for page in (run.target_pages if run.site else run.stored_pages())
        if page.status and page.id not in watched
    ]
    return RunVerdict(site, targets, verdicts, found, incidents, sketches)
