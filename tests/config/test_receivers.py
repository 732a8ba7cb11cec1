import pytest

from watcher import create_watch
from watcher.api.permissions import create_for_visitor
from watcher.config.receivers import refuse_local_features, successors
from watcher.errors import UsageError

URL = "https://example.test/"


@pytest.mark.parametrize(
    "entry",
    [
        "s3cret",
        "https:///s3cret",
        "nosuch://s3cret/${KEY}",
        "tgram://s3cret",
        {"url": "json://hooks.test/", "secret": "s3cret"},
    ],
)
def test_a_bad_receiver_is_refused_without_being_quoted(entry):
    with pytest.raises(UsageError) as refusal:
        create_watch(URL, {"notify": [entry]})
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    "url",
    [
        "DBus://",
        "syslog://",
        "slack://a/b/c?template=notes.json",
        "https://hooks.test/a?x=1;%54emplate=notes.json",
        "fcm://project/device?keyfile=key.json",
        "mailto://example.test?pgppub=key.asc",
    ],
)
def test_the_web_cannot_name_what_uses_the_server_itself(url):
    with pytest.raises(UsageError, match="through the web"):
        create_for_visitor({"url": URL, "notify": url}, allow_private=True)
    refuse_local_features("mailto://example.test?to=template@example.test")


@pytest.mark.parametrize(
    ("old", "new", "is_mended"),
    [
        ("mailto://me:wrong@u.test", "mailtos://me:right@u.test", True),
        ("https://u.test/wrong", "https://u.test/right", True),
        ("tgram://1:wrong/5", "tgram://1:right/5", True),
        ("https://u.test/a", "https://v.test/b", False),
        ("json://u.test/a", "https://u.test/a", False),
    ],
)
def test_a_mended_address_is_told_from_another(old, new, is_mended):
    assert list(successors(["ntfy://kept", old], [new, "ntfy://kept"])) == [
        (old, new if is_mended else None)
    ]
