import json
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from tests.deploy.actions import ACTION, use_action
from tests.deploy.programs import check
from tests.support.site import Reply, page
from tests.support.tools import program

REPORTS = ["report.html", "report.json", "report.md"]


@pytest.mark.slow
def test_a_lost_page_fails_the_job_and_secrets_need_consent(make_site, tmp_path):
    live, staging = make_site(), make_site()
    token = "$(touch ran) `touch ran` 'x' \"y\" \\n"
    live["/"] = page("Home", "<p>Welcome.</p>", to=["/fees", "/team"])
    live["/fees"] = page("Fees", "<p>The fee is 40 a term.</p>")
    staging["/"] = page("Home", "<p>Welcome.</p><h2>::error::Planted</h2><p>Unreleased plan.</p>")
    staging["/"] = Reply(body=staging["/"], headers={"X-Robots-Tag": "noindex"})
    live["/team"] = page("Team")
    staging["/team"] = page("Team", head='<meta name="robots" content="noindex">')
    inputs = {
        "a": live.url(),
        "b": staging.url(),
        "headers-a": "X-Live: 1",
        "headers-b": f"X-Token: {token}\r\n\r\n  X-Stage: blue\n",
    }
    summary = tmp_path / "step-summary.md"

    job = use_action(tmp_path, inputs | {"share-private": "true"})
    assert (job.failures, job.commands) == ([1], ["error title=The sites differ"]), job.log
    assert (job.artifact, job.outputs["exit-code"], job.outputs["changes"]) == (REPORTS, "1", "3")
    assert "::error::Planted" in job.log
    assert "Removed: Fees" in summary.read_text()
    html = Path(job.outputs["report-dir"], "report.html").read_text()
    assert "Lost pages (1)" in html
    assert "Noindex (1)" in html
    names = ("x-live", "x-token", "x-stage")
    for site, sent in ((live, ("1", None, None)), (staging, (None, token, "blue"))):
        assert {tuple(map(hit.headers.get, names)) for hit in site.hits} == {sent}
    assert not list(tmp_path.rglob("ran"))

    job = use_action(tmp_path, inputs | {"fail-on": "never", "expect-noindex": "true"})
    assert (job.failures, job.commands, job.artifact) == ([], ["warning title=Private pages"], [])
    assert (job.outputs["changes"], job.outputs["report-dir"]) == ("2", "")
    assert "Unreleased" not in job.log + summary.read_text()


@pytest.mark.slow
def test_an_unreadable_site_and_bad_inputs_fail(site, tmp_path):
    (tmp_path / "-my build").mkdir()
    (tmp_path / "-my build" / "index.html").write_text(page("Home", "<p>Welcome.</p>"))
    site["/"] = 403
    job = use_action(tmp_path, {"a": site.url(), "b": "-my build", "fail-on": "never"})
    assert (job.failures, job.commands) == ([3], ["error title=The comparison failed"]), job.log
    assert (job.artifact, job.outputs["changes"]) == (REPORTS, "")

    job = use_action(tmp_path, {"a": site.url(), "b": "-my build", "fail-on": "any; touch ran"})
    assert (job.failures, job.commands, job.artifact) == ([2], ["error title=Bad inputs"], [])
    assert "--fail-on" in job.log
    assert not list(tmp_path.rglob("ran"))


@pytest.mark.slow
def test_a_crash_is_no_difference_and_a_long_summary_is_cut(tmp_path):
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "python").symlink_to(sys.executable)
    (programs / "watcher").write_text("#!/bin/sh\nexit 1\n")
    (programs / "watcher").chmod(0o755)
    assert use_action(tmp_path, {}, programs).failures == [3]

    (tmp_path / "report.json").write_text(json.dumps({"error": None, "changes": []}))
    (tmp_path / "report.md").write_text("# Comparison\n" + "\n## Änderung\n\nText.\n" * 60_000)
    folder = shlex.quote(str(tmp_path))
    (programs / "watcher").write_text(f'#!/bin/sh\ncp {folder}/report.* "$3"\n')
    assert use_action(tmp_path, {}, programs).failures == []
    summary = (tmp_path / "step-summary.md").read_bytes()
    assert len(summary) < 2**20
    assert summary.endswith(b"Text.\n\n*The rest is in the artifact.*\n")


@pytest.mark.slow
def test_actionlint_accepts_the_steps(tmp_path):
    """It reads only workflows, so the action's steps are put into one."""
    steps = ACTION["runs"]["steps"]
    assert [step for step in steps if "${{" in step.get("run", "")] == []
    outputs = {name: output["value"] for name, output in ACTION["outputs"].items()}
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    workflow = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"compare": {"runs-on": "ubuntu-24.04", "outputs": outputs, "steps": steps}},
    }
    (tmp_path / "action.yml").write_text(yaml.safe_dump(workflow))
    check("actionlint", "-shellcheck", program("shellcheck"), tmp_path / "action.yml")
