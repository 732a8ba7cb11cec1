import sysconfig

import pytest

from tests.guides.harness import Guide
from tests.support.notice_board import NoticeBoard


@pytest.mark.slow
def test_the_guide_runs_as_written(site, hook, watcher):
    swaps = {
        "https://hill.example": site.origin,
        "https://pings.example": hook.origin,
        "/opt/watcher/bin": sysconfig.get_path("scripts"),
        "/var/lib/watcher/watcher.db": str(watcher.db),
    }
    guide = Guide("run-it-on-a-server.md", watcher, swaps)
    NoticeBoard(site).serve()
    guide.run_block()
    guide.run_block()
    assert [hit.path for hit in hook.hits] == ["/hill"]
    guide.run_block()
    assert [each["id"] for each in watcher("list", "--json", "--db", "copy.db").json] == ["hill"]
    assert guide.blocks == []
