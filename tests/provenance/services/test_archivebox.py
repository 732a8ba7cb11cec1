import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from filelock import FileLock

from tests.support.commands import wait_until
from tests.support.site import in_turn, page
from tests.support.tools import program

# Only wget and the headers: the others need a browser, or contact outside hosts.
SWITCHED_OFF = (
    "ARCHIVE_DOT_ORG FAVICON MEDIA GIT SINGLEFILE READABILITY MERCURY PDF SCREENSHOT DOM TITLE"
)


def python(code):
    return shlex.join([sys.executable, "-c", code])


@pytest.mark.slow
def test_a_missing_or_failing_archivebox_leaves_the_work_queued(
    archived, watcher, queue, tmp_path, monkeypatch
):
    watcher.edit(archivebox_dir=str(tmp_path / "absent"))
    assert "archivebox init" in queue.work().error
    for command, words in [
        (str(tmp_path / "absent"), "cannot be started"),
        (python("raise SystemExit('[X] No index here')"), "exited with 1 (No index here)"),
        (python("print('Done!')"), "did not list its snapshots"),
        (python("print([])"), "made no snapshot"),
    ]:
        watcher.edit(archivebox_dir=str(tmp_path), archivebox_command=command)
        assert words in queue.work().error
    monkeypatch.setattr("watcher.provenance.services.archivebox.COMMAND_SECONDS", 0.1)
    watcher.edit(archivebox_command=python("import time; time.sleep(600)"))
    assert "did not finish" in queue.work().error
    assert queue.waiting()[0].count == 2
    assert queue.copies(1).archivebox is None


@pytest.mark.slow
def test_a_run_does_not_wait_long_for_archivebox(archived, watcher, queue, tmp_path, monkeypatch):
    monkeypatch.setattr("watcher.provenance.services.queue.ARCHIVEBOX_SECONDS_AFTER_RUN", 1)
    hanging = python("import time; time.sleep(600)")
    watcher.edit(archivebox_dir=str(tmp_path), archivebox_command=hanging)
    assert "did not finish" in queue.after_run()[0]
    assert (queue.after_run(), queue.waiting()[0].count) == ([], 2)


def test_a_later_release_is_refused_by_name_and_gets_no_address(archived, watcher, queue, tmp_path):
    later = "import sys; print(*sys.argv[1:], file=open('asked', 'a')); print('0.9.3')"
    watcher.edit(archivebox_dir=str(tmp_path), archivebox_command=python(later))
    done = watcher("proof-worker")
    assert (done.code, "ArchiveBox 0.9.3 is not supported" in done.err) == (3, True)
    assert (tmp_path / "asked").read_text() == "version --quiet\n"
    assert queue.waiting()[0].count == 2


def test_stopping_the_worker_stops_archivebox(archived, watcher, queue, tmp_path):
    hold = "import filelock, time; held = filelock.FileLock('alive'); held.acquire(); "
    command = python(hold + "open('started', 'w'); time.sleep(100)")
    watcher.edit(archivebox_dir=str(tmp_path), archivebox_command=command)
    worker = watcher.start("proof-worker", "--loop")
    wait_until((tmp_path / "started").exists)
    os.kill(worker.pid, signal.SIGTERM)
    assert worker.wait().code == 0
    with FileLock(tmp_path / "alive", timeout=30):
        assert queue.waiting()[0].count == 2


def test_only_what_a_plain_get_still_shows_is_sent(site, watcher, queue, tmp_path):
    requests = {
        "/post": {"method": "POST", "body": "a=1"},
        "/secret": {"headers": {"Authorization": "Bearer abcdefgh"}},
        "/plain": {"headers": {"Accept-Language": "de"}},
    }
    site.fill(*requests)
    targets = [{"url": site.url(path), "selector": "h1", **how} for path, how in requests.items()]
    watcher.baseline(targets=targets)
    site["/plain"] = page("Changed")
    watcher.run()
    record = "import sys; print(sys.argv[-1], file=open('asked', 'a')); print([])"
    watcher.edit(archivebox_dir=str(tmp_path), archivebox_command=python(record))
    progress = queue.work()
    assert (sorted(progress.skipped.values()), progress.waiting) == ([1, 2], 1)
    (asked,) = set((tmp_path / "asked").read_text().split()) - {"--quiet"}
    assert asked.startswith(site.url("/plain#"))
    site["/plain"] = page("Changed again")
    assert any("will not get 1 version" in each for each in watcher.run()["warnings"])


