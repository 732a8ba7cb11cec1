"""A new theme, new addresses or another language: one change, with a part for each page."""

from collections import Counter
from collections.abc import Callable, Mapping, MutableSequence, Sequence
from dataclasses import dataclass, field, replace

from watcher.diff.alignment import find_alike
from watcher.diff.terms import has_other_figure
from watcher.records import INDEXING_FIELDS, Capture, Change, ChangeKind, Edit
from watcher.urls import page_key
from watcher.utils import count, stable_id
from watcher.verdicts import changes
from watcher.verdicts.languages import find_translations
from watcher.verdicts.loader import DocumentLoader
from watcher.verdicts.sides import is_field, split_edits
from watcher.verdicts.sitewide import MIN_PAGES, Grouping, SharedEdits
from watcher.verdicts.themes import find_theme, may_be_theme

Edits = Mapping[str, Sequence[Edit]]
Captures = Mapping[str, tuple[Capture, Capture]]

_ID = stable_id("redesign")
_MOST_WORDS_IN_A_LABEL = 5
_THEME = (
    "New design",
    "The pages' own words are as before, except where another change tells of them.",
)
_LANGUAGE = (
    "Another language",
    "Figures were compared, but words cannot be. From now on, each page is compared with its "
    "last version in the same language.",
)


@dataclass
class Redesign:
    name: str
    note: str
    parts: dict[str, list[Edit]]
    """By page, the edits that it accounts for."""
    shown: list[Edit]
    """Examples of those, and the edits that most of the pages share."""
    pages: list[str]


@dataclass
class Folded:
    grouping: Grouping[str]
    redesign: Redesign | None = None
    translated: dict[str, list[Edit]] = field(default_factory=dict)
    """By page, the edits that only changed its language."""
    is_known: bool = False
    """More pages are back in a known language than are new to it, so those edits are no news."""


def find_redesign(
    edits: Edits,
    captures: Captures,
    group: Callable[[Edits], Grouping[str]],
    loader: DocumentLoader,
    returned: Captures,
) -> Folded:
    """Takes a redesign out of the edits, and groups the rest.

    `returned` has the last and the present capture of the pages that are back in a known language.
    """
    if sides := find_translations(edits, captures, returned, loader):
        split = {key: split_edits(edits[key], sides[key]) for key in edits if key in sides}
        translated = {key: taken for key, (taken, _) in split.items()}
        is_known = len(returned) >= len(translated)
        if not is_known and len(translated) < MIN_PAGES:
            return Folded(group(edits), None, translated)
        grouping = group({**edits, **{key: left for key, (_, left) in split.items()}})
        if is_known:
            return Folded(grouping, None, translated, is_known=True)
        redesign = _redesign(*_LANGUAGE, translated, next(iter(translated.values()))[:2], grouping)
        return Folded(grouping, redesign, translated)

    plain = group(edits)
    if sum(any(map(may_be_theme, own)) for own in plain.own.values()) < MIN_PAGES:
        return Folded(plain)
    sides, examples = find_theme(edits, captures, loader)
    split = {key: split_edits(edits[key], chosen) for key, chosen in sides.items()}
    grouping = group({**edits, **{key: left for key, (_, left) in split.items()}})
    if sum(grouping.own.get(key) != own for key, own in plain.own.items()) < MIN_PAGES:
        return Folded(plain)
    parts = {key: taken for key, (taken, _) in split.items()}
    examples = examples or next(iter(parts.values()), [])[:2]
    return Folded(grouping, _redesign(*_THEME, parts, examples, grouping) if parts else None)


def _redesign(
    name: str, note: str, parts: dict[str, list[Edit]], shown: list[Edit], grouping: Grouping[str]
) -> Redesign:
    """Takes from the grouping the shared edits that came with the redesign. They are all shown."""
    pages, apart, shared = dict.fromkeys(parts), [], []
    for each in grouping.shared:
        is_everywhere = 2 * len(each.pages) > len(parts)
        if news := [edit for edit in each.edits if _is_news(edit, is_everywhere)]:
            apart.append(SharedEdits(each.pages, news))
        if len(news) < len(each.edits):
            shared += [edit for edit in each.edits if edit not in news]
            pages |= dict.fromkeys(each.pages)
    grouping.shared = apart
    # The headings are those of one page, and say nothing of the others.
    shown = [replace(edit, path=("Text",), section_kind="edited") for edit in (*shared, *shown)]
    shown = list({(edit.old, edit.new): edit for edit in shown}.values())
    return Redesign(name, note, parts, shown, list(pages))


def _is_news(edit: Edit, is_everywhere: bool) -> bool:
    """Whether an edit that pages share needs an entry of its own."""
    old, new = edit.old, edit.new
    if old and new and is_field(edit):
        return new.slot in INDEXING_FIELDS or has_other_figure([old.text], [new.text])
    if old and new:
        has_figure = has_other_figure([old.text], [new.text]) and bool(find_alike([old], [new]))
        return has_figure or not is_everywhere
    text = "".join(block.text for block in (old, new) if block)
    is_label = len(text.split()) <= _MOST_WORDS_IN_A_LABEL and not any(map(str.isdigit, text))
    return not (is_everywhere or is_label)


def redesign_changes(
    redesign: Redesign, captures: Captures, titles: Mapping[str, str]
) -> list[Change]:
    """The redesign's own change, and then its parts."""
    after = [captures[key][1] for key in redesign.pages]
    parent = replace(
        changes.sitewide(captures[redesign.pages[0]][0], after, redesign.shown),
        id=_ID,
        title=f"{redesign.name} on {count(len(after), 'page')}",
        note=redesign.note,
    )
    parts = (
        changes.changed(*captures[key], own, titles[key]) for key, own in redesign.parts.items()
    )
    return [parent, *(replace(part, part_of=_ID) for part in parts)]


def fold_moves(found: MutableSequence[Change], is_known: Callable[[str], bool]) -> None:
    """Makes parts of the moves, if many pages each went to a new address of their own.

    A page that now leads to a known page, or to the same one as others, is gone. That is news.
    """
    moved = {place: change for place, change in enumerate(found) if change.to}
    arrivals = Counter(page_key(change.to) for change in moved.values() if change.to)
    moves = {
        change.url: change.to
        for change in moved.values()
        if change.to and not change.note
        if arrivals[key := page_key(change.to)] == 1 and not is_known(key)
    }
    if len(moves) < MIN_PAGES:
        return
    for place, change in moved.items():
        if change.url in moves:
            found[place] = replace(change, part_of=_ID)
    if parent := next((change for change in found if change.id == _ID), None):
        found.remove(parent)
        parent = replace(parent, title=f"{parent.title}, and {len(moves):,} moved")
    else:
        pages = sorted(moves.values(), key=lambda url: (len(url), url))
        parent = Change(
            id=_ID,
            kind=ChangeKind.SITEWIDE,
            url=pages[0],
            title=f"{count(len(moves), 'page')} moved",
            pages=pages,
            note="Each old address redirects to a new one.",
        )
    found.append(parent)
