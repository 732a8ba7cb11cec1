"""Lists as people keep them, and the export that reads back."""

import csv
import io
import zipfile

import openpyxl
import pytest

from tests.importing.samples import zipped
from watcher import create_watch, edit_watch, list_watches
from watcher.api.exporting import ListFormat, list_bytes, list_rows
from watcher.api.importing import Defaults, import_file
from watcher.errors import UsageError
from watcher.importing.job import Scope

ACME, BOLT = "https://acme.test/terms", "https://bolt.test/legal?a=1&b=2"
SHEET = "xl/worksheets/sheet1.xml"


@pytest.fixture
def imported(tmp_path):
    def run(content, *defaults, **options):
        if isinstance(content, openpyxl.Workbook):
            content.save(tmp_path / "list")
        else:
            (tmp_path / "list").write_bytes(content.encode() if type(content) is str else content)
        return import_file(tmp_path / "list", Defaults(*defaults), **options)

    return run


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def parts_of(book):
    book.save(saved := io.BytesIO())
    with zipfile.ZipFile(saved) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def urls():
    return {watch.id: watch.url for watch in list_watches()}


def test_columns_in_any_order_and_defaults_for_rows_that_give_none(imported):
    rows = imported(
        "Frequency;Tags (optional);Scope;Vendor name;CSS selector;Terms URL\n"
        f'Weekly;"Legal; EU";page;Acme;;{ACME}\n;;;Bolt;;{BOLT}\nnever;;;Price;.price;{ACME}\n'
        ";;;App;;app.test/#/terms",
        *(Scope.SITE, ["vendors"], "1d"),
    )
    assert [(r.id, r.scope, r.selectors, r.tags, r.schedule) for r in rows] == [
        ("acme", "page", [], ["Legal", "EU", "vendors"], "weekly"),
        ("bolt", "site", [], ["vendors"], "1d"),
        ("price", None, [".price"], ["vendors"], None),
        ("app", None, ["body"], ["vendors"], "1d"),
    ]
    acme, bolt, _, app = (watch.settings for watch in list_watches())
    assert (acme["max_pages"], bolt.get("max_pages")) == (1, None)
    assert app["targets"][0]["url"] == "https://app.test/#/terms"


@pytest.mark.parametrize(("given", "schedule"), [(None, "1d"), ("off", None), ("", None)])
def test_a_row_runs_daily_unless_told_otherwise(imported, given, schedule):
    (row,) = imported(f"url,tags\n{ACME},EU", Scope.PAGE, ["eu", "vendors"], given)
    assert (row.schedule, row.tags) == (schedule, ["EU", "vendors"])
    edit_watch(row.id, {"schedule": "2h"})
    (again,) = imported(f"url,tags\n{ACME},EU")
    assert (again.schedule, again.not_carried) == ("2h", [])


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        ("schedule", "7", "has no unit"),
        ("schedule", "now and then", "now and then"),
        ("selector", "£49.99", "not CSS"),
        ("scope", "GDPR", "page or site"),
        ("settings", "[1]", "JSON object"),
        ("tags", "x" * 99, "over 64 characters"),
    ],
)
def test_a_row_with_a_bad_cell_is_added_once_it_is_mended(imported, column, cell, cause):
    bad, good = imported(f"url,{column}\n{ACME},{cell}\n{BOLT},")
    assert (bad.outcome, good.outcome) == ("skipped", "added")
    assert bad.not_carried[0].startswith("line 2:") and cause in bad.not_carried[0]
    mended = imported(f"url,{column}\n{ACME},\n{BOLT},")
    assert [row.outcome for row in mended] == ["added", "already there"]


@pytest.mark.parametrize(
    "text",
    [
        f"Acme\t{ACME}\nBolt\t{BOLT}",
        f"Source,https://wiki.test/\nVendor,Website,Link to terms\nAcme,acme.test,{ACME}\n"
        f"Bolt,bolt.test,{BOLT}",
        f"Supplier,Address,Terms,Owner\nAcme,1 High St,{ACME},a@b.test\nBolt,Leeds,{BOLT},",
        f'<?xml version="1.0" encoding="ISO-8859-1"?>\n<opml><body><outline text="Acme" '
        f'url="{ACME}"/><outline title="Bolt" xmlUrl="{BOLT}" htmlUrl="x.test"/></body></opml>',
    ],
)
def test_the_addresses_are_found(imported, text):
    imported(text)
    assert urls() == {"acme": ACME, "bolt": BOLT}


