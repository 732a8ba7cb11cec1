"""Picking a value, or a part to ignore, by its text or by a click on the page."""

import shlex
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from msgspec import structs

from watcher.api.previews import current_period, fetch_page, redactor_for
from watcher.api.watches import page_address
from watcher.config.credentials import without_login
from watcher.config.redaction import Redactor
from watcher.config.schema import Settings
from watcher.config.trust import Trust
from watcher.content.html.shell import is_html
from watcher.content.picking import choices
from watcher.content.picking.choices import Choice
from watcher.content.picking.typed import pattern_for
from watcher.errors import NotFoundError, UnreadableError, UsageError, WatcherError
from watcher.records import Source
from watcher.report.safety import one_line
from watcher.store import captures, secrets, watches
from watcher.store.database import Store, StorePath, store_path
from watcher.urls import page_key, route_of
from watcher.utils import digest

SAMPLED_PAGES = 20

Check = Callable[[Mapping[str, Any]], tuple[Settings, Trust]]
"""Returns the watch's complete settings after an edit. Raises UsageError."""


@dataclass(frozen=True)
class ValuePicker:
    """Picks on a target's page as it is now. The target needs no selector yet."""

    settings: Settings
    trust: Trust
    position: int = 0
    db: StorePath = None
    period: int = field(default_factory=current_period)

    def page(self) -> Source:
        return self._fetched()[0]

    def redactor(self) -> Redactor:
        return redactor_for(self.settings, self.db)

    def rendering(self) -> "ValuePicker":
        return replace(self, settings=structs.replace(self.settings, render="always"))

    def by_text(self, text: str, *, may_render: bool = True) -> list[Choice]:
        """The likeliest first. If the page as served lacks the text, its scripts may add it."""
        pattern_for(text)  # It refuses a bad text before anything is fetched.
        source, is_rendered = self._fetched()
        found = choices.choices_for_text(source, text, self.redactor())
        if found or is_rendered or not (may_render and self.may_render()):
            return self._finished(found)
        try:
            rendered = self.rendering().page()
        except WatcherError as error:
            raise UsageError(
                f"{text!r} is not in the page as served, and a browser did not help. {error}"
            ) from None
        found = choices.choices_for_text(rendered, text, self.redactor())
        return self._finished(found, is_rendered=True)

    def by_element(self, number: int, *, rendered: bool) -> list[Choice]:
        source = (self.rendering() if rendered else self).page()
        found = choices.choices_for_element(source, number, self.redactor())
        return self._finished(found, is_rendered=rendered)

    def may_render(self) -> bool:
        """Whether a browser could show more than `page` does."""
        source, is_rendered = self._fetched()
        is_get = self.settings.targets[self.position].method == "GET"
        has_scripts = is_html(source) and b"<script" in source.body.lower()
        return self.settings.render == "auto" and is_get and has_scripts and not is_rendered

    def _fetched(self) -> tuple[Source, bool]:
        source, capture = fetch_page(self.settings, self.trust, self.position, self.period, self.db)
        body = self.redactor().source(source.body)
        return replace(source, body=body), capture.rendered

    def _finished(self, found: list[Choice], *, is_rendered: bool = False) -> list[Choice]:
        return redacted(self._with_browser_settings(found, is_rendered), self.redactor())

    def _with_browser_settings(self, found: list[Choice], is_rendered: bool) -> list[Choice]:
        """Set `wait_for` and `render` on the choices whose value appears only in a browser.

        A run uses no browser if the selector matches the served HTML, even if it says "Loading".
        """
        if not (found and self.settings.render == "auto" and (is_rendered or self._fetched()[1])):
            return found
        served = None
        with suppress(WatcherError):
            served = replace(self, settings=structs.replace(self.settings, render="never")).page()
        for each in found:
            value = served and choices.value_of(served, each.selector, each.selector_type)
            if value != each.value:
                each.wait_for = each.selector if each.selector_type == "css" else "body"
                each.render = "always" if value or not served else None
        return found


def redacted(found: list[Choice], redactor: Redactor) -> list[Choice]:
    """The page that selectors read keeps secrets that are words or numbers, so hide them here."""
    hide = redactor.text
    return [
        replace(x, value=hide(x.value), before=hide(x.before), after=hide(x.after)) for x in found
    ]


