import pytest

from tests.guides.harness import Guide
from tests.support.site import page


@pytest.mark.slow
def test_the_guide_runs_as_written(site, hook, watcher):
    swaps = {
        "https://hill.example": site.origin,
        "ntfys://ntfy.example": hook.origin.replace("http", "ntfy"),
    }
    guide = Guide("switch-from-another-monitor.md", watcher, swaps)
    guide.save("yaml", "urls.yaml")
    site["/library"] = page("Library", '<p id="hours">Open 9 to 5</p>')
    guide.run_block()
    guide.run_block()
    assert guide.blocks == []

    site["/library"] = page("Library", '<p id="hours">Open 9 to 7</p>')
    watcher("run", "--all")
    (message,) = guide.pushed(hook)
    assert "5 → 7" in message
