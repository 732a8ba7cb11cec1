"""A file whose own title says nothing is titled by the link to it."""

from tests.support.pdfs import pdf
from tests.support.site import Reply, page

NOTICE = "Exam timetable for May"
LETTER = ["GOVERNMENT COLLEGE OF ARTS", "Ref. 41", "The first paper is on 3 May."]
OTHER = '<a href="https://x.example/">Herunterladen</a>'
LINKS = {
    "its text": f"<p>See the <a href=URL>{NOTICE}</a> before you come.",
    "its row": f"<table><tr><td>9 May 2027<td>{NOTICE}<td><a href=URL>Download (2 MB)</a></table>",
    "its entry": f"<ul><li>{NOTICE}: <a href=URL>Herunterladen</a><li>Parking: {OTHER}</ul>",
    "its heading": f"<h2>{NOTICE}</h2><p><a href=URL>Click here to download</a>",
    "an icon": f"<ul><li>{NOTICE} <a href=URL><img src=/pdf.png></a></ul>",
    "a file name": f"<ul><li>{NOTICE} - <a href=URL>Scan_0042.pdf</a></ul>",
}
FILES = {
    "a letterhead": (pdf(LETTER), NOTICE),
    "a scan": (pdf([], scan=b"1234"), NOTICE),
    "a scanner's name": (pdf(LETTER, title="CamScanner 05-09-2027"), NOTICE),
    "a good title": (pdf(LETTER, title="Dates of the summer papers"), "Dates of the summer papers"),
    "a good first line": (pdf(["May exam timetable", *LETTER]), "May exam timetable"),
}


def test_new_and_edited_files(site, watcher):
    cases = [(link, *FILES["a letterhead"]) for link in LINKS.values()]
    cases += [(LINKS["its row"], *file) for file in FILES.values()]
    paths = [f"/{n}" for n in range(len(cases))]
    site["/"] = page("Home", to=paths)
    for path in paths:
        site[path] = page(f"Department {path}")
    watcher.baseline(site.url())

    def titles(kind):
        found = [each for each in watcher.run()["changes"] if each["url"].endswith(".pdf")]
        assert {each["kind"] for each in found} == {kind}
        by_url = {each["url"]: each["title"] for each in found}
        return [by_url.get(site.url(f"{path}.pdf")) for path in paths]

    for path, (link, file, _) in zip(paths, cases, strict=True):
        link = link.replace("URL", f'"{path}.pdf"')
        site[path] = page(f"Department {path}", f"<p>All about Department {path}.</p>{link}")
        site[f"{path}.pdf"] = Reply(file, content_type="application/pdf")
    assert titles("added") == [title for _, _, title in cases]

    site["/0.pdf"] = Reply(pdf([*LETTER, "It is put off."]), content_type="application/pdf")
    assert titles("changed")[0] == NOTICE


def test_files_that_are_listed_by_name_are_told_apart(site, watcher):
    names = ["fees.pdf", "rules.pdf"]
    listed = "".join(f'<li><a href="/{name}">{name}</a>' for name in names)
    site["/"] = page("Home", f"<h2>Documents</h2><ul>{listed}</ul>")

    def serve(*lines):
        for name in names:
            file = pdf([*LETTER, *(f"{line} {name}" for line in lines)])
            site[f"/{name}"] = Reply(file, content_type="application/pdf")

    serve("See")
    watcher.baseline(site.url())
    serve("See", "Withdrawn:")
    titles = sorted(each["title"] for each in watcher.run()["changes"])
    assert titles == ["Documents: fees.pdf", "Documents: rules.pdf"]
