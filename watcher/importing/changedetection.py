"""The watches of changedetection.io, each with its tags' rules and the global ones."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import partial

from watcher.content.selectors import Selection
from watcher.errors import UsageError
from watcher.importing import rules
from watcher.importing.browser_steps import import_steps
from watcher.importing.fields import Fields
from watcher.importing.job import TEMPLATE, ImportedJob, first_word, read_job
from watcher.importing.restock import import_restock

_SLASHED = re.compile(r"/(.*)/([a-z]*)", re.I)
_XPATH = re.compile(r"xpath1?:|(?=/)", re.I)
_OWN_SCHEME = re.compile(r"(get|post|put|delete|patch|head|null)s?://", re.I)
# Names that changedetection.io takes after a dot, and RFC 9535 only in brackets. Strings stay.
_LOOSE_NAME = re.compile(
    r"""(?P<dots>\.\.?)(?P<name>@[\w-]+|\w++-[\w-]+|"[^"']*"|'[^']*')|"[^"]*"|'[^']*'"""
)
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_DEFAULT_SECONDS = 3 * 3600
# In the User-Agent that changedetection.io comes with.
_STOCK_AGENT = "Chrome/87.0.4280.66"
_UNSUPPORTED = {
    "trigger_text": "watcher cannot wait for text to be on the page; every change is told",
    "conditions": "set `when` for a limit on a number; every change is told",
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
    "llm_change_summary": "watcher asks no language model; it quotes the page",
    "history_snapshot_max_length": "every version is kept until you run `watcher prune`",
    "link_to_open": "reports link to the address that is fetched",
}


@dataclass
class Datastore:
    """For a watch or a tag that could not be parsed, the value is the UsageError."""

    settings: object = None
    watches: dict[str, object] = field(default_factory=dict)
    tags: dict[str, object] = field(default_factory=dict)
    restock_files: dict[str, object] = field(default_factory=dict)
    header_files: dict[str, str] = field(default_factory=dict)
    proxies: object = None
    """proxies.json, which a zip of the whole data folder has and a backup has not."""

    @classmethod
    def of(cls, parsed: object) -> Datastore:
        """From url-watches.json or changedetection.json."""
        top = Fields(parsed, "The file")
        tags = top.table("settings").table("application").entries("tags")
        return cls(top.get("settings"), top.entries("watching"), tags)


def read_watches(datastore: Datastore) -> Iterator[ImportedJob]:
    for uuid in datastore.watches:
        yield read_job(f"watch {uuid}", partial(_fill, datastore, uuid))


def _fill(datastore: Datastore, uuid: str, job: ImportedJob) -> None:
    if isinstance(table := datastore.watches[uuid], UsageError):
        raise table
    watch, settings = Fields(table, "a watch"), Fields(datastore.settings, "settings")
    application, requests = settings.table("application"), settings.table("requests")
    job.name = watch.text("title")
    url = watch.text("url")
    job.set_url(url.removeprefix("source:"))
    tags = _tags(job, datastore, watch)
    _import_request(job, watch, application, requests)
    _import_headers(job, datastore, uuid, [watch, settings], tags)
    _import_proxy(job, datastore, watch, requests)
    _import_schedule(job, watch, application, requests)
    if watch.text("processor") == "restock_diff":
        # It reads the page's product data, whatever the filters are.
        import_restock(job, watch, tags, datastore.restock_files.get(uuid))
    else:
        _import_selectors(job, [watch, *tags], application, is_source=url.startswith("source:"))
        _import_ignored_text(job, [watch, *tags], application)
    _import_receivers(job, watch, tags, application)
    import_steps(job, watch)
    _list_the_rest(job, watch, tags)
    _list_global_options(job, application)


