"""Made-up pages. The same seed gives the same words, so no site has to be kept on disk."""

import random
from itertools import accumulate, product

_SYLLABLES = [first + second for first in "bdfgklmnprstv" for second in "aeiou"]
_WORDS = random.Random(0).sample(
    ["".join(parts) for parts in product(_SYLLABLES, repeat=3)], 20_000
)
# As in real text, a few words are common and most are rare.
_WEIGHTS = list(accumulate(1 / rank for rank in range(10, len(_WORDS) + 10)))


def words(count: int, *seed: object) -> str:
    chosen = random.Random(repr(seed)).choices(_WORDS, cum_weights=_WEIGHTS, k=count)
    return " ".join(chosen).capitalize()


def paragraph(*seed: object) -> str:
    return f"<p>{words(20, 'opening', *seed)}. {words(25, 'close', *seed)}.</p>"


def page(title: str, body: str) -> bytes:
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>{title}</title></head>'
        f'<body><nav><a href="/">Home</a></nav><main><h1>{title}</h1>{body}</main>'
        "<footer>Example University</footer></body></html>"
    ).encode()


def links(paths: list[str]) -> str:
    items = "".join(f'<li><a href="{path}">{words(3, path)}</a></li>' for path in paths)
    return f"<ul>{items}</ul>"


def article(name: str, edition: int) -> str:
    """Three sections, one paragraph of which is the edition's own."""
    sections = "".join(
        f"<h2>{words(2, name, part)}</h2>{paragraph(name, part, 0)}{paragraph(name, part, 1)}"
        for part in range(3)
    )
    return sections + paragraph(name, "edition", edition)


def text(size: int, edition: int) -> str:
    """Paragraphs of about `size` bytes in all."""
    return "".join(
        f"<p>{words(40, 'text', number)}. {words(5, 'text', number, revision)}.</p>"
        for number, revision in _revised(size // len(paragraph()), edition)
    )


def _revised(count: int, edition: int) -> list[tuple[int, int]]:
    """Items and their revisions. Of each hundred, an edition edits one, drops one and adds one."""
    if edition == 0:
        return [(item, 0) for item in range(count)]
    items = []
    for item in range(count):
        if item % 100 != 40:
            items.append((item, edition if item % 100 == 10 else 0))
        if item % 100 == 70:
            items.append((count + item, edition))
    return items
