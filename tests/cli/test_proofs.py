import json
from base64 import b64decode

from tests.support.sealed import history
from tests.support.site import page


def test_a_crawled_page_is_proved_and_checked_elsewhere(watcher, site, tmp_path):
    site.fill("/fees")
    watcher.baseline(site.url())
    site["/fees"] = page("Fees", "<p>The fee is 200.</p>")
    watcher.run()
    sealed = watcher("seal", "--json").json
    assert sealed["size"] == 3
    assert watcher("prove", "w", site.url("/fees"), "--output", "fees.json").code == 0
    bundle = tmp_path / "fees.json"
    assert b64decode(json.loads(bundle.read_text())["body"]).decode() == site["/fees"]

    checked = watcher("verify", "fees.json", "--db", tmp_path / "none" / "a.db")
    assert (checked.code, sealed["root"] in checked.out) == (0, True)
    assert not (tmp_path / "none").exists()
    bundle.write_text(bundle.read_text().replace("/fees", r"/\u001b[2Jfree"))
    checked = watcher("verify", "fees.json")
    assert (checked.code, "The URL" in checked.out, "\x1b" in checked.out) == (1, True, False)

    assert watcher("verify").code == 0
    watcher.query("UPDATE versions SET captured_at = '2001-01-01T00:00:00Z'")
    checked = watcher("verify", "w", "--json")
    assert (checked.code, "The date" in checked.json["problem"]) == (1, True)


def test_mistakes_get_a_sentence(watcher, tmp_path):
    history(watcher.db).close()
    (tmp_path / "notes.txt").write_text("Mine")
    for arguments, said in [
        (["verify", "notes.txt"], "not a proof bundle"),
        (["verify", "gone.json"], "cannot be read"),
        (["verify", "nobody"], "no watch"),
        (["prove", "w", "/fees", "-o", "notes.txt"], "exists and is no bundle"),
        (["prove", "w", "/fees", "-o", "no/folder.json"], "cannot be written"),
    ]:
        done = watcher(*arguments)
        assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
        assert said in done.err
    assert (tmp_path / "notes.txt").read_text() == "Mine"
