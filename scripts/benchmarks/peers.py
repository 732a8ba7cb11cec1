"""Other monitors: how each is installed, run and asked for its alerts."""

import json
import re
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from benchmarks import ROOT, BenchError
from benchmarks.measuring import Measured, measure
from benchmarks.tables import progress


class Peer(ABC):
    """One monitor's state, from its first run on."""

    name: ClassVar[str]
    packages: ClassVar[tuple[str, ...]]

    def __init__(self, parent: Path, urls: list[str]) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=parent))
        self.urls = urls

    @abstractmethod
    def run(self, is_first: bool) -> Measured: ...

    @abstractmethod
    def alerts(self, last: Measured) -> int:
        """How many alerts the last run raised."""

    @classmethod
    def program(cls, name: str) -> Path:
        return ROOT / ".tools" / "peers" / cls.name / "bin" / name

    @classmethod
    def install(cls) -> None:
        python = cls.program("python")
        stamp, wanted = python.parents[1] / ".installed", " ".join(cls.packages)
        if stamp.exists() and stamp.read_text() == wanted:
            return
        progress(f"Installing {wanted} ...")
        pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--compile"]
        for command in (
            [sys.executable, "-m", "venv", "--clear", str(stamp.parent)],
            [str(python), *pip, *cls.packages],
        ):
            if subprocess.call(command, stdout=sys.stderr):
                raise BenchError(f"{wanted} could not be installed; leave it out with --peers.")
        stamp.write_text(wanted)


class _JobListPeer(Peer):
    """urlwatch and its fork take a YAML list of jobs, and print a report."""

    def write(self, filter_key: str, config: object) -> None:
        jobs = (json.dumps({"url": url, filter_key: ["html2text"]}) for url in self.urls)
        (self.folder / "jobs.yaml").write_text("\n---\n".join(jobs))
        (self.folder / "config.yaml").write_text(json.dumps(config))

    def paths(self, jobs_flag: str, store_flag: str) -> list[str]:
        files = {jobs_flag: "jobs.yaml", "--config": "config.yaml", store_flag: "store.db"}
        return [f"{flag}={self.folder / name}" for flag, name in files.items()]

    def alerts(self, last: Measured) -> int:
        return len(set(re.findall(r"^CHANGED: .*?(http://[^\s)]+)", last.output, re.MULTILINE)))


class Urlwatch(_JobListPeer):
    name = "urlwatch"
    packages = ("urlwatch==2.29",)

    def run(self, is_first: bool) -> Measured:
        self.write("filter", {"report": {"stdout": {"enabled": True, "color": False}}})
        return measure([self.program("urlwatch"), *self.paths("--urls", "--cache")], self.folder)


class Webchanges(_JobListPeer):
    name = "webchanges"
    packages = ("webchanges==3.37.0", "requests")

    def run(self, is_first: bool) -> Measured:
        config = {
            "version_check": {"enabled": False},
            # Three times as fast as its default client.
            "job_defaults": {"url": {"http_client": "requests"}},
        }
        self.write("filters", config)
        paths = self.paths("--jobs", "--database")
        return measure([self.program("webchanges"), *paths], self.folder)


class Changedetection(Peer):
    name = "changedetection"
    packages = ("changedetection.io==0.60.10",)

    def run(self, is_first: bool) -> Measured:
        variables = {
            "DISABLE_VERSION_CHECK": "true",
            "ALLOW_IANA_RESTRICTED_ADDRESSES": "true",
            "LLM_FEATURES_DISABLED": "true",
            "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        }
        added = [word for url in self.urls for word in ("-u", url)]
        work = added if is_first else ["-r", "all"]
        # Every port is free in the network namespace.
        place = ["-C", "-d", str(self.folder / "data"), "-h", "127.0.0.1", "-p", "5000"]
        program = self.program("changedetection.io")
        return measure([program, *place, "-b", *work], self.folder, variables)

    def alerts(self, last: Measured) -> int:
        histories = (self.folder / "data").glob("*/history.txt")
        return sum(len(history.read_text().splitlines()) > 1 for history in histories)


PEERS: dict[str, type[Peer]] = {peer.name: peer for peer in (Urlwatch, Webchanges, Changedetection)}