@pytest.fixture
def collection():
    """The settings for a real collection. ArchiveBox refuses root, so root runs it as nobody."""
    switches = [f"SAVE_{name}=False" for name in SWITCHED_OFF.split()]
    command = [program("archivebox")]
    with TemporaryDirectory() as folder:
        command = ["env", f"HOME={folder}", "PATH=/usr/bin:/bin", *switches, *command]
        if os.geteuid() == 0:
            shutil.chown(folder, "nobody")
            command = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups", *command]
        subprocess.run([*command, "init"], cwd=folder, stdin=subprocess.DEVNULL, check=True)
        yield {"archivebox_dir": folder, "archivebox_command": shlex.join(command)}


def saved_text(copies):
    return "".join(file.read_text() for file in Path(copies.archivebox).glob("127.*/**/*.html"))


@pytest.mark.slow
def test_the_real_archivebox_snapshots_each_version(collection, site, watcher, queue):
    path = f"/fees?from={site.url('/inner')}"
    site[path] = page("Fees", "<p>The fee is ten pounds.</p>")
    watcher.baseline(targets=[{"url": site.url(path), "selector": "p"}], **collection)
    assert "ten pounds" in saved_text(queue.copies(1))

    second = page("Fees", "<p>The fee is twenty pounds.</p>")
    site[path] = in_turn(second, 404)
    summary = watcher.run()
    assert (len(summary["changes"]), summary["error"]) == (1, None)
    assert "HTTP 404" in summary["warnings"][0]
    assert (queue.waiting()[0].count, queue.copies(2).archivebox) == (1, None)

    site[path] = second
    progress = queue.work()
    assert (progress.copied, progress.error, queue.waiting()) == (1, None, [])
    assert "twenty pounds" in saved_text(queue.copies(2))
    assert "ten pounds" in saved_text(queue.copies(1))
    ((captured_at,),) = watcher.query("SELECT captured_at FROM versions WHERE id = 2")
    assert queue.copies(2).archivebox_at > captured_at
    assert len(list(Path(collection["archivebox_dir"], "archive").iterdir())) == 2
    assert not site.asked_for("/inner")

    name = Path(queue.copies(2).archivebox).name
    watcher.edit(archivebox_url=site.url())
    assert queue.copies(2).archivebox == site.url(f"/archive/{name}/index.html")


@pytest.mark.slow
def test_third_parties_hear_of_a_page_only_if_the_collection_asks(collection, site, watcher, queue):
    """ArchiveBox reaches both through curl, and this curl only notes its last argument."""
    folder = Path(collection["archivebox_dir"])
    curl, asked = folder / "curl", folder / "asked"
    curl.write_text(f'#!/bin/sh\nfor last; do :; done\necho "$last" >>{asked}\necho curl 8.0\n')
    curl.chmod(0o755)
    command = collection["archivebox_command"].replace(
        "SAVE_ARCHIVE_DOT_ORG=False SAVE_FAVICON=False", f"CURL_BINARY={curl}"
    )
    assert "CURL_BINARY" in command
    site["/"] = page("Fees", "<p>The fee is ten pounds.</p>")
    watcher.baseline(site.url(), **collection | {"archivebox_command": command})
    assert "ten pounds" in saved_text(queue.copies(1))
    assert "archive.org" not in asked.read_text() and "favicon" not in asked.read_text()

    with (folder / "ArchiveBox.conf").open("a") as file:
        file.write("\n[ARCHIVE_METHOD_TOGGLES]\nSAVE_ARCHIVE_DOT_ORG = True\n")
    site["/"] = page("Fees", "<p>The fee is twenty pounds.</p>")
    watcher.run()
    assert "archive.org" in asked.read_text() and "favicon" not in asked.read_text()
