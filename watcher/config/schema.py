"""Every setting of a watch, with its default."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0)]


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    id: str | None = None
    url: str | None = None

    max_pages: Count = 1000
    max_seconds: Seconds | None = None
    max_depth: Annotated[int, Meta(ge=0)] | None = None
    crawl_mode: Literal["auto", "sitemap", "links"] = "auto"
    allowed_hosts: tuple[str, ...] = ()
    url_include_patterns: tuple[str, ...] = ()
    url_exclude_patterns: tuple[str, ...] = ()

    concurrency: Annotated[int, Meta(ge=1, le=64)] = 4
    delay: Annotated[float, Meta(ge=0)] = 0
    timeout: Seconds = 30
    retries: Annotated[int, Meta(ge=0, le=10)] = 2
    obey_robots: bool = True
    headers: dict[str, str] = {}
    proxy: str | None = None
    ca_bundle: str | None = None
    verify_tls: bool = True

    noise: bool = True
    noise_patterns: tuple[str, ...] = ()
    ignore_selectors: tuple[str, ...] = ()
    content_selectors: tuple[str, ...] = ()
    disabled_rules: tuple[str, ...] = ()
    enabled_rules: tuple[str, ...] = ()
    order_matters: bool = False
    min_change_ratio: Annotated[float, Meta(ge=0, le=1)] = 0
    stability_checks: Count = 1

    alert_after: Count = 3
    schedule: str | None = None
    only_changes: bool = False
    feed_dir: str | None = None
