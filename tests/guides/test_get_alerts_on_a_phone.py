import pytest

from tests.guides.harness import Guide
from tests.support.notice_board import NoticeBoard


@pytest.mark.slow
def test_the_guide_runs_as_written(site, hook, watcher):
    swaps = {
        "https://hill.example": site.origin,
        "ntfys://ntfy.example": hook.origin.replace("http", "ntfy"),
        "ntfys://(hidden)": "ntfy://(hidden)",
    }
    guide = Guide("get-alerts-on-a-phone.md", watcher, swaps)
    college = NoticeBoard(site)
    college.serve()
    watcher("run", site.url(), "--id", "hill")
    guide.run_block()
    assert len(guide.pushed(hook)) == 1

    college.post("Exam hall is Room 12")
    college.pages["fees"] = college.pages["fees"].replace("40", "45")
    college.serve()
    guide.run_block()
    assert guide.pushed(hook) == [guide.listing("text")]
    assert guide.blocks == []

    site.routes.clear()
    site.fallback = 403
    for _ in range(4):
        watcher("run", "hill")
    site.fallback = 404
    college.serve()
    watcher("run", "hill")
    assert [each.partition(":")[0] for each in guide.pushed(hook)] == ["Unreachable", "Recovered"]
