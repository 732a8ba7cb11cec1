import pytest

from tests.guides.harness import Guide
from tests.support.site import page


def classes(seats, tip="Bring an apron to your first lesson.", fee=90):
    return page(
        "Evening classes",
        f"<p>The course costs £{fee} and starts on 3 March.</p><p>Seats left: {seats}</p>"
        f'<div class="tip-box"><p>{tip}</p></div>',
    )


@pytest.mark.slow
def test_the_guide_runs_as_written(site, watcher):
    swaps = {"https://hill.example": site.origin}
    guide = Guide("quieten-a-noisy-page.md", watcher, swaps)
    site["/classes"] = classes(14)
    watcher("run", site.url("/classes"), "--id", "classes")
    site["/classes"] = classes(12)
    guide.run_block()
    swaps["e9f6c892"] = watcher("changes", "--json").json[0]["id"][:8]
    guide.run_block()

    site["/classes"] = classes(12, "Keep your clay damp.")
    watcher("run", "classes")
    guide.run_block()
    site["/classes"] = classes(9, "Park behind the library.", fee=95)
    guide.run_block()
    assert guide.blocks == []

    site["/classes"] = classes("none", fee=95)
    assert "+ Seats left: none" in watcher("run", "classes").out
