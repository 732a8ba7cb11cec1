import io
import zipfile
from datetime import date, datetime, time

import pytest

from tests.support.comparing import URL, compare, read, rules, source, told
from tests.support.office import (
    archive,
    docx,
    opendocument,
    paragraph,
    pptx,
    run,
    saved_again,
    xlsx,
)
from tests.support.pdfs import pdf
from tests.support.site import Reply, page
from watcher.config.redaction import Redactor
from watcher.content.documents.office import archive as archive_module
from watcher.content.documents.office import reading
from watcher.content.documents.office.cells import shown
from watcher.content.selectors.reading import select
from watcher.content.selectors.selection import Selection
from watcher.errors import UnreadableError
from watcher.records import Capture, Evidence
from watcher.verdicts.compare import Policy
from watcher.verdicts.compare import compare as compare_captures
from watcher.verdicts.loader import DocumentLoader

FEES = [["Course", "Fee", "Due"], ["Law", 40, date(2027, 5, 4)], ["Art", 30, date(2027, 6, 1)]]


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(reading, "read_limited", lambda read, body, noun: read(body))


def texts(body):
    return [block.text for block in read(body).blocks]


def edited(body, part, old, new):
    with zipfile.ZipFile(io.BytesIO(body)) as files:
        parts = {name: files.read(name) for name in files.namelist()}
    assert old.encode() in parts[part]
    return archive(parts | {part: parts[part].replace(old.encode(), new.encode())})


def test_all_that_a_text_shows_is_read(in_this_process):
    def row(*cells):
        inner = (each if each.startswith("<") else paragraph(each) for each in cells)
        return f"<w:tr>{''.join(f'<w:tc>{each}</w:tc>' for each in inner)}</w:tr>"

    def mark(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    box = f"<w:drawing><w:txbxContent>{paragraph('In a box')}</w:txbxContent></w:drawing>"
    nested = f"<w:tbl>{row('Lab', '5')}</w:tbl>"
    rows = row("Course", "Term", "Fee") + row("Law", "1", "40")
    rows += row("<w:tcPr><w:vMerge/></w:tcPr>", "2", nested)
    printed = mark("begin"), "<w:instrText>PRINTDATE</w:instrText>", mark("separate")
    document = read(
        docx(
            paragraph("Ann's ", "fees &lt;b&gt;", style="berschrift1")
            + paragraph("Pay ", f"<w:del>{run('40')}</w:del><w:ins>{run('45')}</w:ins>")
            + paragraph(f'<w:hyperlink r:id="hyperlink">{run("Form")}</w:hyperlink>')
            + paragraph('<w:r><w:footnoteReference w:id="1"/></w:r>')
            + paragraph(f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>")
            + f"<w:tbl>{rows}</w:tbl>",
            footnote="A note",
            footer=paragraph("Printed ", *printed, "4 May", mark("end"), " here"),
        )
    )
    assert [block.text for block in document.blocks] == [
        *("Ann's fees <b>", "Pay 45", "Form", "A note", "In a box", "Course | Term | Fee"),
        *("Law | 1 | 40", "Law | 2 | ", "Lab | 5", "Headers and footers", "Printed here"),
    ]
    assert document.title == document.h1 == "Ann's fees <b>"
    assert document.blocks[2].links == ("https://example.edu/",)
    assert document.blocks[6].header == ("Course", "Term", "Fee")


def test_a_workbook_is_read_as_its_cells_show(in_this_process):
    def edit(sheet):
        sheet["B2"].number_format = '#,##0.00 "EUR"'
        sheet["A2"].hyperlink = "https://example.edu/law"
        sheet.merge_cells("C2:C3")
        sheet["B1048576"] = "=SUM(B2:B3)"
        hidden = sheet.parent.create_sheet("Old")
        hidden.sheet_state, hidden["A1"] = "hidden", "Ask the bursar"

    assert texts(xlsx(FEES, edit)) == [
        *("Fees", "Course | Fee | Due", "Law | 40.00 EUR | 2027-05-04", "Art | 30 | 2027-05-04"),
        *(" | =SUM(B2:B3) | ", "Old", "Ask the bursar"),
    ]
    assert read(xlsx(FEES, edit)).blocks[2].links == ("https://example.edu/law",)
    assert compare(xlsx([*FEES, ["Lab", 5, None]]), xlsx([*FEES, ["Lab", None, 5]])).changed


def test_a_target_searches_the_text(in_this_process):
    fee = Selection(selector=r"Art \| (\d+)", selector_type="regex")
    assert select(source(xlsx(FEES)), fee) == "30"
    assert select(source(pdf(["Art | 35"])), fee) == "35"
    assert select(source(pdf(["Art"])), Selection(selector="obj", selector_type="regex")) is None


def test_the_clock_in_a_cell_is_no_news(in_this_process):
    def on(day, total):
        body = xlsx([["=TODAY()", "=A1+7", "=2+2"]])
        for formula, value in (("TODAY()", day), ("A1+7", day + 7), ("2+2", total)):
            start = f"{formula}</f><v>"
            body = edited(body, "xl/worksheets/sheet1.xml", start, f"{start}{value}")
        return body

    assert not compare(on(46000, 4), on(46001, 4)).changed
    assert compare(on(46000, 4), on(46001, 5)).changed


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("IF(TODAY()=46000,45,40)", "45"),
        ("40+5*(A1=46000)", "45"),
        ("VLOOKUP(A1,F1:G9,2)", "45"),
        ('COUNTIF(F1:F9,"="&A1)', "45"),
        ("$F$1-TODAY()", "=…-TODAY()"),
        ('IF(F1="a,(",0,F1-A1)', '=IF(…="a,(",0,…-…)'),
    ],
)
def test_a_number_that_the_date_only_chooses_is_read(in_this_process, formula, text):
    body = xlsx([["=TODAY()", f"={formula}+0"]])
    body = edited(body, "xl/worksheets/sheet1.xml", "+0</f><v>", "</f><v>45")
    assert texts(body)[-1] == f"=TODAY() | {text}"


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (1200, "General", "1200"),
        (0.125, "0%", "13%"),
        (-1234.5, r"[$€-407]#,##0.00_);[Red]\([$€-407]#,##0.00\)", "(€1,234.50)"),
        (0, '0;-0;"free"', "free"),
        (42, "00000", "00042"),
        (1.5, "# ?/?", "1.5"),
        (date(2027, 5, 4), "mm-dd-yy", "2027-05-04"),
        (datetime.fromisoformat("2027-05-04T18:05"), "ddd d mmm yyyy h:mm", "Tue 4 May 2027 18:05"),
        (time(18, 5), "h:mm AM/PM", "06:05 PM"),
    ],
)
def test_number_formats(value, code, text):
    assert shown(value, code) == text


