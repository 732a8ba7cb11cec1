import random

from tests.support.comparing import read
from watcher import text
from watcher.content.terms import spaced_terms
from watcher.verdicts.duplicates import sketch

WORDS = ["C++", "c#", "1.5", "a+", "ΟΔΟΣ", "Ärger", "学费", "—", *(f"w{n}" for n in range(30))]


def test_a_text_in_pieces_has_the_sketch_and_the_terms_of_the_whole(monkeypatch):
    texts = [" ".join(random.Random(n).choices(WORDS, k=n)) for n in (0, 1, 2, 3, 4, 100, 2000)]
    pages = [read(f"<p>{each}</p>").blocks for each in texts]
    whole = list(map(sketch, pages))
    for length in (1, 7, 3000):
        monkeypatch.setattr(text, "PIECE_LENGTH", length)
        assert list(map(sketch, pages)) == whole
        for each in texts:
            assert "".join(map(spaced_terms, text.pieces(each))) == spaced_terms(each)
    assert len(list(text.pieces(texts[-1]))) > 2
