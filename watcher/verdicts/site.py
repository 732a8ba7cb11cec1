"""The verdict on a whole site: a status for every page, and the changes. It commits nothing."""

from collections.abc import Iterable, Mapping, MutableMapping, MutableSequence
from dataclasses import dataclass, field, replace
from sys import intern

from msgspec import structs

from watcher.records import (
    NOT_REACHED,
    Capture,
    Category,
    Change,
    Check,
    FetchResult,
    Outcome,
    Outline,
    Page,
    PageStatus,
    Presence,
    UrlState,
)
from watcher.urls import key_among, page_key
from watcher.utils import LazyMapping, LazySequence
from watcher.verdicts import changes
from watcher.verdicts.advance import Verdict, evidence_of, unread
from watcher.verdicts.broken_links import note_sitewide_fields
from watcher.verdicts.crawl import CrawlResult
from watcher.verdicts.frames import fold_frames
from watcher.verdicts.identity import canonical_merges
from watcher.verdicts.languages import in_language_of
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.mass_failures import with_mass_failures
from watcher.verdicts.moves import former_pages, moved_links, redirects
from watcher.verdicts.notices import Origin, fold_notices
from watcher.verdicts.page_read import PageRead
from watcher.verdicts.pages import PageVerdicts, judge_pages
from watcher.verdicts.policy import Policy
from watcher.verdicts.redesigns import fold_moves, redesign_changes
from watcher.verdicts.resets import request_change, without_references
from watcher.verdicts.steady import steady_spans
from watcher.verdicts.targets import with_absence
from watcher.verdicts.told_notices import ToldNotices


@dataclass(frozen=True)
class SiteVerdict:
    crawl: CrawlResult
    """Without merged pages, and with a bad deploy's results as failures."""
    verdicts: MutableMapping[str, Verdict]
    changes: MutableSequence[Change] = field(default_factory=list)
    url_states: dict[str, UrlState] = field(default_factory=dict)
    merged: dict[str, int] = field(default_factory=dict)
    signatures: set[str] = field(default_factory=set)
    was_read: bool = True
    """If not, all that is recorded is the failures."""
    origins: MutableMapping[int, Origin] = field(default_factory=dict)
    """By place, for the changes that may be part of a notice."""

    def add(self, change: Change, origin: Origin | None) -> None:
        if origin:
            self.origins[len(self.changes)] = origin
        self.changes.append(change)


def judge_site(
    crawl: CrawlResult,
    policy: Policy,
    alert_after: int,
    told: Mapping[str, int],
    moves: Mapping[str, str],
    recent: Iterable[Change],
) -> SiteVerdict:
    """`told` has the run in which each site-wide edit was told, and `moves` the moves told.

    `recent` has the changes of the last days, oldest first.
    """
    merged = canonical_merges(crawl, policy.loader)
    if not policy.merges_copies:
        merged = {key: run for key, run in merged.items() if "?" in key or "#" in key}
    if merged:
        keys = dict.fromkeys(key for key in crawl.results if key not in merged)
        crawl = replace(crawl, results=LazyMapping(keys, crawl.results.__getitem__))
    crawl = with_mass_failures(crawl, policy.loader, alert_after)
    verdicts = policy.loader.page_mapping(Verdict, max(len(crawl.pages), len(crawl.results)))
    if not any(each.outcome is Outcome.READ for each in crawl.results.values()):
        verdicts.update(_all_failed(crawl))
        _judge_unasked(crawl, verdicts)
        return SiteVerdict(crawl, verdicts, was_read=False)

    home = crawl.reference(home_key := page_key(crawl.home or crawl.start_url))
    other_words = None if crawl.resets else request_change(crawl, policy)
    if crawl.resets or other_words:
        crawl = without_references(crawl)
    found, origins = policy.loader.sequence(Change), policy.loader.mapping(Origin)
    site = SiteVerdict(crawl, verdicts, found, merged=merged, origins=origins)
    site.changes.extend([other_words] if other_words else [])
    for key in merged.keys() & crawl.pages.keys():
        view = replace(crawl.pages[key], reference=None, candidate=None, presence=Presence.UNREAD)
        site.verdicts[key] = unread(view, None, crawl.run)
    # Moves first, so that a destination inherits a reference before it is judged.
    heirs, former = _judge_unread(site), former_pages(crawl)
    heirs |= {key: _heir(_page(crawl, key), page) for key, page in former.items()}
    moves = {**moves, **{page.url: crawl.results[key].url for key, page in former.items()}}
    site.changes.extend(_start_move(crawl, site.changes))
    reads = policy.loader.page_sequence(PageRead, len(crawl.results))
    leads_to = redirects(moves, crawl.results)
    for key, result in crawl.results.items():
        if capture := result.capture:
            read = page_read(heirs.get(key) or _page(crawl, key), capture, crawl, policy.loader)
            reads.append(_with_moved_links(read, leads_to, policy.loader) if leads_to else read)
    steady = steady_spans(LazySequence(reads, lambda read: read[:2]), policy.loader)
    for place, read in enumerate(reads) if steady else ():
        if spans := steady.get(read.page.key):
            reads[place] = read._replace(evidence=replace(read.evidence, steady=spans))
    note_sitewide_fields(reads, policy.loader)
    _report(site, judge_pages(reads, policy, crawl.run, told), home, policy.loader)
    notices = ToldNotices(recent, home_key, crawl.run)
    fold_notices(found, origins, policy.loader, home, (read.capture for read in reads), notices)
    fold_frames(found, origins)
    fold_moves(site.changes, lambda key: bool(crawl.reference(key)))
    for key, heir in heirs.items():
        # A replay of the page starts from what it inherited.
        assert heir.reference
        start, verdict = Check(crawl.run - 1, heir.reference, is_baseline=True), site.verdicts[key]
        site.verdicts[key] = replace(verdict, checks=(start, *verdict.checks))
    _judge_unasked(crawl, verdicts)
    return site


