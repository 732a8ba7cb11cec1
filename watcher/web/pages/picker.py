"""The picker. It carries the fields of the form that opened it, and posts them with a choice."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from flask import Blueprint, request, url_for
from werkzeug.wrappers import Response

from watcher.api.ignoring import IgnoreRule, RuleSetting
from watcher.api.picking import ValuePicker, hidden_elsewhere, redacted, stored_page
from watcher.config.redaction import Redactor
from watcher.content.html.shell import is_html
from watcher.content.picking import choices
from watcher.content.picking.choices import Choice
from watcher.content.selectors.selection import is_selector
from watcher.errors import UnreadableError, UsageError, WatcherError
from watcher.records import Source
from watcher.utils import digest
from watcher.web import stored_page as frames
from watcher.web.context import server
from watcher.web.pages.display import site_address
from watcher.web.pages.requests import go_to, number, show
from watcher.web.pages.targets import target_picker

pages = Blueprint("picker", __name__)


@pages.post("/pick")
def for_new_watch() -> Response:
    def picker() -> ValuePicker:
        if not (url := request.form.get("url", "").strip()):
            raise UsageError("There is no address; paste one like https://example.edu/.")
        return ValuePicker(*server().check_new({"targets": [{"url": url}]}))

    return _pick_value(picker, action=url_for("watches.create"))


@pages.post("/watch/<watch_id>/target/pick")
def for_target(watch_id: str) -> Response:
    watch = server().get_watch(watch_id)
    action = url_for("targets.form", watch_id=watch_id, id=request.args.get("id"))
    return _pick_value(lambda: target_picker(watch), action=action, watch_id=watch_id)


@pages.route("/watch/<watch_id>/ignore", methods=["GET", "POST"])
def part_to_ignore(watch_id: str) -> Response:
    """With `?change=`, the choice is tried on past runs before it is saved."""
    db, watch, cursor = server().db, server().get_watch(watch_id), number("change")
    if "rule" in request.form:
        server().add_rule(watch_id, IgnoreRule(RuleSetting.SELECTOR, [request.form["rule"]]))
        return go_to("changes.of_watch", watch_id=watch_id, done="ignored")
    url = request.values.get("url") or site_address(watch)
    action = url_for("changes.ignore", watch_id=watch_id, cursor=cursor) if cursor else request.path
    page = {"action": action, "watch_id": watch_id, "url": url, "is_part": True, "cursor": cursor}
    try:
        source, sample, redactor = stored_page(watch_id, url, db=db)
    except UsageError as error:
        return _show(problem=str(error), **page)
    return _answer(
        source,
        redactor,
        by_text=lambda text: choices.choices_for_text(source, text, redactor, is_part=True),
        by_element=lambda element: choices.choices_for_element(
            source, element, redactor, is_part=True
        ),
        elsewhere=lambda choice: hidden_elsewhere(choice, sample, redactor),
        **page,
    )


def _pick_value(make: Callable[[], ValuePicker], **page: Any) -> Response:
    page["url"], rendered = request.form.get("url", ""), "pick_rendered" in request.form
    try:
        picker = make()
        # The same period gives the same page, however long the person takes to click.
        picker = replace(picker, period=request.form.get("pick_period", picker.period, int))
        page |= {"period": picker.period, "may_render": picker.may_render()}
        source = (picker.rendering() if rendered else picker).page()
    except UsageError as error:
        return _show(error=str(error), **page)
    except WatcherError as error:
        return _show(problem=str(error), may_save_anyway=_has_selector(), **page)
    return _answer(
        source,
        picker.redactor(),
        by_text=picker.by_text,
        by_element=lambda element: picker.by_element(element, rendered=rendered),
        may_save_anyway=_has_selector(),
        **page,
    )


def _answer(
    source: Source,
    redactor: Redactor,
    by_text: Callable[[str], list[Choice]],
    by_element: Callable[[int], list[Choice]],
    **page: Any,
) -> Response:
    """The page for the frame, or the picker with the choices for what was clicked or typed."""
    fingerprint = digest(source.body.decode("latin-1"))
    if "pick_frame" in request.form:
        tree = frames.parse(redactor.html(choices.numbered(source)))
        frames.make_readable(tree)
        assert tree.root
        tree.root.attrs["data-watcher-page"] = fingerprint
        return frames.sandboxed(tree, same_origin=True)
    page["has_frame"], element = is_html(source), request.form.get("pick_element", type=int)
    try:
        if element is None:
            found = redacted(_typed(source, by_text), redactor) if _text() else None
            return _show(found=found, **page)
        if request.form.get("pick_page") != fingerprint:
            raise UsageError("The page has changed since it was shown; press Find to see it again.")
        return _show(found=redacted(by_element(element), redactor), is_clicked=True, **page)
    except UnreadableError as error:
        return _show(problem=f"The page cannot be read that way: {error}.", **page)
    except UsageError as error:
        return _show(problem=str(error), **page)


def _typed(source: Source, by_text: Callable[[str], list[Choice]]) -> list[Choice]:
    return (_has_selector() and choices.choices_for_selector(source, _text())) or by_text(_text())


def _text() -> str:
    return request.form.get("pick_text", request.form.get("selector", "")).strip()


def _has_selector() -> bool:
    is_css_only = request.endpoint == "picker.part_to_ignore"
    return is_selector(_text()) and not (is_css_only and _text().startswith(("/", "$")))


def _show(**page: Any) -> Response:
    carried = [each for each in request.form.items(multi=True) if not each[0].startswith("pick")]
    return show("picker.html", text=_text(), carried=carried, is_selector=is_selector, **page)
