"""What changed in one watch or in all, one change in full, and ignoring others like it."""

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api import pictures
from watcher.api.changes import activity, entry_of, get_change, newest_changes
from watcher.api.ignoring import IgnoreRule, RuleSetting, propose_rules, try_rule
from watcher.errors import UsageError
from watcher.records import ChangeKind, Watch
from watcher.web.context import server
from watcher.web.feed_urls import feed_url
from watcher.web.pages.display import DAYS
from watcher.web.pages.requests import (
    Paginated,
    choice,
    go_to,
    lines,
    number,
    paginated,
    show,
)

pages = Blueprint("changes", __name__)

CHANGES_PER_PAGE = 25


@pages.get("/changes")
def of_all() -> Response:
    return show("changes.html", changes=_requested_changes(None), feed=feed_url(None))


@pages.get("/watch/<watch_id>")
def of_watch(watch_id: str) -> Response:
    return show(
        "watch/changes.html",
        further_warnings=_further_warnings,
        watch=server().get_watch(watch_id),
        changes=_requested_changes(watch_id),
        activity=activity([watch_id], DAYS, db=server().db)[watch_id],
        feed=feed_url(watch_id),
    )


def _requested_changes(watch_id: str | None) -> Paginated:
    found = newest_changes(
        watch_id,
        CHANGES_PER_PAGE + 1,
        before=number("before"),
        kind=choice("kind", ChangeKind),
        run=number("run"),
        db=server().db,
    )
    return paginated(found, CHANGES_PER_PAGE)


@pages.get("/watch/<watch_id>/change/<number:cursor>")
def one(watch_id: str, cursor: int) -> Response:
    change = get_change(watch_id, cursor, db=server().db)
    entry = entry_of(change, db=server().db)
    shown = pictures.of_change(change, db=server().db)
    if change.part_of:
        return show("change.html", change=change, parent=entry, pictures=shown)
    return show("change.html", change=entry, parent=None, pictures=shown)


@pages.route("/watch/<watch_id>/change/<number:cursor>/ignore", methods=["GET", "POST"])
def ignore(watch_id: str, cursor: int) -> Response:
    db = server().db
    change = get_change(watch_id, cursor, db=db)
    if request.method != "POST":
        trials, why_not = propose_rules(change, db=db)
        return show("ignore.html", change=change, trials=trials, why_not=why_not)
    typed = request.form.get("rule", "")
    rule = IgnoreRule(choice("setting", RuleSetting) or RuleSetting.PATTERN, lines(typed))
    try:
        # A rule that was edited since its trial is tried again, so none is saved unseen.
        if "save" in request.form and rule.values == lines(request.form.get("tried", "")):
            server().add_rule(watch_id, rule)
            return go_to(".of_watch", watch_id=watch_id, done="ignored")
        return show("ignore.html", change=change, trials=[try_rule(change, rule, db=db)])
    except UsageError as error:
        return show("ignore.html", change=change, trials=[], error=str(error))


def _further_warnings(watch: Watch) -> list[str]:
    """The last run's warnings, without those that the watch's problem gives already."""
    summary = watch.last_run.summary if watch.last_run else None
    shown = [each for each in watch.problems if each.remedy in (watch.problem or "")]
    return [
        warning
        for warning in (summary.warnings if summary else ())
        if not any(each.reason in warning and each.remedy in warning for each in shown)
    ]
