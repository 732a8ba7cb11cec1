import re

import pytest

from tests.deploy.programs import BIN, DEPLOY, run
from tests.support.site import page
from watcher import create_watch


def mail_from_cron(home):
    """What the example's line prints, with only the variables that cron would give it."""
    crontab = (DEPLOY / "crontab").read_text()
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "SHELL": "/bin/sh"}
    env.update(re.findall(r"(?m)^(\w+)=(.*)$", crontab))
    [command] = re.findall(r"(?m)^(?:[\d*/,-]+ +){5}(.*)$", crontab)
    assert "%" not in command, "cron would cut the line there"
    done = run("/bin/sh", "-c", command.replace("/opt/watcher/bin", str(BIN)), cwd=home, env=env)
    return done.returncode, done.stdout + done.stderr


@pytest.mark.slow
def test_cron_mails_only_changes_and_failures(tmp_path, site):
    site["/"] = page("Fees", "<p>The fee is 40 a term.</p>")
    create_watch(site.url(), {"id": "uni"}, db=tmp_path / ".local/share/watcher/watcher.db")
    assert mail_from_cron(tmp_path) == (0, "")

    site["/"] = page("Fees", "<p>The fee is 45 € a term.</p>")
    code, mail = mail_from_cron(tmp_path)
    assert code == 0
    assert "The fee is 45 € a term." in mail
    assert mail_from_cron(tmp_path) == (0, "")

    site["/"] = 403
    code, mail = mail_from_cron(tmp_path)
    assert code == 3
    assert "403" in mail