def stored_page(
    watch_id: str, url: str, *, db: StorePath = None
) -> tuple[Source, list[Source], Redactor]:
    """A page as the watch last accepted it, a sample of its other pages, and its redactor."""
    with Store(db) as store:
        key = page_key(
            page_address(store, watches.get(store, watch_id).id, url).partition("#")[0]
            + route_of(url)
        )
        newest = {page_key(x.url): x for _, x in sorted(captures.in_use(store, watch_id).items())}
        if key not in newest:
            raise NotFoundError("The watch has not read that page; choose one from its Pages.")
        own, others = newest.pop(key), [x for x in newest.values() if "html" in x.content_type]
        redactor = secrets.redactor(store, watch_id)
        source, *sample = (
            Source(redactor.source(captures.body(store, x.body_hash)), x.url, x.content_type)
            for x in (own, *others[:: len(others) // SAMPLED_PAGES + 1])
        )
    if not is_html(source):
        raise UsageError("Only an HTML page has parts to ignore; ignore its text by a pattern.")
    return source, sample, redactor


def hidden_elsewhere(choice: Choice, sample: list[Source], redactor: Redactor) -> list[str]:
    """The other texts that ignoring this part would hide."""
    found = []
    for source in sample:
        with suppress(UnreadableError):
            found.append(redactor.text(choices.value_of(source, choice.selector, "css") or ""))
    return [text for text in dict.fromkeys(found) if text and text != choice.value]


def with_selectors(
    given: Mapping[str, Any], check: Check, *, db: StorePath = None
) -> tuple[Mapping[str, Any], list[Choice]]:
    """The settings with a selector in place of each target's `text`, and what was chosen."""
    targets = given.get("targets")
    if not isinstance(targets, list | tuple):
        return given, []
    targets = [dict(each) if isinstance(each, Mapping) else each for each in targets]
    texts = {i: x.pop("text") for i, x in enumerate(targets) if isinstance(x, dict) and "text" in x}
    if not texts:
        return given, []
    edited, chosen = {**given, "targets": targets}, []
    settings, trust = check(edited)
    for position, text in texts.items():
        if not isinstance(text, str) or settings.targets[position].selector:
            raise UsageError('A target takes a selector or a text, such as "£49.99"; give one.')
        choice = _likeliest(text, ValuePicker(settings, trust, position, db).by_text(text))
        targets[position] |= {"selector": choice.selector, "selector_type": choice.selector_type}
        if choice.label and not settings.targets[position].label:
            targets[position]["label"] = choice.label
        if choice.wait_for and not settings.targets[position].wait_for:
            targets[position]["wait_for"] = choice.wait_for
        edited |= {"render": choice.render} if choice.render else {}
        chosen.append(choice)
    return edited, chosen


def _likeliest(text: str, found: list[Choice]) -> Choice:
    if not found:
        raise UsageError(f"{text!r} is not on the page; type the value as the page shows it now.")
    if len(found) == 1 or found[0].rank < found[1].rank:
        return found[0]
    listed = "".join(f"\n  {in_place(each)}\n    {as_flags(each)}" for each in found)
    raise UsageError(f"{text!r} is on the page several times; give one of these instead:{listed}")


def in_place(choice: Choice) -> str:
    return (
        f"{one_line(choice.before)} [{one_line(choice.value, 80)}] {one_line(choice.after)}".strip()
    )


def as_flags(choice: Choice) -> str:
    needs = ["--set", f"wait_for={choice.wait_for}"] if choice.wait_for else []
    needs = ["--complete"] if choice.render else needs
    return shlex.join([f"--{choice.selector_type}", choice.selector, *needs])


def id_for_text(url: str, text: str) -> str:
    """The id of the target. The same command finds it again after the value has changed."""
    return digest(page_key(without_login(url)), pattern_for(text).pattern)[:12]


def watch_with_target(target_id: str, watch_id: str | None, *, db: StorePath = None) -> str | None:
    if not store_path(db).exists():
        return None
    with Store(db) as store:
        named = (each for each in watches.every(store) if watch_id in (None, each.id))
        return next((w.id for w in named if target_id in (t.id for t in w.settings.targets)), None)
