"""Words that have just come or gone, for `contains`, `lacks` and `back_in_stock`."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from watcher.content.denials import is_denied
from watcher.content.phrases import Language, phrase_of
from watcher.content.stock import IN_STOCK_PHRASES, SOLD_OUT_PHRASES, availability_of
from watcher.content.terms import composed, fold
from watcher.records import IN_STOCK, Change, ChangeKind
from watcher.report.sentences import markdown_sentences


def times_said(word: str, text: str, *, denied: bool = False) -> int:
    """How often the text has the word with no "not" before it or, with `denied`, with one."""
    folded = fold(composed(text))
    if (phrase := phrase_of(word)) is None:
        return 0 if denied else text.count(word)
    starts = (each.start() for each in phrase.pattern(Language.ENGLISH).finditer(folded))
    return sum(is_denied(folded, at) == denied for at in starts)


def stock_counts(text: str) -> tuple[int, int]:
    """How often the text says that something is in stock, and how often that it is not."""
    lines = [(x, availability_of(x)) for x in text.splitlines()]
    states = [state in IN_STOCK for _, state in lines if state]
    rest = "\n".join(line for line, state in lines if not state)
    has = sum(times_said(word, rest) for word in IN_STOCK_PHRASES)
    lacks = sum(times_said(word, rest) for word in SOLD_OUT_PHRASES)
    lacks += sum(times_said(word, rest, denied=True) for word in (*IN_STOCK_PHRASES, "available"))
    return has + states.count(True), lacks + states.count(False)


class Words:
    """What a page or a target says now, and what `change` has edited in it."""

    def __init__(self, text: Callable[[], str], change: Change | None = None) -> None:
        self._read, self._change = text, change

    @cached_property
    def text(self) -> str:
        return self._read()

    def came(self, word: str) -> str | None:
        """The text that it came in."""
        return next((new for old, new in self._edits if _gain(word, old, new) > 0), None)

    def went(self, word: str) -> str | None:
        """The text that it stood in."""
        return next((old for old, new in self._edits if _gain(word, old, new) < 0), None)

    def is_in_stock(self) -> bool:
        has, lacks = self._stock
        return self.is_back_in_stock or (has > 0 and not lacks)

    @cached_property
    def _stock(self) -> tuple[int, int]:
        return stock_counts(self.text)

    @cached_property
    def is_back_in_stock(self) -> bool:
        """A product that was only added to a listing, or removed from it, does not count."""
        if self._change is None or self._change.kind is ChangeKind.ADDED:
            return False
        came, went = (
            "\n".join(item["text"] for item in self._change.items if item["kind"] == kind)
            for kind in ("added", "removed")
        )
        edits = self._edits
        if came or went:
            olds, news = ("\n".join(edit[side] for edit in edits) for side in (0, 1))
            edits = [(f"{olds}\n{came}", f"{news}\n{went}")]
        counts = ((*stock_counts(old), *stock_counts(new)) for old, new in edits)
        return any((lacked, has) > (lacks, had) for had, lacked, has, lacks in counts)

    @cached_property
    def _edits(self) -> Sequence[tuple[str, str]]:
        change = self._change
        if change is None:
            return ()
        if change.kind is ChangeKind.ADDED:
            return [("", self.text)]
        if change.event:
            return [(change.event["oldValue"] or "", change.event["newValue"] or "")]
        fields = [(each["before"], each["after"]) for each in change.fields.values()]
        return fields + [p for s in change.sections for p in _pairs(s["before"], s["after"])]


def _gain(word: str, old: str, new: str) -> int:
    return times_said(word, new) - times_said(word, old)


def _pairs(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Line by line where that can be done, as one product may gain a word that another loses."""
    olds, news = ([each.text for each in markdown_sentences(x)] for x in (before, after))
    if len(olds) == len(news):
        yield from zip(olds, news, strict=True)
    else:
        yield "\n".join(olds), "\n".join(news)
