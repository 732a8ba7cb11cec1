"""The whole journey, in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.support.site import page
from tests.support.web import TOKEN


def hall(seats):
    return page(
        "Exam hall",
        f"<h2>Booking</h2><p class='seats'>Seats left: {seats}</p>"
        "<script>document.body.append('Scripts ran')</script>",
    )


@pytest.mark.slow
def test_from_an_empty_store_to_an_ignored_change_and_a_search(serve, site, tab):
    def press(name, role="button"):
        tab.get_by_role(role, name=name, exact=True).first.click()

    def sees(text):
        expect(tab.locator("main")).to_contain_text(text, timeout=60_000)

    site.fill("/hall")
    site["/hall"] = hall(12)
    tab.goto(serve("--allow-private", "--no-scheduler") + f"/?token={TOKEN}")
    tab.get_by_label("Address to watch").fill(site.url())
    press("Watch")
    press("Run now")
    sees("watcher has read 2 pages")

    site["/hall"] = hall(9)
    press("Run now")
    sees("Booking")
    expect(tab.locator(".before del")).to_have_text("12")
    expect(tab.locator(".after ins")).to_have_text("9")

    press("Ignore changes like this", "link")
    sees("It would have hidden 1 alert")
    press("Save this rule")
    sees("The rule is saved")
    site["/hall"] = hall(4)
    press("Run now")
    sees("Last run: no changes")
    press("Held back", "link")
    sees("noise-pattern")

    press("Targets", "link")
    press("Add a target", "link")
    tab.wait_for_load_state()
    tab.get_by_label("Page", exact=True).fill(site.url("/hall"))
    tab.get_by_label("Value or selector", exact=True).fill(".seats")
    sees("Seats left: 4")

    press("Changes", "link")
    tab.wait_for_load_state()
    tab.keyboard.press("/")
    tab.get_by_label("Words to find").fill('"left 12"')
    tab.keyboard.press("Enter")
    sees("No longer there")
    tab.wait_for_load_state()
    tab.keyboard.press("j")
    tab.keyboard.press("Enter")
    press("As it was", "link")
    stored = tab.frame_locator("iframe").locator("body")
    expect(stored).to_contain_text("Seats left: 12")
    expect(stored).not_to_contain_text("Scripts ran")