def test_remarks_are_not_taken_for_addresses(imported):
    cells = [f"{ACME},https://wiki.test/", f"{ACME} (old),", f"{ACME}/a (1).pdf,", f"{BOLT},"]
    rows = imported("Vendor,Terms,Notes\n" + "\n".join(f"v{n},{c}" for n, c in enumerate(cells)))
    assert [row.id for row in rows] == ["v0", None, "v2", "v3"]
    assert (rows[1].name, "remark" in rows[1].not_carried[0]) == ("v1", True)


def test_each_column_of_addresses_gives_a_watch(imported):
    imported(f"Vendor,Terms URL,Privacy URL\nAcme,{ACME},{ACME}/p\nBolt,,{BOLT}")
    assert urls() == {"acme-terms": ACME, "acme-privacy": f"{ACME}/p", "bolt-privacy": BOLT}


def test_a_name_in_another_script_gives_an_id_that_can_be_read(imported):
    (row,) = imported(f"name,url,frequency\nЯндекс,{ACME},Quarterly")
    assert (row.id, row.schedule) == ("acme-test-terms", "quarterly")


def test_the_folders_and_categories_of_opml_are_tags(imported):
    (row,) = imported(
        '<!DOCTYPE opml [<!ENTITY a "x">]><opml><body><outline text="R&amp;D">'
        f'<outline text="&a;" category="/EU,Legal" xmlUrl="{ACME}"/></outline></body></opml>',
        Scope.SITE,
    )
    assert (row.id, row.tags, row.scope) == ("a", ["R&D", "EU", "Legal"], "page")


def test_a_workbook_with_a_title_links_merged_cells_and_several_sheets(imported):
    book = workbook(
        *(["Vendor links, 2026"], [], ["Vendor", "URL", "Tags"], ["Acme", "Terms", 2026]),
        *([None, '=HYPERLINK("https://acme.test/privacy","Privacy")'], ["Bolt", BOLT]),
    )
    book.active["B4"].hyperlink, book.active["B6"].hyperlink = ACME, "https://old.test/"
    book.active.merge_cells("A4:A5")
    for name, rows in {
        "More": [["Name", "Owner"], ["Cove", "Ann"]],
        "Notes": [["https://wiki.test/"]],
        "Old": [["url"], ["https://old.test/"]],
        "Empty": [],
    }.items():
        list(map(book.create_sheet(name).append, rows))
    book["More"]["A2"].hyperlink, book["Old"].sheet_state = "https://cove.test/", "hidden"
    acme, _, bolt, cove, notes, old = imported(book)
    assert urls() == {
        "acme": ACME,
        "acme-privacy": "https://acme.test/privacy",
        "bolt": BOLT,
        "cove": "https://cove.test/",
    }
    assert (acme.tags, cove.place) == (["2026"], "sheet 'More', row 2")
    assert "link" in bolt.not_carried[0]
    assert "no url column" in notes.not_carried[0] and "hidden" in old.not_carried[0]
    assert {row.outcome for row in imported(book)} == {"already there", "skipped"}


def test_a_range_of_billions_of_cells_costs_nothing(imported):
    parts = parts_of(workbook(["url"], [ACME]))
    merged = '</sheetData><mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>'
    parts[SHEET] = parts[SHEET].replace("</sheetData>", merged).replace("A1:A2", "A1:XFD1048576")
    assert [row.url for row in imported(zipped(parts))] == [ACME]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("<sheetData>", "<sheetData>" + " " * 17_000_000, "unpacks to over 16 MB"),
        ("</sheetData>", '<row r="999999999999"/></sheetData>', "too large"),
        ("</sheetData>", "", "not a workbook"),
    ],
    ids=["inflates", "endless rows", "damaged"],
)
def test_a_workbook_without_end_is_refused(imported, old, new, cause):
    parts = parts_of(workbook(["url"], [ACME]))
    with pytest.raises(UsageError, match=cause):
        imported(zipped(parts | {SHEET: parts[SHEET].replace(old, new)}))


def test_an_old_workbook_is_named_as_one(imported):
    with pytest.raises(UsageError, match=r"save it as \.xlsx"):
        imported(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600))


