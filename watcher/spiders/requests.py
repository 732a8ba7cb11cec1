"""From a run's fetches to Scrapy's requests, and from its responses to replies."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from scrapy.http import Response

from watcher.config.credentials import Secret
from watcher.config.redaction import shown_secrets
from watcher.config.schema import Step
from watcher.config.secrets import Secrets
from watcher.config.steps import selector_of, step_name
from watcher.download.context import (
    BUILT_FROM_KEY,
    EMPTY_LIST_KEY,
    RENDERED_FLAG,
    Context,
    Refused,
    Shot,
)
from watcher.download.failures import failure_of
from watcher.records import Fetch, FetchResult, Outcome, Reply
from watcher.run.fetches import must_render
from watcher.run.run import Run
from watcher.urls import page_key, site_of
from watcher.utils import digest

_NOT_STORED = (b"set-cookie", b"set-cookie2")


def plain_context(run: Run, url: str, headers: Mapping[str, str], target_url: str = "") -> Context:
    """What the middlewares are told of a request, with its secrets filled in."""
    secrets, start = run.secrets, run.settings.url or ""
    filled = {name.lower(): secrets.fill(value) for name, value in headers.items()}
    if own := secrets.authorization(target_url):
        filled["authorization"] = own
    elif (shared := secrets.authorization(start)) and site_of(url) == site_of(start):
        filled.setdefault("authorization", shared)
    return Context(
        url, filled, secrets.proxy(), fill_url=secrets.fill_url, redact_url=secrets.redact_url
    )


def page_context(run: Run, fetch: Fetch) -> Context:
    target_url = run.targets.sharing[fetch.request][0].target.url if fetch.for_target else ""
    context = replace(
        plain_context(run, fetch.url, fetch.headers, target_url),
        is_page=not fetch.for_target,
        must_render=partial(must_render, run, fetch),
        wait_for=fetch.wait_for,
        built_from=fetch.built_from,
        shot=_shot(run, fetch),
        secrets=partial(_secrets, run),
    )
    if fetch.has_steps:
        owner = run.targets.sharing[fetch.request][0].target if fetch.for_target else run.settings
        note = partial(_note_repeat, run, fetch.url, owner.steps)
        context = replace(context, steps=run.secrets.fill_steps(owner.steps), note_repeat=note)
    if run.site and not fetch.for_target:
        scope = run.site.scope
        is_start = fetch.key in (page_key(scope.start_url), page_key(scope.home or scope.start_url))
        may_follow = partial(scope.may_follow, fetch)
        return replace(context, may_follow=may_follow, may_be_picture=is_start)
    return context


def _note_repeat(run: Run, url: str, steps: Sequence[Step], number: int, has_matched: bool) -> None:
    """A button may well be missing today. One that was never there is most likely mistyped."""
    step, matched = steps[number - 1], run.watch.memory.matched_steps
    key = digest(url, selector_of(step))
    warning = f"{url}: {step_name(number, step)} has never matched; check its selector."
    if has_matched:
        matched.add(key)
    elif key not in matched and warning not in run.warnings:
        run.warnings.append(warning)


def _shot(run: Run, fetch: Fetch) -> Shot | None:
    """An image target shares its fetch with no other kind."""
    selection = run.targets.sharing[fetch.request][0].selection if fetch.for_target else None
    if not (selection and selection.is_image):
        return None
    selector = selection.selector and f"{selection.selector_type}={selection.selector}"
    return Shot(selector, run.documents.rules.selectors.ignore)


def _secrets(run: Run) -> re.Pattern[str] | None:
    return shown_secrets([*run.documents.redactor.secrets, *map(Secret, run.secrets.sent_values)])


def reply_of(response: Response, secrets: Secrets) -> Reply:
    """Without any `${NAME}` that the server echoes."""
    return Reply(
        url=secrets.without_password(response.url),
        status=response.status,
        headers=tuple(
            (name.decode("latin-1"), secrets.redact(value).decode("latin-1"))
            for name, values in response.headers.items()
            if name.lower() not in _NOT_STORED
            for value in values
        ),
        body=secrets.redact(response.body),
        redirects=tuple(response.meta.get("redirect_reasons", ())),
        is_download="download_stopped" in response.flags,
        rendered=RENDERED_FLAG in response.flags,
        built_from=response.meta.get(BUILT_FROM_KEY, ()),
        got_empty_list=response.meta.get(EMPTY_LIST_KEY, False),
    )


def result_of(fetch: Fetch, error: BaseException) -> FetchResult:
    if isinstance(error, Refused):
        return FetchResult(error.outcome, error.url or fetch.url, error.failure)
    return FetchResult(Outcome.FAILED, fetch.url, failure_of(error))
