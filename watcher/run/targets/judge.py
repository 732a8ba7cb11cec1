"""Takes one target through a run's checks: candidate, confirmation, event."""

from __future__ import annotations

from functools import partial

from watcher import clock
from watcher.config.schema import Settings
from watcher.diff.values import diff_values, value_ratio
from watcher.discovery.targets import WatchedValue
from watcher.errors import UnreadableError
from watcher.history.documents import DocumentCache
from watcher.noise.walls import BLANK, wall
from watcher.records import (
    NOT_REACHED,
    Capture,
    Category,
    Cause,
    Failure,
    FetchResult,
    HeldBack,
    Outcome,
    Page,
    PageStatus,
    Presence,
    TargetReport,
)
from watcher.run.comparisons import BELOW_RATIO
from watcher.run.health_checks import suspicion
from watcher.run.ledger import Ledger
from watcher.run.targets.checks import TargetChecks, asks_alike
from watcher.run.targets.events import shortened, target_change
from watcher.run.targets.reading import Value, ValueReader
from watcher.store.versions import NewVersion
from watcher.urls import page_key

_NO_MATCH = Failure(Cause.NO_MATCH, "the selector has never matched")
_ABSENT = Failure(Cause.NO_MATCH, "the selector matches nothing")


def judge_targets(
    checks: TargetChecks, ledger: Ledger, settings: Settings, reader: DocumentCache, *, resets: bool
) -> None:
    for page in checks.retired:
        if page.status is not None:
            ledger.set_status(page, None)
    for watched, page in checks.pages.items():
        values = ValueReader(reader, watched.selection)
        judge = _TargetJudge(watched, page, ledger, settings, reader, values, resets)
        ledger.targets.append(judge.judge(checks.looks[watched.request]))


