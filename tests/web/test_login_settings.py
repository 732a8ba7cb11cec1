import pytest

from tests.support.portal import PASSWORD, Portal
from tests.support.site import page
from tests.support.web import TOKEN
from watcher.api.scrapyd_jobs import check_dispatchable
from watcher.api.watches import fetch_settings
from watcher.config.parse import parse_settings
from watcher.discovery.logout import is_logout_address
from watcher.errors import UsageError

LOGIN = {"url": "https://portal.example/login", "fields": {"f:user": "me", "kennwort": " s3cret!"}}


def test_a_visitor_cannot_see_or_move_a_login(watcher, make_client):
    client = make_client()
    watcher.create("https://portal.example/", login=LOGIN)
    for path in ("/api/watch/w", "/watch/w/settings"):
        assert "(hidden)" in client.get(path).text
        assert "s3cret" not in client.get(path).text
    shown = client.get("/api/watch/w").json["settings"]["login"]
    for edit in (
        {"login": {**shown, "url": "https://other.example/"}},
        {"login": {**shown, "fields": {"password": "${HOME}"}}},
        {"login": {"url": "http://127.0.0.1/", "fields": {"password": "x"}}},
        {"login": {**shown, "fields": {}}},
        {"allowed_hosts": ["uploads.portal.example"]},
    ):
        assert client.patch("/api/watch/w", json=edit).status_code == 400, edit
    typed = {"login_fields": "f:user = you\nkennwort = (hidden)"}
    switches = dict.fromkeys(("noise", "obey_robots", "verify_tls"), "true")
    assert client.post("/watch/w/settings", data=typed | switches).status_code == 303
    saved = fetch_settings("w", db=watcher.db)
    assert saved["login"]["fields"] == {"f:user": "you", "kennwort": " s3cret!"}
    assert client.post("/api/watch/w/retry-login").status_code == 204
    with pytest.raises(UsageError, match="login"):
        check_dispatchable(parse_settings(saved))


def test_addresses_that_log_out():
    ways = "users/sign_out wp-login.php?action=logout Account/LogOff ?logout=1 doLogout.do"
    pages = "blog/logout-best-practices search?q=logout catalog-outlet login?next=/logout"
    for path in f"{ways} {pages}".split():
        assert is_logout_address(f"https://logout.example/{path}") == (path in ways.split()), path


@pytest.mark.slow
def test_a_refused_login_in_a_browser(site, watcher, serve, tab, check_accessibility):
    portal = Portal(site)
    portal.pages["/"], portal.password = page("Home"), "another"
    watcher.create(site.url(), login=portal.login)
    watcher.run()
    tab.goto(f"{(base := serve())}/login")
    tab.get_by_label("Token").fill(TOKEN)
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="w", exact=True).click()
    check_accessibility()
    portal.password = PASSWORD
    button = tab.get_by_role("button", name="Try the login again")
    button.press("Enter")
    button.wait_for(state="detached")
    tab.goto(f"{base}/watch/w/settings")
    assert "password = (hidden)" in tab.get_by_label("Login fields").input_value()
    check_accessibility()