def page_read(page: Page, capture: Capture, crawl: CrawlResult, loader: DocumentLoader) -> PageRead:
    repeats = crawl.confirmations.get(page.key, ())
    confirmations = [loader.difference(capture, each).edits for each in repeats]
    checks = 1 + crawl.further_checks.get(page.key, 0)
    return PageRead(page, capture, evidence_of(page, confirmations, checks))


def _with_moved_links(
    read: PageRead, leads_to: Mapping[str, str], loader: DocumentLoader
) -> PageRead:
    before = in_language_of(read.page, read.capture, loader).live_reference
    moved = before and moved_links(before, read.capture, leads_to, loader)
    return read._replace(evidence=replace(read.evidence, moved=moved)) if moved else read


def _page(crawl: CrawlResult, key: str) -> Page:
    return crawl.pages.get(key) or Page(key, crawl.urls[key].url)


def _all_failed(crawl: CrawlResult) -> dict[str, Verdict]:
    return {
        key: unread(
            with_absence(_page(crawl, key), result, crawl.start_url),
            PageStatus.UNVERIFIED if result.outcome is Outcome.DROPPED else PageStatus.FAILED,
            crawl.run,
            result.why_unread,
        )
        for position, (key, result) in enumerate(crawl.results.items())
        if position == 0 or (crawl.reference(key) and result.outcome is not Outcome.NOT_REACHED)
    }


def _judge_unasked(crawl: CrawlResult, verdicts: MutableMapping[str, Verdict]) -> None:
    """Known pages wait their turn, or have left the scope."""
    for key in crawl.pages:
        if key in verdicts:
            continue
        page = crawl.pages[key]
        if key not in crawl.in_scope and key not in crawl.results:
            if page.status is not None or page.state.was_reset:
                verdicts[key] = unread(page, None, crawl.run)
        elif crawl.urls[key].state is UrlState.PAGE:
            verdicts[key] = unread(page, PageStatus.UNVERIFIED, crawl.run, NOT_REACHED)


def _judge_unread(site: SiteVerdict) -> dict[str, Page]:
    """Returns the pages that inherit the reference of one that moved."""
    crawl, heirs = site.crawl, dict[str, Page]()
    for key, result in crawl.results.items():
        if result.outcome is Outcome.READ:
            continue
        page = _page(crawl, key)
        status, state = _unread_status(result, crawl.urls[key].state, bool(page.live_reference))
        if state:
            site.url_states[key] = state
        if state is UrlState.GONE:
            to = result.url if status is PageStatus.MOVED else None
            last = None if to else page.reference
            site.add(changes.vanished(page, to), Origin(last, last) if last else None)
            landing = crawl.results.get(heir := key_among(to or page.url, crawl.urls))
            if to and landing and landing.capture and not crawl.reference(heir):
                heirs.setdefault(heir, _heir(_page(crawl, heir), page))
            gone = replace(page, candidate=None, near_duplicate_of=None)
            presence = Presence.MOVED if to else Presence.GONE
            page = replace(gone, presence=presence, state=structs.replace(page.state, marks=()))
            site.verdicts[key] = unread(page, status, crawl.run)
        elif status:
            site.verdicts[key] = unread(page, status, crawl.run, result.why_unread)
        elif state and key in crawl.pages:
            page = replace(page, state=structs.replace(page.state, was_reset=False))
            site.verdicts[key] = unread(page, None, crawl.run)
    return heirs


def _unread_status(
    result: FetchResult, state: UrlState, is_live: bool
) -> tuple[PageStatus | None, UrlState | None]:
    """The page's status if it gets one, and the new state of its address if that changes."""
    may_be_page = state in (UrlState.UNFETCHED, UrlState.PAGE)
    match result.outcome:
        case Outcome.GONE if is_live:
            return PageStatus.REMOVED, UrlState.GONE
        case Outcome.REDIRECTED if is_live:
            return PageStatus.MOVED, UrlState.GONE
        case Outcome.GONE | Outcome.REDIRECTED:
            return None, None if state is UrlState.GONE else UrlState.DEAD
        case Outcome.DOWNLOAD if not is_live:
            return None, UrlState.IGNORED
        case Outcome.FAILED | Outcome.DOWNLOAD if may_be_page:
            return PageStatus.FAILED, UrlState.PAGE
        case Outcome.BARRED if is_live:
            return PageStatus.FAILED, UrlState.PAGE
        case Outcome.DROPPED if may_be_page:
            return PageStatus.UNVERIFIED, UrlState.PAGE
    return PageStatus.UNVERIFIED if state is UrlState.PAGE else None, None


