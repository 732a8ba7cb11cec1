""" "As it was", in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.site import links
from tests.support.web import TOKEN

MENU = links(*(f"#part-{number}" for number in range(80)))
TEXT = "<h1>Terms</h1><p>You may cancel at any time.</p><p style='display: none'>Old terms</p>"
NEEDS_ITS_STYLES = f"""<link rel="stylesheet" href="/site.css">
<style>body {{ opacity: 0 }} p {{ color: white }}</style>
<svg viewBox="0 0 10 10"><circle cx="5" cy="5" r="5"/></svg><img src="/hero.png" height="900">
<div style="position: fixed; inset: 0; background: black"></div>
<div>{MENU}</div><div hidden><main>{TEXT}</main></div>"""
HOLDS_ITS_STYLES = f"<style>h1 {{ color: rgb(200, 0, 0) }}</style>{TEXT}"


@pytest.mark.slow
def test_a_stored_page_opens_on_its_text_and_loads_nothing(serve, site, watcher, tab):
    site["/"] = NEEDS_ITS_STYLES
    watcher.baseline(site.url())
    site["/"] = HOLDS_ITS_STYLES.replace("any time", "any time at all")
    watcher.run()
    site.hits.clear()
    base = serve("--no-scheduler")
    tab.goto(f"{base}/?token={TOKEN}")

    tab.goto(f"{base}/watch/w/version/1?view=page")
    stored = tab.frame_locator("iframe")
    sentence = stored.get_by_text("You may cancel")
    expect(sentence).to_be_in_viewport(ratio=1)
    expect(sentence).to_have_css("color", "rgb(28, 33, 40)")
    expect(stored.locator("body")).to_have_css("opacity", "1")
    sentence.hover()  # Nothing covers it.
    expect(stored.get_by_text("Old terms")).to_be_hidden()

    tab.get_by_role("link", name="Newer").click()
    expect(stored.locator("h1")).to_have_css("color", "rgb(200, 0, 0)")
    assert site.hits == []
