"""A watch's settings, as a form."""

from functools import partial
from typing import Any

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.config.parse import settings_to_dict
from watcher.config.schema import Settings
from watcher.errors import AlreadyRunningError, SettingError, UsageError
from watcher.web.context import server
from watcher.web.pages.field_errors import located
from watcher.web.pages.forms import STEPS_HINT, WHEN, Draft, Field, submitted, texts, unedited
from watcher.web.pages.requests import go_to, lines, show

pages = Blueprint("settings", __name__)

_FINDING = (("auto", "Sitemaps and links"), ("sitemap", "Sitemaps only"), ("links", "Links only"))
_RENDERING = (("auto", "When a page needs one"), ("never", "Never"), ("always", "Always"))
_PATTERNS = "Regular expressions, one a line."

GROUPS = {
    "The watch": (
        Field("url", "Start address", "Its folder and all below it are watched."),
        Field(
            "schedule",
            "Schedule",
            "Such as every day, 2 hours or 30m, or a cron line: 0 7 * * 1-5 Europe/Berlin.",
            "schedule",
            placeholder="Only when I ask",
        ),
        Field("tags", "Tags", "With commas between them.", "words", placeholder="None"),
        Field(
            "match",
            "Notify only about",
            "Words or phrases, with commas between them. A receiver may have its own.",
            "words",
            placeholder="Every change",
        ),
        WHEN,
    ),
    "Which pages": (
        Field("max_pages", "Most pages in a run", kind="number", placeholder="5,000, in turn"),
        Field("max_depth", "Most links from the start", kind="number", placeholder="No limit"),
        Field("crawl_mode", "Find pages by", kind="choice", choices=_FINDING),
        Field("max_seconds", "Longest run, in seconds", kind="number", placeholder="No limit"),
        Field("url_exclude_patterns", "Leave out addresses that match", _PATTERNS, "lines"),
        Field("url_include_patterns", "Watch only addresses that match", _PATTERNS, "lines"),
        Field("allowed_hosts", "Further hosts", "One a line, such as *.example.edu.", "lines"),
    ),
    "What counts as a change": (
        Field("noise", "Hold back noise", "Menus, counters, clocks and your own rules.", "switch"),
        Field("order_matters", "Order matters", "Tell of blocks that only moved.", "switch"),
        Field("seo", "Search ranking", "Tell of canonical, hreflang and broken links.", "switch"),
        Field("noise_patterns", "Ignore text that matches", _PATTERNS, "lines"),
        Field("ignore_selectors", "Ignore these parts", "CSS selectors, one a line.", "lines"),
        Field("content_selectors", "Always count these parts", "Such as a legal footer.", "lines"),
        Field("disabled_rules", "Rules to turn off", "By the names under Held back.", "lines"),
        Field("enabled_rules", "Rules to turn on", "Such as epoch.", "lines"),
        Field("min_change_ratio", "Smallest change", "A share of the text, 0 to 1.", "number"),
        Field("stability_checks", "Checks to confirm it", "In a row, before it is told.", "number"),
        Field("checks_per_run", "Checks in a run", "Of targets and pending pages.", "number"),
        Field("check_interval_seconds", "Seconds between them", kind="number"),
        Field("alert_after", "Failures before an alert", "Runs in a row.", "number"),
        Field("accept", "Not a failure", "One a line, such as no-match or login-page.", "lines"),
    ),
    "Fetching": (
        Field("render", "Use a browser", kind="choice", choices=_RENDERING),
        Field("screenshots", "Take screenshots", "One of each version, in a browser.", "switch"),
        Field("concurrency", "Requests at once", kind="number"),
        Field("delay", "Seconds between requests", kind="number"),
        Field("timeout", "Seconds to wait for a reply", kind="number"),
        Field("retries", "Retries", kind="number"),
        Field("wait_for", "Wait for", "A CSS selector that a rendered page must show.", "code"),
        Field("steps", "Steps on the start page", STEPS_HINT, "steps"),
        Field("headers", "Headers", "Name: value, one a line. (hidden) keeps a secret.", "headers"),
        Field("proxy", "Proxy", placeholder="None"),
        Field("obey_robots", "Obey robots.txt", kind="switch"),
        Field("verify_tls", "Check certificates", kind="switch"),
    ),
    "Login": (
        Field("login_url", "Login page", "The address of the page with the form."),
        Field(
            "login_fields",
            "Login fields",
            "One a line, such as username = me. (hidden) keeps a saved value.",
            "lines",
        ),
    ),
    "Heartbeat": (
        Field(
            "heartbeat_url",
            "Heartbeat address",
            "Requested after each run that succeeds, so that an outside service notices when "
            "runs stop. It is hidden once saved.",
            "code",
        ),
    ),
    "Archive and proofs": (
        Field(
            "keep_assets",
            "Keep styles and pictures",
            "With each version, so that “As it was” looks like the page. This takes more room.",
            "switch",
        ),
        Field(
            "timestamps",
            "Anchor versions in Bitcoin",
            "Sends a hash, and nothing else, to the OpenTimestamps calendars.",
            "switch",
        ),
        Field(
            "share_private",
            "Share private pages",
            "Lets proofs and IPFS hold pages that were fetched with a secret, and sends secrets to "
            "scrapyd. For a watch made or edited outside this app, turn it on with watcher edit.",
            "switch",
        ),
    ),
}
_ID = Field("id", "New name", "Letters, digits, dots, dashes and underscores.")
_LOGIN = ("login_url", "login_fields")
_FIELDS = [field for group in GROUPS.values() for field in group]


