"""Starting again: when the user asks, or when a new request gets other text on most pages."""

from collections.abc import Iterator
from dataclasses import replace

from watcher.diff.alignment import mostly_differ
from watcher.records import Capture, Change, Evidence, Outcome, PageState, Presence
from watcher.verdicts import changes
from watcher.verdicts.compare import compare
from watcher.verdicts.crawl import CrawlResult
from watcher.verdicts.policy import Policy


def request_change(crawl: CrawlResult, policy: Policy) -> Change | None:
    """The one change for a site that now answers in other words, as in another language."""
    document = policy.loader.document

    def each_pair() -> Iterator[tuple[str, tuple[Capture, Capture]]]:
        for key, result in crawl.results.items():
            if result.capture and (reference := crawl.reference(key)):
                yield key, (reference, result.capture)

    differing = [
        key
        for key, (old, new) in each_pair()
        if old.request != new.request
        and old.content != new.content
        and old.rendered == new.rendered
        and mostly_differ(document(old), document(new))
    ]
    pairs = dict(each_pair()) if differing else {}
    if 2 * len(differing) <= len(pairs):
        return None
    # It shows one of them, and the edits on the other pages, which would otherwise be lost.
    shown = []
    for key in (differing[0], *(pairs.keys() - set(differing))):
        (old, new), title = pairs[key], crawl.results[key].read[1].title
        if edits := compare(old, new, policy, Evidence()).edits:
            shown.append(changes.changed(old, new, edits, title))
        elif key == differing[0]:
            return None
    urls = [pairs[key][1].url for key in differing]
    others = sorted(shown[1:], key=lambda change: change.url)
    return changes.all_differ(shown[0], urls, others, is_trial=crawl.is_trial)


def without_references(crawl: CrawlResult) -> CrawlResult:
    """Versions stay, and so does the reference of a page that could not be read."""
    outcomes = {key: each.outcome for key, each in crawl.results.items() if crawl.reference(key)}
    kept = {key for key, each in outcomes.items() if each in (Outcome.FAILED, Outcome.BARRED)}
    if 2 * len(kept) > len(outcomes):
        kept |= {k for k in crawl.pages if outcomes.get(k) in (None, Outcome.NOT_REACHED)}
    forgotten = {
        key: replace(
            page,
            state=PageState(was_reset=True),
            reference=None,
            candidate=None,
            presence=Presence.UNREAD,
        )
        for key, page in crawl.pages.items()
        if page.live_reference and key not in kept
    }
    return replace(crawl, pages={**crawl.pages, **forgotten}, is_baseline=True)
