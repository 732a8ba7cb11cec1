"""Proposing rules that ignore changes like a given one, and trying them on the history."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from watcher.api.editing import edit_watch
from watcher.api.review import resolve_id
from watcher.api.watches import fetch_settings, page_address
from watcher.config.parse import parse_settings
from watcher.config.schema import Settings
from watcher.content.formats import decode
from watcher.discovery.targets import watched_values
from watcher.errors import NotFoundError, UnreadableError, UsageError
from watcher.history import proposals
from watcher.history.documents import DocumentCache
from watcher.history.proposals import MOST_RULES
from watcher.history.replay import Effect, Replay, ReplayedAlert, Replayer
from watcher.noise.masks import pattern_spans
from watcher.noise.rules import Rules
from watcher.records import Change, ChangeKind, Source
from watcher.store import captures, changes, pages, secrets, versions, watches
from watcher.store.database import Store, StorePath
from watcher.store.watches import StoredWatch
from watcher.urls import page_key
from watcher.watches.editing import checked

# Limits the replay, because a web request waits for it.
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
    """The alerts that the rule would have altered, newest first."""
    covered: list[str]
    """The pieces of that change's text that a pattern matches."""
    muted: list[str]
    """The labels of the targets of which it would leave only fixed words."""


def propose_rules(change: Change, *, db: StorePath = None) -> tuple[list[Trial], str]:
    """The rules, narrowest first, and the reason to give if no narrow one hides the change.

    A rule is left out if it does not affect the change, or if it would mute a target.
    A whole address is proposed only if no narrower rule hides the change.
    """
    with Store(db) as store:
        watch = watches.get(store, change.watch)
        replayer = Replayer(store, watch, MOST_COMPARISONS, change)
        rules = [rule for rule in _candidates(store, watch, change) if rule.values]
        tried = [
            _trial(store, replayer, watch, change, rule)
            for rule in rules
            if len(rule.values) <= MOST_RULES
        ]
    trials = [trial for trial in tried if trial.own and not trial.muted]
    narrow = [trial for trial in trials if trial.rule.setting is not RuleSetting.ADDRESS]
    is_enough = any(trial.own is Effect.GOES for trial in narrow)
    return narrow if is_enough else trials, _why_not(change, rules, tried)


def _why_not(change: Change, rules: list[IgnoreRule], tried: list[Trial]) -> str:
    own = (alert for trial in tried for alert in trial.replay.alerts if alert.is_about(change))
    narrow = [rule for rule in rules if rule.setting is not RuleSetting.ADDRESS]
    if any(alert.already and alert.effect is Effect.GOES for alert in own):
        return "The watch's rules hide it already, so it will not be told again."
    if change.kind in (ChangeKind.UNREACHABLE, ChangeKind.RECOVERED):
        return "It tells of a failure or its end, and rules hide only edits of text."
    if change.kind not in (ChangeKind.CHANGED, ChangeKind.SITEWIDE):
        return f"A whole page was {change.kind}, and a narrow rule hides only edits of text."
    if muted := next((trial.muted[0] for trial in tried if trial.muted), None):
        return f"What changed is the value itself, so the target {muted!r} would never alert again."
    # A pattern is not applied if it would remove the whole of a target's value.
    if change.event and any(trial.covered and not trial.own for trial in tried):
        return "What changed is the value itself, so the target would never alert again."
    if not narrow:
        return (
            "What changed has no words beside it and no element of its own to know it by, "
            "so a rule would hide other edits too."
        )
    if all(len(rule.values) > MOST_RULES for rule in narrow):
        return f"It has edits in over {MOST_RULES} places, which looks like news and not noise."
    return "The rules that fit its text were tried on the stored versions, and it was still told."