def _tags(job: ImportedJob, datastore: Datastore, watch: Fields) -> list[Fields]:
    """Those that the watch names, then those whose pattern fits its address."""
    own, url, named, fitting = watch.lines("tags"), watch.text("url").lower(), [], []
    for uuid, table in datastore.tags.items():
        if isinstance(table, Mapping):
            tag = Fields(table, "a tag")
            pattern = tag.text("url_match_pattern").lower()
            is_glob = re.search(r"[*?[]", pattern)
            if uuid in own:
                named.append(tag)
            elif pattern and (fnmatchcase(url, pattern) if is_glob else pattern in url):
                fitting.append(tag)
        elif uuid in own:
            job.skip(f"the rules of tag {uuid}", "the tag cannot be read")
    return named + fitting


def _import_headers(
    job: ImportedJob, datastore: Datastore, uuid: str, owners: list[Fields], tags: list[Fields]
) -> None:
    """In changedetection.io's order, where the last wins."""
    pairs = [pair for owner in owners for pair in owner.pairs("headers").items()]
    titles = (re.sub(r"[\W_]", "", tag.text("title")).lower() for tag in tags)
    for file in ("headers.txt", f"{uuid}/headers.txt", *(f"headers-{t}.txt" for t in titles)):
        pairs += re.findall(
            r"^[ \t]*([^#:\s]+)[ \t]*:(.*)", datastore.header_files.get(file, ""), re.M
        )
    for name, value in pairs:
        if TEMPLATE.search(value):
            job.skip(f"header {first_word(name)}", "watcher fills in no templates")
        else:
            job.header(name, value)


def _import_request(job: ImportedJob, watch: Fields, application: Fields, requests: Fields) -> None:
    job.method, job.body = watch.text("method").upper() or "GET", watch.text("body") or None
    if TEMPLATE.search(job.body or ""):
        raise UsageError("its body is a template; write it out.")
    backend = watch.text("fetch_backend").lower()
    if backend in ("", "system"):
        backend = application.text("fetch_backend").lower()
    if backend not in ("", "system", "html_requests"):
        job.set("render", "always", "fetch_backend")
    if backend.startswith("extra_browser_"):
        job.skip("fetch_backend", "watcher uses no remote browser; this machine opens the page")
    agents = requests.table("default_ua")
    agent = agents.text(backend if job.options.render == "always" else "html_requests")
    if agent and _STOCK_AGENT not in agent and not TEMPLATE.search(agent):
        job.header("User-Agent", agent)
    if timeout := requests.text("timeout"):
        job.set("timeout", timeout, "timeout")


def _import_proxy(job: ImportedJob, datastore: Datastore, watch: Fields, requests: Fields) -> None:
    """The watch's own choice, else the global one, else the first proxy that there is."""
    listed = Fields({"proxies.json": datastore.proxies}, "The file").entries("proxies.json")
    urls = {key: Fields(proxy, "a proxy").text("url") for key, proxy in listed.items()}
    for proxy in (Fields(each, "a proxy") for each in requests.items("extra_proxies")):
        if proxy.text("proxy_name") and proxy.text("proxy_url"):
            urls["ui-0" + proxy.text("proxy_name")] = proxy.text("proxy_url")
    for key in filter(None, (watch.text("proxy"), requests.text("proxy"), *urls)):
        if key == "no-proxy":
            return
        if key in urls:
            job.proxy(urls[key])
            return
        # A key that starts with "ui-" and is not listed is of a proxy that was deleted.
        if datastore.proxies is None and not key.startswith("ui-"):
            job.skip_proxy("its address is in proxies.json, which is not in this file")
            return


def _import_schedule(
    job: ImportedJob, watch: Fields, application: Fields, requests: Fields
) -> None:
    try:
        own = 0 if watch.flag("time_between_check_use_default") else _interval(watch)
        job.set("schedule", own or _interval(requests) or _DEFAULT_SECONDS, "time_between_check")
    except UsageError:
        job.skip("time_between_check", "it is not a length of time; set a schedule")
    if watch.flag("paused") or application.flag("all_paused"):
        job.set("paused", True, "paused")
    if any(each.table("time_schedule_limit").flag("enabled") for each in (watch, requests)):
        job.skip("time_schedule_limit", "write the hours as a cron line in schedule")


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


