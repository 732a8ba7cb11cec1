import random

from tests.support.comparing import read
from watcher.verdicts.duplicates import near_duplicates, sketch


def sketched(texts):
    return {key: sketch(read(f"<p>{text}</p>").blocks) for key, text in texts.items()}


def test_copies_are_found_among_many_pages_in_any_order():
    chance = random.Random(1)
    words = [f"w{n}" for n in range(2000)]
    texts = {f"/{n}": " ".join(chance.choices(words, k=300)) for n in range(60)}
    texts["/copy"] = texts["/7"] + " printed copy"
    texts["/half"] = texts["/8"][:800] + texts["/9"][800:]
    sketches = sketched(texts)
    assert near_duplicates(sketches, sketches.get) == {"/copy": "/7"}
    assert near_duplicates(reversed(sketches), sketches.get) == {"/copy": "/7"}


def test_text_without_spaces_has_shingles_and_empty_pages_have_none():
    text = "".join(chr(0x4E00 + n) for n in range(200))
    sketches = sketched({"a": text, "b": text + "完", "c": "", "d": ""})
    assert near_duplicates(sketches, sketches.get) == {"b": "a"}
