"""`compare`: what differs between two captures, and what is held back. It has no state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from watcher.content.html.shell import is_shell
from watcher.diff.alignment import change_ratio
from watcher.diff.masked_edits import overruled
from watcher.diff.values import diff_values, value_ratio
from watcher.errors import DamagedError, TooLargeError, UnreadableError
from watcher.noise.walls import BLANK, suspected_wall, wall
from watcher.records import (
    NOT_TEXT,
    Block,
    BlockKind,
    Capture,
    Cause,
    Document,
    Edit,
    Evidence,
    Failure,
    HeldBack,
    Mark,
    Source,
)
from watcher.urls import key_without_route, route_of
from watcher.verdicts.indexing import after_fields, as_the_sites, newly_broken
from watcher.verdicts.loader import Value
from watcher.verdicts.moves import MOVED_LINK, relinked_difference
from watcher.verdicts.pictures import RECOMPRESSED, is_recompressed
from watcher.verdicts.policy import Policy
from watcher.verdicts.pushed_items import PUSHED_OFF, without_pushed_off
from watcher.verdicts.steady import in_evidence
from watcher.verdicts.value_noise import noise_between, spans_that_came, value_fact_changes
from watcher.verdicts.volatile import FETCHES_TO_TRUST, edit_checksum, sift

VOLATILE = "volatile"
PUSHED = "pushed-to-next-page"
ALREADY_TOLD = "already-told"
BELOW_RATIO = "min_change_ratio"


@dataclass(frozen=True, slots=True, eq=False)
class CaptureComparison:
    before: Capture | None
    """None when there is nothing to compare with, so that `after` is a baseline."""
    after: Capture
    evidence: Evidence
    edits: Sequence[Edit] = ()
    held: Sequence[HeldBack] = ()
    failure: Failure | None = None
    """Why `after` is not the page, or cannot be read."""
    differs: bool = False
    """The content differs, even if too little or only because items changed page."""
    repeats_candidate: bool = False
    keeps_reference: bool = False
    marks: tuple[Mark, ...] = ()
    marks_if_kept: tuple[Mark, ...] = ()
    needs_fetch: bool = False
    """One more confirmation fetch could settle a volatile place."""
    pushed_off: tuple[int, ...] = ()
    """Checksums of the items that left the end of a list."""
    new_spans: Sequence[str] = ()
    """The masked spans that came, whose age the page's history keeps."""
    values: tuple[Value | None, Value] | None = None
    """For a target. What their text does not show is spelled out, where it differs."""
    plain_values: tuple[Value, Value] | None = None
    """The same without that, if their text differs too."""

    def holding(self, rule: str, edits: Iterable[Edit]) -> Self:
        return replace(self, held=[*self.held, *held_back(rule, edits)])


def held_back(rule: str, edits: Iterable[Edit]) -> list[HeldBack]:
    return [
        HeldBack(rule, _text(edit.old), _text(edit.new), edit.path[-1] if edit.path else "")
        for edit in edits
    ]


def _text(block: Block | None) -> str:
    return block.text if block else ""


def compare(
    before: Capture | None, after: Capture, policy: Policy, evidence: Evidence
) -> CaptureComparison:
    """Runs, targets, replay, history, side by side and `watcher.compare` all call this."""
    comparable = before if before and _is_comparable(before, after, policy) else None
    comparison = CaptureComparison(comparable, after, evidence)
    try:
        if policy.target:
            return _compare_values(comparison, policy, before)
        if policy.finds_walls:
            document = policy.loader.document(after)
            if failure := find_wall(before, document, after.url, policy, redirected=False):
                return replace(comparison, failure=failure)
        return _compare_pages(comparable, comparison, policy) if comparable else comparison
    except UnreadableError as error:
        if before and policy.finds_walls and not policy.target and _never_reads(before, policy):
            # It was accepted by its bytes alone, and must not fail each file that follows it.
            return compare(None, after, policy, evidence)
        return replace(comparison, failure=Failure(Cause.UNREADABLE, str(error)))


def _is_comparable(before: Capture, after: Capture, policy: Policy) -> bool:
    """A page as served differs from its rendering, so editing `render` takes a new baseline.

    But if the site itself has put an app shell in the page's place, its edits must not be lost.
    """
    if before.rendered == after.rendered:
        return True
    if before.rendered or before.request != after.request or route_of(after.url):
        return False
    # A shell that an earlier release stored as it was served has nothing to compare.
    return not is_shell(Source(policy.loader.body(before), before.url, before.content_type))


def _never_reads(capture: Capture, policy: Policy) -> bool:
    try:
        policy.loader.document(capture)
    except UnreadableError as error:
        return isinstance(error, DamagedError | TooLargeError)
    return False


def find_wall(
    reference: Capture | None, document: Document, url: str, policy: Policy, *, redirected: bool
) -> Failure | None:
    """The part of `compare` that a crawl needs at once, so that it follows no wall's links."""
    earlier = partial(policy.loader.document, reference) if reference else None
    failure = wall(document, earlier, url, redirected=redirected)
    return None if failure and failure.cause in policy.accept else failure


