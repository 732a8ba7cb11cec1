import json
import subprocess

import pytest

from tests.support.commands import wait_until
from tests.support.site import Reply, page
from tests.support.tools import program

SOME_CID = "bafkrei" + "a" * 52


def test_a_node_that_fails_or_lies_leaves_the_work_queued(archived, watcher, queue, make_site):
    node = make_site()
    watcher.edit(ipfs_api=node.url())
    for reply, words in [
        ("<p>Welcome</p>", "did not answer as Kubo's API does"),
        (Reply('{"Message": "disk full"}', 500), "disk full"),
        (json.dumps({"Hash": SOME_CID, "Keys": {SOME_CID: {}}}), "a CID that is not that of"),
    ]:
        node.fallback = reply
        assert words in queue.work().error
    node.close()
    assert "refused the connection" in queue.after_run()[0]
    assert queue.waiting()[0].count == 2
    assert queue.copies(1).ipfs_cid is None


def test_a_version_that_was_not_pinned_is_not_done(site, watcher, queue, make_site):
    site["/"] = page("Home")
    watcher.baseline(site.url())
    node = make_site()
    node.fallback = lambda hit: site["/"] if "/cat" in hit.path else json.dumps({"Hash": SOME_CID})
    watcher.edit(ipfs_api=node.url())
    assert "did not pin" in queue.work().error

    watcher.query("UPDATE versions SET pruned_at = captured_at")
    assert queue.work().skipped == {"the body was pruned": 1}
    assert (queue.waiting(), queue.copies(1).ipfs_cid) == ([], None)


@pytest.fixture
def kubo(tmp_path):
    """The API of a real node that is kept offline, and a way to run its command."""
    ipfs, repository = program("ipfs"), tmp_path / "ipfs"
    environment = {"IPFS_PATH": str(repository), "IPFS_TELEMETRY": "off", "HOME": str(tmp_path)}

    def run(*arguments):
        return subprocess.check_output([ipfs, *arguments], env=environment)

    run("init", "--profile=test,autoconf-off")
    with subprocess.Popen([ipfs, "daemon", "--offline"], env=environment) as daemon:
        try:
            address = repository / "api"
            port = wait_until(lambda: address.exists() and address.read_text()).split("/")[-1]
            yield f"http://127.0.0.1:{port}", run
        finally:
            daemon.kill()


@pytest.mark.slow
def test_a_real_kubo_holds_every_version(kubo, site, watcher, queue):
    api, ipfs = kubo
    site.fill("/large")
    site["/large"] = page("Large", f"<p>Several blocks.</p><!-- {'x' * 600_000} -->")
    bodies = [site["/"], site["/large"]]
    watcher.baseline(site.url())
    watcher.edit(ipfs_api=api)
    site["/"] = page("Home", "<p>The fee has doubled.</p>", to=["/large"])
    assert watcher.run().told == [("changed", "/")]
    done = watcher("proof-worker")
    assert (done.code, queue.waiting()) == (0, []), done.err

    cids = [queue.copies(version).ipfs_cid for version in (1, 2, 3)]
    ipfs("repo", "gc")
    assert {ipfs("cat", cid).decode() for cid in cids} == {*bodies, site["/"]}
    assert queue.work().copied == 0
