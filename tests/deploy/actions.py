"""Plays the example watch and the action: their own shell steps, with folders for the rest."""

import json
import os
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from tests.deploy.programs import BIN, run
from tests.support.checkout import ROOT

WORKFLOWS = ROOT / ".github" / "workflows"
WORKFLOW = yaml.safe_load((WORKFLOWS / "example-watch.yml").read_text())
STEPS = WORKFLOW["jobs"]["watch"]["steps"]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())

GH = """
import argparse, json, os, pathlib, sys

parser = argparse.ArgumentParser()
parser.add_argument("command", nargs=2)
parser.add_argument("--title", required=True)
parser.add_argument("--body-file", required=True, type=pathlib.Path)
given = parser.parse_args()
assert given.command == ["issue", "create"] and os.environ["GH_TOKEN"] and os.environ["GH_REPO"]
if os.environ.get("GITHUB_IS_DOWN"):
    sys.exit("HTTP 502")
with open(os.environ["ISSUES"], "a") as issues:
    print(json.dumps([given.title, given.body_file.read_text()]), file=issues)
"""


@dataclass
class Job:
    workspace: Path
    log: str = ""
    failures: list = field(default_factory=list)
    """The exit code of each step that failed."""
    issues: list = field(default_factory=list)
    """Each as [title, body]."""
    artifact: list = field(default_factory=list)
    has_watched: bool = False
    outputs: dict = field(default_factory=dict)

    @property
    def commands(self):
        """The lines of the log that the runner would obey."""
        obeyed = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        return re.findall(r"(?m)^\s*::(.*?)::", obeyed)


class Actions:
    def __init__(self, folder, watch):
        self.folder, self.watch = folder, watch
        self.caches = {}
        self.bin = folder / "bin"
        self.bin.mkdir()
        self.add_program("gh", f"#!{sys.executable}{GH}")
        self._runs = 0

    def add_program(self, name, text):
        (self.bin / name).write_text(text)
        (self.bin / name).chmod(0o755)

    def run(self, **variables):
        """Each run has a new workspace, as on a hosted runner."""
        self._runs += 1
        job = Job(self.folder / f"run-{self._runs}")
        job.workspace.mkdir()
        issues = job.workspace / "issues.jsonl"
        issues.touch()
        env = {
            **WORKFLOW["env"],
            "WATCH": self.watch,
            "PATH": os.pathsep.join([str(self.bin), str(BIN), os.defpath]),
            "PYTHONPATH": str(ROOT),
            "HOME": str(job.workspace),
            "GITHUB_STEP_SUMMARY": str(job.workspace / "step-summary.md"),
            "GITHUB_RUN_NUMBER": str(self._runs),
            "GITHUB_RUN_ATTEMPT": "1",
            "ISSUES": str(issues),
            **variables,
        }
        # The steps before these install what the tests already have.
        first = [step.get("name") for step in STEPS].index("Restore the store")
        for step in STEPS[first:]:
            if not _applies(step, job, env):
                continue
            if "run" in step:
                _shell(step["run"], job, {**env, **self._filled(step.get("env", {}), env)})
            else:
                self._use(step["uses"].partition("@")[0], self._filled(step["with"], env), job)
            job.has_watched |= step.get("id") == "watch"
        job.issues = [json.loads(line) for line in issues.read_text().splitlines()]
        return job

    def _filled(self, table, env):
        context = {
            "env.WATCH_ID": env["WATCH_ID"],
            "github.run_id": str(self._runs),
            "github.run_attempt": "1",
            "github.token": "token",
            "github.repository": "owner/repository",
        }
        return _filled(table, context)

    def _use(self, action, inputs, job):
        path = job.workspace / inputs["path"]
        if action == "actions/cache/restore":
            if keys := [key for key in self.caches if key.startswith(inputs["restore-keys"])]:
                shutil.copytree(self.caches[keys[-1]], path)
        elif action == "actions/cache/save":
            assert inputs["key"] not in self.caches, "a cache cannot be rewritten"
            self.caches[inputs["key"]] = shutil.copytree(path, self.folder / f"cache-{self._runs}")
        else:
            assert action == "actions/upload-artifact"
            job.artifact = [file.name for file in path.glob("*")]


def use_action(workspace, inputs, programs=BIN):
    """Plays action.yml after its install, for which the folder `programs` stands in."""
    job, temp = Job(workspace), Path(tempfile.mkdtemp(dir=workspace))
    (temp / "watcher").mkdir()
    (temp / "watcher" / "bin").symlink_to(programs)
    summary, written = workspace / "step-summary.md", temp / "output"
    summary.write_text("")
    env = {
        "PATH": os.defpath,
        "PYTHONPATH": str(ROOT),
        "HOME": str(workspace),
        "RUNNER_TEMP": str(temp),
        "GITHUB_STEP_SUMMARY": str(summary),
        "GITHUB_OUTPUT": str(written),
    }
    given = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()} | inputs
    context = defaultdict(str, {f"inputs.{name}": value for name, value in given.items()})
    for step in ACTION["runs"]["steps"][2:]:
        if job.failures or ("if" in step and not context[step["if"].removesuffix(" != ''")]):
            continue
        written.write_text("")
        if "run" in step:
            _shell(step["run"], job, env | _filled(step["env"], context))
        else:
            folder = Path(_filled(step["with"], context)["path"])
            job.artifact = sorted(file.name for file in folder.iterdir())
        for name, _, value in (line.partition("=") for line in written.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
    job.outputs = _filled({name: out["value"] for name, out in ACTION["outputs"].items()}, context)
    return job


def _filled(table, context):
    return {
        key: re.sub(r"\$\{\{ (.*?) \}\}", lambda found: context[found[1]], str(value))
        for key, value in table.items()
    }


def _applies(step, job, env):
    conditions = {
        "success()": not job.failures,
        "always()": True,
        "steps.watch.outcome != 'skipped'": job.has_watched,
        "hashFiles(env.WATCHER_DB) != ''": (job.workspace / env["WATCHER_DB"]).is_file(),
    }
    terms = step.get("if", "success()").split(" && ")
    return all(conditions[term] for term in terms) and ("always()" in terms or not job.failures)


def _shell(script, job, env):
    bash = ("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c")
    done = run(*bash, script, cwd=job.workspace, env=env)
    job.log += done.stdout + done.stderr
    if done.returncode:
        job.failures.append(done.returncode)