class _TargetJudge:
    def __init__(
        self,
        watched: WatchedValue,
        page: Page,
        ledger: Ledger,
        settings: Settings,
        reader: DocumentCache,
        values: ValueReader,
        resets: bool,
    ) -> None:
        self._resets = resets
        self._failure: Failure | None = None
        self._watched = watched
        self._page = page
        self._ledger = ledger
        self._settings = settings
        self._reader = reader
        self._values = values
        self._report = TargetReport(id=watched.id, label=watched.label, url=watched.url)
        self._last: Value | None = None
        self._held: list[HeldBack] = []

    def judge(self, looks: list[FetchResult]) -> TargetReport:
        report, page = self._report, self._page
        for look in looks:
            if look.outcome is not Outcome.NOT_REACHED:
                report.checks += 1
                report.not_modified += look.not_modified
                self._failure = self._check(look)
                report.error = self._failure.reason if self._failure else None
        if page.memory.checks and page.candidate and self._last:
            report.candidate = shortened(self._last.text)
        report.candidate_count = page.memory.checks
        self._ledger.hold(page, self._held)
        self._set_status()
        self._note_blindness(looks)
        self._warn()
        return report

    def _check(self, look: FetchResult) -> Failure | None:
        """Returns why the check failed, if it did."""
        if look.capture is None:
            return look.why_unread
        try:
            new, old = self._values.value(look.capture), self._reference_value(look.capture)
            is_news = old is None or not old.matches(new)
            if is_news and (failure := self._wall(look.capture, new)):
                return failure
        except UnreadableError as error:
            return Failure(Cause.UNREADABLE, str(error))
        self._last = new
        self._page.memory.payload = self._watched.payload
        if new.text is not None or (old and old.text is not None):
            self._page.memory.matched_by = self._watched.selection.selector
        self._page.memory.checks_made += 1
        self._page.memory.built_from = look.built_from
        if not look.not_modified:
            self._page.memory.full_run = self._ledger.run
        if old is None:
            self._take_baseline(look.capture)
        else:
            self._compare(look.capture, old, new)
        return None

    def _reference_value(self, capture: Capture) -> Value | None:
        reference = self._page.reference
        if reference is None or (self._resets and not self._report.baseline):
            return None
        if not (reference.made_like(capture) and asks_alike(self._page, self._watched)):
            return None
        try:
            return self._values.value(reference)
        except UnreadableError:
            # The target was edited in a way that the stored page cannot follow.
            return None

    def _wall(self, capture: Capture, value: Value) -> Failure | None:
        if self._watched.selection.mode == "json":
            return None
        reference = self._page.reference
        failure = wall(
            self._reader.document(capture),
            partial(self._reader.document, reference) if reference else None,
            redirected=page_key(capture.url) != self._watched.key,
        )
        if failure is None or failure.cause in self._settings.accept:
            return None
        # A value may stand in a script or an attribute of a page that shows no text.
        return None if failure == BLANK and value.text else failure

    def _note_blindness(self, looks: list[FetchResult]) -> None:
        """A target that was read may still see nothing, and one that was not may be awaited."""
        page, selection = self._page, self._watched.selection
        if self._last is None:
            if page.reference is None and looks and looks[-1].outcome is Outcome.GONE:
                self._ledger.awaited.add(page)
            return
        capture = page.candidate or page.reference
        assert capture
        failure = None
        if self._last.text is None or selection.selector is None:
            is_page = selection.mode != "json"
            failure = suspicion(self._reader, capture, self._settings, is_named=is_page)
        if self._last.text is None:
            matched_by = page.memory.matched_by or (page.memory.changed_at and selection.selector)
            if matched_by == selection.selector or Cause.NO_MATCH in self._settings.accept:
                failure = _ABSENT
                self._ledger.awaited.add(page)
            failure = failure or _NO_MATCH
        if failure:
            self._ledger.failures[page] = failure

    def _take_baseline(self, capture: Capture) -> None:
        self._ledger.rebaselined += self._page.reference is not None and not self._resets
        self._page.presence = Presence.LIVE
        self._report.baseline = True
        self._accept_version(capture)

    def _accept_version(self, capture: Capture) -> None:
        self._ledger.accept(self._page, capture)
        self._ledger.versions.append(NewVersion(self._page, capture, self._watched.label))
        self._page.memory.checks = 0

    def _compare(self, capture: Capture, old: Value, new: Value) -> None:
        page = self._page
        if old.matches(new):
            if old.text != new.text:
                self._hold(next(iter(new.rules + old.rules), "unicode-variant"), old, new)
            self._ledger.accept(page, capture)
            page.memory.checks = 0
        elif self._is_too_small(old, new):
            self._hold(BELOW_RATIO, old, new)
            page.candidate, page.memory.checks = capture, 0
        else:
            self._count(capture, new)
            if page.memory.checks >= self._settings.stability_checks and not self._report.baseline:
                self._confirm(capture, old, new)

    def _is_too_small(self, old: Value, new: Value) -> bool:
        least = self._settings.min_change_ratio
        if not least or old.key is None or new.key is None:
            return False
        return value_ratio(old.key, new.key) < least

    def _count(self, capture: Capture, new: Value) -> None:
        page = self._page
        try:
            is_same = page.candidate and self._values.value(page.candidate).matches(new)
        except UnreadableError:
            is_same = False
        if not (is_same and page.memory.checks):
            page.memory.checks, page.memory.candidate_since = 0, clock.stamp()
        page.memory.checks += 1
        page.candidate = capture

    def _confirm(self, capture: Capture, old: Value, new: Value) -> None:
        self._ledger.changes.append(
            target_change(
                self._watched,
                self._page,
                capture,
                (old, new),
                rules=self._reader.rules,
                required=self._settings.stability_checks,
            )
        )
        self._report.changed = True
        self._page.memory.changed_at = clock.stamp()
        self._accept_version(capture)

    def _hold(self, rule: str, old: Value, new: Value) -> None:
        diff = diff_values(old.text, new.text)
        before, after = "\n".join(diff.removed_lines), "\n".join(diff.added_lines)
        self._held.append(HeldBack(rule, before, after, self._watched.label))

    def _set_status(self) -> None:
        report, page = self._report, self._page
        if self._last is None and self._failure:
            self._ledger.fail(page, self._failure)
        elif self._last is None:
            self._ledger.set_status(page, PageStatus.UNVERIFIED, error=NOT_REACHED.reason)
        elif report.changed:
            self._ledger.set_status(page, PageStatus.CHANGED, category=Category.BODY)
        elif report.baseline:
            self._ledger.set_status(page, PageStatus.BASELINE)
        elif page.memory.checks:
            self._ledger.set_status(page, PageStatus.PENDING)
        else:
            self._ledger.set_status(
                page, PageStatus.SUPPRESSED if self._held else PageStatus.UNCHANGED
            )

    def _is_textless(self, value: Value) -> bool:
        is_of_elements = self._watched.selection.selector_type in ("css", "xpath")
        return is_of_elements and value.text is not None and not value.text.strip()

    def _warn(self) -> None:
        name = f"The target {self._watched.label!r}"
        mend = "waiting for" if self._page in self._ledger.awaited else "check"
        if self._report.error:
            self._ledger.warnings.append(f"{name} could not be checked: {self._report.error}.")
        elif self._last and self._last.text is None and not self._report.changed:
            self._ledger.warnings.append(
                f"{name} matches nothing on {self._watched.url}; "
                f"{mend} its selector {self._watched.selection.selector!r}."
            )
        elif self._last and self._report.baseline and self._is_textless(self._last):
            self._ledger.warnings.append(
                f"{name} matches an element with no text; to watch an attribute, use XPath such "
                'as //meta[@itemprop="price"]/@content, or set extract_as to html.'
            )
