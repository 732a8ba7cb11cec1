"""Count how often a proposed selector finds the same place in a later capture of its page.

    python scripts/measure_picker.py FOLDER [--misses]

Each folder in FOLDER holds before.html.gz and after.html.gz. The same place is known without any
selector: its text is on both pages exactly once, or it alone was edited between unchanged texts.
"""

import gzip
import random
import re
import sys
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path

from watcher.content.formats import decode
from watcher.content.picking.elements import Elements, ancestors, children
from watcher.content.picking.proposing import Proposer
from watcher.content.selectors.xpath import lxml_copy, xpath_matches
from watcher.records import Source

VALUES_PER_PAGE = 8


def read(path):
    page = Elements(decode(Source(gzip.decompress(path.read_bytes()), "", "text/html"))[0])
    nodes = [x for x in page.tree.css("body *") if page.span(x) and not children(x)]
    return page, nodes, [" ".join(node.text().split()) for node in nodes]


def same_places(old, new):
    """By kind, pairs of positions. A value is a short text with a figure in it."""
    counts, later = Counter(old) + Counter(new), {text: j for j, text in enumerate(new)}
    kept = [(i, later[x]) for i, x in enumerate(old) if x in later and counts[x] == 2]
    edited = [
        (i, j)
        for tag, i, i_end, j, j_end in SequenceMatcher(None, old, new, False).get_opcodes()
        if tag == "replace" and i_end - i == j_end - j == 1 and old[i] not in later
    ]
    for kind, pairs in (("kept", kept), ("edited", edited)):
        yield kind, [(i, j) for i, j in pairs if len(old[i]) <= 60 and re.search(r"\d", old[i])]


def path_from_root(node):
    """What a browser's "Copy selector" gives: positions from the nearest id."""
    steps = []
    for each in ancestors(node):
        if re.fullmatch(r"[A-Za-z][\w-]*", each.id or ""):
            return " > ".join([f"#{each.id}", *steps])
        place = [x.mem_id for x in children(each.parent)].index(each.mem_id) + 1
        steps.insert(0, "html" if each.tag == "html" else f":nth-child({place})")
    return " > ".join(steps)


def main(folder):
    totals = {}
    for pair in sorted(path.parent for path in folder.glob("*/before.html.gz")):
        before, old_nodes, old = read(pair / "before.html.gz")
        after, new_nodes, new = read(pair / "after.html.gz")
        proposer, (top, originals) = Proposer(before), lxml_copy(after.tree.root)
        for kind, places in same_places(old, new):
            places = [(i, j) for i, j in places if before.is_main(old_nodes[i])]
            random.Random(pair.name).shuffle(places)
            for i, j in places[:VALUES_PER_PAGE]:
                proposed, by_position = proposer.propose(old_nodes[i])
                for way, selector in (
                    ("watcher", proposed),
                    (f"watcher, by {'position' if by_position else 'name or label'}", proposed),
                    ("copied path", path_from_root(old_nodes[i])),
                ):
                    if selector.startswith("//"):
                        found = [originals[x] for x in xpath_matches(top, selector, {})]
                    else:
                        found = after.tree.css(selector)
                    ids, wanted = [x.mem_id for x in found], new_nodes[j].mem_id
                    result = "nothing" if not ids else "more" if wanted in ids else "other"
                    result = "same" if ids == [wanted] else result
                    totals.setdefault((kind, way), Counter())[result] += 1
                    if "--misses" in sys.argv and way == "watcher" and result != "same":
                        print(pair.name, kind, result, repr(old[i]), selector)
    for (kind, way), counts in sorted(totals.items()):
        share = counts["same"] / counts.total()
        print(f"{kind:7}{way:26}{share:6.1%} of {counts.total():4}  {dict(counts.most_common())}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
