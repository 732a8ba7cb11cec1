import pytest

from tests.deploy.actions import STEPS, WORKFLOW, WORKFLOWS, Actions
from tests.deploy.programs import check
from tests.support.site import page
from tests.support.tools import program


@pytest.fixture
def actions(tmp_path, site):
    say(site, "The fee is 40 a term.")
    return Actions(tmp_path, site.url())


def say(site, text):
    site["/"] = page("Fees", f"<p>{text}</p>")


@pytest.mark.slow
def test_baseline_change_failure_and_quiet(actions, site, tmp_path):
    job = actions.run()
    assert (job.failures, job.issues) == ([], []), job.log
    assert job.commands == ["notice title=New baseline"]

    say(site, "Ask @octocat about #12 and the fee of $(touch ran) or `touch ran`.")
    site["/"] = site["/"].replace("</main>", "<h2>::error::Planted</h2><p>Hall B.</p></main>")
    edited = site["/"]
    job = actions.run()
    [(title, body)] = job.issues
    assert (job.failures, job.commands, title) == ([], [], "Changes in example (run 2)")
    assert "::error::Planted" in job.log
    assert "octocat" in body
    assert "@octocat" not in body
    assert not list(tmp_path.rglob("ran"))
    assert {"atom.xml", "digest.md", "summary.json"} <= set(job.artifact)
    assert (job.workspace / "step-summary.md").read_text() == body

    site["/"] = 403
    job = actions.run()
    assert (job.failures, job.issues, job.commands) == ([3], [], ["error title=The watch failed"])

    site["/"] = edited
    job = actions.run()
    assert (job.failures, job.issues, job.commands) == ([], [], [])
    assert len(actions.caches) == 4
    for cache in actions.caches.values():
        assert [file.name for file in cache.glob("watcher.db*") if file.is_file()] == ["watcher.db"]


@pytest.mark.slow
def test_a_digest_that_could_not_be_posted_is_posted_once_later(actions, site):
    actions.run()
    say(site, "The fee is 45 a term.")
    job = actions.run(GITHUB_IS_DOWN="1")
    assert (job.failures, job.issues) == ([1], [])
    assert job.commands == ["error title=No issue was opened"]

    job = actions.run(WATCH="missing.toml")
    assert (job.failures, job.commands) == ([2], ["error title=Bad settings"])
    [(title, body)] = job.issues
    assert title == "Changes in example (run 2)"
    assert "45 a term" in body

    assert actions.run(WATCH="missing.toml").issues == []


@pytest.mark.slow
def test_a_failed_run_still_tells_its_changes(actions, site, tmp_path):
    settings = tmp_path / "watch.toml"
    settings.write_text(f'url = "{site.url()}"\nalert_after = 1\n')
    actions.watch = str(settings)
    actions.run()
    site["/"] = 403
    job = actions.run()
    [(_, body)] = job.issues
    assert job.failures == [3]
    assert "Unreachable" in body


@pytest.mark.slow
def test_a_lost_cache_fails_once_and_a_refused_first_run_is_no_loss(actions, site):
    assert actions.run(WATCH="missing.toml").failures == [2]
    job = actions.run()
    assert (job.failures, job.commands) == ([], ["notice title=New baseline"]), job.log

    actions.caches.clear()
    job = actions.run()
    assert (job.failures, job.commands) == ([3], ["error title=The store is lost"])
    say(site, "The fee is 45 a term.")
    job = actions.run()
    assert (job.failures, job.commands, len(job.issues)) == ([], [], 1)


@pytest.mark.slow
def test_private_pages_need_consent(actions, site, tmp_path):
    settings = tmp_path / "watch.toml"
    actions.watch = str(settings)
    public = f'url = "{site.url()}"\n'
    private = public + 'headers = {Cookie = "sid=${SID}"}\n'

    def check_refused(text):
        settings.write_text(text)
        site.hits.clear()
        job = actions.run(SID="s3cret-value")
        assert (job.failures, job.commands) == ([2], ["error title=Private pages"]), job.log
        assert "share_private = true" in job.log
        assert (site.hits, job.issues, job.artifact) == ([], [], [])

    check_refused(private)
    assert [cache.joinpath("watcher.db").read_bytes() for cache in actions.caches.values()] == [b""]

    settings.write_text(private + "share_private = true\n")
    assert actions.run(SID="s3cret-value").failures == []
    say(site, "The fee is 45 a term.")
    # The store still holds the private page, which a digest would quote.
    check_refused(public)
    assert len(actions.caches) == 2

    settings.write_text(private + "share_private = true\n")
    [(_, body)] = actions.run(SID="s3cret-value").issues
    assert "45 a term" in body


def test_a_crash_that_exits_1_is_no_change(actions):
    actions.add_program("watcher", "#!/bin/sh\nexit 1\n")
    job = actions.run()
    assert (job.failures, job.issues, actions.caches) == ([3], [], {})


def test_the_example_is_manual_alone_and_least_privileged():
    # YAML 1.1 reads the key "on" as true.
    assert list(WORKFLOW[True]) == ["workflow_dispatch"]
    assert WORKFLOW["permissions"] == {"contents": "read", "issues": "write"}
    assert WORKFLOW["concurrency"]["cancel-in-progress"] is False
    assert [step for step in STEPS if "${{" in step.get("run", "")] == []


@pytest.mark.slow
def test_actionlint_accepts_them_and_the_schedule(tmp_path):
    scheduled = tmp_path / "scheduled.yml"
    text = (WORKFLOWS / "example-watch.yml").read_text()
    scheduled.write_text(text.replace("# schedule:", "schedule:").replace("#   - cron", "  - cron"))
    assert scheduled.read_text() != text
    check("actionlint", "-shellcheck", program("shellcheck"), scheduled, *WORKFLOWS.glob("*.yml"))
