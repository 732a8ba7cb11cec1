import gzip
import subprocess
import sys
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

from tests.support.commands import wait_until
from tests.support.site import Reply, page


def fees(amount, visitors=1):
    return page("Fees", f"<p>The fee is {amount} crowns.</p><p>Visitors: {visitors}</p>")


def history(site, watcher, *versions):
    site["/"] = versions[0]
    watcher.baseline(site.url())
    for version in versions[1:]:
        site["/"] = version
        watcher.run()


def test_export_writes_warc_that_warcio_checks_and_a_folder_of_markdown(site, watcher):
    packed = Reply(
        gzip.compress(fees(45).encode()), headers={"Content-Encoding": "gzip", "X-Note": "é"}
    )
    history(site, watcher, fees(40), packed)

    assert watcher("export", "w", "-o", "out/w.warc.gz").code == 0
    warc = watcher.folder / "out" / "w.warc.gz"
    subprocess.run([Path(sys.executable).with_name("warcio"), "check", warc], check=True)
    with warc.open("rb") as file:
        bodies = [
            r.content_stream().read() for r in ArchiveIterator(file) if r.rec_type == "response"
        ]
    assert bodies == [fees(40).encode(), fees(45).encode()]

    assert watcher("export", "-o", "md").code == 0
    first, second = (file.read_text() for file in sorted((watcher.folder / "md").rglob("*.md")))
    assert f'url: "{site.url()}"' in first
    assert "The fee is 45 crowns." in second
    assert watcher("backup", "-o", watcher.db, "--force").code == 2

    written = warc.read_bytes()
    for command in ("backup", "export"):
        refused = watcher(command, "-o", warc)
        assert (refused.code, "--force" in refused.err, warc.read_bytes()) == (2, True, written)
    assert watcher("backup", "-o", warc, "--force").code == 0
    assert warc.read_bytes().startswith(b"SQLite")
    (watcher.folder / "empty").touch()
    assert watcher("backup", "-o", "empty").code == 0
    assert "--format" in watcher("export", "-o", "out.pdf").err
    assert not (watcher.folder / "out.csv").exists()


def test_a_watch_moves_to_another_store_with_its_history_and_proofs(make_site, watcher):
    site, other = make_site(), make_site()
    other.fill("/a")
    watcher("run", other.url(), "--id", "other", "--db", "new.db")
    history(site, watcher, fees(40), fees(45), fees(45, visitors=2))
    watcher.edit(archivebox_command="/bin/false")

    site["/"] = lambda hit: site.closing.wait() and None
    live = watcher.start("run", "w")
    wait_until(lambda: len(site.asked_for("/")) == 5)
    assert watcher("backup", "w", "-o", "w.db").code == 0
    assert watcher("backup", "-o", "all.db").code == 0
    live.process.terminate()
    assert watcher("verify", "--db", "all.db").code == 0

    watcher.env["WATCHER_DB"] = str(watcher.folder / "new.db")
    assert "would be added" in watcher("import", "w.db", "--dry-run").out
    assert "archivebox_command" in watcher("import", "w.db").out
    assert "already there" in watcher("import", "all.db").out
    assert watcher("import", "w.db", "--id", "other").code == 2
    assert watcher("import", "w.db", "--id", "twin").code == 0

    assert watcher("verify").code == 0
    assert watcher("explain", "w", "--run", "3", "--json").json[0]["url"] == site.url()
    assert {hit["watch"] for hit in watcher("search", "40 crowns", "--json").json["hits"]} == {
        "w",
        "twin",
    }
    site["/"] = fees(50)
    (change,) = watcher.run()["changes"]
    assert change["sections"][0]["before"] == "The fee is 45 crowns."
    assert len(watcher("history", "w", "/", "--json").json) == 3


def test_pruning_keeps_the_reference_the_proofs_and_the_words(site, watcher):
    history(site, watcher, fees(40), fees(45), fees(50), fees(50, visitors=2))
    assert watcher("prune").code == 2
    for age in ("90", "3m", ""):
        assert watcher("prune", "--older-than", age).code == 2
    none = watcher("prune", "--older-than", "1mo", "--json")
    assert (none.json, "last seen before 2" in none.err) == ([{"watch": "w", "versions": 0}], True)
    assert watcher("prune", "--keep", "1", "--dry-run").out == "w: would prune 2 versions\n"
    assert watcher("prune", "w", "--keep", "1").out == "w: pruned 2 versions\n"

    assert watcher.query("SELECT count(*) FROM bodies") == [(2,)]
    assert "pruned" in watcher("history", "w", "/", "1").err
    assert "2 versions up to run 2 cannot" in watcher("replay", "w").out
    assert watcher("verify", site.url()).code == 0
    assert watcher("prove", "w", site.url(), "--output", "proof.json").code == 0
    assert watcher("verify", "proof.json").code == 0
    assert len(watcher("search", "40 crowns", "--json").json["hits"]) == 1
    assert watcher.run()["unchanged"] == 1
    assert "Not compared" in watcher("diff", "w", "--from", "1").out
