"""The egg on two real scrapyd processes, in which the project is not installed."""

import base64
import json
import os
import site as python_site
import socket
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

import feedparser
import pytest

from tests.support.checkout import copy_checkout
from tests.support.commands import wait_until
from tests.support.pdfs import pdf
from tests.support.site import page

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

TOOLS = Path(sys.executable).parent


class Scrapyd:
    def __init__(self, python, folder):
        folder.mkdir()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (folder / "scrapyd.conf").write_text(
            f"[scrapyd]\nitems_dir = items\nhttp_port = {port}\npoll_interval = 0.1\n"
            "username = ops\npassword = s3cret\n"
        )
        self.db = folder / ".local" / "share" / "watcher" / "watcher.db"
        self.url = f"http://127.0.0.1:{port}"
        self.with_password = self.url.replace("//", "//ops:s3cret@")
        environment = {"HOME": str(folder), "PATH": os.environ["PATH"], "SITE_KEY": "on-the-node"}
        self.process = subprocess.Popen(
            [python, "-m", "scrapyd"], cwd=folder, env=environment, stdout=subprocess.DEVNULL
        )

    def fetch(self, path, **form):
        """None while there is no such thing."""
        headers = {"Authorization": f"Basic {base64.b64encode(b'ops:s3cret').decode()}"}
        request = urllib.request.Request(self.url + path, urlencode(form).encode() or None, headers)
        with suppress(OSError), urllib.request.urlopen(request) as reply:
            return reply.read()
        return None

    def stop(self):
        self.process.terminate()
        self.process.wait()


@pytest.fixture
def nodes(tmp_path):
    # A path in a .pth file brings the dependencies, but not the hook of an editable install.
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    (packages,) = (tmp_path / "bare" / "lib").glob("*/site-packages")
    (packages / "dependencies.pth").write_text(python_site.getsitepackages()[0])
    python = tmp_path / "bare" / "bin" / "python"
    assert subprocess.run([python, "-c", "import watcher"], cwd="/", check=False).returncode

    started = [Scrapyd(python, tmp_path / name) for name in "ab"]
    try:
        checkout = copy_checkout(tmp_path / "checkout")
        with (checkout / "scrapy.cfg").open("a") as config:
            for number, node in enumerate(started):
                config.write(
                    f"[deploy:{number}]\nurl = {node.url}\nusername = ops\npassword = s3cret\n"
                )
        subprocess.run("git init -q && git add -A", shell=True, cwd=checkout, check=True)
        for number, node in enumerate(started):
            wait_until(lambda node=node: node.fetch("/daemonstatus.json"), 60)
            subprocess.run([TOOLS / "scrapyd-deploy", str(number)], cwd=checkout, check=True)
        untracked = ["git", "ls-files", "--others", "--modified", "--exclude-standard"]
        assert subprocess.check_output(untracked, cwd=checkout) == b""
        yield started
    finally:
        for node in started:
            node.stop()


def test_watches_are_spread_stay_put_and_are_never_silently_restarted(nodes, make_site, watcher):
    first, second = nodes
    sites = {name: make_site() for name in ("one", "two", "three")}
    for name, site in sites.items():
        site["/"] = page("Fees", "<p>40 a term.</p>", to=["/a.pdf"])
        site["/a.pdf"] = pdf(["Exams begin on 3 May."])
        unset = {"notify": "${NOT_ON_THE_NODE}", "heartbeat_url": "${NOR_THIS}"}
        watcher.create(
            site.url(), id=name, headers={"X-Key": "${SITE_KEY}"}, schedule="1h", **unset
        )

    def dispatch(*arguments, to=nodes):
        flags = [flag for node in to for flag in ("--node", node.with_password)]
        done = watcher("dispatch", *arguments, *flags, "--json", "--fail-on-change")
        assert "s3cret" not in done.out + done.err
        return done, {each["watch"]: each for each in map(json.loads, done.out.splitlines())}

    done, ran = dispatch("--due")
    assert (done.code, [each["pages_ok"] for each in ran.values()]) == (0, [2, 2, 2]), done
    assert [each["node"] for each in ran.values()] == [first.url, second.url, first.url]
    assert sites["one"].asked_for("/")[0].headers["x-key"] == "on-the-node"
    assert dispatch("--due")[1] == {}
    assert "password" in watcher("dispatch", "one", "--node", first.url).err

    sites["two"]["/"] = page("Fees", "<p>45 a term.</p>", to=["/a.pdf"])
    done, ran = dispatch("--all", to=nodes[::-1])
    assert (done.code, [len(each["changes"]) for each in ran.values()]) == (1, [0, 1, 0])
    assert "variable NOT_ON_THE_NODE is not set" in " ".join(ran["two"]["warnings"])
    (entry,) = feedparser.parse(second.fetch(ran["two"]["feed"].removeprefix(second.url))).entries
    assert "45" in entry.content[0].value

    job = json.loads(first.fetch("/schedule.json", project="watcher", spider="watch", id="nope"))
    result = wait_until(lambda: first.fetch(f"/items/watcher/results/{job['jobid']}.json"), 60)
    assert json.loads(result)["exit_code"] == 2

    second.stop()
    done, ran = dispatch("--all")
    assert (done.code, second.url in done.err, "two was not run" in done.err) == (3, True, True)
    assert [each["error"] is None for each in ran.values()] == [True, False, True]
    assert watcher("status", "--check").code == 3
    assert "no history" in dispatch("two", "--move", to=[first])[0].err

    watcher("backup", "two", "-o", "two.db", "--db", second.db)
    watcher("import", "two.db", "--db", first.db)
    sites["two"]["/"] = page("Fees", "<p>50 a term.</p>", to=["/a.pdf"])
    (change,) = dispatch("two", "--move", to=[first])[1]["two"]["changes"]
    assert change["sections"][0]["before"] == "45 a term."


def test_a_watch_of_600_targets_runs_and_a_far_larger_one_is_refused(nodes, site, watcher):
    site["/"] = page("Fees", "".join(f'<p id="fee-{n}">{n} a term.</p>' for n in range(600)))

    def targets(label):
        return [
            {"url": site.url(), "selector": f"#fee-{n}", "label": f"{label} {n}"}
            for n in range(600)
        ]

    def dispatch():
        return watcher("dispatch", "w", "--node", nodes[0].with_password, "--wait", "--json")

    watcher.create(targets=targets("Плата за обучение " * 20))
    refused = dispatch()
    assert (refused.code, "has room for 900,000" in refused.err) == (2, True)
    assert watcher.query("SELECT * FROM placements") == []

    watcher.edit(targets=targets("Плата за обучение " * 6))
    assert dispatch().code == 0
    site["/"] = site["/"].replace(">599 a term", ">45 a term")
    (change,) = dispatch().json["changes"]
    assert change["title"] == "Плата за обучение " * 6 + " 599"
