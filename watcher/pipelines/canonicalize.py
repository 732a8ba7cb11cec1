import hashlib
from dataclasses import replace
from sys import intern

from watcher import clock
from watcher.content.html.shell import is_html
from watcher.content.indexing import read_headers
from watcher.items import PageItem
from watcher.pipelines import RunPipeline
from watcher.records import Capture, Cause, Failure, Fetch, FetchResult, Outcome, Reply, Source
from watcher.run.fetches import trusted_last_modified
from watcher.run.refreshes import refresh_link, replaces_stub
from watcher.urls import adds_token, is_signed, key_among

_NOT_THE_PAGE = (202, 206)
"""A holding page, and a part of the page."""


class CanonicalizePipeline(RunPipeline):
    """Decides which page a reply is, and whether the store has the same capture already.

    Merging a page into its `rel=canonical` takes both pages' content, so it waits for the close.
    """

    def process_item(self, item: PageItem) -> PageItem:
        result = item.result = self._result(item.fetch, item.reply) if item.reply else item.result
        capture = result.capture if result else None
        item.url = capture.url if capture else item.fetch.url
        item.key = key_among(item.url, (item.fetch.key,))
        item.body_hash = capture.body_hash if capture else None
        return item

    def _result(self, fetch: Fetch, reply: Reply) -> FetchResult:
        if reply.status == 304 and fetch.validators and not reply.redirects:
            return FetchResult(
                Outcome.READ,
                fetch.url,
                capture=fetch.known,
                not_modified=True,
                has_other_headers=self._has_other_headers(fetch, reply),
            )
        if not 200 <= reply.status < 300 or reply.status in _NOT_THE_PAGE:
            outcome = Outcome.GONE if reply.status in (404, 410) else Outcome.FAILED
            return FetchResult(outcome, fetch.url, Failure.of_status(reply.status))
        if reply.is_download:
            failure = Failure(Cause.UNREADABLE, "is an image, video or archive")
            return FetchResult(Outcome.DOWNLOAD, fetch.url, failure)
        capture = self._capture(fetch, reply)
        return FetchResult(
            Outcome.READ,
            capture.url,
            capture=capture,
            is_detour=reply.is_detour,
            built_from=reply.built_from,
            got_empty_list=reply.got_empty_list,
            refreshes_to=refresh_link(reply),
            needs_browser=reply.rendered and not self._is_asked_to_render(fetch),
            is_baseline=(fetch.for_target and fetch.is_probe)
            or replaces_stub(self.run, fetch, reply),
        )

    def _is_asked_to_render(self, fetch: Fetch) -> bool:
        return self.run.settings.render == "always" or fetch.has_steps or bool(fetch.wait_for)

    def _has_other_headers(self, fetch: Fetch, reply: Reply) -> bool:
        assert fetch.known
        was, now = fetch.known.indexing, read_headers(reply.headers)
        return was != now if self.run.settings.seo else was.noindex != now.noindex

    def _capture(self, fetch: Fetch, reply: Reply) -> Capture:
        # Texts are interned: on a large site each is otherwise held many times.
        capture = Capture(
            id=0,
            run=self.run.number,
            url=intern(fetch.url if _is_handed_out(fetch, reply) else reply.url),
            fetched_at=intern(clock.stamp()),
            body_hash=hashlib.sha256(reply.body).hexdigest(),
            content_type=intern(reply.header("content-type") or ""),
            etag=reply.header("etag"),
            last_modified=trusted_last_modified(reply),
            request=fetch.request,
            rendered=reply.rendered,
            indexing=read_headers(reply.headers),
        )
        known = fetch.known
        if (
            known
            and replace(capture, id=known.id, run=known.run, fetched_at=known.fetched_at)
            == known.bare.unchecked
        ):
            return known
        return replace(capture, id=self.run.writer.next_id())


def _is_handed_out(fetch: Fetch, reply: Reply) -> bool:
    """Whether a link led to a file at an address that will not last. The link then names it."""
    if not reply.redirects:
        return False
    is_ticketed = reply.is_detour and adds_token(reply.url, fetch.url)
    source = Source(reply.body, reply.url, reply.header("content-type") or "")
    return (is_ticketed or is_signed(reply.url)) and not is_html(source)
