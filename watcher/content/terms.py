"""What counts as a word in search. The index, the scan and the highlights all ask here.

The index holds these terms, so a change to them needs a migration that empties it.
"""

from functools import lru_cache
from unicodedata import category, decimal, normalize

from watcher.content.patterns import deferred

# Punctuation that carries meaning becomes one of these terms. Folding leaves none of them in
# a text, so they cannot be mistaken for the page's own.
POINT, PLUS, SHARP, PAUSE = MARKS = ("·", "±", "§", "¦")

# Each pattern starts with its literal, which lets the regular expression skip ahead to it.
_MEANINGFUL = (
    (deferred(r"\.(?<=[0-9]\.)(?=[0-9])"), POINT),
    (deferred(r"\+(?<=[a-z0-9]\+)\+"), PLUS * 2),
    (deferred(r"\+(?<=[a-z0-9]\+)(?![a-z0-9])"), PLUS),
    (deferred(r"#(?<=[a-z]#)(?![a-z0-9])"), SHARP),
)
_NOT_ASCII = deferred(r"[^\x00-\x7f][^\x00-\x7f]*")
_HALF_WIDTH_KANA = deferred("[\uff66-\uff9f]+")
_ACCENTS = deferred(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\u093c"
    "\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
# Scripts that put no spaces between words (or, in Korean, before particles).
_UNSPACED = deferred(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u31ff\u3400-\u9fff"
    "\uac00-\ud7a3\uf900-\ufaff\U00020000-\U0003ffff]"
)
_SPELLINGS = {
    **dict(zip("øłđðħ\u0131", "olddhi", strict=True)),
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "й": "й",
    # Hebrew's final letters, letters that Arabic and Persian spell two ways, and Hindi's nasal.
    **dict(zip("ךםןףץ", "כמנפצ", strict=True)),
    **dict(zip("ةىیکٱ\u0901", "هييكا\u0902", strict=True)),
    "\u02bc": "'",
    "\u200b": " ",
    **dict.fromkeys("、。\uff0c\uff01\uff1f\uff1b", PAUSE),
}
_SEPARATORS_TO_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)
)


def composed(text: str) -> str:
    """The text with each accent joined to its letter, so that it folds a character at a time."""
    if text.isascii():
        return text
    return normalize("NFC", _HALF_WIDTH_KANA.sub(lambda run: normalize("NFKC", run[0]), text))


@lru_cache(maxsize=20_000)
def fold_character(character: str) -> str:
    """No case and no accent. A character of an unspaced script is a word of its own."""
    if character.isascii():
        return character.lower()
    if (spelling := _SPELLINGS.get(character.lower())) is not None:
        return spelling
    kind = category(character)
    if kind == "Cf":
        return ""
    if kind == "Nd":
        return str(decimal(character))
    if kind[0] not in "LMN":
        narrow = normalize("NFKC", character)
        return narrow if len(narrow) == 1 and narrow.isascii() else " "
    bare = normalize("NFC", _ACCENTS.sub("", normalize("NFKD", character).casefold()))
    letters = "".join(
        _SPELLINGS.get(each, each) if category(each)[0] in "LMN" else " " for each in bare
    )
    return _UNSPACED.sub(r" \g<0> ", letters)


def fold(text: str) -> str:
    """Composed text as it is compared. Each character takes the room of its `fold_character`."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: "".join(map(fold_character, run[0])), text)
    text = text.encode().lower().decode()
    for pattern, mark in _MEANINGFUL:
        text = pattern.sub(mark, text)
    return text


def spaced_terms(text: str) -> str:
    """The terms of composed text, with one space or more between them."""
    folded = fold(text)
    for mark in MARKS:
        folded = folded.replace(mark, f" {mark} ")
    return folded.encode().translate(_SEPARATORS_TO_SPACES).decode()
