import pytest

from tests.support.pdfs import pdf
from tests.support.site import Reply, page


def file(body):
    return Reply(body, content_type="application/octet-stream")


@pytest.mark.slow
def test_documents_are_read_and_a_broken_one_fails_alone(site, watcher):
    files = {
        "/get?doc=7": (pdf(["Rules"]), pdf(["Rules"], created="20280101")),
        "/fees.pdf": (pdf(["Fees", "Hostel 40"]), pdf(["Fees", "Hostel 45"])),
        "/menu.pdf": (pdf([], scan=b"abcd"), pdf([], scan=b"dcba")),
        "/form.docx": (b"PK\x03\x04one", b"PK\x03\x04two"),
        "/seats.json": ('{"seats": 4}', '{"seats": 3}'),
        "/cut.pdf": (pdf(["Map"]), pdf(["Map"])[:300]),
    }
    site["/"] = page("Home", to=files)
    for path, (before, _) in files.items():
        site[path] = file(before)
    assert watcher.baseline(site.url())["pages_ok"] == 7

    site["/"] = page("Home", to=[*files, "/new.pdf"])
    site["/new.pdf"] = file(pdf(["Exams", "They start on 3 May."]))
    for path, (_, after) in files.items():
        site[path] = file(after)
    ran = watcher.run()

    changes = {change["url"].removeprefix(site.origin): change for change in ran["changes"]}
    said = {path: change["sections"][0]["after"] for path, change in changes.items()}
    assert set(said) == {"/", "/fees.pdf", "/menu.pdf", "/form.docx", "/seats.json", "/new.pdf"}
    assert "/new.pdf" in said["/"]
    assert (changes["/new.pdf"]["kind"], changes["/new.pdf"]["title"]) == ("added", "Exams")
    assert (said["/new.pdf"], said["/fees.pdf"]) == ("They start on 3 May.", "Hostel 45")
    assert "compared by its bytes" in said["/menu.pdf"]
    assert "compared by its bytes" in said["/form.docx"]
    assert ran["pages_failed"] == 1