def _import_selectors(
    job: ImportedJob, owners: list[Fields], application: Fields, *, is_source: bool
) -> None:
    filters = _merged(owners, "include_filters", "css_filter")
    if owners[0].text("track_ldjson_price_data") == "accepted":
        filters.append("json:$..offers")
    for rule in filters:
        try:
            job.selections.append(_selection(rule))
        except UsageError as error:
            job.skip(f"filter {rule!r}", f"{str(error).rstrip('.')}; the whole page is watched")
    if 0 < len(job.selections) < len(filters):
        # The other filters alone would miss changes in what the lost one selected.
        job.selections.append(Selection())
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
        return rules.selection("jsonpath", _LOOSE_NAME.sub(_bracketed, root + rest))
    if kind.lower() in ("jq", "jqraw"):
        return rules.jq_selection(rest)
    return rules.selection("css", rule)


def _bracketed(found: re.Match[str]) -> str:
    if not found["name"]:
        return found[0]
    name = found["name"].strip("'\"")
    return f"{'..' if found['dots'] == '..' else ''}['{name}']"


def _import_ignored_text(job: ImportedJob, owners: list[Fields], application: Fields) -> None:
    for rule in (*_merged(owners, "ignore_text"), *application.lines("global_ignore_text")):
        slashed = _SLASHED.fullmatch(rule)
        pattern = rules.scoped(slashed[1], slashed[2] or "i") if slashed else rules.literal(rule)
        job.add("noise_patterns", rules.whole_line(pattern), "ignore_text")


def _import_receivers(
    job: ImportedJob, watch: Fields, tags: list[Fields], application: Fields
) -> None:
    """The watch's own, else those of its first tag that has any, else the global ones."""
    owners = [watch, *(tag for tag in tags if not tag.flag("notification_muted")), application]
    urls = next(filter(None, (owner.lines("notification_urls") for owner in owners)), [])
    if urls and (watch.flag("notification_muted") or application.flag("all_muted")):
        job.skip("notification_urls", "they were muted")
        return
    for number, url in enumerate(urls, 1):
        what = f"notification URL {number}"
        if _OWN_SCHEME.match(url):
            job.skip(what, "only changedetection.io has this scheme; add a webhook to notify")
        elif TEMPLATE.search(url):
            job.skip(what, "watcher fills in no templates")
        elif not url.startswith("#"):
            job.notify(url, what)


def _list_the_rest(job: ImportedJob, watch: Fields, tags: list[Fields]) -> None:
    for name, why in _UNSUPPORTED.items():
        if any(owner.get(name) for owner in (watch, *tags)):
            job.skip(name, why)
    if watch.text("processor") not in ("", "text_json_diff", "restock_diff"):
        job.skip("processor", "the page's text is watched")
    if job.selections and watch.get("sort_text_alphabetically"):
        job.skip("sort_text_alphabetically", "the order of a target's lines matters")
    for name in ("filter_text_added", "filter_text_removed", "filter_text_replaced"):
        if not watch.flag(name, default=True):
            job.skip(name, "added, removed and replaced text are all told")
    job.set("tags", [tag.text("title") for tag in tags] or watch.lines("tag"), "tags")


def _list_global_options(job: ImportedJob, application: Fields) -> None:
    if job.options.render == "always" and application.get("webdriver_delay"):
        job.skip("webdriver_delay", _UNSUPPORTED["webdriver_delay"])
    if application.get("history_snapshot_max_length"):
        job.skip("history_snapshot_max_length", _UNSUPPORTED["history_snapshot_max_length"])
    if application.flag("empty_pages_are_a_change"):
        job.skip("empty_pages_are_a_change", "a page that goes blank counts as a failure")
    if not application.flag("ignore_whitespace", default=True):
        job.skip("ignore_whitespace", "a change of spacing alone is never told")
    if job.selections and application.flag("render_anchor_tag_content"):
        job.skip("render_anchor_tag_content", "to watch a target's links, set extract_as to html")
