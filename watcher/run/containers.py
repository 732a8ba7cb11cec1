"""Tries the browser on pages with text of their own, and a container that a script may fill."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from watcher.content.html.containers import containers_in, count_textless, empty_containers
from watcher.content.html.layout import OnParse
from watcher.content.html.shell import is_html
from watcher.errors import UnreadableError
from watcher.history.documents import LARGE_BYTES
from watcher.records import Capture, Fetch, FetchResult, Outcome, Source
from watcher.run.crawl import SiteCrawl
from watcher.run.run import Run
from watcher.urls import page_key
from watcher.utils import count, digest

PAGES_PER_TEMPLATE = 3
MAX_TRIES = 20
"""Of those that show nothing, in one run. The rest wait for the next."""
MAX_TEMPLATES = 1000


class BrowserTries:
    def __init__(self, run: Run) -> None:
        self._run, self._loader = run, run.documents
        self._tried, self._filled = (
            run.watch.memory.tried_templates,
            run.watch.memory.filled_templates,
        )
        self._is_on = run.settings.render == "auto" and not (run.is_trial or run.settings.wait_for)
        self._waiting: dict[str, dict[str, str]] = {}
        """The containers of the pages that may yet be tried, by key."""
        self._seen: set[str] = set()
        self._tries_left = MAX_TRIES
        self._found: dict[Capture, tuple[tuple[str, str], ...]] = {}
        """The containers that were found as pages were parsed."""
        # A baseline looks at every page, and would parse each one twice.
        if self._is_on and run.site and run.site.is_baseline:
            self._loader.before_parse = self._finder

    def _finder(self, capture: Capture, source: Source) -> OnParse | None:
        is_parsed_elsewhere = self._loader.worker and len(source.body) > LARGE_BYTES
        if is_parsed_elsewhere or not is_html(source):
            return None
        return lambda *page: self._found.update({capture: tuple(containers_in(*page).items())})

    def _containers(self, capture: Capture) -> dict[str, str]:
        found = self._found.pop(capture.bare, None)
        return empty_containers(self._source(capture)) if found is None else dict(found)

    def rounds(self, site: SiteCrawl) -> Iterator[list[Fetch]]:
        """For the pages read since the last call. Record each round before asking for the next."""
        self._loader.before_parse = None
        for key in site.results if self._is_on else ():
            address = site.frontier.addresses[key]
            if address.scanned or key in self._seen:
                continue
            if (capture := site.results[key].capture) and not capture.rendered:
                self._seen.add(key)
                self._waiting[key] = self._containers(capture)
                if self._is_settled(key):
                    address.scanned = True
                    del self._waiting[key]
        while keys := self._next_pages():
            probes = [site.probe(key, site.results[key].url, in_browser=True) for key in keys]
            yield probes
            results = {fetch.key: site.probes.pop(fetch) for fetch in probes}
            self._warn([each for each in results.values() if each.outcome is Outcome.FAILED])
            if not any(each.capture for each in results.values()):
                self._is_on = False
            read = {
                k: r
                for k, r in results.items()
                if r.capture and page_key(r.url) == page_key(site.results[k].url)
            }
            for key, result in read.items():
                self._learn(key, site.results[key].read[0], result.read[0])
            for key, result in results.items():
                is_kept = result.got_empty_list or self._is_filled(key)
                if key in read and is_kept:
                    site.adopt(key, result, is_baseline=True)
                else:
                    site.frontier.addresses[key].scanned = key in read or not result.failure
                    self._tries_left -= 1
                del self._waiting[key]
        for key in list(filter(self._is_settled, self._waiting)):
            site.frontier.addresses[key].scanned = True
            del self._waiting[key]

    def target_rounds(self) -> Iterator[list[Fetch]]:
        """A target is tried once, if it is a whole page or its element has been empty."""
        targets, probes = self._run.targets, []
        for fetch in targets.fetches() if self._is_on else ():
            served, own = targets.results[fetch.request][-1:], targets.sharing[fetch.request]
            capture = served[0].capture if served else None
            if not capture or capture.rendered or fetch.method != "GET":
                continue
            pages = [targets.pages[target] for target in own]
            # A browser's page is a new baseline, so any change must be told first.
            if all(page.state.was_scanned for page in pages) or any(
                page.reference
                and self._values(fetch, page.reference) != self._values(fetch, capture)
                for page in pages
            ):
                continue
            source = self._source(capture)
            if empty_containers(source) and not targets.are_all_in(fetch, source):
                probes.append(replace(fetch, was_rendered=True, is_probe=True, repeat=True))
            else:
                self._mark_scanned(fetch)
        if probes:
            yield probes
        results = {fetch: targets.results[fetch.request].pop() for fetch in probes}
        self._warn([each for each in results.values() if each.outcome is Outcome.FAILED])
        for fetch, result in results.items():
            if result.capture:
                served = targets.results[fetch.request]
                assert served[-1].capture
                before, after = (
                    self._values(fetch, c) for c in (served[-1].capture, result.capture)
                )
                if result.got_empty_list or before != after:
                    served[:] = [result]
                self._mark_scanned(fetch)

    def _values(self, fetch: Fetch, capture: Capture) -> list[str | None]:
        try:
            sharing = self._run.targets.sharing[fetch.request]
            return [self._loader.value(capture, target.selection).key for target in sharing]
        except UnreadableError:
            return []

    def _mark_scanned(self, fetch: Fetch) -> None:
        pages = self._run.targets.pages
        for target in self._run.targets.sharing[fetch.request]:
            state = structs.replace(pages[target].state, was_scanned=True)
            pages[target] = replace(pages[target], state=state)

    def _source(self, capture: Capture) -> Source:
        return Source(self._loader.body(capture), capture.url, capture.content_type)

    def _is_filled(self, key: str) -> bool:
        return not self._filled.isdisjoint(self._waiting[key].values())

    def _open_templates(self, key: str) -> list[str]:
        """Those of its templates that have been tried neither on it nor on enough other pages."""
        return [
            template
            for template in self._waiting[key].values()
            if len(tried := self._tried.get(template, ())) < PAGES_PER_TEMPLATE
            and _short(key) not in tried
        ]

    def _is_settled(self, key: str) -> bool:
        return not (self._is_filled(key) or self._open_templates(key))

    def _next_pages(self) -> list[str]:
        """All the pages of the templates that scripts fill, and one page of each other template."""
        keys, taken, room = [], set[str](), self._tries_left
        for key in self._waiting if self._is_on else ():
            if self._is_filled(key):
                keys.append(key)
            elif room > 0 and not taken.issuperset(self._open_templates(key)):
                taken.update(self._waiting[key].values())
                keys.append(key)
                room -= 1
        return keys

    def _learn(self, key: str, served: Capture, rendered: Capture) -> None:
        known = {block.text for block in self._loader.document(served).blocks}
        blocks = self._loader.document(rendered).blocks
        has_more = any(b.text and not b.chrome and b.text not in known for b in blocks)
        before, after = (
            count_textless(self._source(c), self._waiting[key]) for c in (served, rendered)
        )
        for name, template in self._waiting[key].items():
            if has_more and after[name] < before[name]:
                self._filled.add(template)
            else:
                tried = [*self._tried.pop(template, ()), _short(key)]
                self._tried[template] = tried[-PAGES_PER_TEMPLATE:]
        for template in list(self._tried)[:-MAX_TEMPLATES]:
            del self._tried[template]

    def _warn(self, failed: list[FetchResult]) -> None:
        """The middleware has warned already if the browser is at fault."""
        warnings = self._run.warnings
        if failed and not any(failed[0].reason in warning for warning in warnings):
            warnings.append(
                f"What scripts add to {count(len(failed), 'page')}, such as {failed[0].url}, "
                f"could not be read: {failed[0].reason}."
            )


def _short(key: str) -> str:
    return digest(key)[:8]
