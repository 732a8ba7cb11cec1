import os
import time

import pytest

from tests.support.site import page
from watcher.config.schema import Target
from watcher.content.selectors import Selection, reading, select
from watcher.errors import UnreadableError
from watcher.records import Source
from watcher.subprocesses import WorkerProcess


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
