"""One row of a list as a job, and a watch as a row. A row is its cells' text by column name."""

import json
import re
from collections.abc import Mapping
from typing import Any

from watcher.config.checks import PLACEHOLDER
from watcher.config.credentials import HIDDEN
from watcher.config.parse import bare_key, derive_id, parse_settings
from watcher.config.schedule import typed_schedule
from watcher.config.schema import Target
from watcher.content.selectors import Selection
from watcher.errors import UsageError
from watcher.importing.job import ADDRESS, ONE_PAGE, ImportedJob, Scope, scope_of
from watcher.urls import route_of

Row = Mapping[str, str]

COLUMNS = ("url", "name", "tags", "selector", "schedule", "scope", "settings")

# A list is passed around, so it holds no receiver, path, command or consent.
_CARRIED = (
    *("id", "targets", "max_pages", "max_seconds", "max_depth", "crawl_mode", "allowed_hosts"),
    *("url_include_patterns", "url_exclude_patterns", "concurrency", "delay", "timeout"),
    *("retries", "obey_robots", "headers", "verify_tls", "render", "wait_for", "noise"),
    *("noise_patterns", "ignore_selectors", "content_selectors", "disabled_rules"),
    *("enabled_rules", "order_matters", "min_change_ratio", "stability_checks", "checks_per_run"),
    *("check_interval_seconds", "alert_after", "accept", "paused", "match", "only_changes"),
    *("when", "steps", "topic_prefix", "screenshots", "keep_assets", "seo"),
)
_SCOPES = {
    **dict.fromkeys(("page", "onepage", "singlepage", "thispage"), Scope.PAGE),
    **dict.fromkeys(("site", "wholesite", "website"), Scope.SITE),
}
# "Terms (2026).pdf" is a file's name.
_REMARK = re.compile(r"\s[-–—(\[](?!.{0,200}\.\w{2,4}$)|\n")
_LEFT_OUT = "a list holds no secrets, receivers or paths"


def fill_from_row(row: Row, job: ImportedJob) -> None:
    """Raises UsageError for any bad cell, since a second import would not mend the watch."""
    job.is_row, job.name = True, row.get("name", "")
    _set_address(row.get("url", ""), job)
    try:
        schedule = typed_schedule(row.get("schedule") or "off")
    except UsageError as error:
        raise UsageError(f"its schedule: {error}") from None
    job.options = parse_settings({"tags": row.get("tags"), "schedule": schedule}, job.options)
    job.has_schedule = bool(row.get("schedule"))
    if scope := row.get("scope"):
        if bare_key(scope) not in _SCOPES:
            raise UsageError(f"its scope is {scope!r}; write page or site, or rename that column.")
        job.scope = _SCOPES[bare_key(scope)]
    job.overrides = _carried(row.get("settings") or "{}", job)
    # A target shows just the view that a route such as #/terms names.
    selector = row.get("selector") or ("body" if route_of(job.location) else None)
    match job.overrides.get("targets"):
        case [dict(first), *others] if "url" not in first:
            first |= {"url": job.url, "selector": row.get("selector") or first.get("selector")}
            job.overrides |= {"url": None, "targets": [first, *others]}
            job.scope = Scope.SITE  # So that it gets none of the limits of one page.
        case _ if selector:
            job.selections.append(_selection(selector))
            if job.scope is Scope.SITE:
                job.skip("scope site", "a selector picks one value on one page")


def _set_address(address: str, job: ImportedJob) -> None:
    if address and not ADDRESS.match(address):
        raise UsageError("its url is not a web address; give one like https://example.edu/.")
    if any(map(ADDRESS.match, address.split()[1:])):
        raise UsageError("its url cell holds more than one address; give each a row.")
    if _REMARK.search(address):
        raise UsageError("its url cell holds a remark too; move that to another column.")
    if HIDDEN in address:
        raise UsageError(f"its url has {HIDDEN} in place of a secret; put the secret back.")
    job.set_url(address)
    job.url = f"{job.url}{route_of(address)}"


def _selection(selector: str) -> Selection:
    try:
        return Selection.of(Target(url="", selector=selector))
    except UsageError:
        raise UsageError(
            f"its selector {selector!r} is not CSS, XPath or JSONPath; write one like .price, "
            "or leave it empty to watch the whole page."
        ) from None


def _carried(cell: str, job: ImportedJob) -> dict[str, object]:
    try:
        given = dict(json.loads(cell))
    except (ValueError, TypeError):
        raise UsageError(
            'its settings are not a JSON object; write them like {"max_pages": 50}.'
        ) from None
    carried = {}
    for name, value in given.items():
        text = json.dumps(value)
        if name in _CARRIED and HIDDEN not in text and not PLACEHOLDER.search(text):
            carried[name] = value
        elif name == "targets":
            raise UsageError(f"its targets send a secret, and {_LEFT_OUT}; import a backup.")
        elif name == "proxy":
            job.skip_proxy(_LEFT_OUT)
        else:
            job.skip(str(name), f"{_LEFT_OUT}; set it again")
    if watch_id := parse_settings({"id": carried.pop("id", None)}).id:
        # A name that was edited since the export wins.
        job.id = watch_id if job.name in ("", watch_id) else None
    return carried


def row_of(shown: Mapping[str, Any]) -> dict[str, str]:
    """The row that `fill_from_row` reads back. `shown` is a watch's settings, secrets hidden."""
    rest = {
        name: value if name in _CARRIED else HIDDEN
        for name, value in shown.items()
        if name not in COLUMNS
    }
    name, url, selector, scope = shown["id"], shown.get("url"), "", ""
    if derive_id(name) == name:
        del rest["id"]
    if url:
        scope = scope_of(shown)
        if scope == Scope.PAGE:
            rest = {key: value for key, value in rest.items() if key not in ONE_PAGE}
            rest |= {key: shown.get(key) for key in ONE_PAGE if shown.get(key) != ONE_PAGE[key]}
    else:
        first = dict(shown["targets"][0])
        url, selector = first.pop("url"), first.get("selector", "")
        # A cell would lose a regex's last space, or its line break.
        selector = (
            first.pop("selector", "")
            if selector.strip() == selector and selector.isprintable()
            else ""
        )
        rest["targets"] = [first, *shown["targets"][1:]]
    cells = (
        *(url, name, ", ".join(shown.get("tags", ())), selector, shown.get("schedule", "off")),
        *(str(scope), json.dumps(rest, ensure_ascii=False) if rest else ""),
    )
    return dict(zip(COLUMNS, cells, strict=True))
