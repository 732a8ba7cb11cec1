"""What the middlewares are told of each request, with its secrets filled in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from watcher.middlewares.context import Context
from watcher.runs.looks import Fetch
from watcher.runs.rendering import must_render
from watcher.runs.run import Run


def plain_context(run: Run, url: str, headers: Mapping[str, str]) -> Context:
    secrets = run.state.secrets
    filled = {name: secrets.fill(value) for name, value in headers.items()}
    return Context(url, filled, secrets.proxy())


def page_context(run: Run, fetch: Fetch) -> Context:
    return replace(
        plain_context(run, fetch.url, fetch.headers),
        may_follow=partial(run.may_follow, fetch),
        is_page=not fetch.for_target,
        must_render=partial(must_render, run.state, fetch),
        wait_for=fetch.wait_for,
        built_from=fetch.built_from,
    )
