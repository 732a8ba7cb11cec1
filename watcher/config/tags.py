"""Tags, which group watches. A tag is kept as it was typed, and compared by its key."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from watcher.errors import UsageError

MAX_TAG_LENGTH = 64
MAX_TAGS = 100


@lru_cache(maxsize=4096)
def tag_key(tag: str) -> str:
    """What every spelling of a tag has in common.

    >>> tag_key(" Cloud  Vendors") == tag_key("cloudvendors")
    True
    """
    letters = unicodedata.normalize("NFKC", tag).casefold()
    return "".join(c for c in letters if not c.isspace() and unicodedata.category(c) != "Cf")


def parse_tags(entries: Iterable[str]) -> list[str]:
    """Each tag once, in its first spelling. Commas, semicolons and line breaks separate tags.

    >>> parse_tags(["Legal,  cloud  vendors", "legal"])
    ['Legal', 'cloud vendors']
    """
    tags: dict[str, str] = {}
    for entry in [entries] if isinstance(entries, str) else entries:
        for part in re.split(r"[,;\r\n]", entry):
            tag = " ".join(part.split())
            if len(tag) > MAX_TAG_LENGTH:
                raise UsageError(
                    f"The tag that starts {tag[:20]!r} has over {MAX_TAG_LENGTH} characters; "
                    "shorten it, or put commas between tags."
                )
            if any(unicodedata.category(letter) in ("Cc", "Cs") for letter in tag):
                raise UsageError(f"The tag {tag!r} holds a control character; take it out.")
            if key := tag_key(tag):
                tags.setdefault(key, tag)
            if len(tags) > MAX_TAGS:
                raise UsageError(f"There are over {MAX_TAGS} tags; give fewer.")
    return list(tags.values())


def has_any(own: Iterable[str], wanted: Iterable[str]) -> bool:
    return not set(map(tag_key, own)).isdisjoint(map(tag_key, wanted))
