"""Edits in a menu, header, footer or sidebar that are news, though the rest of it is not."""

import re
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from urllib.parse import urlsplit

from watcher.content.html.inline import text_of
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
_LONG_NUMBER = re.compile(r"(?<![\w,/#=-])(?<!\d[.:])\+?\(?\d(?:[ ()/.-]{0,2}\d){5,}(?![\w:/=])")
_DIALLED = re.compile(
    r"[+(].*|0\d+(?:[ ./-]+\d{2,})+|(?!19|20)\d{3}(?:[ .-]\d{3})?[ .-]\d{4}|\d{3}(?:[.-]\d{3}){2}\d"
)
_CONTACT_LABEL = caseless(
    r"\b(?:t[eé]l|tlf|phone|fon|fax|call|mobil|whatsapp|h(?:ot|elp)line|account|acct|compte"
    r"|cuenta|conto|sort code|routing|bsb|blz|emergency|тел)|konto|電話|电话|口座|전화"
)
_SHORT_NUMBER = caseless(
    rf"(?:{_CONTACT_LABEL.pattern})\w*[.: ]+(?!19|20)(\d{{3,5}})\b(?![ ./-]*\d)"
)
_ACCOUNT = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b")
_MAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_AFTER_LABEL = re.compile(r"[^\W\d] ?[:：] ?\D{0,4}$")
_COUNTED = caseless(
    r"\b(?:posts?|articles?|topics|threads|messages?|words|users?|members?|subscribers|stars?"
    r"|online|cart|basket|bag|page|beiträge|artikel|themen|wörter|mitglieder|benutzer|warenkorb|seite"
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
        frame_olds = [i for i in gap_olds if before[i].chrome in _FRAME]
        frame_news = [j for j in gap_news if after[j].chrome in _FRAME]
        went = {_outline(before[i]): i for i in frame_olds}
        came = {_outline(after[j]): j for j in frame_news}
        pairs += [(went[each], came[each]) for each in went.keys() & came.keys()]
        olds.update(frame_olds)
        news.update(frame_news)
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
    """Those that have a contact which is nowhere in the frame of the other capture."""
    found = {index: own for index in indices if (own := _contacts(blocks[index], masked))}
    frame = (block for block in others if block.chrome) if found else ()
    kept = {each for block in frame for each in _contacts(block, masked)}
    # With and without its country code, a number ends in the same digits.
    return {
        index
        for index, own in found.items()
        if not all(any(x.endswith(y) or y.endswith(x) for y in kept) for x in own - kept)
    }


def _contacts(block: Block, masked: MaskedText) -> set[str]:
    """Its telephone numbers, accounts and mail addresses, each in one spelling."""
    numbers = [link[4:] for link in block.links if link.startswith("tel:")]
    numbers += _SHORT_NUMBER.findall(block.text)
    accounts = []
    if _LONG_NUMBER.search(block.text) or _ACCOUNT.search(block.text):
        text = masked(block)
        accounts = [each.replace(" ", "") for each in _ACCOUNT.findall(text)]
        numbers += map(itemgetter(0), filter(_is_contact, _LONG_NUMBER.finditer(text)))
    mail = _MAIL.findall(" ".join((block.text, *(x for x in block.links if x[:7] == "mailto:"))))
    digits = (re.sub(r"\D", "", number).lstrip("0") for number in numbers)
    return {*digits, *accounts, *map(str.lower, mail)} - {""}


def _is_contact(number: re.Match[str]) -> bool:
    """A number that could be a count, a version or a time needs a label."""
    if has_date(number[0]) and not number[0].startswith(("0", "+")):
        return False
    is_labelled = _CONTACT_LABEL.search(number.string[: number.start()][-30:])
    return bool(is_labelled or (_DIALLED.fullmatch(number[0]) and not has_date(number[0])))


def _is_edited_figure(old: Block, new: Block, masked: MaskedText, others: Iterable[Block]) -> bool:
    """Whether a figure with a label was edited in place. `others` are the entries next to it."""
    was, now = masked(old), masked(new)
    pairs = zip(_FIGURE.finditer(was), _FIGURE.finditer(now), strict=False)
    edited = [(a[0], b) for a, b in pairs if a[0] != b[0]]
    if len(edited) != 1 or not re.search(r"[^\W\d]{2}", now):
        return False
    figure = edited[0][1]
    if new.chrome == "footer" or _YEAR.fullmatch(figure[0]) or has_date(now):
        return False
    lead, tail = now[: figure.start()], now[figure.end() :]
    if tail.startswith("+") or _COUNTED.search(f"{lead[-20:]} {tail[:30]}"):
        return False
    has_unit = tail.lstrip().startswith("%") or PRICE.search(lead[-2:] + figure[0] + tail[:4])
    if has_unit or _AFTER_LABEL.search(lead):
        return not tail.startswith(":")
    # A figure straight after a name is part of that name, as in "Windows 11".
    is_in_a_name = re.search(r"[A-Z]\w* $|\w$", lead) and f">{figure[0]}<" not in new.markup
    # A menu in which several entries have a figure counts what each of them leads to.
    is_alone = not any(_FIGURE.search(each.text) for each in others)
    return not is_in_a_name and is_alone and len(new.links) < 2 and word_count(lead + tail) > 0


def _may_matter(link: str, block: Block) -> bool:
    """Not a logo's link to the home page, nor a footer's link to another site."""
    if share_a_domain(host_of(link), host_of(block.base)):
        return urlsplit(link).path != "/" or "#" in link
    return block.chrome != "footer"


def _redirected(old: Block, new: Block) -> list[str]:
    """The links that keep their words, and now lead to a domain that is new to them."""
    has_words = text_of(new.markup) or (new.text and new.chrome == "navigation")
    if old.text != new.text or len(old.links) != len(new.links) or not has_words:
        return []
    return [
        now.partition("?")[0]
        for was, now in zip(old.links, new.links, strict=True)
        if was[:4] == now[:4] == "http"
        and _may_matter(was, new)
        and not any(share_a_domain(host_of(each), host_of(now)) for each in (was, new.base))
    ]
