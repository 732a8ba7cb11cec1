import pytest

from watcher.history.file_names import file_name
from watcher.records import Format, Version

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
OFFERED = "attachment; filename*=UTF-8''..%2FGeb%C3%BChren%202027.docx"


@pytest.mark.parametrize(
    ("path", "title", "disposition", "fmt", "name"),
    [
        ("/fees.php", "Fees: 2027 | Uni", "", Format.HTML, "Fees-2027-Uni-DATE.html"),
        ("/download.php?id=7", "Late fees", "", Format.PDF, "Late-fees-DATE.pdf"),
        ("/D09FD180AB12CD34EF.pdf", "परीक्षा सूचना", "", Format.PDF, "परीक्षा-सूचना-DATE.pdf"),
        ("/exams/D09FD180AB12CD34EF.pdf", "", "", Format.PDF, "exams-DATE.pdf"),
        ("/download.php", "download.php", OFFERED, Format.BINARY, "Gebühren-2027-DATE.docx"),
        ("/prices.aspx", "", "", Format.BINARY, "prices-DATE.xlsx"),
        ("/api/plans", "", "", Format.JSON, "plans-DATE.json"),
        ("/", "é" * 999, "", Format.HTML, f"{'é' * 50}-DATE.html"),
    ],
)
def test_a_name_says_what_the_file_is(path, title, disposition, fmt, name):
    url, at = f"https://example.edu{path}", "2027-01-04T06:00:00Z"
    version = Version(9, "uni", 1, "", "", 1, url, title, at, at, "", XLSX, 1, None, "", False)
    expected = f"uni-{name}".replace("DATE", "2027-01-04-v3")
    assert file_name(version, 3, disposition, fmt) == expected
