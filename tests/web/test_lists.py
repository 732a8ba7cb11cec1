"""Importing and exporting a list through the web."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect

from tests.support.commands import wait_until
from tests.support.web import TOKEN
from watcher import list_watches
from watcher.api.importing import MAX_UPLOADED_ROWS
from watcher.store import watches
from watcher.store.database import Store
from watcher.web.security import MAX_FILE_BYTES

ACME = "https://acme.test/terms?scope=all&tag=x"


def test_a_pasted_list_is_previewed_and_then_imported(client):
    form = {"text": f"url\tname\ttags\n{ACME}\tAcme\t<b>\nask Ann\tBolt", "schedule": "1w"}
    preview = client.post("/import", data=form).text
    for text in ("1 watch to add", "line 3: its url", "&lt;b&gt;", "Every week", "One page"):
        assert text in preview
    assert list_watches() == []
    assert "1 watch added" in client.post("/import", data=form | {"confirm": "true"}).text
    assert "1 already there" in client.post("/import", data=form | {"confirm": "true"}).text
    assert [watch.url for watch in list_watches()] == [ACME]


def test_a_refused_list_keeps_what_was_typed(client):
    refused = client.post("/import", data={"text": "Dear all", "tag": "vendors"})
    assert refused.status_code == 400
    assert all(text in refused.text for text in ("nothing to watch", "Dear all", "vendors"))


def test_the_api_takes_a_body_or_a_file(client):
    as_curl_sends_it = {"data": ACME, "content_type": "application/x-www-form-urlencoded"}
    (row,) = client.post("/api/import?dry_run=true&tag=a&tag=b", **as_curl_sends_it).json
    assert (row["url"], row["scope"], row["tags"], list_watches()) == (ACME, "page", ["a", "b"], [])
    file = {"file": (io.BytesIO(ACME.encode()), "list.txt")}
    assert client.post("/api/import?scope=site&tag=a", data=file).json[0]["scope"] == "site"
    assert ACME in client.get("/api/export?format=csv&tag=A").text
    assert client.get("/api/export?tag=other").status_code == 404


def test_a_list_gets_only_a_visitors_rights(make_client, site, watcher):
    client = make_client()
    public, private = client.post("/api/import", data=f"{ACME}\n{site.url()}").json
    assert (public["outcome"], private["outcome"]) == ("added", "skipped")
    assert "--allow-private" in private["not_carried"][0]
    with Store(watcher.db) as store:
        assert not watches.get(store, public["id"]).trust.environment
    assert "backup" in client.post("/api/import", data=watcher.db.read_bytes()).json["error"]
    assert make_client(token=TOKEN).get("/api/export").status_code == 401


def test_the_limits_of_an_upload(client):
    padded = f"{ACME}\n#".ljust(2_000_000)
    assert client.post("/api/import", data=padded).status_code == 200
    for size in (MAX_FILE_BYTES + 1, 3 * MAX_FILE_BYTES):
        refused = client.post("/api/import", data=b" " * size)
        assert (refused.status_code, "5 MB" in refused.json["error"]) == (413, True)
    refused = client.post("/api/import", data="x\n" * (MAX_UPLOADED_ROWS + 1))
    assert "over 5,000 rows" in refused.json["error"]


@pytest.mark.slow
def test_from_a_spreadsheet_to_baselines_and_an_export(
    serve, site, tab, watcher, check_accessibility
):
    site.fill("/acme", "/bolt")
    book = openpyxl.Workbook()
    for row in (
        ["Our vendors"],
        ["Vendor", "Terms"],
        ["Acme", "Read"],
        ["Bolt", site.url("/bolt")],
        ["Cove", "ask Ann"],
    ):
        book.active.append(row)
    book.active["B3"].hyperlink = site.url("/acme")
    book.save(watcher.folder / "vendors.xlsx")

    tab.goto(serve("--allow-private") + f"/?token={TOKEN}")
    tab.get_by_role("link", name="Import a list").press("Enter")
    tab.get_by_label("File").set_input_files(watcher.folder / "vendors.xlsx")
    check_accessibility()
    tab.get_by_label("Tags").fill("vendors")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("2 watches to add, 1 skipped")
    check_accessibility()
    tab.get_by_role("button", name="Import 2 watches").press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("2 watches added")
    check_accessibility()
    wait_until(lambda: [watch.health for watch in list_watches()] == ["ok", "ok"])

    tab.get_by_role("link", name="See the watches").click()
    tab.get_by_role("link", name="Export").click()
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download Excel").click()
    sheet = openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).active
    assert [cell.value for cell in sheet[2][:3]] == [site.url("/acme"), "acme", "vendors"]
