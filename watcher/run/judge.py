"""Gives every page of a site its status, and finds the changes. Nothing is committed here."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import chain

from watcher.config.schema import Settings
from watcher.diff.magnitude import mostly_differ
from watcher.history.documents import DocumentCache
from watcher.records import (
    Capture,
    Category,
    FetchResult,
    HeldBack,
    Incident,
    Outcome,
    Outline,
    Page,
    PageState,
    PageStatus,
    Presence,
    UrlState,
)
from watcher.run import comparisons, entries
from watcher.run.comparisons import Comparison
from watcher.run.crawl import SiteCrawl
from watcher.run.doubts import doubt_mass_events
from watcher.run.health_checks import SLOW_CAUSES, page_incident
from watcher.run.held_back_edits import HeldBackEdits
from watcher.run.identity import merge_canonicals
from watcher.run.ledger import Ledger
from watcher.store import pages, sitewide, versions
from watcher.store.database import Store
from watcher.store.versions import NewVersion
from watcher.urls import page_key
from watcher.verdicts.duplicates import near_duplicates, sketch

_FAILURES = (Outcome.FAILED, Outcome.BARRED)


class SiteJudge:
    def __init__(
        self,
        site: SiteCrawl,
        ledger: Ledger,
        *,
        settings: Settings,
        reader: DocumentCache,
        store: Store,
        watch_id: str,
        incidents: Mapping[str, Incident],
        is_trial: bool,
    ) -> None:
        self._incidents = incidents
        self._is_trial = is_trial
        self._held_back_edits = HeldBackEdits(reader.block_key)
        self._site = site
        self._ledger = ledger
        self._settings = settings
        self._reader = reader
        self._store = store
        self._watch_id = watch_id
        self._comparisons: list[Comparison] = []
        self._newcomers: dict[str, Capture] = {}
        self._home_before = site.reference(page_key(site.home or site.url))
        self._content_moved = False
        self._to_sketch: list[Page] = []

    def judge(self) -> bool:
        """Returns whether anything was read. If not, all that is recorded is the failures."""
        site = self._site
        site.compare_all()
        merge_canonicals(site, self._reader, self._ledger.run)
        doubt_mass_events(site, self._reader, self._settings.alert_after)
        if not any(look.outcome is Outcome.READ for look in site.looks.values()):
            self._fail_all()
            return False
        if site.resets or self._all_differ():
            self._start_afresh()
        # Moves first, so that a destination inherits a reference before it is judged.
        for key, look in site.looks.items():
            if look.outcome is not Outcome.READ:
                self._judge_unread(key, look)
        self._judge_start()
        for key, look in site.looks.items():
            if look.outcome is Outcome.READ:
                self._take_read(key, look)
        only_pushed = comparisons.hold_pushed(self._reader, self._comparisons, self._newcomers)
        for key in self._newcomers:
            self._judge_newcomer(site.pages[key], quietly=key in only_pushed)
        self._judge_comparisons()
        self._judge_unseen()
        self._find_near_duplicates()
        return True

    def _all_differ(self) -> bool:
        """Whether a new request, such as for another language, gets other text on most pages."""
        site, reader = self._site, self._reader
        pairs = {
            key: (reference, look.capture)
            for key, look in site.looks.items()
            if look.capture and (reference := site.reference(key))
        }
        differing = [
            key
            for key, (old, new) in pairs.items()
            if old.request != new.request
            and old.body_hash != new.body_hash
            and old.made_like(new)
            and mostly_differ(reader.document(old), reader.document(new))
        ]
        if 2 * len(differing) <= len(pairs):
            return False
        shown = comparisons.compare_page(reader, site.pages[differing[0]], *pairs[differing[0]])
        if not shown.edits:
            return False
        title, urls = site.looks[differing[0]].read[1].title, [pairs[k][1].url for k in differing]
        self._ledger.changes.append(entries.all_differ(shown, title, urls, is_trial=self._is_trial))
        return True

    def _start_afresh(self) -> None:
        """Versions stay, and so does the reference of a page that could not be read."""
        site = self._site
        site.baseline = True
        outcomes = {key: look.outcome for key, look in site.looks.items() if site.reference(key)}
        failed = {key for key, outcome in outcomes.items() if outcome in _FAILURES}
        is_outage = 2 * len(failed) > len(outcomes)
        for key, page in site.pages.items():
            is_untried = outcomes.get(key, Outcome.NOT_REACHED) is Outcome.NOT_REACHED
            if site.reference(key) and key not in failed and not (is_outage and is_untried):
                page.memory = PageState(was_reset=True)
                page.reference, page.candidate, page.presence = None, None, Presence.UNREAD
                self._ledger.reset.append(page)

    def _page(self, key: str) -> Page:
        if key not in self._site.pages:
            self._site.pages[key] = Page(key, self._site.frontier.addresses[key].url)
        return self._site.pages[key]

    def _fail_all(self) -> None:
        for position, (key, look) in enumerate(self._site.looks.items()):
            if position == 0 or (
                self._site.reference(key) and look.outcome is not Outcome.NOT_REACHED
            ):
                self._ledger.fail(self._page(key), look.why_unread)
        self._judge_unseen()

    def _judge_unread(self, key: str, look: FetchResult) -> None:
        address = self._site.frontier.addresses[key]
        is_live = self._site.reference(key) is not None
        if look.outcome in (Outcome.GONE, Outcome.REDIRECTED):
            if is_live:
                self._vanish(self._page(key), look)
            elif address.standing is not UrlState.GONE:
                self._unlist(key, UrlState.DEAD)
        elif look.outcome is Outcome.DOWNLOAD and not is_live:
            self._unlist(key, UrlState.IGNORED)
        elif look.outcome in (Outcome.FAILED, Outcome.DOWNLOAD):
            if address.standing in (UrlState.UNFETCHED, UrlState.PAGE):
                self._fail(self._page(key), look)
        elif look.outcome is Outcome.BARRED and is_live:
            self._fail(self._page(key), look)
        elif address.standing is UrlState.PAGE:
            self._ledger.set_status(self._page(key), PageStatus.UNVERIFIED, error=look.reason)

    def _judge_start(self) -> None:
        """A start URL that always redirected is no page, so no page's move tells of it."""
        site = self._site
        to, was = site.start_leads_to, site.start_led_to
        # A query often holds a token that is new at each fetch.
        known = {page_key(url).partition("?")[0] for url in (site.url, was) if url}
        is_news = to and page_key(to).partition("?")[0] not in known
        if to and is_news and not any(change.to == to for change in self._ledger.changes):
            self._ledger.changes.append(entries.start_moved(site.url, to))

    def _unlist(self, key: str, standing: UrlState) -> None:
        address = self._site.frontier.addresses[key]
        address.standing, address.new = standing, False
        if page := self._site.pages.get(key):
            page.memory.was_reset = False
            self._ledger.set_status(page, None)

    def _fail(self, page: Page, look: FetchResult) -> None:
        address = self._site.frontier.addresses[page.key]
        address.standing = UrlState.PAGE
        incident = self._incidents.get(page_incident(page.key))
        if look.why_unread.cause in SLOW_CAUSES or (incident and incident.told_run is not None):
            # One that hangs or always fails must not stay at the head of the queue.
            address.turn = self._ledger.run
        self._ledger.fail(page, look.why_unread)

    def _vanish(self, page: Page, look: FetchResult) -> None:
        to = look.url if look.outcome is Outcome.REDIRECTED else None
        self._ledger.changes.append(entries.vanished(page, to))
        self._ledger.set_status(page, PageStatus.MOVED if to else PageStatus.REMOVED)
        address = self._site.frontier.addresses[page.key]
        address.standing, address.turn = UrlState.GONE, self._ledger.run
        landing = self._site.looks.get(page_key(to)) if to else None
        if to and landing and landing.capture and not self._site.reference(page_key(to)):
            heir = self._page(page_key(to))
            heir.presence, heir.reference = Presence.LIVE, page.reference
            heir.memory.marks, heir.memory.read_run = page.memory.marks, page.memory.read_run
        page.presence = Presence.MOVED if to else Presence.GONE
        page.candidate, page.near_duplicate_of, page.memory.marks = None, None, ()
        self._content_moved = True

    def _take_read(self, key: str, look: FetchResult) -> None:
        capture, outline = look.read
        page, reference = self._page(key), self._site.reference(key)
        if reference is None:
            self._newcomers[key] = capture
        elif not reference.made_like(capture):
            self._ledger.rebaselined += 1
            self._start_history(page, capture, outline, PageStatus.BASELINE)
        else:
            repeats = self._site.repeats.get(key, ())
            self._comparisons.append(
                comparisons.compare_page(self._reader, page, reference, capture, repeats)
            )

    def _judge_newcomer(self, page: Page, quietly: bool) -> None:
        capture, outline = self._site.looks[page.key].read
        address = self._site.frontier.addresses[page.key]
        is_news = address.new or address.standing not in (UrlState.UNFETCHED, UrlState.PAGE)
        is_late = (
            self._site.is_catching_up and not is_news and address.standing is not UrlState.PAGE
        )
        if quietly or is_late or self._site.baseline or page.memory.was_reset:
            if quietly:
                self._ledger.hold(page, [HeldBack(comparisons.PUSHED, "", "a new last page")])
            self._start_history(page, capture, outline, PageStatus.BASELINE)
            return
        change = entries.added(self._reader, capture, self._template, backfill=not is_news)
        self._ledger.changes.append(change)
        self._start_history(page, capture, outline, PageStatus.ADDED)

    @cached_property
    def _template(self) -> set[str]:
        """What the start page already showed is not how a new page opens."""
        blocks = self._reader.document(self._home_before).blocks if self._home_before else []
        return {block.text for block in blocks}

    def _start_history(
        self, page: Page, capture: Capture, outline: Outline, status: PageStatus
    ) -> None:
        page.memory.marks, page.memory.was_reset, page.memory.checks = (), False, 0
        self._describe(page, None)
        self._ledger.accept(page, capture)
        self._ledger.versions.append(NewVersion(page, capture, outline.title))
        self._ledger.set_status(page, status)

    def _describe(self, page: Page, previous: Outline | None) -> None:
        """Bring the page's row and its address up to date with what was read."""
        look = self._site.looks[page.key]
        capture, outline = look.read
        page.presence, page.url = Presence.LIVE, capture.url
        page.title, page.h1, page.meta_description = outline.title, outline.h1, outline.description
        page.previous_title = previous.title if previous else None
        page.previous_h1 = previous.h1 if previous else None
        page.previous_meta_description = previous.description if previous else None
        page.memory.built_from = look.built_from
        if not look.not_modified:
            page.memory.full_run = self._ledger.run
        if page.memory.content_hash != outline.content_hash:
            page.memory.content_hash = outline.content_hash
            self._to_sketch.append(page)
            self._content_moved = True
        address = self._site.frontier.addresses[page.key]
        address.standing, address.url = UrlState.PAGE, capture.url
        address.new, address.turn = False, self._ledger.run

    def _judge_comparisons(self) -> None:
        confirmed = []
        for comparison in self._comparisons:
            comparisons.hold_small(self._reader, comparison, self._settings.min_change_ratio)
            comparisons.hold_as_before(self._reader, comparison)
            memory = comparison.page.memory
            checks = memory.checks + 1 + self._site.confirmations[comparison.page.key]
            memory.checks = checks if comparison.edits else 0
            if memory.checks >= self._settings.stability_checks:
                memory.checks = 0
                confirmed.append(comparison)
        confirmed.sort(key=lambda each: (len(each.page.key), each.page.key))
        comparisons.keep_listings_in_step(self._comparisons)
        told = sitewide.told(self._store, self._watch_id) if confirmed else {}
        grouping = comparisons.group_sitewide(self._reader, confirmed, told)
        self._ledger.sitewide = grouping.signatures
        categories: dict[Comparison, Category | None] = {}
        for shared in grouping.shared:
            change = entries.sitewide(shared)
            self._ledger.changes.append(change)
            for comparison in shared.pages:
                categories[comparison] = _joined(categories.get(comparison), change.category)
        # On a large site there is room for every page's edits, or for its entry, but not both.
        del confirmed, grouping
        self._reader.forget_differences()
        self._comparisons.reverse()
        while self._comparisons:
            comparison = self._comparisons.pop()
            self._conclude(comparison, categories.pop(comparison, None))

    def _conclude(self, comparison: Comparison, category: Category | None) -> None:
        page, capture = comparison.page, comparison.after
        _, outline = self._site.looks[page.key].read
        if page.memory.checks:
            status = PageStatus.PENDING
        elif comparison.edits or category:
            status = PageStatus.CHANGED
            if comparison.edits:
                change = entries.changed(comparison, outline.title or outline.h1)
                self._ledger.changes.append(change)
                category = _joined(category, change.category)
        else:
            status = PageStatus.SUPPRESSED if comparison.held else PageStatus.UNCHANGED
        stays = self._held_back_edits.advance(page.memory, comparison.held)
        is_new = self._is_new_version(comparison)
        if is_new or (stays and self._has_unkept_edit(comparison)):
            self._ledger.versions.append(NewVersion(page, capture, outline.title, not is_new))
            page.memory.held_back_came = page.memory.held_back_went = ()
        differs = comparison.content_differs
        self._describe(page, self._reader.outline(comparison.before) if differs else outline)
        if status is PageStatus.PENDING or comparison.keeps_reference:
            page.candidate = capture if differs else None
            page.memory.marks = comparison.marks_if_kept
        else:
            self._ledger.accept(page, capture)
            page.memory.marks = comparison.marks
        self._ledger.hold(page, comparison.held)
        self._ledger.set_status(page, status, category=category)

    def _is_new_version(self, comparison: Comparison) -> bool:
        page = comparison.page
        if page.candidate is None:
            return comparison.content_differs or page.id is None
        # The candidate was kept as a version when it was first seen.
        latest = versions.latest(self._store, page)
        return latest is None or bool(self._reader.compare(latest, comparison.after).edits)

    def _has_unkept_edit(self, comparison: Comparison) -> bool:
        """A footer that changed and changed back is as the latest version has it."""
        latest = versions.latest(self._store, comparison.page)
        if latest is None:
            return True
        return any(self._held_back_edits.lines(self._reader.compare(latest, comparison.after).held))

    def _judge_unseen(self) -> None:
        frontier = self._site.frontier
        for key, page in self._site.pages.items():
            if page in self._ledger.pages:
                continue
            address = frontier.addresses.get(key)
            if address is None or not frontier.covers(address):
                if page.status is not None:
                    self._ledger.set_status(page, None)
            elif address.standing is UrlState.PAGE:
                self._ledger.set_status(
                    page, PageStatus.UNVERIFIED, error="not reached in this run"
                )

    def _find_near_duplicates(self) -> None:
        if not self._content_moved:
            return
        live = {
            key: page
            for key, page in self._site.pages.items()
            if page.presence is Presence.LIVE and page.status is not None
        }
        for page in self._to_sketch:
            look = self._site.looks[page.key]
            page.sketch = look.sketch or sketch(self._reader.document(look.read[0]))
        renewed = {page.key: page.sketch or b"" for page in self._to_sketch}
        kept = pages.sketches(self._store, self._watch_id)
        originals = near_duplicates({k: s for k, s in chain(kept, renewed.items()) if k in live})
        for key, page in live.items():
            page.near_duplicate_of = live[originals[key]].url if key in originals else None


def _joined(first: Category | None, second: Category | None) -> Category | None:
    return Category.BOTH if first and second and first is not second else first or second
