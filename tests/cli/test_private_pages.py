"""Without share_private, a page that was fetched with a secret does not leave the machine."""

import base64
import json
import lzma
import stat

import pytest

from tests.store.test_formats import FIXTURES
from tests.support.site import Reply, page
from watcher import UsageError
from watcher.api.proofs import prove

KEY = "k3y-of-the-operator"
HEADERS = {"X-Api-Key": KEY}
UMASK = "import os; os.umask(0o022)"


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def state(site, text):
    body = json.dumps({"state": text, "salary": 90_000})
    site.fallback = Reply(body, content_type="application/json")


@pytest.mark.parametrize(
    ("path", "request_"),
    [
        ("/api", {"headers": HEADERS}),
        ("/api", {"headers": {"Authorization": "Bearer ${TOKEN}"}}),
        ("/api", {"method": "POST", "body": f"password={KEY}"}),
        (f"/api?api_key={KEY}", {}),
    ],
)
def test_a_proof_of_a_private_target_needs_consent(site, watcher, path, request_):
    state(site, "open")
    watcher.env["TOKEN"] = KEY
    watcher.baseline(targets=[{"url": site.url(path), "selector": "$.state", **request_}])
    refused = watcher("prove", "w", site.url(path))
    assert (refused.code, refused.out, "share_private" in refused.err) == (2, "", True)
    with pytest.raises(UsageError, match="share_private"):
        prove("w", site.url(path), db=watcher.db)

    watcher.edit(share_private=True)
    proof = watcher.folder / "proof.json"
    assert watcher("prove", "w", site.url(path), "-o", proof, prelude=UMASK).code == 0
    assert (mode(proof), watcher("verify", proof).code) == (0o600, 0)
    assert b"salary" in base64.b64decode(json.loads(proof.read_text())["body"])


@pytest.mark.parametrize("is_labelled", [True, False])
def test_a_version_stays_private_after_its_secret_is_taken_out(site, watcher, is_labelled):
    site["/"] = page("Payroll")
    watcher.baseline(site.url(), headers=HEADERS)
    watcher.edit(headers={"Accept-Language": "de"})
    if not is_labelled:
        watcher.query("UPDATE captures SET private = NULL")
    assert watcher("prove", "w", "/").code == 2
    assert watcher("check-sharing", "w").code == 1

    site["/"] = page("Welcome")
    watcher.run()
    watcher.edit(headers=HEADERS)
    assert watcher("prove", "w", "/", "-o", "public.json", prelude=UMASK).code == 0
    assert mode(watcher.folder / "public.json") == 0o644


@pytest.mark.parametrize("address", ["http://me:{key}@{host}/", "http://{host}/?api_key={key}"])
def test_a_secret_in_the_start_address_makes_the_whole_site_private(site, watcher, address):
    site.fallback = page("Home", to=["/a"])
    site["/a"] = page("Payroll")
    watcher.baseline(address.format(key=KEY, host=f"127.0.0.1:{site.port}"))
    watcher.edit(url=site.url())
    assert "share_private" in watcher("prove", "w", "/a").err


def test_a_secret_for_one_run_makes_its_pages_private(site, watcher):
    site["/"] = page("Payroll")
    watcher.create(site.url())
    watcher.run("--set", f"headers={json.dumps(HEADERS)}")
    assert "share_private" in watcher("prove", "w", "/").err
    assert watcher("edit", "w", "--set", "share_private=true").code == 0
    assert watcher("prove", "w", "/").code == 0


def test_public_pages_of_the_first_release_stay_public(watcher):
    watcher.db.parent.mkdir()
    watcher.db.write_bytes(lzma.decompress((FIXTURES / "format1.db.xz").read_bytes()))
    watcher.edit(targets=[], headers=HEADERS)
    assert watcher("prove", "w", "/fees").code == 0
    assert watcher.query("SELECT DISTINCT private FROM captures") == [(0,)]


@pytest.mark.parametrize(
    ("headers", "file", "folder"), [(HEADERS, 0o600, 0o700), ({}, 0o644, 0o755)]
)
def test_exports_of_private_pages_are_private_files(site, watcher, headers, file, folder):
    site.fill()
    watcher.baseline(site.url(), headers=headers)
    for output in ("w.warc", "md"):
        assert watcher("export", "-o", output, prelude=UMASK).code == 0
    (markdown,) = watcher.folder.glob("md/w/*/*.md")
    assert (mode(watcher.folder / "w.warc"), mode(markdown)) == (file, file)
    assert mode(watcher.folder / "md" / "w") == folder


def test_ipfs_gets_a_private_page_only_after_consent(site, watcher, make_site):
    node, elsewhere = make_site(), make_site()
    cid = "bafkrei" + "a" * 52
    added = []

    def kubo(hit):
        if "/add" in hit.path:
            added.append(hit.body.split(b"\r\n")[4].decode())
        return added[-1] if "/cat" in hit.path else json.dumps({"Hash": cid, "Keys": {cid: {}}})

    node.fallback = kubo
    site["/"], elsewhere["/"] = page("Payroll"), page("Weather")
    targets = [{"url": elsewhere.url(), "selector": "h1"}]
    ran = watcher.baseline(site.url(), headers=HEADERS, targets=targets, ipfs_api=node.url())
    assert "share_private" in ran["warnings"][0]
    assert watcher.run()["warnings"] == []
    watcher.edit(headers={})
    assert (watcher("proof-worker").code, added) == (0, [elsewhere["/"]])
    assert "share_private" in watcher("status").out

    watcher.edit(share_private=True)
    assert (watcher("proof-worker").code, added) == (0, [elsewhere["/"], site["/"]])
    assert "share_private" not in watcher("status").out


@pytest.mark.parametrize(
    "settings",
    [
        {"headers": HEADERS},
        {"url": f"https://example.edu/?api_key={KEY}"},
        {"proxy": f"http://me:{KEY}@proxy.example.edu:3128"},
        {"notify": [f"https://hooks.example.edu/{KEY}"]},
        {"notify": [{"url": "https://hooks.example.edu/${HOOK}", "secret": KEY}]},
        {"heartbeat_url": f"https://pings.example.edu/{KEY}"},
    ],
)
def test_dispatch_posts_a_literal_secret_only_after_consent(site, watcher, settings):
    site["/listprojects.json"] = json.dumps({"status": "ok", "projects": ["watcher"]})
    site["/schedule.json"] = json.dumps({"status": "ok", "jobid": "1"})
    watcher.create(**{"url": "https://example.edu/", **settings})
    watcher.create("https://example.edu/", id="named", headers={"X-Api-Key": "${KEY}"})

    done = watcher("dispatch", "--all", "--node", site.url())
    assert (done.code, "share_private" in done.err, KEY in done.err) == (2, True, False)
    (posted,) = site.asked_for("/schedule.json")
    assert (b"named" in posted.body, KEY.encode() in posted.body) == (True, False)

    watcher.edit(share_private=True)
    assert watcher("dispatch", "w", "--node", site.url()).code == 0
    assert KEY.encode() in site.asked_for("/schedule.json")[-1].body