def test_slides_with_their_notes_and_pictures(in_this_process):
    before = pptx("Campus", "Gate 2 is shut")
    assert texts(before)[::2] == ["Campus", "Gate 2 is shut"]
    assert not compare(before, saved_again(before)).changed
    [(_, after)] = told(compare(before, pptx("Campus", "Gate 2 is shut", b"another map")))
    assert "compared by their bytes" in after


def test_opendocument(in_this_process):
    text = (
        "<text:tracked-changes><text:p>Gone</text:p></text:tracked-changes><text:h>Fees</text:h>"
        "<text:p>Pay<text:s/><text:span>4</text:span>5 <text:print-date>4 May</text:print-date>"
        "<text:note><text:note-citation>1</text:note-citation><text:p>A note</text:p></text:note>"
        "<drawing:frame><text:p>In a box</text:p></drawing:frame></text:p>"
    )
    assert texts(opendocument("text", text)) == ["Fees", "Pay 45", "A note", "In a box"]

    def sheet(repeated):
        cells = (
            '<table:table-cell table:formula="of:=NOW()"><text:p>18:05</text:p></table:table-cell>'
            '<table:table-cell office:date-value="2027-05-04"><text:p>5/4/27</text:p>'
            "</table:table-cell>"
        )
        many = (
            '<table:table-row table:number-rows-repeated="1000000"><table:table-cell '
            f'table:number-columns-repeated="1024">{repeated}</table:table-cell></table:table-row>'
        )
        rows = f"{many}<table:table-row>{cells}</table:table-row>"
        return opendocument("spreadsheet", f'<table:table table:name="Fees">{rows}</table:table>')

    assert texts(sheet("")) == ["Fees", "=NOW() | 2027-05-04"]
    with pytest.raises(UnreadableError, match="over the limit of 2,000,000 cells"):
        read(sheet("<text:p>x</text:p>"))


def test_files_that_cannot_be_read(in_this_process, monkeypatch):
    locked = {"content.xml": "?", "META-INF/manifest.xml": "<m><encryption-data/></m>"}
    for body in (archive(locked), b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")):
        assert "needs a password" in texts(body)[0]
    assert "by its bytes" in texts(archive({"[Content_Types].xml": "<a/>"}))[0]
    with pytest.raises(UnreadableError, match="damaged or cut short"):
        read(xlsx(FEES)[:-100])
    with pytest.raises(UnreadableError, match="XML entities"):
        read(docx(paragraph("&a;"), prologue='<!DOCTYPE d [<!ENTITY a "words">]>'))
    monkeypatch.setattr(archive_module, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(UnreadableError, match="over the limit of 1 MiB when unpacked"):
        read(docx(" " * 2**20))


def test_a_damaged_reference_gives_way_to_a_baseline(in_this_process):
    bodies = [xlsx(FEES)[:-100], xlsx(FEES)]
    cut, whole = (Capture(n, n, URL, "", str(n), "") for n in range(2))
    policy = Policy(DocumentLoader(rules(), lambda capture: bodies[capture.id], Redactor(())))
    mended = compare_captures(cut, whole, policy, Evidence())
    assert (mended.failure, mended.before) == (None, None)
    assert compare_captures(whole, cut, policy, Evidence()).failure
    assert compare_captures(cut, cut, policy, Evidence()).failure


@pytest.mark.slow
def test_a_watch_tells_edits_to_office_files_and_nothing_else(site, watcher):
    form = docx(paragraph("Apply by 3 May."))
    files = {
        "/fees.xlsx": (xlsx(FEES), xlsx([*FEES, ["Music", 55, date(2027, 7, 1)]])),
        "/get?doc=7": (form, saved_again(form)),
        "/cut.docx": (form, form[:-50]),
    }
    site["/"] = page("Home", to=files)
    for path, (before, _) in files.items():
        site[path] = Reply(before, content_type="application/octet-stream")
    assert watcher.baseline(site.url())["pages_ok"] == 4

    for path, (_, after) in files.items():
        site[path] = Reply(after, content_type="application/octet-stream")
    ran = watcher.run()

    [change] = ran["changes"]
    assert [(item["kind"], item["title"]) for item in change["items"]] == [("added", "Music")]
    assert change["sections"][0]["heading"] == "Fees"
    assert ran["pages_failed"] == 1
    assert "fees.xlsx" in watcher("search", "Music").out