@pages.route("/watch/<watch_id>/settings", methods=["GET", "POST"])
def form(watch_id: str) -> Response:
    page = {"watch": server().get_watch(watch_id), "groups": GROUPS}
    if request.method != "POST":
        return show("watch/settings.html", draft=unedited(_FIELDS, _saved(watch_id)), **page)
    try:
        server().edit_watch(watch_id, lambda: _edits(_draft(watch_id)))
    except UsageError as error:
        draft = _draft(watch_id)
        marked = located(draft, error, partial(_check, watch_id))
        return draft.refused("watch/settings.html", marked, **page)
    return go_to(".form", watch_id=watch_id, done="saved")


def _check(watch_id: str, draft: Draft) -> None:
    server().check_edit(watch_id, _edits(draft))


@pages.route("/watch/<watch_id>/rename", methods=["GET", "POST"])
def rename(watch_id: str) -> Response:
    watch, new_id = server().get_watch(watch_id), request.form.get("id", watch_id)
    page = {"watch": watch, "id_field": _ID, "values": {"id": new_id}}
    if request.method != "POST":
        return show("rename.html", **page)
    try:
        renamed = server().rename_watch(watch_id, new_id)
    except AlreadyRunningError as error:
        return show("rename.html", 409, error=error, **page)
    except UsageError as error:
        return show("rename.html", error=SettingError(str(error), "id"), **page)
    return go_to(".form", watch_id=renamed.id, done="saved")


def _saved(watch_id: str) -> dict[str, str]:
    defaults = settings_to_dict(Settings(), defaults=True)
    values = defaults | server().get_watch(watch_id).settings
    if login := values["login"]:
        values["login_url"] = login["url"]
        values["login_fields"] = [f"{name} = {text}" for name, text in login["fields"].items()]
    return texts(_FIELDS, values)


def _edits(draft: Draft) -> dict[str, Any]:
    """The login is one setting, and two fields of the form."""
    edits = draft.edits()
    if edits.keys().isdisjoint(_LOGIN):
        return edits
    url, typed = (draft.values[name].strip() for name in _LOGIN)
    pairs = [line.partition("=") for line in lines(typed)]
    if not all(sign for _, sign, _ in pairs):
        raise SettingError("Write each login field like username = me.", "login_fields")
    fields = {name.strip(): value.strip() for name, _, value in pairs}
    others = {name: value for name, value in edits.items() if name not in _LOGIN}
    return others | {"login": {"url": url, "fields": fields} if url or fields else None}


def _draft(watch_id: str) -> Draft:
    saved = _saved(watch_id)
    return submitted(_FIELDS, saved).merged(saved)
