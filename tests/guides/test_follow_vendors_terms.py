import pytest

from tests.guides.harness import Guide
from tests.support.pdfs import pdf
from tests.support.site import Reply, page


@pytest.mark.slow
def test_the_guide_runs_as_written(make_site, mail, watcher, tmp_path):
    acme, bolt = make_site(), make_site()
    swaps = {
        "https://acme.example": acme.origin,
        "https://bolt.example": bolt.origin,
        "mailtos://me:${MAIL_PASSWORD}@example.edu": mail.url(),
    }
    guide = Guide("follow-vendors-terms.md", watcher, swaps)
    mail.start()
    guide.save("csv", "vendors.csv")
    terms = "<h2>Data</h2><p>We keep your data for {} days.</p>"
    acme["/terms"] = page("Acme terms", terms.format(30))
    bolt["/legal/dpa.pdf"] = Reply(pdf(["We store your data in Cork."]), content_type=None)
    guide.run_block(in_any_order=True)
    guide.run_block()

    acme["/terms"] = page("Acme terms", terms.format(180))
    watcher("run", "--all")
    guide.run_block()
    (message,) = mail.messages
    assert "30 → 180 days" in message.get_body().get_content()
    guide.run_block()
    assert "180" in (tmp_path / "acme.html").read_text()
    assert guide.blocks == []
