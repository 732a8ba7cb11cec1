"""The watches of changedetection.io, each with its tags' rules and the global ones."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial

from watcher.content.values import Selection
from watcher.errors import UsageError
from watcher.importing import rules
from watcher.importing.fields import Fields
from watcher.importing.job import Job, read_job

_SLASHED = re.compile(r"/(.*)/([a-z]*)", re.I)
_XPATH = re.compile(r"xpath1?:|(?=/)", re.I)
_TEMPLATE = re.compile(r"\{\{|\{%")
_OWN_SCHEME = re.compile(r"(get|post|put|delete|patch|head|null)s?://", re.I)
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_DEFAULT_SECONDS = 3 * 3600
_WITHOUT_EQUAL = {
    "conditions": "watcher has no conditions; every change is told",
    "text_should_not_be_present": "watcher cannot wait for text to go; every change is told",
    "extract_text": "watcher cannot keep only part of a selection's text; all is watched",
    "extract_lines_containing": "watcher cannot keep only some lines; all are watched",
    "webdriver_js_execute_code": "code in a file is never run",
    "webdriver_delay": "set wait_for to a selector that the finished page shows",
    "check_unique_lines": "a line that comes back is told again",
    "remove_duplicate_lines": "watcher compares every line",
    "ignore_status_codes": "an error page counts as a failure",
    "notification_title": "watcher words its own notifications",
    "notification_body": "watcher words its own notifications",
    "notification_screenshot": "watcher sends no screenshots",
    "llm_intent": "watcher asks no language model; every change is told",
    "link_to_open": "reports link to the address that is fetched",
}


@dataclass
class Datastore:
    """A watch, or a tag, that could not be parsed stands as its UsageError."""

    settings: object = None
    watches: dict[str, object] = field(default_factory=dict)
    tags: dict[str, object] = field(default_factory=dict)
    header_files: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, parsed: object) -> Datastore:
        """From url-watches.json or changedetection.json."""
        top = Fields(parsed, "The file")
        tags = top.table("settings").table("application").entries("tags")
        return cls(top.get("settings"), top.entries("watching"), tags)


def read_watches(store: Datastore) -> Iterator[Job]:
    for uuid in store.watches:
        yield read_job(f"watch {uuid}", partial(_fill, store, uuid))


def _fields(table: object, name: str) -> Fields:
    if isinstance(table, UsageError):
        raise table
    return Fields(table, name)


def _fill(store: Datastore, uuid: str, job: Job) -> None:
    watch, settings = _fields(store.watches[uuid], "a watch"), Fields(store.settings, "settings")
    application, requests = settings.table("application"), settings.table("requests")
    job.name = watch.text("title")
    url = watch.text("url")
    job.locate(url.removeprefix("source:"))
    tags = _tags(job, store, watch)
    _carry_headers(job, store, uuid, [watch, settings], tags)
    _carry_request(job, watch, application, requests)
    _carry_schedule(job, watch, application, requests)
    _carry_selectors(job, [watch, *tags], application, is_source=url.startswith("source:"))
    _carry_words(job, [watch, *tags], application)
    _carry_receivers(job, watch, tags, application)
    _list_the_rest(job, watch, tags)


def _tags(job: Job, store: Datastore, watch: Fields) -> list[Fields]:
    own, url, tags = watch.lines("tags"), watch.text("url").lower(), []
    for uuid, table in store.tags.items():
        if isinstance(table, Mapping):
            tag = Fields(table, "a tag")
            pattern = tag.text("url_match_pattern").lower()
            if uuid in own or (pattern and (pattern in url or fnmatchcase(url, pattern))):
                tags.append(tag)
        elif uuid in own:
            job.leave(f"the rules of tag {uuid}", "the tag cannot be read")
    return tags


def _carry_headers(
    job: Job, store: Datastore, uuid: str, owners: list[Fields], tags: list[Fields]
) -> None:
    """In changedetection.io's order, where the last wins."""
    pairs = [pair for owner in owners for pair in owner.pairs("headers").items()]
    titles = (re.sub(r"[\W_]", "", tag.text("title")).lower() for tag in tags)
    for file in ("headers.txt", f"{uuid}/headers.txt", *(f"headers-{t}.txt" for t in titles)):
        pairs += re.findall(r"^[ \t]*([^#:\s]+)[ \t]*:(.*)", store.header_files.get(file, ""), re.M)
    for name, value in pairs:
        if _TEMPLATE.search(value):
            job.leave("header " + re.split(r"[^\w-]", name)[0], "watcher fills in no templates")
        else:
            job.header(name, value)


def _carry_request(job: Job, watch: Fields, application: Fields, requests: Fields) -> None:
    job.method, job.body = watch.text("method").upper() or "GET", watch.text("body") or None
    if _TEMPLATE.search(job.body or ""):
        raise UsageError("its body is a template; write it out.")
    backend = watch.text("fetch_backend").lower()
    if backend in ("", "system"):
        backend = application.text("fetch_backend").lower()
    if backend not in ("", "system", "html_requests"):
        job.set("render", "always", "fetch_backend")
    if timeout := requests.text("timeout"):
        job.set("timeout", timeout, "timeout")
    chosen = watch.text("proxy") or requests.text("proxy")
    if chosen and chosen != "no-proxy":
        for proxy in (Fields(each, "a proxy") for each in requests.items("extra_proxies")):
            if re.sub(r"^ui-\d+", "", chosen) == proxy.text("proxy_name"):
                job.proxy(proxy.text("proxy_url"))
                return
        job.lose_proxy("its address is not in this file")


