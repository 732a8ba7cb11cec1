import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

import watcher as package
from tests.support.pdfs import pdf
from tests.support.site import page
from watcher.config.schema import Target
from watcher.content.selectors import Selection, reading, select
from watcher.errors import UnreadableError
from watcher.records import Source
from watcher.subprocesses import WorkerDiedError, WorkerProcess


def test_one_process_serves_calls_and_passes_errors_on_until_it_dies():
    with WorkerProcess() as worker:
        first = worker.call(os.getpid)
        with pytest.raises(ValueError, match="forty"):
            worker.call(int, "forty")
        assert worker.call(os.getpid) == first != os.getpid()
        with pytest.raises(UnreadableError, match="ended with code 9"):
            worker.call(os._exit, 9)
        with pytest.raises(TimeoutError):
            worker.call(time.sleep, 600, seconds=0.05)
        last = worker.call(os.getpid)
    with pytest.raises(ProcessLookupError):
        os.kill(last, 0)


def test_what_the_work_prints_does_not_spoil_its_result():
    with WorkerProcess() as worker:
        assert worker.call(os.write, 1, b"noise") == 5


def test_the_child_has_only_the_environment_that_it_is_given(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2")
    with WorkerProcess(environment={"TZ": "UTC"}) as worker:
        assert [worker.call(os.getenv, name) for name in ("TZ", "API_TOKEN")] == ["UTC", None]


@pytest.mark.skipif(sys.platform != "linux", reason="Not every system enforces the limits")
@pytest.mark.slow
def test_memory_and_processor_time_are_limited():
    with WorkerProcess(max_memory_bytes=2**28, max_cpu_seconds=1) as worker:
        with pytest.raises(MemoryError):
            worker.call(bytes, 2**29)
        with pytest.raises(WorkerDiedError):
            worker.call(sum, range(10**15))


@pytest.mark.slow
def test_a_script_with_no_main_guard_reads_a_pdf_through_a_zipped_package(tmp_path):
    root = Path(package.__file__).parent
    with zipfile.ZipFile(tmp_path / "watcher.egg", "w") as egg:
        for file in root.rglob("*"):
            if "__pycache__" not in file.parts:
                egg.write(file, file.relative_to(root.parent))
    (tmp_path / "pypdfium2.py").write_text("raise ImportError('a file of the user')")
    (tmp_path / "script.py").write_text(
        "import sys\n"
        "sys.path.insert(0, 'watcher.egg')\n"
        "from watcher import compare, subprocesses\n"
        f"found = compare({pdf(['Fee 40'])}, {pdf(['Fee 45'])}, url='https://example.edu/a.pdf')\n"
        "with subprocesses.WorkerProcess() as worker:\n"
        "    file = worker.call(eval, '__import__(\"watcher\").__file__')\n"
        "print(found.changed, 'watcher.egg' in file)\n"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert done.stdout == "True True\n", done.stderr


def test_an_xpath_that_would_never_end_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "XPATH_SECONDS", 0.5)
    endless = "//p[count(//p[count(//p[count(//p) > 1]) > 1]) > 1]"
    selection = Selection.of(Target(url="https://example.edu/", selector=endless))
    with pytest.raises(UnreadableError, match=r"XPath took more than 0\.5 seconds"):
        select(Source(b"<p>Row" * 2000, "https://example.edu/", "text/html"), selection)


@pytest.mark.slow
def test_a_large_page_gives_the_same_change_beside_other_watches(site, watcher):
    def register(fee):
        rows = (f"<p>Entry {n} {'of the register ' * 12}</p>" for n in range(6000))
        return page("Register", f"{''.join(rows)}<h2>Fees</h2><p>The fee is {fee}.</p>")

    site["/"] = register(40)
    for name in ("w", "second", "third"):
        watcher.create(site.url(), id=name)
    assert watcher("run", "--all").code == 0
    site["/"] = register(45)
    alone = watcher.run()["changes"][0]["sections"]
    watcher("run", "second", "third")
    assert watcher("changes", "third", "--format", "json").json[0]["sections"] == alone
    assert alone[0]["after"] == "The fee is 45."
