"""A few words for the difference between two lines of text."""

import unicodedata
from dataclasses import dataclass
from itertools import accumulate

import regex

from watcher.noise.dates import find_dates
from watcher.report.lines import letters
from watcher.report.safety import shortened
from watcher.report.words import UNSPACED, word_diff

_SHORT = 24  # a text this short is given whole
_UNIT = 6  # and this much after an edit is said on both sides, as in "10 Jan → 5 Jan"
_NEAR = 12  # edits with no more than this between them are one
_BEFORE, _AFTER = 32, 16  # the most context
_MOST_PLACES = 20
_SENTENCE_END = regex.compile(r"[.!?](?= \P{Ll})|[。！？।؟;|]")
_JOINED_BEFORE = regex.compile(r"[\dA-Za-z\p{Sc}./-]{0,20}$")
_JOINED_AFTER = regex.compile(r"^(?:[./:-]?[\dA-Za-z%]){0,20}")
_WORDS = regex.compile(rf"[^\s{UNSPACED}]+|\X")


@dataclass(frozen=True)
class Phrase:
    """`weight` is near 1 for new words or numbers, and near 0 for punctuation."""

    text: str
    weight: float
    label: str = ""
    others: int = 0
    """How many other edits the same line has."""


def arrow(old: str, new: str, lead: str = "") -> str:
    """`lead` is the text before. After Arabic or Hebrew letters, the new value is on the left."""
    directions = map(unicodedata.bidirectional, reversed(lead + old))
    last = next((each for each in directions if each in ("L", "R", "AL")), "L")
    return f"{old} {'→' if last == 'L' else '←'} {new}"


def weight(old: str, new: str) -> float:
    old, new = letters(old), letters(new)
    if old == new:
        return 0.05
    figures = [regex.findall(r"\d", side) for side in (old, new)]
    has_new_number = all(figures) and figures[0] != figures[1]
    amount = max(len(new), len(old) * 0.7)
    return min(1.0, 0.3 + 0.5 * has_new_number + amount / 80) * (1 if new else 0.7)


def edit_phrase(before: str, after: str, label: str, room: int) -> Phrase:
    """The most important edit, with the words around it, in about `room` characters.

    >>> edit_phrase("Hi. The fee is due on 10 May.", "Hi. The fee is due on 5 May.", "", 80).text
    'The fee is due on 10 → 5 May'
    """
    places = _places(before, after)[:_MOST_PLACES]
    if not places:
        return Phrase("", 0)
    lead, old, new, tail = place = max(places, key=_weight_in_place)
    found = _weight_in_place(place)
    # "Available → Not available" is clearer than 'added “Not”'.
    is_short = before and after and max(len(before), len(after)) <= _SHORT
    if is_short and (not (old.strip() and new.strip()) or (not lead and len(tail) <= _UNIT)):
        return Phrase(arrow(before, after, label), found, label)
    others = len(places) - 1
    if not (old.strip() and new.strip()):
        words = shortened((new + old).strip(" ,;.、，") or (new + old).strip(), room - 12)
        text = f"{'added' if new.strip() else 'removed'} “{words}”"
        if (spare := room - len(text) - len(words) - 6) >= _NEAR and (lead or tail):
            around = _last(lead, min(spare // 2, _AFTER)) + (new or old)
            around += _first(tail, min(spare // 2, _AFTER))
            text += f" in “{around.strip()}”" * (letters(around) != letters(words))
        return Phrase(text, found, label, others)
    if min(len(old), len(new)) > room // 2:
        return Phrase(
            f"now “{shortened(_last(lead, _AFTER) + new.strip(), room - 6)}”", found, label, others
        )
    share = max(room - 3 - _NEAR * bool(lead), 2 * _NEAR)
    old = shortened(old.strip(), max(share // 3, share - len(new)))
    new = shortened(new.strip(), share - len(old))
    spare = room - len(old) - len(new) - 3
    lead = _last(lead, min(spare, _BEFORE))
    tail = "" if new.endswith("…") else _rest(tail, spare - len(lead))
    return Phrase(f"{lead}{arrow(old, new, label + lead)}{tail}", found, label, others)


def _weight_in_place(place: tuple[str, str, str, str]) -> float:
    """A new date beside another edit mostly says when that edit was made."""
    lead, old, new, tail = place
    start, end = len(lead), len(lead + new)
    dates = find_dates(lead + new + tail) if len(new) < 2 * _SHORT else []
    return weight(old, new) * (0.55 if any(a < end and start < b for a, b in dates) else 1)


def _places(before: str, after: str) -> list[tuple[str, str, str, str]]:
    """Each edit as (the text before it, old, new, the text after it)."""
    runs = word_diff(before, after)
    spans: list[list[int]] = []
    old_at = new_at = 0
    for run in runs:
        old_end = old_at + len(run.text) * (run.kind != "added")
        new_end = new_at + len(run.text) * (run.kind != "removed")
        if run.kind != "same":
            between = after[spans[-1][3] : new_at] if spans else ""
            if spans and len(between) <= _NEAR and not _SENTENCE_END.search(between):
                spans[-1][1], spans[-1][3] = old_end, new_end
            else:
                spans.append([old_at, old_end, new_at, new_end])
        old_at, new_at = old_end, new_end
    places = []
    for old_start, old_end, new_start, new_end in spans:
        lead, tail = after[max(0, new_start - 99) : new_start], after[new_end : new_end + 99]
        old, new = before[old_start:old_end], after[new_start:new_end]
        # "8.11.2", "2027-05-03" and "€40" are read whole.
        if old.strip() and new.strip():
            head, end = _JOINED_BEFORE.findall(lead)[0], _JOINED_AFTER.findall(tail)[0]
            end += ")" * (old.count("(") > old.count(")") and tail.startswith(f"{end})"))
            lead, tail = lead.removesuffix(head), tail.removeprefix(end)
            old, new = head + old + end, head + new + end
        places.append((lead, old, new, tail))
    return places


def _last(text: str, room: int) -> str:
    """The last words of the last sentence."""
    words = _WORDS.findall(_SENTENCE_END.split(text)[-1])
    return "".join(reversed(_fitting(words[::-1], room))).lstrip(" ,.)")


def _first(text: str, room: int) -> str:
    """The first words of the first sentence."""
    return "".join(_fitting(_WORDS.findall(_SENTENCE_END.split(text)[0]), room)).rstrip(" ,.:(")


def _rest(text: str, room: int) -> str:
    """The rest of the sentence if it is short. A cut is marked: "on 3" is not "on 3 March"."""
    whole = _first(text, len(text))
    if len(whole) <= min(room, 2 * _AFTER):
        return whole
    words = _first(text, min(room - 1, _AFTER))
    return words and f"{words}…"


def _fitting(words: list[str], room: int) -> list[str]:
    return words[: sum(size <= room for size in accumulate(map(len, words)))]
