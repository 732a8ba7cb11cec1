"""Titles for files and pages whose own say nothing, from the links that lead to them."""

import re
from collections import Counter
from collections.abc import Iterator

from watcher.content.items import find_items, link_texts
from watcher.diff.item_titles import LONGEST_TITLE
from watcher.file_types import is_document
from watcher.records import CELL_SEPARATOR, Block, Document, Format
from watcher.text import shortened
from watcher.urls import page_key
from watcher.verdicts.mentions import Words, without_dates, words

# In other words, such a link is known by being short, or by standing on the page more than once.
_ONLY_A_LINK = words("click here to download view open read more the file pdf kb mb")
_ENDS = " \t:;,|·•–—-()[]"


def is_file(document: Document) -> bool:
    return document.format in (Format.PDF, Format.OFFICE, Format.BINARY)


def page_title(document: Document, site: Words, linked_as: str = "") -> str:
    """`site` has the words of the start page's title."""
    own = [each for each in (document.title, document.h1) if not words(each) <= site]
    link = words(linked_as)
    if agreeing := [each for each in own if _agree(words(each) - site, link)]:
        return min(agreeing, key=lambda each: len(words(each) ^ link))
    # A title such as "Notice details" is on many pages, and the notice's words are below it.
    is_in_the_text = len(link) > 2 and any(link <= words(b.text) for b in _content(document))
    if linked_as and (is_in_the_text or not own):
        return linked_as
    return next(iter(own), document.title or document.h1)


def _content(document: Document) -> Iterator[Block]:
    return (block for block in document.blocks if not (block.chrome or block.links))


def may_be_untitled(file: Document, site: Words) -> bool:
    """A PDF with no title of its own goes by its first line, which is often a letterhead."""
    title = words(file.title)
    is_first_line = any(words(block.text) == title for block in file.blocks[:1])
    is_short = sum(map(str.isalpha, title)) < 2 or is_document(f"./{file.title}")
    return file.format is Format.BINARY or is_first_line or is_short or _agree(site, title)


def file_title(file: Document, site: Words, linked_as: str) -> str:
    is_named = file.format is not Format.BINARY and _agree(
        words(linked_as), words(file.title) - site
    )
    return linked_as if linked_as and may_be_untitled(file, site) and not is_named else file.title


def _agree(first: Words, second: Words) -> bool:
    return 2 * len(first & second) > len(first)


def link_title(document: Document, key: str) -> str:
    """The text of a page's link to `key`. If that is only "Download", its row's or its item's."""
    links = [
        (index, text, url)
        for index, block in enumerate(document.blocks)
        for text, url in zip(link_texts(block), block.links, strict=False)
    ]
    uses = Counter(text for text, _ in {(text, url) for _, text, url in links})
    own = [(i, text) for i, text, url in links if url[:4] == "http" and page_key(url) == key]
    titles = [text for _, text in own if uses[text] == 1 and _weight(text) > 2]
    for index, text in () if titles else own:
        around = (item.indices for item in find_items(document) if index in item.indices)
        blocks = [document.blocks[i] for i in max(around, key=len, default=[index])]
        label = text if uses[text] == 1 and _weight(text) > 1 else ""
        lines = (x for b in blocks for x in b.text.split(CELL_SEPARATOR))
        lines = (x.replace(text, "").strip(_ENDS) if x.count(text) == 1 else x for x in lines)
        heading = next((block.text for block in blocks if block.level), "")
        above = (b.text for b in document.blocks[max(index - 2, 0) : index][::-1] if b.level)
        beside = (*document.blocks[index - 1 : index], *document.blocks[index + 1 : index + 2])
        # A heading over a list of file names does not tell them apart.
        is_one_of_many = is_document(f"./{text}") and any(
            is_document(f"./{b.text}") for b in beside
        )
        above = (f"{each}: {text}" if is_one_of_many else each for each in above)
        found = (heading, max((label, *lines), key=_weight), *above)
        titles += [each for each in found if _weight(each)]
    return shortened(next(iter(titles), ""), LONGEST_TITLE)


def _weight(text: str) -> int:
    """How many words say what a thing is. A file's name, its size and a date do not."""
    said = words(re.sub(r"\S+\.\w{3,4}\b", "", without_dates(text))) - _ONLY_A_LINK
    return sum(not word[0].isdigit() for word in said)
