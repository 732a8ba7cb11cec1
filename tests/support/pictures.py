"""Pictures to watch."""

from io import BytesIO

from PIL import Image, ImageDraw

from tests.support.site import Reply


def timetable(first="08:15", font_size=14, light="#d00000"):
    picture = Image.new("RGB", (640, 420), "white")
    draw = ImageDraw.Draw(picture)
    for row in range(10):
        draw.line((0, 40 * row + 10, 640, 40 * row + 10), "grey")
        for column in range(6):
            text = f"{8 + row:02}:{7 * column + row:02}" if row or column else first
            draw.text((20 + 100 * column, 22 + 40 * row), text, "black", font_size=font_size)
    draw.ellipse((610, 380, 624, 394), light)
    return picture


def saved(picture, kind="PNG", **options):
    file = BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def served(picture, kind="PNG", **options):
    return Reply(saved(picture, kind, **options), content_type=f"image/{kind.lower()}")
