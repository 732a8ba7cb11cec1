from io import BytesIO

from PIL import Image, ImageDraw

from watcher.diff.screenshots import is_same_look, shifted_regions

LINES = [f"Line {number} of the page says {number**3}" for number in range(12)]


def drawn(lines, *, side=(), ink="black", ground="white"):
    picture = Image.new("RGB", (600, 40 + 30 * len(lines)), ground)
    pen = ImageDraw.Draw(picture)
    for left, step, texts in ((200, 30, lines), (10, 23, side)):
        for number, text in enumerate(texts):
            pen.text((left, 20 + step * number), text, ink, font_size=14)
    picture.save(file := BytesIO(), "PNG")
    return file.getvalue()


def marked_lines(boxes):
    assert all(box.left > 190 and box.bottom - box.top < 30 for box in boxes)
    return sorted({(box.top - 15) // 30 for box in boxes})


def test_what_only_moved_is_not_marked_even_beside_a_column_that_stayed():
    edited = ["Closed on Monday", *LINES[:8], "Line 8 of the page says 513", *LINES[9:]]
    for side in ((), [f"Menu {number}" for number in range(14)]):
        went, came = shifted_regions(drawn(LINES, side=side), drawn(edited, side=side))
        assert (marked_lines(went), marked_lines(came)) == ([8], [0, 9])


def test_a_plain_ground_that_changes_colour_is_marked():
    assert shifted_regions(drawn([]), drawn([])) == ([], [])
    assert shifted_regions(drawn([]), drawn([], ground="pink"))[1] == [(0, 0, 600, 40)]


def test_a_small_edit_or_another_colour_is_another_look():
    assert not is_same_look(drawn(["1.000"]), drawn(["1,000"]))
    assert not is_same_look(drawn(["Open"]), drawn(["Open"], ink="navy"))
    assert is_same_look(drawn(["Open"]), drawn(["Open"], ink="#020202"))
