"""Failures that last: one `unreachable`, and later one `recovered`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import get_args

from watcher.config.schema import AcceptedState
from watcher.content.markdown import escape
from watcher.records import Cause, Change, ChangeKind, Incident, SectionChange, Subject
from watcher.utils import count

REASONS_IN_A_NOTE = 5
SLOW_CAUSES = (Cause.TIMEOUT, Cause.OUT_OF_TIME, Cause.RATE_LIMITED)

WAITING_REMEDY = (
    "watcher goes on checking, and will tell you when it appears. "
    "If it is mistyped, correct it in the watch's settings."
)
_REMEDIES = {
    Cause.CONNECTION: "Check the address, this machine's network and any proxy.",
    Cause.TLS: "Name the site's authority in ca_bundle, or ask the site to mend its certificate.",
    Cause.TIMEOUT: "Raise timeout.",
    Cause.OUT_OF_TIME: "Raise max_seconds.",
    Cause.DENIED: "Renew the cookie or key in headers, or ask the site for access.",
    Cause.NOT_FOUND: "Check the address in a browser, and edit the watch if the page has moved.",
    Cause.RATE_LIMITED: "Set a delay, lower concurrency, or run the watch less often.",
    Cause.HTTP_ERROR: "Wait for the site to mend it.",
    Cause.ROBOTS_TXT: "Turn obey_robots off if the site allows you to.",
    Cause.REDIRECT: "If it has moved, give the new address to `watcher edit {id} --url`.",
    Cause.LOGIN_PAGE: "Give the watch a login, or put a signed-in Cookie in headers.",
    Cause.LOGIN_FORM: "Correct the login's url and fields, or set render to always.",
    Cause.LOGIN_REFUSED: (
        "Correct the user name or password. If they are right, use `watcher retry-login {id}`."
    ),
    Cause.ROBOT_CHECK: "Set a delay or another User-Agent, or ask the site for access.",
    Cause.ERROR_PAGE: "Wait for the site to come back.",
    Cause.EMPTY_PAGE: "If scripts fill the page, set render to auto or always.",
    Cause.UNREADABLE: "Try the page with `watcher preview`.",
    Cause.NO_MATCH: "Correct the selector.",
    Cause.STEP: "Mend the step; `watcher failed-steps {id}` has a screenshot.",
    Cause.NO_BROWSER: "The next run then catches up.",
    Cause.RUN_FAILED: "`watcher log {id}` shows the details.",
    Cause.UNDELIVERED: "Mend or replace the receiver, then run `watcher notify {id}`.",
}
_OF_THE_SITE = (Subject.START, Subject.SITEMAP, Subject.PAGE, Subject.LINK)

Results = Mapping[str, Incident | None]
"""By key, what a run tried: a new incident for a failure, and None for a success."""


@dataclass(frozen=True)
class AlertPolicy:
    watch_id: str
    url: str
    """An alert about the whole watch has this address."""
    alert_after: int


@dataclass(frozen=True)
class HealthAlert:
    change: Change
    receiver: str | None = None
    """The key of the receiver that it is about, which is not sent it."""


def held_up(incidents: Mapping[str, Incident], run: int) -> set[str]:
    """The keys of the pages, and the ids of the targets, that the given run had to wait for."""
    return {
        key.partition(" ")[2]
        for key, each in incidents.items()
        if each.cause in SLOW_CAUSES and each.last_run == run and not each.has_ended
    }


def advance_health(
    before: Mapping[str, Incident], results: Results, run: int, policy: AlertPolicy
) -> tuple[dict[str, Incident], list[HealthAlert]]:
    """The incidents after a run, and what to tell. Those that it did not try stay as they are."""
    incidents = _counted(before, results, run)
    is_all_down = all(results.values())
    due = [e for key, e in incidents.items() if results.get(key) and _is_due(e, policy.alert_after)]
    outage = _told_outage(incidents, results)
    known = {e.key for e in due if outage is not None and e.subject in _OF_THE_SITE}
    incidents |= {e.key: replace(e, told_run=outage if e.key in known else run) for e in due}
    news = [each for each in due if each.key not in known]
    alerts = [_unreachable(each, policy, is_all_down) for each in _apart(news)]

    back = _recovered(incidents)
    for each in back:
        del incidents[each.key]
    failing = sum(_is_failing_page(each) for each in incidents.values())
    return incidents, alerts + [_recovery(each, policy, failing) for each in _apart(back)]


def _told_outage(incidents: Mapping[str, Incident], results: Results) -> int | None:
    """The run that told that the whole site is down. Further pages that fail are then no news."""
    is_any_read = any(key.startswith(Subject.PAGE) and not each for key, each in results.items())
    start = incidents.get(Subject.START) if results.get(Subject.START) else None
    return start.told_run if start and not (start.is_waiting or is_any_read) else None


def _counted(before: Mapping[str, Incident], results: Results, run: int) -> dict[str, Incident]:
    incidents = dict(before)
    if Subject.START in before and results.get(Subject.START, True) is None:
        # The site is back. Its pages that wait their turn are not each told later.
        outage = before[Subject.START].told_run
        untried = (
            k for k, each in before.items() if k not in results and each.subject in _OF_THE_SITE
        )
        results = {k: None for k in untried if before[k].told_run == outage} | dict(results)
    for key, new in results.items():
        old = incidents.pop(key, None)
        if new is None:
            if old and old.told_run is not None:
                incidents[key] = replace(old, has_ended=True)
        elif old is None or old.has_ended or (old.is_waiting and not new.is_waiting):
            incidents[key] = replace(new, last_run=run)
        else:
            incidents[key] = replace(new, runs=old.runs + 1, last_run=run, told_run=old.told_run)
    return incidents


def _is_due(incident: Incident, alert_after: int) -> bool:
    # That a value has gone is told by the target's own change.
    is_quiet = incident.is_waiting and incident.cause is Cause.NO_MATCH
    # Without screenshots, every change is still told.
    is_quiet |= incident.subject is Subject.SCREENSHOTS
    # Waiting cannot mend a wrong password.
    has_lasted = incident.runs >= alert_after or incident.cause is Cause.LOGIN_REFUSED
    return incident.told_run is None and has_lasted and not is_quiet


def _is_failing_page(incident: Incident) -> bool:
    is_told = incident.told_run is not None
    return bool(incident.url) and is_told and not (incident.has_ended or incident.is_waiting)


def _recovered(incidents: Mapping[str, Incident]) -> list[Incident]:
    """Pages that were told of together have recovered when at least half of them have."""
    balance: Counter[int | None] = Counter()
    for each in incidents.values():
        if each.url:
            balance[each.told_run] += 1 if each.has_ended else -1
    return [
        each
        for each in incidents.values()
        if each.has_ended and (not each.url or balance[each.told_run] >= 0)
    ]


def _apart(incidents: Sequence[Incident]) -> list[list[Incident]]:
    """One alert for all the pages, and one for each incident that is about no page."""
    pages = sorted((each for each in incidents if each.url), key=lambda each: each.url)
    return [[each] for each in incidents if not each.url] + ([pages] if pages else [])


def _unreachable(incidents: list[Incident], policy: AlertPolicy, is_all_down: bool) -> HealthAlert:
    number = min(policy.alert_after, *(each.runs for each in incidents))
    runs = f"{number} runs in a row" if number > 1 else "this run"
    by_reason = grouped(incidents)
    first = incidents[0]
    if len(by_reason) == 1:
        opening = "Not there yet" if first.is_waiting else f"Failed in {runs}"
        note = f"{opening}: {first.reason.rstrip('.')}. {remedy_for(first, policy.watch_id)}"
    else:
        reasons = [f"{each[0].reason} ({count(len(each), 'page')})" for each in by_reason]
        rest = len(reasons) - REASONS_IN_A_NOTE
        more = f"; and {count(rest, 'other reason')}" if rest > 0 else ""
        note = f"Failed in {runs}: {'; '.join(reasons[:REASONS_IN_A_NOTE])}{more}."
    sections = [_section(each, policy.watch_id) for each in by_reason if len(by_reason) > 1]
    return _alert(ChangeKind.UNREACHABLE, incidents, policy, is_all_down, note, sections)


def _section(incidents: list[Incident], watch_id: str) -> SectionChange:
    reason = incidents[0].reason
    pages = "\n".join(f"- <{url}>" for url in dict.fromkeys(each.url for each in incidents))
    after = f"{pages}\n\n{escape(remedy_for(incidents[0], watch_id))}"
    return SectionChange(heading=reason, path=[reason], kind="added", before="", after=after)


def _recovery(incidents: list[Incident], policy: AlertPolicy, failing: int) -> HealthAlert:
    note = f"Still failing: {count(failing, 'page')}." if failing and incidents[0].url else None
    # The start URL may have been edited since it failed.
    now = [replace(e, url=policy.url) if e.subject is Subject.START else e for e in incidents]
    return _alert(ChangeKind.RECOVERED, now, policy, False, note, [])


def _alert(
    kind: ChangeKind,
    incidents: list[Incident],
    policy: AlertPolicy,
    is_all_down: bool,
    note: str | None,
    sections: list[SectionChange],
) -> HealthAlert:
    first = incidents[0]
    urls = list(dict.fromkeys(each.url for each in incidents if each.url))
    is_whole = is_all_down or not urls or any(e.subject is Subject.START for e in incidents)
    change = Change(
        kind=kind,
        url=policy.url if is_whole and len(urls) != 1 else urls[0],
        title=first.title if len(incidents) == 1 else "",
        pages=urls,
        note=note,
        sections=sections,
    )
    is_receiver = first.subject is Subject.RECEIVER
    return HealthAlert(change, first.key.partition(" ")[2] if is_receiver else None)


def grouped(incidents: Iterable[Incident]) -> list[list[Incident]]:
    """Those with the same reason together, the largest group first."""
    groups: dict[tuple[str, bool], list[Incident]] = defaultdict(list)
    for each in incidents:
        groups[each.reason, each.is_waiting].append(each)
    return sorted(groups.values(), key=len, reverse=True)


def remedy_for(incident: Incident, watch_id: str) -> str:
    if incident.is_waiting:
        return WAITING_REMEDY
    remedy = _REMEDIES[incident.cause].format(id=watch_id)
    if incident.cause in get_args(AcceptedState):
        return f"{remedy} If it is meant, use `watcher edit {watch_id} --accept {incident.cause}`."
    is_of_login = incident.cause in (Cause.LOGIN_FORM, Cause.LOGIN_REFUSED)
    if incident.subject in (Subject.PAGE, Subject.LINK) and not is_of_login:
        return f"{remedy} Or leave the page out with url_exclude_patterns."
    return remedy
