"""Every setting of a watch, with its default."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from watcher.records import ChangeKind

Count = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0)]


SelectorType = Literal["css", "xpath", "regex", "jsonpath", "wholeBody"]
AcceptedState = Literal["no-match", "login-page", "robot-check", "error-page", "empty-page"]


class Condition(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One table of `when`. All its keys must hold."""

    below: float | str | None = None
    """A number, or a price like "200 EUR"."""
    above: float | str | None = None
    drops_by: float | str | None = None
    """The same, or a share like "10%"."""
    rises_by: float | str | None = None
    contains: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    back_in_stock: bool | None = None


class Step(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One thing that is done in the browser before a page is read. It has one action."""

    fill: str | None = None
    select: str | None = None
    click: str | None = None
    press: str | None = None
    scroll: str | None = None
    wait_for: str | None = None
    value: str | None = None
    repeat: Annotated[int, Meta(ge=1, le=100)] | None = None


class Target(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """One value on one page."""

    url: str
    selector: str | None = None
    selector_type: SelectorType | None = None
    mode: Literal["text", "json"] | None = None
    extract_as: Literal["text", "html", "image"] = "text"
    join_with: str = "\n"
    label: str | None = None
    id: str | None = None
    topic: str | None = None
    method: Literal["GET", "POST", "PUT", "PATCH"] = "GET"
    headers: dict[str, str] = {}
    body: str | None = None
    wait_for: str | None = None
    steps: tuple[Step, ...] = ()
    when: tuple[Condition, ...] = ()


class Receiver(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where a run's changes are sent, and which of them."""

    url: str
    name: str | None = None
    kinds: tuple[ChangeKind, ...] = ()
    url_patterns: tuple[str, ...] = ()
    match: tuple[str, ...] = ()
    when: tuple[Condition, ...] = ()
    secret: str | None = None


class Login(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """The page with the login form, and what to type into its fields, by their names."""

    url: str
    fields: dict[str, str]


class Settings(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    id: str | None = None
    url: str | None = None
    targets: tuple[Target, ...] = ()
    tags: tuple[str, ...] = ()

    max_pages: Count | None = None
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
    login: Login | None = None
    proxy: str | None = None
    ca_bundle: str | None = None
    verify_tls: bool = True
    render: Literal["auto", "never", "always"] = "auto"
    wait_for: str | None = None
    steps: tuple[Step, ...] = ()
    """For the start page."""

    noise: bool = True
    noise_patterns: tuple[str, ...] = ()
    ignore_selectors: tuple[str, ...] = ()
    content_selectors: tuple[str, ...] = ()
    disabled_rules: tuple[str, ...] = ()
    enabled_rules: tuple[str, ...] = ()
    order_matters: bool = False
    min_change_ratio: Annotated[float, Meta(ge=0, le=1)] = 0
    stability_checks: Count = 1
    checks_per_run: Annotated[int, Meta(ge=1, le=1000)] = 1
    check_interval_seconds: Annotated[float, Meta(ge=0, le=86_400)] = 5
    reset_state: bool = False

    alert_after: Count = 3
    accept: tuple[AcceptedState, ...] = ()
    heartbeat_url: str | None = None
    share_private: bool = False
    schedule: str | None = None
    paused: bool = False
    notify: tuple[str | Receiver, ...] = ()
    match: tuple[str, ...] = ()
    when: tuple[Condition, ...] = ()
    only_changes: bool = False
    feed_dir: str | None = None
    topic_prefix: str = "change"

    screenshots: bool = False
    keep_assets: bool = False
    seo: bool = False
    timestamps: bool = False
    timestamp_calendars: tuple[str, ...] = ()
    bitcoin_api: str | None = None
    ipfs_api: str | None = None
    archivebox_dir: str | None = None
    archivebox_command: str = "archivebox"
    archivebox_url: str | None = None


def receivers(settings: Settings) -> list[Receiver]:
    """The entries of `notify`. A receiver with no `match` of its own gets the watch's."""
    tables = [Receiver(url=each) if isinstance(each, str) else each for each in settings.notify]
    return [replace(each, match=each.match or settings.match) for each in tables]
