import pytest

from watcher import UsageError, create_watch, get_watch
from watcher.api.permissions import create_for_visitor, edit_for_visitor
from watcher.api.watches import fetch_settings

URL = "https://example.test/"
SECRETS = {
    "id": "w",
    "headers": {"Authorization": "Bearer s3cret", "X-Key": "${KEY}"},
    "notify": [
        "json://hooks.test/s3cret",
        {"url": "https://hooks.test/s3cret", "secret": "s3cret"},
    ],
    "targets": [{"url": f"{URL}api", "method": "POST", "body": "key=s3cret"}],
    "feed_dir": "/srv/feeds",
}


def edit(**given):
    return edit_for_visitor("w", given, allow_private=False)


@pytest.mark.parametrize(
    "given",
    [
        {"feedDir": "/tmp/x"},
        {"ca_bundle": "/etc/passwd"},
        {"archivebox_command": "sh"},
        {"headers": {"X": "${HOME}"}},
        {"notify": "json://hooks.test/${HOME}"},
        {"url": "http://127.0.0.1/"},
        {"targets": [{"url": "http://[::1]/"}]},
        {"proxy": "http://localhost:3128"},
        {"headers": {"X": "(hidden)"}},
    ],
)
def test_a_visitor_gets_no_path_no_environment_and_no_private_host(given):
    with pytest.raises(UsageError):
        create_for_visitor({"url": URL, **given}, allow_private=False)


def test_settings_that_come_back_as_they_were_shown_keep_their_secrets():
    shown = create_watch(URL, SECRETS).settings
    stored = fetch_settings("w")
    assert "s3cret" not in str(shown)

    shown["targets"][0]["selector"] = "$.open"
    shown["notify"][0] = {"url": shown["notify"][0], "match": ["exam"]}
    edit(**shown, max_pages=7)
    stored["targets"][0]["selector"] = "$.open"
    stored["notify"][0] = {"url": stored["notify"][0], "match": ["exam"]}
    assert fetch_settings("w") == {**stored, "max_pages": 7}


@pytest.mark.parametrize(
    "given",
    [
        {"url": "https://elsewhere.test/"},
        {"url": f"{URL}echo"},
        {"allowed_hosts": "elsewhere.test"},
        {"proxy": "http://elsewhere.test:3128"},
        {"verify_tls": False},
        {"targets": [{"url": f"{URL}echo"}]},
        {"notify": "https://elsewhere.test/?${KEY}"},
        {"notify": "${KEY}", "headers": None},
    ],
)
@pytest.mark.slow
def test_a_watch_that_holds_secrets_cannot_be_pointed_elsewhere(given):
    create_watch(URL, SECRETS)
    with pytest.raises(UsageError):
        edit(**given)
    assert get_watch("w").url == URL


def test_clearing_the_start_url_cannot_send_its_headers_to_a_target_on_another_site():
    targets = [{"url": "https://other.example/price", "selector": "#price"}]
    settings = {"id": "x", "headers": {"Cookie": "session=0123456789abcdef"}, "targets": targets}
    create_watch("https://example.edu/", settings)
    with pytest.raises(UsageError, match="holds secrets"):
        edit_for_visitor("x", {"url": None}, allow_private=False)
    assert get_watch("x").url == "https://example.edu/"


def test_without_its_secrets_it_can():
    create_watch(URL, SECRETS)
    assert edit(url="https://elsewhere.test/", headers=None, targets=None).url != URL


def test_targets_on_one_address_each_keep_their_own_secret():
    targets = [{"url": URL, "selector": ".price", "headers": {"X-Key": key}} for key in "ab"]
    shown = create_watch(None, {"id": "w", "targets": targets}).settings["targets"]
    edit(targets=[shown[0], {**shown[1], "selector": ".stock"}])
    assert [each["headers"]["X-Key"] for each in fetch_settings("w")["targets"]] == ["a", "b"]
