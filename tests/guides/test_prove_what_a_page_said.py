import time

import pytest

from tests.guides.harness import Guide
from tests.support.site import page


@pytest.mark.slow
def test_the_guide_runs_as_written(site, watcher, tmp_path):
    swaps = {"https://hill.example": site.origin}
    guide = Guide("prove-what-a-page-said.md", watcher, swaps)
    fees = "<p>The tuition fee is {} crowns for each term.</p>"
    site["/fees"] = page("Fees", fees.format(40))
    watcher("run", site.url("/fees"), "--id", "hill")
    time.sleep(1)  # Capture times are whole seconds.
    swaps["2027-01-05"] = time.strftime("%Y-%m-%dT%H:%M:%S+00:00", time.gmtime())
    time.sleep(1)
    site["/fees"] = page("Fees", fees.format(45))
    watcher("run", "hill")
    guide.run_block()
    guide.run_block()
    assert guide.blocks == []

    bundle = tmp_path / "fees.json"
    bundle.write_text(bundle.read_text().replace("/fees", "/feez"))
    assert watcher("verify", bundle).code == 1