def _carry_schedule(job: Job, watch: Fields, application: Fields, requests: Fields) -> None:
    try:
        own = 0 if watch.flag("time_between_check_use_default") else _interval(watch)
        job.set("schedule", own or _interval(requests) or _DEFAULT_SECONDS, "time_between_check")
    except UsageError:
        job.leave("time_between_check", "it is not a length of time; set a schedule")
    if watch.flag("paused") or application.flag("all_paused"):
        job.set("paused", True, "paused")
    if any(each.table("time_schedule_limit").flag("enabled") for each in (watch, requests)):
        job.leave("time_schedule_limit", "write the hours as a cron line in schedule")


def _interval(owner: Fields) -> int:
    table = owner.table("time_between_check")
    amounts = [(table.text(unit), seconds) for unit, seconds in _SECONDS.items()]
    amounts = [each for each in amounts if each[0]] or [(owner.text("minutes_between_check"), 60)]
    try:
        return round(sum(float(amount or 0) * seconds for amount, seconds in amounts))
    except (ValueError, OverflowError):
        raise UsageError("not a number") from None


def _merged(owners: list[Fields], *names: str) -> list[str]:
    return [line for owner in owners for line in owner.lines(*names)]


def _carry_selectors(
    job: Job, owners: list[Fields], application: Fields, *, is_source: bool
) -> None:
    for rule in _merged(owners, "include_filters", "css_filter"):
        try:
            job.selections.append(_selection(rule))
        except UsageError as error:
            job.leave(f"filter {rule!r}", str(error))
    if is_source:
        job.selections = [
            each if each.mode == "json" else replace(each, extract_as="html")
            for each in job.selections or [Selection()]
        ]
    shared = application.lines("global_subtractive_selectors")
    for rule in (*_merged(owners, "subtractive_selectors"), *shared):
        prefix = _XPATH.match(rule)
        selector = rule[prefix.end() :] if prefix else rule
        rules.ignore_elements(job, "xpath" if prefix else "css", selector, "subtractive selector")


def _selection(rule: str) -> Selection:
    if prefix := _XPATH.match(rule):
        return rules.selection("xpath", rule[prefix.end() :])
    kind, _, rest = (part.strip() for part in rule.partition(":"))
    if kind.lower() == "json":
        root = "" if rest.startswith("$") else "$" if rest.startswith((".", "[")) else "$."
        return rules.selection("jsonpath", root + rest)
    if kind.lower() in ("jq", "jqraw"):
        return rules.jq_selection(rest)
    return rules.selection("css", rule)


def _carry_words(job: Job, owners: list[Fields], application: Fields) -> None:
    for rule in (*_merged(owners, "ignore_text"), *application.lines("global_ignore_text")):
        slashed = _SLASHED.fullmatch(rule)
        pattern = rules.scoped(slashed[1], slashed[2] or "i") if slashed else rules.literal(rule)
        job.add("noise_patterns", rules.whole_line(pattern), "ignore_text")
    words: list[str] = []
    for rule in _merged(owners, "trigger_text"):
        slashed = _SLASHED.fullmatch(rule)
        if slashed and not re.fullmatch(r"[\w |-]+", slashed[1]):
            # Keeping the other words would silence what this one lets through.
            job.leave(f"trigger_text {rule!r}", "match takes words only, so every change is told")
            return
        words += slashed[1].split("|") if slashed else [rule]
    for word in words:
        job.add("match", word, "trigger_text")


def _carry_receivers(job: Job, watch: Fields, tags: list[Fields], application: Fields) -> None:
    """The watch's own, else those of its first tag that has any, else the global ones."""
    owners = [watch, *(tag for tag in tags if not tag.flag("notification_muted")), application]
    urls = next(filter(None, (owner.lines("notification_urls") for owner in owners)), [])
    if urls and (watch.flag("notification_muted") or application.flag("all_muted")):
        job.leave("notification_urls", "they were muted")
        return
    for number, url in enumerate(urls, 1):
        what = f"notification URL {number}"
        if _OWN_SCHEME.match(url):
            job.leave(what, "only changedetection.io has this scheme; add a webhook to notify")
        elif _TEMPLATE.search(url):
            job.leave(what, "watcher fills in no templates")
        elif not url.startswith("#"):
            job.notify(url, what)


def _list_the_rest(job: Job, watch: Fields, tags: list[Fields]) -> None:
    for name, why in _WITHOUT_EQUAL.items():
        if any(owner.get(name) for owner in (watch, *tags)):
            job.leave(name, why)
    steps = (
        Fields(step, "a browser step").text("operation") for step in watch.items("browser_steps")
    )
    if any(step not in ("", "Choose one", "Goto site") for step in steps):
        job.leave("browser_steps", "watcher does not click or type")
    if watch.text("processor") not in ("", "text_json_diff"):
        job.leave("processor", "the page's text is watched; add a target for a price or stock")
    if job.selections and watch.get("sort_text_alphabetically"):
        job.leave("sort_text_alphabetically", "the order of a target's lines matters")
    for name in ("filter_text_added", "filter_text_removed", "filter_text_replaced"):
        if not watch.flag(name, default=True):
            job.leave(name, "added, removed and replaced text are all told")
    if titles := [tag.text("title") for tag in tags] or watch.lines("tag"):
        job.leave(f"tags {', '.join(titles)!r}", "watcher has no tags; their rules are merged in")
