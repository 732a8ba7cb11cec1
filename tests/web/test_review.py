import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from tests.support.changes import add_change
from tests.support.web import TOKEN
from watcher import list_changes, review_changes


def unread():
    return [change.title for change in list_changes(unreviewed=True)]


def press(client, shown, text, **typed):
    """Sends the form of the first button that starts with `text`."""
    tree = LexborHTMLParser(shown.text)
    form, button = next(
        (form, button)
        for form in tree.css("form")
        for button in form.css("button")
        if button.text().startswith(text)
    )
    fields = (node.attributes for node in (*form.css("input"), button))
    data = {field["name"]: field.get("value") or "" for field in fields if "name" in field}
    return client.post(form.attributes["action"], data=data | typed, follow_redirects=True)


def test_mark_all_spares_what_arrived_later_and_can_be_undone(client, watcher):
    add_change(watcher.db, "Notice")
    add_change(watcher.db, "Elsewhere", "other")
    shown = client.get("/review?watch=w")
    add_change(watcher.db, "Later")
    add_change(watcher.db, "Annex", part_of="Notice")
    press(client, shown, "Mark as read")
    marked = press(client, shown, "Mark all 1 ")
    assert unread() == ["Elsewhere", "Later", "Annex"]
    assert "New since this was read" in marked.text

    press(client, press(client, marked, "Mark all 2 "), "Undo")
    assert {"Later", "Annex"} < set(unread())


def test_the_list_counts_filters_and_sorts_by_what_is_unread(client, watcher):
    def shown(address, selector):
        return [
            node.text().strip() for node in LexborHTMLParser(client.get(address).text).css(selector)
        ]

    for watch, titles in {"read": "abc", "one": "d", "four": "efghi"}.items():
        last = [add_change(watcher.db, title, watch) for title in titles][-1]
    add_change(watcher.db, "Annex", "one", part_of="d")
    review_changes(all=True, watch="read")
    review_changes([last])
    assert shown("/watch?sort=unreviewed", ".watch h2") == ["four", "one", "read"]
    assert shown("/watch?unreviewed=true", ".watch h2") == ["one", "four"]
    listed = client.get("/api/watch?unreviewed=true&sort=unreviewed").json
    assert [(watch["id"], watch["unreviewed"]) for watch in listed] == [("four", 4), ("one", 1)]
    assert shown("/watch", ".watch .is-unread") == ["1 unread", "4 unread"]
    assert shown("/watch", "#watch-four .recent a") == ["New: h", "New: g", "and 2 more unread"]
    assert shown("/watch", "#watch-read .recent a") == ["New: c", "New: b", "and 1 more"]


def test_a_note_stays_text_and_the_form_returns_to_its_page(client, watcher):
    add_change(watcher.db, "Notice")
    shown = press(client, client.get("/watch/w?kind=added"), "Mark as read", note='"><b>Hi</b>')
    assert shown.request.full_path == "/watch/w?kind=added"
    assert LexborHTMLParser(shown.text).css_first(".review .words").text() == '"><b>Hi</b>'
    shown = press(client, shown, "Mark as unread", back="//example.test/?")
    assert (shown.request.path, unread()) == ("/review", ["Notice"])


def test_a_cursor_pages_through_the_changes_of_all_watches(client, watcher):
    ids = [add_change(watcher.db, title, watch) for title, watch in ("aw", "bx", "cw", "dx")]
    assert client.post("/api/review", json={"ids": [ids[1][:8]]}).json["entries"] == 1
    first = client.get("/api/changes?unreviewed=true&limit=2")
    rest = client.get(first.headers["Link"][1:].partition(">")[0])
    assert [change["title"] for change in first.json + rest.json] == ["a", "c", "d"]
    assert "Link" not in rest.headers


def test_the_redline_of_an_entry_has_its_parts(client, watcher):
    add_change(watcher.db, "Notice")
    add_change(watcher.db, "Annex", part_of="Notice")
    response = client.get("/watch/w/change/1/redline")
    assert response.headers["Content-Disposition"].endswith("-redline.html")
    assert "On Notice." in response.text and "On Annex." in response.text


@pytest.mark.slow
def test_the_queue_is_worked_through_by_keyboard(serve, watcher, tab, check_accessibility):
    def type_(*keys):
        tab.wait_for_load_state()
        for key in keys:
            tab.keyboard.press(key)

    def is_at(title):
        expect(tab.get_by_role("link", name=f"New: {title}")).to_be_focused()

    for title in ("First", "Second", "Third"):
        add_change(watcher.db, title)
    base = serve("--no-scheduler")
    tab.goto(f"{base}/?token={TOKEN}")
    check_accessibility()
    tab.goto(f"{base}/review")
    type_("j", "j", "r")
    is_at("Third")
    check_accessibility()
    type_("u")
    is_at("First")
    assert unread() == ["First", "Second", "Third"]
    type_("n", *"rent", "Enter")
    is_at("Second")
    type_("r")
    is_at("Third")
    type_("r")
    expect(tab.locator("main")).to_contain_text("Nothing to review")
    assert [change.review_note for change in list_changes()] == ["rent", None, None]
    add_change(watcher.db, "Fourth")
    tab.goto(f"{base}/changes")
    check_accessibility()
