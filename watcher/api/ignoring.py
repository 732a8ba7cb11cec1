"""Rules against changes like a given one, and what each would have hidden."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from watcher.api.visitors import edit_for_visitor
from watcher.config.schema import Settings
from watcher.content.decoding import decode
from watcher.content.document import Source
from watcher.errors import NotFoundError, UsageError
from watcher.model import Change, ChangeKind
from watcher.runs import proposals
from watcher.runs.making import checked
from watcher.runs.proposals import MOST_RULES
from watcher.runs.replay import Effect, Replay, ReplayedAlert, Replayer
from watcher.store import captures, pages, versions, watches
from watcher.store.database import Store, StorePath
from watcher.store.watches import StoredWatch
from watcher.urls import page_key

# Someone is waiting for the answer.
MOST_COMPARISONS = 150


class RuleSetting(StrEnum):
    PATTERN = "noise_patterns"
    SELECTOR = "ignore_selectors"
    ADDRESS = "url_exclude_patterns"


@dataclass(frozen=True)
class IgnoreRule:
    setting: RuleSetting
    values: list[str]

    def added_to(self, settings: Settings) -> dict[str, list[str]]:
        if not self.values:
            raise UsageError("The rule is empty; type a pattern or a selector.")
        return {self.setting: list(dict.fromkeys([*getattr(settings, self.setting), *self.values]))}


@dataclass(frozen=True)
class Trial:
    rule: IgnoreRule
    replay: Replay
    own: Effect | None
    """What it does to the change that it was meant for."""
    alerts: list[ReplayedAlert]
    """All that it would have altered, newest first."""


def propose_rules(change: Change, *, db: StorePath = None) -> list[Trial]:
    """The narrowest first. A rule that would leave the change as it is, is not proposed."""
    with Store(db) as store:
        watch = watches.get(store, change.watch)
        replayer = Replayer(store, watch, MOST_COMPARISONS, change)
        trials = [
            _trial(replayer, watch, change, rule)
            for rule in _candidates(store, watch, change)
            if 0 < len(rule.values) <= MOST_RULES
        ]
    return [trial for trial in trials if trial.own]


def try_rule(change: Change, rule: IgnoreRule, *, db: StorePath = None) -> Trial:
    with Store(db) as store:
        watch = watches.get(store, change.watch)
        return _trial(Replayer(store, watch, MOST_COMPARISONS, change), watch, change, rule)


def save_rule(
    watch_id: str, rule: IgnoreRule, *, allow_private: bool, db: StorePath = None
) -> None:
    with Store(db) as store:
        edit = rule.added_to(watches.get(store, watch_id).settings)
    edit_for_visitor(watch_id, edit, allow_private=allow_private, db=db)


def _trial(replayer: Replayer, watch: StoredWatch, change: Change, rule: IgnoreRule) -> Trial:
    replay = replayer.under(checked(rule.added_to(watch.settings), watch.settings))
    alerts = [alert for alert in reversed(replay.alerts) if not alert.already]
    own = next((alert.effect for alert in alerts if alert.is_about(change)), None)
    return Trial(rule, replay, own, alerts)


def _candidates(store: Store, watch: StoredWatch, change: Change) -> Iterator[IgnoreRule]:
    if change.kind in (ChangeKind.CHANGED, ChangeKind.SITEWIDE):
        lines = proposals.changed_lines(change)[: 10 * MOST_RULES]
        patterns = dict.fromkeys(proposals.text_pattern(*pair) for pair in lines)
        yield IgnoreRule(RuleSetting.PATTERN, list(filter(None, patterns)))
        if not change.event:
            with suppress(NotFoundError):
                yield IgnoreRule(RuleSetting.SELECTOR, _selectors(store, change, lines))
    urls = change.pages or [change.url]
    starts = {page_key(url) for url in (watch.settings.url, watch.memory.home) if url}
    if change.event or change.kind is ChangeKind.SITEWIDE or starts & set(map(page_key, urls)):
        return
    yield IgnoreRule(RuleSetting.ADDRESS, list(map(proposals.page_pattern, urls)))
    if family := proposals.family_pattern(change.url):
        yield IgnoreRule(RuleSetting.ADDRESS, [family])


def _selectors(store: Store, change: Change, lines: list[tuple[str, str]]) -> list[str]:
    own = versions.of_page(store, pages.ids_at(store, change.watch, change.url)[0])
    newest_first = [version for version in reversed(own) if version.run <= change.run]
    sides = [(new, old) for old, new in lines if new], [(old, "") for old, new in lines if not new]
    found = []
    for version, side in zip(newest_first, sides, strict=False):
        if side and "html" in version.content_type:
            body = captures.body(store, version.body_hash)
            html, _ = decode(Source(body, version.url, version.content_type))
            found += proposals.selectors(html, side)
    return list(dict.fromkeys(found))