def _heir(page: Page, moved: Page) -> Page:
    was = moved.state
    state = structs.replace(
        page.state, marks=was.marks, read_run=was.read_run, translations=was.translations
    )
    return replace(page, presence=Presence.LIVE, reference=moved.reference, state=state)


def _start_move(crawl: CrawlResult, found: Iterable[Change]) -> list[Change]:
    """If the start URL has always redirected, it has no page record. Report its move here."""
    to = crawl.start_leads_to
    # A query often holds a token that is new at each fetch.
    known = {
        page_key(url).partition("?")[0] for url in (crawl.start_url, crawl.start_led_to) if url
    }
    if not to or page_key(to).partition("?")[0] in known or any(each.to == to for each in found):
        return []
    return [changes.start_moved(crawl.start_url, to)]


def _report(
    site: SiteVerdict, judged: PageVerdicts, home: Capture | None, loader: DocumentLoader
) -> None:
    """Put the verdicts on the pages that were read into words, and bring their rows up to date."""
    crawl, categories = site.crawl, dict[str, Category | None]()
    site.signatures.update(judged.signatures)
    for shared in judged.shared:
        after = [crawl.results[key].read[0] for key in shared.pages]
        change = changes.sitewide(judged.compared[shared.pages[0]], after, shared.edits)
        site.add(change, Origin(judged.compared[shared.pages[0]], after[0], shared.edits))
        categories |= {key: _joined(categories.get(key), change.category) for key in shared.pages}
    if redesign := judged.redesign:
        read = {key: crawl.results[key].read for key in redesign.pages}
        pairs = {key: (judged.compared[key], capture) for key, (capture, _) in read.items()}
        titles = {key: outline.title or outline.h1 for key, (_, outline) in read.items()}
        parent, *parts = redesign_changes(redesign, pairs, titles)
        site.changes.extend((parent, *parts))
        own = dict(zip(redesign.parts, parts, strict=True))
        categories |= {k: _joined(categories.get(k), own.get(k, parent).category) for k in read}
    added = changes.AddedPages(loader, home)
    # Each verdict is let go as the next form of it is made, so that both are not held at once.
    for key in list(judged.verdicts):
        verdict, result = judged.verdicts.pop(key), crawl.results[key]
        (capture, outline), before = result.read, judged.compared.get(key)
        page, category = verdict.page, categories.get(key)
        site.url_states[key] = UrlState.PAGE
        if verdict.failure:
            site.verdicts[key] = verdict
            continue
        if before and (edits := judged.edits.get(key)):
            change = changes.changed(before, capture, edits, outline.title or outline.h1)
            site.add(change, Origin(before, capture, edits))
            category = _joined(category, change.category)
        elif not before and not verdict.held and (is_news := _is_news(crawl, key)) is not None:
            change = added.change(capture, backfill=not is_news)
            site.add(change, Origin(capture, capture) if is_news else None)
            page = replace(page, status=PageStatus.ADDED)
        differs = any(check.differs for check in verdict.checks) or page.candidate
        previous = (loader.outline(before) if differs else outline) if before else None
        page = _described(replace(page, category=category), result, previous, crawl.run)
        site.verdicts[key] = replace(verdict, page=page)


def _is_news(crawl: CrawlResult, key: str) -> bool | None:
    """Of a page with no reference: True if it is new, False for backfill, None for a baseline."""
    page, url = _page(crawl, key), crawl.urls[key]
    if page.state.was_reset or page.live_reference:
        return None
    if crawl.is_baseline:
        was_awaited = _page(crawl, next(iter(crawl.results))).state.awaited_url == crawl.start_url
        is_home = key == page_key(crawl.home or crawl.start_url)
        return True if is_home and was_awaited and not crawl.resets else None
    if url.new or url.state not in (UrlState.UNFETCHED, UrlState.PAGE):
        return True
    return None if crawl.is_catching_up and url.state is UrlState.UNFETCHED else False


def _described(page: Page, result: FetchResult, previous: Outline | None, run: int) -> Page:
    capture, outline = result.read
    state = structs.replace(
        page.state,
        awaited_url="",
        built_from=result.built_from,
        needs_browser=result.needs_browser,
        full_run=page.state.full_run if result.not_modified else run,
        content_hash=outline.content_hash,
    )
    return replace(
        page,
        url=capture.url,
        state=state,
        title=outline.title,
        h1=outline.h1,
        meta_description=outline.description,
        previous_title=intern(previous.title) if previous else None,
        previous_h1=intern(previous.h1) if previous else None,
        previous_meta_description=intern(previous.description) if previous else None,
    )


def _joined(first: Category | None, second: Category | None) -> Category | None:
    return Category.BOTH if first and second and first is not second else first or second
