"""Edits in a menu, header, footer or sidebar that are news, though the rest of it is not."""

import re
from collections.abc import Callable, Iterable, Sequence

from watcher.content.patterns import caseless
from watcher.domains import share_a_domain
from watcher.noise.dates import has_date
from watcher.noise.phrases import PRICE, word_count
from watcher.records import Block
from watcher.urls import host_of

MaskedText = Callable[[Block], str]

_FRAME = ("navigation", "header", "sidebar", "footer")

_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_YEAR = re.compile(r"(?:19|20)\d\d")
_LONG_NUMBER = re.compile(r"(?<![\w.,:/#=-])\+?\(?\d(?:[ ()/.-]{0,2}\d){5,}(?![\w:/=]|[.,-]\w)")
_NO_CONTACT = re.compile(
    r"\d+|\d{1,3}(?:[ .]\d{3})+|(?:(?:19|20)\d\d\W*)+(?:\d\d)?|\d+\.\d+|\d{1,3}(?:\.\d+){2,}"
)
_ACCOUNT = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b")
_MAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_AFTER_LABEL = re.compile(r"[^\W\d] ?[:：] ?\D{0,4}$")
_COUNTED = caseless(
    r"\b(?:posts?|articles?|topics|threads|messages?|words|users?|members?|subscribers|stars?"
    r"|items?|cart|basket|page|beiträge|artikel|themen|wörter|mitglieder|benutzer|warenkorb|seite"
    r"|sujets|membres|panier|entradas|usuarios|carrito)\b|文章|字数|记事|記事|用户|会员|°"
)


def find_chrome_news(
    before: Sequence[Block],
    after: Sequence[Block],
    gaps: Iterable[tuple[list[int], list[int]]],
    masked: MaskedText,
) -> tuple[set[int], set[int]]:
    """Of the blocks that differ, the indices on each side of those in the frame that are news."""
    olds, news, pairs = set[int](), set[int](), list[tuple[int, int]]()
    for gap_olds, gap_news in gaps:
        went = {_outline(before[i]): i for i in gap_olds if before[i].chrome in _FRAME}
        came = {_outline(after[j]): j for j in gap_news if after[j].chrome in _FRAME}
        pairs += [(went[each], came[each]) for each in went.keys() & came.keys()]
        olds.update(i for i in gap_olds if before[i].chrome in _FRAME)
        news.update(j for j in gap_news if after[j].chrome in _FRAME)
    told = [
        (i, j)
        for i, j in pairs
        if _is_edited_figure(before[i], after[j], masked, _entries_beside(after, j))
    ]
    moved = {
        pair: links for pair in pairs if (links := _redirected(before[pair[0]], after[pair[1]]))
    }
    # When many links lead elsewhere, it is the site that has moved.
    if len({link for links in moved.values() for link in links}) == 1:
        told += moved
    return (
        _with_lost_contact(before, olds, after, masked).union(i for i, _ in told),
        _with_lost_contact(after, news, before, masked).union(j for _, j in told),
    )


def is_news_in_a_menu(old: Block | None, new: Block | None) -> bool:
    """For an edit in a menu that only the rest of the site shows to be one."""
    if not (old and new and _outline(old) == _outline(new)):
        return False
    return bool(_redirected(old, new)) or _is_edited_figure(old, new, lambda b: b.text, ())


def _outline(block: Block) -> str:
    return _FIGURE.sub("0", block.text)


def _entries_beside(blocks: Sequence[Block], index: int) -> list[Block]:
    near = (*blocks[max(index - 2, 0) : index], *blocks[index + 1 : index + 3])
    return [block for block in near if block.chrome == blocks[index].chrome]


def _with_lost_contact(
    blocks: Sequence[Block], indices: set[int], others: Sequence[Block], masked: MaskedText
) -> set[int]:
    """Those that have a contact which is nowhere among `others`."""
    found = {index: own for index in indices if (own := _contacts(blocks[index], masked))}
    kept = {each for block in others for each in _contacts(block, masked)} if found else set()
    return {index for index, own in found.items() if own - kept}


def _contacts(block: Block, masked: MaskedText) -> set[str]:
    """Its telephone numbers, accounts and mail addresses, each in one spelling."""
    found = [link[4:] for link in block.links if link.startswith("tel:")]
    if _LONG_NUMBER.search(block.text) or _ACCOUNT.search(block.text):
        text = masked(block)
        found += _ACCOUNT.findall(text)
        numbers = _LONG_NUMBER.findall(_ACCOUNT.sub("", text))
        found += [x for x in numbers if not _NO_CONTACT.fullmatch(x) and not has_date(x)]
    # Without its country code, a number still ends in the same digits.
    spelt = {x.replace(" ", "") if x[:1].isalpha() else re.sub(r"\D", "", x)[-8:] for x in found}
    return spelt.union(_MAIL.findall(block.text.lower()) if "@" in block.text else ()) - {""}


def _is_edited_figure(old: Block, new: Block, masked: MaskedText, others: Iterable[Block]) -> bool:
    """Whether a figure with a label was edited in place. `others` are the entries next to it."""
    was, now = masked(old), masked(new)
    pairs = zip(_FIGURE.finditer(was), _FIGURE.finditer(now), strict=False)
    edited = [(a[0], b) for a, b in pairs if a[0] != b[0]]
    if len(edited) != 1 or not re.search(r"[^\W\d]{2}", now):
        return False
    before, figure = edited[0]
    if len(before) > 6 and before.isdigit() and figure[0].isdigit():
        # A counter, a build number and a time all creep up. A telephone number jumps.
        return not int(before) < int(figure[0]) < 1.1 * int(before)
    if new.chrome == "footer" or _YEAR.fullmatch(figure[0]) or has_date(now):
        return False
    lead, tail = now[: figure.start()], now[figure.end() :]
    if _COUNTED.search(f"{lead[-20:]} {tail[:30]}"):
        return False
    if _AFTER_LABEL.search(lead) or PRICE.search(lead[-2:] + figure[0] + tail[:4]):
        return not tail.startswith(":")
    # A menu in which several entries have a figure counts what each of them leads to.
    stands_apart = not lead or lead.endswith("(") or f">{figure[0]}<" in new.markup
    is_alone = not any(_FIGURE.search(each.text) for each in others)
    return stands_apart and is_alone and len(new.links) < 2 and word_count(lead + tail) > 1


def _redirected(old: Block, new: Block) -> list[str]:
    """The links that keep their words, and now lead to another domain than before or the site's."""
    if not old.text or old.text != new.text or len(old.links) != len(new.links) or new.images:
        return []
    return [
        now
        for was, now in zip(old.links, new.links, strict=True)
        if was[:4] == now[:4] == "http"
        and not any(share_a_domain(host_of(each), host_of(now)) for each in (was, new.base))
    ]