def ignore_change(change_id: str, *, db: StorePath = None) -> tuple[Change, Trial]:
    """Adds the narrowest rule that hides the change. A whole page is never left out this way."""
    with Store(db) as store:
        change = changes.oldest(store, changes.ChangeFilter(id=resolve_id(store, change_id)[0]))[0]
    trials, why_not = propose_rules(change, db=db)
    for trial in trials:
        if trial.own is Effect.GOES and trial.rule.setting is not RuleSetting.ADDRESS:
            settings = parse_settings(fetch_settings(change.watch, db=db))
            edit_watch(change.watch, trial.rule.added_to(settings), db=db)
            return change, trial
    raise UsageError(
        f"No new rule hides this change and nothing else. {why_not} "
        "To try a rule of your own, use `watcher replay ID --noise-pattern REGEX`."
    )


def try_rule(change: Change, rule: IgnoreRule, *, db: StorePath = None) -> Trial:
    with Store(db) as store:
        watch = watches.get(store, change.watch)
        replayer = Replayer(store, watch, MOST_COMPARISONS, change)
        return _trial(store, replayer, watch, change, rule)


def _trial(
    store: Store, replayer: Replayer, watch: StoredWatch, change: Change, rule: IgnoreRule
) -> Trial:
    settings = checked(rule.added_to(watch.settings), watch.settings)
    replay = replayer.under(settings)
    alerts = [alert for alert in reversed(replay.alerts) if not alert.already]
    own = next((alert.effect for alert in alerts if alert.is_about(change)), None)
    return Trial(rule, replay, own, alerts, _covered(change, rule), _muted(store, watch, settings))


def _lines(change: Change) -> list[tuple[str, str]]:
    return proposals.changed_lines(change)[: 10 * MOST_RULES]


def _covered(change: Change, rule: IgnoreRule) -> list[str]:
    if rule.setting is not RuleSetting.PATTERN:
        return []
    rules = Rules.from_settings(Settings(noise_patterns=tuple(rule.values)))
    texts = [text for pair in _lines(change) for text in pair]
    try:
        return list(dict.fromkeys(x[a:b] for x in texts for a, b in pattern_spans(x, rules)))
    except UnreadableError as error:
        raise UsageError(f"The rule cannot be used: {error}; write a simpler one.") from None


def _muted(store: Store, watch: StoredWatch, settings: Settings) -> list[str]:
    """The targets that the rule cuts down to one line with no figure, such as "Price £"."""
    loaders = [DocumentCache(store, watch.id, each) for each in (watch.settings, settings)]
    references = {page.target: page.reference for page in pages.load(store, watch.id)}
    muted = []
    for watched in watched_values(settings):
        if reference := references.get(watched.id):
            with suppress(UnreadableError):
                now, then = (
                    loader.value(reference, watched.selection).key or "" for loader in loaders
                )
                if then != now and not re.search(r"[\d\n]", then):
                    muted.append(watched.label)
    return muted


def _candidates(store: Store, watch: StoredWatch, change: Change) -> Iterator[IgnoreRule]:
    if change.kind in (ChangeKind.CHANGED, ChangeKind.SITEWIDE):
        lines = _lines(change)
        # A line that was added or removed beside an edit is a real change. Do not hide it.
        lines = [pair for pair in lines if all(pair)] or lines
        patterns = [pattern for pair in lines for pattern in proposals.text_patterns(*pair)]
        yield IgnoreRule(RuleSetting.PATTERN, list(dict.fromkeys(patterns)))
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
    address = page_address(store, change.watch, change.url)
    own = versions.of_page(store, pages.ids_at(store, change.watch, address)[0])
    newest_first = [version for version in reversed(own) if version.run <= change.run]
    sides = [(new, old) for old, new in lines if new], [(old, "") for old, new in lines if not new]
    found = []
    for version, side in zip(newest_first, sides, strict=False):
        if side and "html" in version.content_type:
            body = secrets.redactor(store, change.watch).body(
                captures.body(store, version.body_hash)
            )
            html, _ = decode(Source(body, version.url, version.content_type))
            found += proposals.selectors(html, side)
    return list(dict.fromkeys(found))
