import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.comparing import compare, held_by, read, rules, told
from tests.support.pdfs import pdf
from watcher.content.documents import limited
from watcher.diff.describe import opening
from watcher.errors import UnreadableError

TEXT = (
    "Tuition is payable at the start of each term, by transfer or at the office. Students who "
    "need longer to pay should write to the bursar. A well-known fund helps those in hardship."
)


def laid_out(width, lines_a_page, head="Registry circular"):
    lines = textwrap.wrap(TEXT, width)
    pages = [lines[n : n + lines_a_page] for n in range(0, len(lines), lines_a_page)]
    return [[head, *x, f"Bursary - Page {n} of {len(pages)}"] for n, x in enumerate(pages, 1)]


def test_a_replaced_pdf_shows_the_lines_that_changed():
    before, after = (pdf(["Fees", f"Hostel {x}", "Library 5"]) for x in (40, 45))
    assert told(compare(before, after)) == [("Hostel 40", "Hostel 45")]


def test_a_pdf_that_was_only_exported_again_is_quiet():
    before = pdf(*laid_out(80, 9), title="Fees")
    after = pdf(*laid_out(20, 4), title="Fees for the year", created="20280101")
    assert held_by(compare(before, after)) == {"rewrapped"}


def test_a_word_hyphenated_at_a_lines_end_is_the_same_word_beside_a_real_edit():
    before = pdf(["Write to the regis-", "trar today.", "Fees", "Hostel 40"])
    after = pdf(["Write to the registrar", "today.", "Fees", "Hostel 45"])
    assert told(compare(before, after)) == [("Hostel 40", "Hostel 45")]


def test_an_edited_running_head_is_told_once():
    before, after = (pdf(*laid_out(20, 4, f"Valid in {year}")) for year in (2027, 2028))
    assert told(compare(before, after)) == [("Valid in 2027", "Valid in 2028")]


def test_titles_and_openings_from_several_threads():
    lines = ["Exam fees", *textwrap.wrap(TEXT, 70)]
    files = [pdf(lines, title=x) for x in ("Circular 14", "Microsoft Word - a.docx", "")]
    with ThreadPoolExecutor(3) as pool:
        documents = list(pool.map(read, files))
    assert [each.title for each in documents] == ["Circular 14", "Exam fees", "Exam fees"]
    [section] = opening(documents[2], rules())
    assert (section["heading"], section["after"]) == ("Exam fees", TEXT)


@pytest.mark.parametrize("lines", [[], ["Scanned by the registry"]])
def test_a_replaced_scan_is_told_whatever_the_patterns(lines):
    before, after = (pdf(lines, scan=pixels) for pixels in (b"abcd", b"dcba"))
    [(_, now)] = told(compare(before, after, noise_patterns=(r"\w+",)))
    assert "compared by" in now and "bytes" in now


@pytest.mark.parametrize(
    ("size", "is_told"),
    [((595, 300), True), ((100, 100), False), ((595, 842), False)],
    ids=["figure", "logo", "background"],
)
def test_a_large_figure_beside_a_long_text_is_compared(size, is_told):
    lines = textwrap.wrap(TEXT * 4, 80)
    before, after = (pdf(lines, scan=pixels, size=size) for pixels in (b"abcd", b"dcba"))
    assert compare(before, after).changed is is_told


def test_a_figure_that_only_goes_to_a_page_of_its_own_is_quiet():
    lines, figure = textwrap.wrap(TEXT * 4, 80), {"scan": b"abcd", "size": (595, 300)}
    assert not compare(pdf(lines, **figure), pdf(lines, [], **figure)).changed


def test_an_encrypted_pdf_is_compared_by_its_bytes():
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    [block] = read(pdf(["Secret"], trailer=lock)).blocks
    assert block.text.startswith("The file needs a password")


@pytest.mark.parametrize("body", [pdf(["Fees"])[:-200], b"%PDF-1.7", b"%PDF-1.7 rubbish %%EOF"])
def test_a_broken_pdf_is_unreadable(body):
    with pytest.raises(UnreadableError, match="damaged"):
        read(body)


def test_a_reader_that_runs_out_of_time_is_a_failure(monkeypatch):
    monkeypatch.setattr(limited, "WAIT_SECONDS", 0)
    with pytest.raises(UnreadableError, match="too long"):
        read(pdf(["Fees"]))