def test_no_duplicates_after_edits_to_the_list_or_the_watches(imported):
    create_watch(BOLT, {"id": "mine"})
    imported(f"name,url\nAcme,{ACME}\nBolt,{BOLT}\nCove,cove.test")
    edit_watch("cove", {"url": "cove.test/moved"})
    rows = imported(f"url,name,tags\ncove.test,Cove\n{BOLT},Bolt\n{ACME}/,Acme Inc,new")
    assert [row.id for row in rows] == ["cove", "mine", "acme"]
    assert len(urls()) == 3 and "never changes" in rows[2].not_carried[0]


def test_a_second_list_of_the_same_vendors_is_added(imported):
    imported(f"name,url\nAcme,{ACME}\nBolt,{BOLT}")
    for outcome in ("added", "already there"):
        rows = imported("name,url\nAcme,acme.test/privacy.html\nBolt,bolt.test/dpa")
        assert [(r.id, r.outcome) for r in rows] == [
            ("acme-privacy", outcome),
            ("bolt-dpa", outcome),
        ]


WATCHES = [
    {"id": "007", "url": ACME, "tags": ["=1+1", "Été"], "schedule": "@daily", "max_pages": 50},
    {"id": "My.Page", "url": ACME, "max_depth": 0, "crawl_mode": "links", "tags": ["'q"]},
    {"id": "both", "url": BOLT, "targets": [{"url": ACME, "selector": "h1"}], "paused": True},
    {"id": "look", "url": BOLT, "screenshots": True, "keep_assets": True},
    {"id": "body", "targets": [{"url": f"{ACME}#/a"}], "ignore_selectors": ['a[b="c"]']},
    {
        "id": "values",
        "targets": [{"url": BOLT, "selector": r"-\d+\ ", "selector_type": "regex"}, {"url": ACME}],
        "headers": {"Accept-Language": "de"},
        "tags": ["/a/b"],
    },
]


@pytest.mark.parametrize("fmt", ListFormat)
def test_an_export_imports_to_the_same_watches(imported, tmp_path, fmt):
    for settings in WATCHES:
        create_watch(settings=settings)
    exported, other = list_bytes(list_rows(), fmt), tmp_path / "other.db"
    assert {row.outcome for row in imported(exported)} == {"already there"}
    imported(exported, Scope.SITE, (), "1h", db=other)
    assert {w.id: w.settings for w in list_watches(db=other)} == {
        w.id: w.settings for w in list_watches()
    }


def test_cells_stay_text():
    create_watch(settings=WATCHES[0])
    sheet = openpyxl.load_workbook(io.BytesIO(list_bytes(list_rows(), ListFormat.XLSX))).active
    assert [(c.value, c.data_type) for c in sheet[2][1:3]] == [("007", "s"), ("=1+1, Été", "s")]
    _, row = csv.reader(list_bytes(list_rows(), ListFormat.CSV).decode().splitlines())
    assert row[1:5] == ["'007", "'=1+1, Été", "", "'@daily"]


def test_a_list_neither_holds_nor_sets_secrets_receivers_or_commands(imported, tmp_path):
    private = {"headers": {"Cookie": "hunter2hunter2"}, "proxy": "http://hunter2.test:8080"}
    create_watch(ACME, {**private, "notify": "https://hunter2.test/", "feed_dir": "hunter2"})
    create_watch("https://me:hunter2@bolt.test/")
    exported = list_bytes(list_rows(), ListFormat.CSV)
    assert b"hunter2" not in exported
    exported += b'c.test,,,,,,"{""archivebox_command"": ""rm"", ""headers"": {""A"": ""${B}""}}"'
    acme, bolt, made_up = imported(exported, db=tmp_path / "other.db")
    assert (len(acme.not_carried), bolt.outcome, len(made_up.not_carried)) == (4, "skipped", 2)
    first, second = list_watches(db=tmp_path / "other.db")
    assert first.paused and second.settings.keys().isdisjoint(("headers", "archivebox_command"))


def test_on_the_command_line(watcher):
    (watcher.folder / "list.txt").write_text(f"{ACME} legal\n{BOLT}")
    command = ("import", "list.txt", "--scope", "site", "--tag", "new", "--schedule", "1d")
    assert f"{ACME} (site; tags legal, new; schedule 1d)\n" in watcher(*command, "--dry-run").out
    assert watcher(*command).code == 0
    assert "1 row" in watcher("export", "--tag", "LEGAL", "-o", "new.xlsx").err
    (row,) = watcher("import", "new.xlsx", "--json").json
    assert (row["url"], row["outcome"]) == (ACME, "already there")
    assert watcher("export", "-o", "new.xlsx").code == 2
