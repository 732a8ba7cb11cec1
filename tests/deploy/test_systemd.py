import re
import shlex

import pytest

from tests.deploy.programs import BIN, DEPLOY, check

UNITS = DEPLOY / "systemd"


def arguments_of(service):
    [command] = re.findall(r"(?m)^ExecStart=(.*)$", (UNITS / service).read_text())
    return shlex.split(command)[1:]


def test_the_timers_commands_run_and_seal_a_due_watch(watcher, site):
    site.fill()
    watcher.create(site.url(), schedule="2h")
    for _ in range(2):
        done = watcher(*arguments_of("watcher-run.service"))
        assert (done.code, done.out, done.err) == (0, "", "")
    assert watcher.query("SELECT count(*) FROM runs") == [(1,)]
    assert watcher(*arguments_of("watcher-proof-worker.service")).code == 0
    assert watcher("verify", "w").code == 0


def test_the_services_share_their_user_store_and_hardening():
    shared = {
        re.search(r"(?ms)^User=.*^SystemCallFilter=.*?$", service.read_text())[0]
        for service in UNITS.glob("*.service")
    }
    assert len(shared) == 1


@pytest.mark.slow
def test_systemd_accepts_the_units(tmp_path):
    # It insists that the program exists.
    for unit in UNITS.iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/opt/watcher/bin", str(BIN)))
    check("systemd-analyze", "verify", "--recursive-errors=no", *tmp_path.glob("watcher-*"))
    web = tmp_path / "watcher-web.service"
    check("systemd-analyze", "security", "--offline=yes", "--threshold=40", web)
