import random

from watcher.report.lines import markdown_lines, parsed_lines

PARTS = [*"\\`*_[]<>&|!#-=+~:.()1 \t\n\xa0\u2028é学²", "\n\n", "&amp;", "http://a.b", "  "]


def test_plain_paragraphs_are_read_as_the_parser_reads_them():
    chance = random.Random(0)
    for _ in range(5000):
        text = "".join(chance.choices([*PARTS, *["word"] * 25], k=chance.randrange(7)))
        assert markdown_lines(text) == parsed_lines(text), text
