"""A block as the masks see it, and what they leave of it."""

import re
from dataclasses import dataclass
from functools import cached_property

from watcher.content.patterns import caseless, deferred
from watcher.noise.phrases import word_count
from watcher.records import Block

GAP = "\ufdd3"
"""Stands where a span was taken out."""

LONGEST_LABEL = 40

_GAP_AND_TRIM = deferred(rf"(?:[|·•,;:(\[-] ?)?{GAP}(?: ?[|·•,;:.)\]{GAP}])*")
_SPACE_IN_FIGURES = deferred(r" (?<=\d )(?=\d)")
_CHECKSUM_LABEL = caseless(
    r"\bsha|md5|blake|checksum|prüfsumme|somme de contrôle|digest|\bhash|fingerprint|signature"
    r"|\bkeys?\b|pgp|gpg|\bssh|commit|address|wallet|integrity|download|verify|校验"
    r"|\.(?:zip|[tgx]+z|bz2|iso|exe|msi|dmg|deb|rpm|whl|jar|apk|img|bin)\b"
)


@dataclass(frozen=True)
class Surroundings:
    block: Block
    label: str = ""
    """The text of the block before it."""
    heading: str | None = None
    """The heading of its section, if that is known."""

    @cached_property
    def has_checksum_label(self) -> bool:
        """Whether the words nearby show a long code to be a checksum, a key or an address."""
        nearby = (self.block.text, self.label, self.heading or "", *self.block.header)
        return _CHECKSUM_LABEL.search(" ".join(nearby)) is not None


@dataclass(frozen=True, slots=True)
class Masked:
    text: str
    addresses: tuple[str, ...]
    taken: tuple[tuple[str, str], ...]
    """Each rule that applied, with the text that it took."""
    struck: str = ""
    owner: str = ""
    every_word_counts: bool = False
    """Whether the words that are left are content, however few: they are no mask's label."""

    @property
    def words(self) -> str:
        """The text without its gaps and spaces."""
        text = _GAP_AND_TRIM.sub(" ", self.text) if GAP in self.text else self.text
        return without_spaces(text)

    @property
    def key(self) -> str:
        """Equal for blocks whose text and links differ in noise alone."""
        return "\n".join((self.words, *self.addresses, self.struck, self.owner)).rstrip("\n")

    @property
    def is_empty_after_masking(self) -> bool:
        """Whether a mask left so little that its coming or going is not news."""
        has_gap = self.taken and GAP in self.text  # A page may hold that character itself.
        if not has_gap or self.addresses or re.search(r"\d", self.text):
            return False
        words = word_count(" ".join(re.findall(r"\w+", self.text)))
        return words < (1 if self.every_word_counts else 3)


def without_spaces(text: str) -> str:
    """Keeps only the spaces between digits."""
    parts = _SPACE_IN_FIGURES.split(" ".join(text.split()))
    return " ".join([part.replace(" ", "") for part in parts])