def _compare_pages(
    before: Capture, comparison: CaptureComparison, policy: Policy
) -> CaptureComparison:
    loader, after, evidence = policy.loader, comparison.after, comparison.evidence
    difference = plain = loader.difference(before, after)
    if evidence.moved and loader.rules.on(MOVED_LINK):
        relinked = relinked_difference(before, after, evidence.moved, loader)
        difference = min(relinked, plain, key=lambda each: len(each.edits))
    told = overruled(difference, in_evidence(difference.masked, evidence.steady))
    comparison = replace(comparison, edits=told.edits, held=told.held, new_spans=told.new_spans)
    has_settled = False
    if loader.rules.on(VOLATILE) and (evidence.marks or evidence.confirmations):
        comparison, has_settled = _hold_volatile(comparison, policy)
    if loader.rules.seo and (links := newly_broken(before, after)):
        comparison = replace(
            comparison, edits=after_fields(comparison.edits, links), keeps_reference=False
        )
    if texts := evidence.sitewide_fields:
        comparison = replace(comparison, edits=list(as_the_sites(comparison.edits, texts)))
    since = loader.difference(evidence.candidate, after) if evidence.candidate else None
    has_same_links = evidence.candidate and evidence.candidate.broke == after.broke
    # The candidate of a picture that drifted was no version.
    has_drifted = since and comparison.edits and is_recompressed(since.held)
    comparison = replace(
        comparison,
        # A frame that is read for the first time is no news, but needs a version.
        differs=bool(comparison.edits)
        or difference is not plain
        or loader.comparable(after, before) != after
        # Likewise a mended link, which may break again.
        or before.broke != after.broke,
        repeats_candidate=bool(since and not since.edits and not has_drifted and has_same_links),
    )
    for rule, edits in evidence.explained.items():
        if loader.rules.on(rule):
            comparison = _hold_explained(comparison, rule, edits)
    if policy.holds_pushed_off and loader.rules.on(PUSHED_OFF):
        remaining, pushed_off, checksums = without_pushed_off(comparison.edits)
        comparison = comparison.holding(PUSHED_OFF, pushed_off)
        comparison = replace(comparison, edits=remaining, pushed_off=checksums)
    if not comparison.edits:
        # The reference stays, so that a picture's slow drift adds up.
        drifts = is_recompressed(comparison.held) and not comparison.differs
        return replace(comparison, keeps_reference=True) if drifts else comparison
    if _is_small(before, comparison, policy):
        # The reference stays, so that small differences are told once they add up.
        return replace(
            comparison.holding(BELOW_RATIO, comparison.edits), edits=(), keeps_reference=True
        )
    if has_settled or not _was_held_before(before, comparison, policy):
        return comparison
    # A listing that waited for a pending page may have pushed items to one that did not wait.
    rule = PUSHED if PUSHED in evidence.explained else BELOW_RATIO
    held = comparison.holding(rule, comparison.edits)
    return replace(held, edits=(), keeps_reference=rule == BELOW_RATIO)


def _hold_volatile(comparison: CaptureComparison, policy: Policy) -> tuple[CaptureComparison, bool]:
    """Also returns whether a volatile place has settled on new text."""
    evidence, key = comparison.evidence, policy.loader.block_key
    sifted = sift(comparison.edits, evidence.confirmations, evidence.marks, key)
    edits = sifted.edits
    if sifted.settled:
        # A rule added since a mark was made may have turned its place into chrome.
        blocks = policy.loader.document(comparison.after).blocks
        chrome = {b.text for b in blocks if b.chrome} - {b.text for b in blocks if not b.chrome}
        edits = [e for e in edits if not (e in sifted.settled and _text(e.new) in chrome)]
    undone = [
        replace(e, old=e.new, new=e.old) for last in evidence.confirmations[-1:] for e in last
    ]
    went_back = bool(undone) and _sides(undone, policy) == _sides(comparison.edits, policy)
    # A block that goes back to its last text may be random, though it has not yet flickered.
    is_undone = any(edit_checksum(e, key) in evidence.replaced for e in edits if evidence.replaced)
    may_be_random = is_undone and 1 + len(evidence.confirmations) < FETCHES_TO_TRUST
    sorted_out = replace(
        comparison.holding(VOLATILE, sifted.volatile),
        edits=edits,
        keeps_reference=went_back and not edits,
        marks=tuple(sifted.marks),
        marks_if_kept=tuple(sifted.marks_if_kept),
        needs_fetch=sifted.needs_fetch or may_be_random,
    )
    return sorted_out, bool(sifted.settled)


