"""Handing what a run fetched to the verdicts."""

from dataclasses import dataclass, replace

from watcher import clock
from watcher.records import Change, Incident, Subject
from watcher.run.run import Run
from watcher.store import changes, pages
from watcher.verdicts.advance import Verdict, unread
from watcher.verdicts.duplicates import mark_near_duplicates
from watcher.verdicts.incidents import site_incidents, target_incidents
from watcher.verdicts.rebase import rebase
from watcher.verdicts.site import SiteVerdict, judge_site
from watcher.verdicts.targets import TargetVerdict, judge_target


@dataclass(frozen=True)
class RunVerdict:
    site: SiteVerdict | None
    targets: list[TargetVerdict]
    verdicts: list[Verdict]
    """For every page and target whose row is written."""
    changes: list[Change]
    incidents: dict[str, Incident | None]
    """By key, an incident for each that failed and None for each that was read."""


def judge_run(run: Run) -> RunVerdict:
    site, verdicts, found = None, list[Verdict](), list[Change]()
    incidents: dict[str, Incident | None] = {}
    if run.site:
        # The extract pipeline has looked for walls.
        policy, told = (
            replace(run.policy, finds_walls=False),
            changes.sitewide_told(run.store, run.watch.id),
        )
        crawl, moves = (
            run.site.result(is_trial=run.is_trial),
            changes.moves(run.store, run.watch.id),
        )
        site = judge_site(crawl, policy, run.settings.alert_after, told, moves)
        run.documents.forget_differences()
        stored = pages.sketches(run.store, run.watch.id)
        mark_near_duplicates(site, run.documents, stored)
        rebase(site, run.site.new_references)
        verdicts += site.verdicts.values()
        found += site.changes
        incidents |= site_incidents(site, run.documents, run.settings)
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
        for page in run.pages
        if page.status and page.id not in watched and (page.target or not run.site)
    ]
    return RunVerdict(site, targets, verdicts, found, incidents)
