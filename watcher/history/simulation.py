"""Stored checks, judged again by the functions that judged them in their runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from watcher.diff.describe import describe
from watcher.records import Change, ChangeKind, Check, Edit, Page
from watcher.verdicts.advance import Verdict, advance, evidence_of
from watcher.verdicts.changes import value_changed
from watcher.verdicts.compare import compare
from watcher.verdicts.page_read import PageRead
from watcher.verdicts.pages import judge_pages
from watcher.verdicts.policy import Policy, WatchedValue


@dataclass(frozen=True)
class Alert:
    """What a run would tell of one page, one target, or an edit that pages share."""

    run: int
    pages: tuple[Page, ...]
    edits: Sequence[Edit]
    value: Change | None = None
    """For a target, which is told whole."""
    is_shared: bool = False

    def said(self, edits: Sequence[Edit]) -> Change:
        """The change that would tell of these among its edits."""
        if self.value:
            return self.value
        description = describe(edits)
        return Change(
            kind=ChangeKind.SITEWIDE if self.is_shared else ChangeKind.CHANGED,
            url=self.pages[0].url,
            title="" if self.is_shared else self.pages[0].title or "",
            pages=[page.url for page in self.pages] if self.is_shared else [],
            sections=description.sections,
            fields=description.fields,
            items=description.items,
            facts=description.facts,
        )


class Simulation:
    def __init__(self, policy: Policy, targets: Mapping[str, WatchedValue]) -> None:
        self._policy, self._targets = policy, targets
        self._pages: dict[Page, Page] = {}
        """For each stored page, its state in the simulation."""
        self._waiting: dict[Page, Check] = {}
        """Pages that are pending here, though the real runs had no reason to store more checks."""
        self._told: dict[str, int] = {}

    def alerts(
        self, stored: Mapping[Page, Sequence[Check]], runs: Sequence[int]
    ) -> Iterator[Alert]:
        """`runs` are those that read something. A page is taken to have been read in each."""
        by_run: dict[int, list[tuple[Page, Check]]] = defaultdict(list)
        for page, checks in stored.items():
            for check in checks:
                by_run[check.run].append((page, check))
        for run in sorted({*by_run, *runs}):
            checked = {page for page, _ in by_run[run]}
            again = [each for each in self._waiting.items() if each[0] not in checked]
            yield from self._run(run, by_run[run] + again)

    def _run(self, run: int, checks: list[tuple[Page, Check]]) -> Iterator[Alert]:
        reads: dict[str, tuple[Page, Check, PageRead]] = {}
        for stored, check in checks:
            read = self._read(stored, check)
            if not stored.target:
                reads[stored.key] = stored, check, read
            elif stored.target in self._targets:
                policy = replace(self._policy, target=self._targets[stored.target])
                comparison = compare(read.page.reference, read.capture, policy, read.evidence)
                verdict = advance(read.page, comparison, policy, run)
                self._remember(stored, check, verdict)
                if verdict.edits:
                    yield Alert(run, (stored,), verdict.edits, value_changed(comparison, policy))
        judged = judge_pages([read for _, _, read in reads.values()], self._policy, run, self._told)
        self._told |= dict.fromkeys(judged.signatures, run)
        for shared in judged.shared:
            yield Alert(
                run, tuple(reads[key][0] for key in shared.pages), shared.edits, is_shared=True
            )
        if redesign := judged.redesign:
            pages = tuple(reads[key][0] for key in redesign.pages)
            yield Alert(run, pages, redesign.shown, is_shared=True)
        for key, verdict in judged.verdicts.items():
            self._remember(*reads[key][:2], verdict)
            if edits := judged.edits.get(key):
                yield Alert(run, (reads[key][0],), edits)

    def _read(self, stored: Page, check: Check) -> PageRead:
        page = None if check.is_baseline else self._pages.get(stored)
        page = page or Page(stored.key, stored.url, stored.target, stored.id)
        page = replace(page, state=structs.replace(page.state, read_run=check.read_run))
        evidence = evidence_of(page, check.evidence.confirmations, check.evidence.checks)
        return PageRead(
            page,
            check.capture,
            replace(
                evidence,
                moved=check.evidence.moved,
                steady=check.evidence.steady,
                sitewide_fields=check.evidence.sitewide_fields,
            ),
        )

    def _remember(self, stored: Page, check: Check, verdict: Verdict) -> None:
        self._pages[stored] = verdict.page
        self._waiting.pop(stored, None)
        if verdict.page.state.checks and not check.is_pending:
            self._waiting[stored] = replace(check, evidence=replace(check.evidence, checks=1))
