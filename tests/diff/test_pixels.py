"""Pictures: how they are read, which are a page's own, and where two differ."""

import pytest
from PIL import Image, ImageDraw, ImageOps

from tests.support.comparing import read, rules
from tests.support.pictures import saved, timetable
from watcher.diff.pixels import changed_regions, where_changed
from watcher.errors import UnreadableError
from watcher.noise.reading import read_document
from watcher.records import Source

BEFORE = saved(timetable("08:13", 11))


def turned(picture):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(picture.rotate(90, expand=True), "JPEG", exif=exif)


@pytest.mark.parametrize(
    "save",
    [
        lambda picture: saved(picture, "JPEG", quality=40),
        lambda picture: saved(picture, "WEBP"),
        lambda picture: saved(picture, "AVIF", speed=10),
        lambda picture: saved(picture, "GIF"),
        lambda picture: saved(picture.resize((512, 336)), "JPEG"),
        turned,
    ],
)
def test_compression_is_no_change_and_hides_none(save):
    assert not changed_regions(BEFORE, save(timetable("08:13", 11)))
    [box] = changed_regions(BEFORE, save(timetable("06:13", 11)))
    assert box.right < 60 and box.bottom < 50
    green = save(timetable("08:13", 11, light="#006a00"))  # as bright as the red
    assert where_changed(BEFORE, green).startswith("at the bottom right")


def test_faint_edits_are_changes():
    pale = (ImageOps.colorize(timetable(x).convert("L"), "#999", "white") for x in ("08", "06"))
    assert changed_regions(*map(saved, pale))
    shaded = timetable("08:13", 11)
    ImageDraw.Draw(shaded).rectangle((60, 12, 110, 48), "#eee")
    assert changed_regions(BEFORE, saved(shaded))


def test_transparency_animation_and_size():
    def white_ink(first):
        picture = Image.new("RGBA", (640, 420), "white")
        picture.putalpha(ImageOps.invert(timetable(first).convert("L")))
        return saved(picture)

    def animation(last):
        return saved(timetable(), "GIF", save_all=True, append_images=[timetable(last)])

    assert changed_regions(white_ink("08:13"), white_ink("06:13"))
    assert changed_regions(animation("08:13"), animation("06:13"))
    assert where_changed(BEFORE, saved(timetable("08:13", 11).resize((64, 42)))) == "throughout"
    cut = saved(timetable("08:13", 11).crop((0, 0, 640, 370)))
    assert where_changed(cut, BEFORE) == "at the bottom (x 0–640, y 370–420)"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (BEFORE[:2000], "damaged"),
        (saved(timetable(), "JPEG")[:-3000], "damaged"),
        (b"", "damaged"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"><text>08:1', "damaged"),
        (saved(Image.new("1", (8000, 8000))), "over 50 million pixels"),
    ],
    ids=["png", "jpeg", "empty", "svg", "large"],
)
def test_a_picture_that_cannot_be_read_is_a_failure(body, reason):
    kind = "image/svg+xml" if body.startswith(b"<") else "image/png"
    with pytest.raises(UnreadableError, match=reason):
        read_document(Source(body, "https://example.edu/a", kind), rules())


def test_an_svg_is_its_words_and_shapes():
    def lines(inside):
        body = f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:e="urn:editor">{inside}</svg>'
        source = Source(body.encode(), "https://example.edu/a.svg", "image/svg+xml")
        return [block.text for block in read_document(source, rules()).blocks]

    words, shapes = lines('<rect id="a1" fill="red"/><text>08:15</text>')
    again = '<metadata>May</metadata><rect fill="red" e:zoom="2" id="b"/> <text>08:16</text>'
    assert words == "08:15" and lines(again) == ["08:16", shapes]
    assert lines('<rect id="a1" fill="green"/><text>08:15</text>')[1] != shapes


PROSE = "<p>The college teaches music, art and law to people of all ages.</p>" * 30


@pytest.mark.parametrize(
    ("html", "is_main"),
    [
        ("<h1>Menu</h1><img src=/a.png>", True),
        ("<h1>Menu</h1><p>This week:</p><a href=/menu.pdf><img src=/a.png width=600></a>", True),
        (f"<h1>Canteen</h1>{PROSE}<h2>Menu</h2><img src=/a.png><h2>Hours</h2><p>From 12", True),
        (f"<h1>Canteen</h1><img src=/a.png>{PROSE}", False),
        (f"<img src=/a.png><h1>Canteen</h1>{PROSE[:280]}", False),
        ("<h1>Menu</h1><img src=/a.png width=64 height=64>", False),
        ("<h1>Menu</h1><img src=/a.png width=1200 height=200>", False),
        ("<h1>News</h1><a href=/story><img src=/a.png></a>", False),
        ("<h1>Photos</h1>" + "".join(f"<p><img src=/{n}.png>" for n in "abcde"), False),
        ("<main><h1>Menu</h1><p>Soup</main><footer><img src=/a.png></footer>", False),
        ('<h1>Kettle</h1><img src=/a.png><meta property="og:price:amount" content="40">', False),
    ],
    ids=range(11),
)
def test_which_pictures_are_main_content(html, is_main):
    assert bool(read(html).embeds) is is_main
