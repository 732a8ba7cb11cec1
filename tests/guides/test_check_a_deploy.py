import pytest
import yaml

from tests.deploy.actions import ACTION
from tests.guides.harness import Guide
from tests.support.site import page, redirect


@pytest.mark.slow
def test_the_guide_runs_as_written(make_site, watcher, tmp_path):
    live, staging = make_site(), make_site()
    swaps = {
        "https://acme.example": live.origin,
        "https://staging.acme.example": staging.origin,
        "dist": str(tmp_path / "dist"),
        "report.html": str(tmp_path / "report.html"),
    }
    guide = Guide("check-a-deploy.md", watcher, swaps)
    watcher.env["STAGING_TOKEN"] = "s3cret-value"

    def pricing(fee, canonical):
        head = f'<link rel="canonical" href="{canonical}">'
        return page("Pricing", f"<p>The plan is {fee} a month.</p>", head=head)

    def guarded(reply):
        return lambda hit: reply if hit.headers["authorization"] == "Bearer s3cret-value" else 401

    live["/"] = page("Acme", to=["/pricing", "/careers", "/team"])
    live["/pricing"] = pricing(40, "/pricing")
    live["/careers"], live["/team"] = page("Careers"), page("Team")
    staging["/"] = guarded(page("Acme", to=["/pricing", "/team"]))
    staging["/pricing"] = guarded(pricing(40, "/"))
    staging["/team"] = guarded(redirect("/pricing", 301))
    guide.run_block(exit_code=1)

    built = {"index": page("Acme", to=["/pricing", "/team"]), "team/index": page("Team")}
    for name, text in (built | {"pricing/index": pricing(45, "/pricing")}).items():
        file = tmp_path / "dist" / f"{name}.html"
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)
    guide.run_block()
    assert "Text (1)" in (tmp_path / "report.html").read_text()
    assert guide.blocks == []

    [step] = yaml.safe_load(guide.listing("yaml"))
    assert set(step["with"]) <= set(ACTION["inputs"])
