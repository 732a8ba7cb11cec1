"""A page that can now be fetched more fully takes that fetch as its reference, in silence."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from watcher.records import Check, FetchResult
from watcher.verdicts.site import SiteVerdict


def rebase(site: SiteVerdict, results: Mapping[str, FetchResult]) -> None:
    """The pages have been judged as they were fetched before, so none of their edits is lost."""
    for key, result in results.items():
        verdict, (capture, outline) = site.verdicts.get(key), result.read
        if verdict is None or not verdict.page.was_read or verdict.page.candidate:
            continue
        state = structs.replace(
            verdict.page.state,
            marks=(),
            content_hash=outline.content_hash,
            built_from=result.built_from,
            needs_browser=result.needs_browser,
        )
        page = replace(verdict.page, url=capture.url, reference=capture, state=state)
        check = Check(site.crawl.run, capture, is_baseline=True, is_version=True)
        site.verdicts[key] = replace(verdict, page=page, checks=(*verdict.checks, check))