def _hold_explained(
    comparison: CaptureComparison, rule: str, explained: Sequence[Edit]
) -> CaptureComparison:
    """Take out of the edits the blocks that the rest of the site explains."""
    went, came = (
        [_text(e.old) for e in explained if e.old],
        [_text(e.new) for e in explained if e.new],
    )

    def take(block: Block | None, texts: list[str]) -> Block | None:
        if block is None or block.text not in texts:
            return None
        texts.remove(block.text)
        return block

    remaining, held = [], []
    for edit in comparison.edits:
        old, new = take(edit.old, went), take(edit.new, came)
        held.append(replace(edit, old=old, new=new))
        remaining.append(
            replace(edit, old=None if old else edit.old, new=None if new else edit.new)
        )
    comparison = comparison.holding(rule, (edit for edit in held if edit.old or edit.new))
    return replace(comparison, edits=[edit for edit in remaining if edit.old or edit.new])


def _is_small(before: Capture, comparison: CaptureComparison, policy: Policy) -> bool:
    edits = comparison.edits
    kinds = (block.kind for edit in edits for block in (edit.old, edit.new) if block)
    if not policy.min_change_ratio or any(kind in NOT_TEXT for kind in kinds):
        return False
    old, new = map(policy.loader.document, (before, comparison.after))
    return change_ratio(edits, old, new) < policy.min_change_ratio


def _was_held_before(before: Capture, comparison: CaptureComparison, policy: Policy) -> bool:
    """What the last run held back is not told merely because a setting has changed since."""
    candidate = comparison.evidence.candidate
    if candidate is None or comparison.evidence.was_pending:
        return False
    earlier = policy.loader.difference(before, candidate).edits
    return _sides(comparison.edits, policy) <= _sides(earlier, policy)


def _sides(edits: Iterable[Edit], policy: Policy) -> set[tuple[int, str]]:
    return {
        (side, policy.loader.block_key(block))
        for edit in edits
        for side, block in enumerate((edit.old, edit.new))
        if block
    }


def _compare_values(
    comparison: CaptureComparison, policy: Policy, reference: Capture | None
) -> CaptureComparison:
    assert policy.target
    target, after = policy.target, comparison.after
    new, old = policy.loader.value(after, target.selection), _stored(comparison.before, policy)
    spell = partial(policy.loader.spelled_values, after=after, selection=target.selection)
    spelled = spell(comparison.before) if old and comparison.before else None
    noise = (
        noise_between(comparison.before, after, policy, comparison.evidence.steady) if old else None
    )
    is_same = bool(noise) and not spelled
    is_json, before = target.selection.mode == "json", comparison.before
    is_page = not is_json or (not is_same and policy.loader.is_markup(after))
    if is_json and is_page and before and not policy.loader.is_markup(before):
        # An API's error page may have JSON-LD of its own.
        raise UnreadableError("invalid JSON: the reply is now an HTML page")
    if policy.finds_walls and not is_same and is_page:
        redirected = key_without_route(after.url) != target.key
        document = policy.loader.document(after)
        # An image has no words to set a page against.
        reference = None if target.selection.is_image else reference
        failure = find_wall(reference, document, after.url, policy, redirected=redirected)
        if target.selection.is_image and (suspected := suspected_wall(document, after.url)):
            failure = None if suspected.cause in policy.accept else suspected
        # A value may stand in a script or an attribute of a page that shows no text.
        if failure and not (failure == BLANK and new.text):
            return replace(comparison, failure=failure)
    comparison = replace(comparison, values=spelled or (old, new))
    if old is None:
        return replace(comparison, before=None)
    comparison = replace(comparison, new_spans=spans_that_came(old, new))
    if is_same:
        if old.text == new.text:
            return comparison
        held = _held_value(noise or "", old, new, target.label)
        return replace(comparison, held=[held], keeps_reference=noise == RECOMPRESSED)
    last = comparison.evidence.candidate
    candidate = _stored(last, policy)
    repeats = bool(last and candidate and noise_between(last, after, policy) and not spell(last))
    if spelled:
        comparison = replace(comparison, plain_values=None if noise else (old, new))
        old, new = spelled
    comparison = replace(comparison, differs=True, repeats_candidate=repeats)
    least = 0 if target.selection.is_image else policy.min_change_ratio
    if (
        least
        and old.key is not None
        and new.key is not None
        and old.key != new.key
        and value_ratio(old.key, new.key) < least
        and not value_fact_changes(comparison.before, after, policy)
    ):
        held = _held_value(BELOW_RATIO, old, new, target.label)
        return replace(comparison, held=[held], keeps_reference=True)
    was, now = (None if v.text is None else Block(BlockKind.PARAGRAPH, v.text) for v in (old, new))
    return replace(comparison, edits=[Edit((target.label,), was, now)])


def _stored(capture: Capture | None, policy: Policy) -> Value | None:
    """None too if the target was edited in a way that the stored page cannot follow."""
    assert policy.target
    try:
        return policy.loader.value(capture, policy.target.selection) if capture else None
    except UnreadableError:
        return None


def _held_value(rule: str, old: Value, new: Value, label: str) -> HeldBack:
    diff = diff_values(old.text, new.text)
    return HeldBack(rule, "\n".join(diff.removed_lines), "\n".join(diff.added_lines), label)
