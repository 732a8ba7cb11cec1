"""Near-duplicate pages, by the Jaccard similarity of their word shingles.

A page is sketched by its lowest shingle hashes, and compared only with pages that share one of
the very lowest, so the work grows in step with the site.
"""

import re
import struct
import zlib
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Protocol

from watcher.records import Capture, UrlState
from watcher.text import pieces
from watcher.verdicts.site import SiteVerdict

SIMILAR = 0.8
SKETCH_SIZE = 128
PROBES = 5
CANDIDATES_PER_PROBE = 8
TEMPLATE_SAMPLE = 200
MIN_PAGES_FOR_TEMPLATE = 10

_UNSPACED = re.compile(r"([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff])")


class _Words(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def chrome(self) -> str: ...


def sketch(blocks: Iterable[_Words]) -> bytes:
    hashes, lowest = list[int](), list[int]()
    for piece in pieces(" ".join([block.text for block in blocks if not block.chrome])):
        text = piece if piece.isascii() else _UNSPACED.sub(r" \1 ", piece)
        hashes = [*hashes[-2:], *map(zlib.crc32, text.lower().encode(errors="replace").split())]
        # The hash of a tuple of numbers, unlike that of text, is the same in every process.
        shingles = list(map(hash, zip(hashes, hashes[1:], hashes[2:], strict=False)))
        lowest = sorted({*lowest, *_lowest(shingles)})[:SKETCH_SIZE]
    lowest = lowest or ([hash(tuple(hashes))] if hashes else [])
    return struct.pack(f"<{len(lowest)}i", *(value >> 32 for value in lowest))


def _lowest(hashes: list[int]) -> list[int]:
    """Hashes are spread evenly, so a cut spares sorting nearly all of a long page's."""
    cut = -(2**63) + 2**64 * 2 * SKETCH_SIZE // (len(hashes) + 1)
    below = {value for value in hashes if value < cut}
    return sorted(below if len(below) >= SKETCH_SIZE else set(hashes))[:SKETCH_SIZE]


def _values(packed: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(packed) // 4}i", packed)


def near_duplicates(pages: Iterable[str], sketch_of: Callable[[str], bytes]) -> dict[str, str]:
    """For each page that nearly repeats another, the one with the shortest key."""
    keys = sorted(filter(sketch_of, pages), key=lambda key: (len(key), key))
    template = _template([sketch_of(key) for key in keys[:: len(keys) // TEMPLATE_SAMPLE + 1]])
    every = array("i", (value for key in keys for value in _own(sketch_of(key), template)[:PROBES]))
    shared = {first for first, second in pairwise(sorted(every)) if first == second}
    originals: dict[int, tuple[str, ...]] = {}
    found = {}
    for key in keys:
        values = _own(sketch_of(key), template)
        probes = [value for value in values[:PROBES] if value in shared]
        candidates = dict.fromkeys(c for value in probes for c in originals.get(value, ()))
        for candidate in candidates:
            if _similarity(values, _own(sketch_of(candidate), template)) >= SIMILAR:
                found[key] = candidate
                break
        else:
            for value in probes:
                originals[value] = (*originals.get(value, ()), key)[:CANDIDATES_PER_PROBE]
    return found


def _template(sample: list[bytes]) -> frozenset[int]:
    """What most pages share says nothing about any two of them."""
    if len(sample) < MIN_PAGES_FOR_TEMPLATE:
        return frozenset()
    counts = Counter(value for packed in set(sample) for value in _values(packed))
    return frozenset(value for value, count in counts.items() if count > 0.8 * len(sample))


def _own(packed: bytes, template: frozenset[int]) -> list[int]:
    values = _values(packed)
    return [value for value in values if value not in template] or list(values)


def _similarity(first: list[int], second: list[int]) -> float:
    shared = set(first).intersection(second)
    if len(shared) < SIMILAR / 2 * min(len(first), len(second)):
        return 0
    union = sorted({*first, *second})[:SKETCH_SIZE]
    return len(shared.intersection(union)) / len(union)


def renewed(site: SiteVerdict) -> Iterator[tuple[str, Capture]]:
    """The pages that need a new sketch."""
    known = site.crawl.pages
    for key, verdict in site.verdicts.items():
        before = known[key].state.content_hash if key in known else None
        if verdict.page.was_read and verdict.page.state.content_hash != before:
            yield key, site.crawl.results[key].read[0]


def mark_near_duplicates(
    site: SiteVerdict, new: Mapping[str, bytes], stored: Callable[[str], bytes]
) -> None:
    """Name each page's near-duplicate in its verdict, from the new sketches and the stored."""
    if not new and UrlState.GONE not in site.url_states.values():
        return
    verdicts = site.verdicts
    live = [key for key, each in verdicts.items() if each.page.live_reference and each.page.status]
    originals = near_duplicates(live, lambda key: new[key] if key in new else stored(key))
    for key in live:
        page = verdicts[key].page
        original = verdicts[originals[key]].page.url if key in originals else None
        if original != page.near_duplicate_of:
            verdicts[key] = replace(verdicts[key], page=replace(page, near_duplicate_of=original))
