"""The fetches that a run makes for its targets."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace

from watcher.content.selectors.reading import select
from watcher.discovery.targets import pages_of_targets
from watcher.errors import UnreadableError
from watcher.records import Fetch, FetchResult, Outcome, Page, Source
from watcher.run.fetches import may_send_validators
from watcher.verdicts.policy import WatchedValue
from watcher.verdicts.targets import asks_alike


class TargetChecks:
    def __init__(
        self, targets: list[WatchedValue], stored: list[Page], run: int, slow: Container[str]
    ) -> None:
        """`slow` has the ids of those that held up the last run."""
        claimed = pages_of_targets(targets, stored)
        self.new_ids = {page.target: t.id for t, page in claimed.items() if page.target != t.id}
        self.pages = {
            t: replace(p, target=t.id, url=t.url, title=t.label) for t, p in claimed.items()
        }
        self.results: dict[str, list[FetchResult]] = defaultdict(list)
        """By request, one for each check."""
        self.sharing: dict[str, list[WatchedValue]] = defaultdict(list)
        """By request."""
        self._run, self._slow = run, slow
        for target in targets:
            self.sharing[target.request].append(target)

    def fetches(self, *, slow: bool | None = None) -> list[Fetch]:
        """One check of every target, the longest unchecked first, in case time runs out."""
        waiting = sorted(self.sharing.values(), key=lambda own: self.pages[own[0]].seen_at or "")
        return [self._fetch(own) for own in waiting if slow in (None, own[0].id in self._slow)]

    def _fetch(self, sharing: list[WatchedValue]) -> Fetch:
        first, pages = sharing[0], [self.pages[target] for target in sharing]
        this_run = [each.capture for each in self.results[first.request] if each.capture]
        stored = [
            c for p in pages for c in (p.reference, p.candidate) if c and c.request == first.request
        ]
        known = this_run[-1] if this_run else max(stored, key=lambda c: c.id, default=None)
        was_rendered = first.selection.is_image or bool(known and known.rendered)
        was_rendered |= any(
            page.state.needs_browser and asks_alike(page, target)
            for page, target in zip(pages, sharing, strict=True)
        )
        return Fetch(
            first.request,
            first.url,
            first.request,
            known=known,
            conditional=first.target.method == "GET"
            and known is not None
            and known.url == first.url
            and (bool(this_run) or may_send_validators(pages[0], self._run)),
            headers=first.headers,
            for_target=True,
            method=first.target.method,
            body=first.target.body,
            wait_for=first.wait_for,
            has_steps=bool(first.target.steps),
            was_rendered=was_rendered,
            built_from=pages[0].state.built_from if was_rendered else (),
        )

    def record(self, results: Iterable[tuple[Fetch, FetchResult]]) -> None:
        for fetch, result in results:
            self.results[fetch.request].append(result)

    def was_asked(self, target: WatchedValue) -> bool:
        return any(each.outcome is not Outcome.NOT_REACHED for each in self.results[target.request])

    def are_all_in(self, fetch: Fetch, source: Source) -> bool:
        """Whether the page as served holds every value that this fetch is for."""
        selections = [target.selection for target in self.sharing[fetch.request]]
        try:
            return all(each.selector and select(source, each) for each in selections)
        except UnreadableError:
            return False
