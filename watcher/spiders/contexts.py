"""What the middlewares are told of each request, with its secrets filled in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from watcher.download.context import Context
from watcher.records import Fetch
from watcher.run.rendering import must_render
from watcher.run.run import Run
from watcher.urls import site_of


def plain_context(run: Run, url: str, headers: Mapping[str, str], target_url: str = "") -> Context:
    secrets = run.state.secrets
    filled = {name.lower(): secrets.fill(value) for name, value in headers.items()}
    start = run.settings.url or ""
    if own := secrets.authorization(target_url):
        filled["authorization"] = own
    elif (shared := secrets.authorization(start)) and site_of(url) == site_of(start):
        filled.setdefault("authorization", shared)
    return Context(
        url, filled, secrets.proxy(), fill_url=secrets.fill_url, redact_url=secrets.redact_url
    )


def page_context(run: Run, fetch: Fetch) -> Context:
    targets = (each.target for each in run.state.targets.values if each.request == fetch.request)
    target_url = next(targets).url if fetch.for_target else ""
    return replace(
        plain_context(run, fetch.url, fetch.headers, target_url),
        may_follow=partial(run.may_follow, fetch),
        is_page=not fetch.for_target,
        must_render=partial(must_render, run.state, fetch),
        wait_for=fetch.wait_for,
        built_from=fetch.built_from,
    )
