"""Ignoring changes like a given one."""

from __future__ import annotations

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api.browsing import get_change
from watcher.api.ignoring import IgnoreRule, RuleSetting, propose_rules, try_rule
from watcher.api.watches import fetch_settings
from watcher.config.parse import parse_settings
from watcher.errors import UsageError
from watcher.web.context import server
from watcher.web.pages.requests import choice, edit, go_to, lines, show

pages = Blueprint("ignoring", __name__)


@pages.route("/watch/<watch_id>/change/<number:cursor>/ignore", methods=["GET", "POST"])
def ignore(watch_id: str, cursor: int) -> Response:
    db = server().db
    change = get_change(watch_id, cursor, db=db)
    if request.method != "POST":
        return show("ignore.html", change=change, trials=propose_rules(change, db=db))
    typed = request.form.get("rule", "")
    rule = IgnoreRule(choice("setting", RuleSetting) or RuleSetting.PATTERN, lines(typed))
    try:
        # A rule that was edited since its trial is tried again, so none is saved unseen.
        if "save" in request.form and rule.values == lines(request.form.get("tried", "")):
            edit(watch_id, lambda: rule.added_to(parse_settings(fetch_settings(watch_id, db=db))))
            return go_to("changes.of_watch", watch_id=watch_id, done="ignored")
        return show("ignore.html", change=change, trials=[try_rule(change, rule, db=db)])
    except UsageError as error:
        return show("ignore.html", change=change, trials=[], error=str(error))
