"""What apprise would hand to each service. Nothing is sent."""

import pytest
from apprise import Apprise

from watcher.notify.messages import Notification
from watcher.notify.services import is_native, notify_arguments
from watcher.records import Change, ChangeKind

PAGE = "https://u.test/fees"
DISCORD = f"discord://1234567890/{'a' * 40}"
SLACK = f"slack://T1/B1/{'a' * 24}"
TELEGRAM = "tgram://123456789:abcdefg_hijklmnop/1"
SMS = f"twilio://AC{'a' * 32}:{'b' * 32}@15551234567/15551234568"


def change(text, **fields):
    section = {"heading": "", "path": [], "kind": "edited", "before": "", "after": text}
    return Change(**{"kind": ChangeKind.CHANGED, "url": PAGE, "sections": [section], **fields})


def sent(url, *changes, with_title=False):
    service, bodies = Apprise.instantiate(url), []
    service.send = lambda body, title="", **_: bodies.append((title, body)) or True
    assert service.notify(
        **notify_arguments(service, Notification(id="1", watch="w", changes=list(changes)))
    )
    [(title, body)] = bodies
    assert len(body) <= service.body_maxlen
    return f"{title}\n{body}" if with_title else body


@pytest.mark.parametrize("url", [DISCORD, TELEGRAM, SMS, "gchat://a/b/c"])
@pytest.mark.parametrize("number", [1, 300])
def test_a_long_message_is_cut_says_so_and_links_to_the_page(url, number):
    body = sent(url, *[change("a & é " * 1500, title="Fees " * 20)] * number)
    assert "shortened" in body.lower()
    assert PAGE in body


def test_a_message_that_fits_is_whole_and_backfill_is_one_line():
    older = [change("Old", kind=ChangeKind.ADDED, backfill=True)] * 40
    assert sent(SLACK, change("Now 45", title="Fees"), *older) == (
        f"Fees: added “Now 45”\n{PAGE}\nAdded: Now 45\n\n"
        "Now watched: 40 older pages read for the first time"
    )


@pytest.mark.parametrize(
    ("url", "markup"),
    [
        (DISCORD, ["@everyone", "<@1>", "**b**", "[x](", "&lt;"]),
        ("mmost://m.test/token", ["@everyone", "**b**", "[x]("]),
        (SLACK, ["@everyone", "<!channel>", "<i>"]),
        (TELEGRAM, ["@everyone", "<i>"]),
        ("matrix://user:password@m.test/#room", ["@everyone"]),
        (f"zulip://bot@org/{'a' * 32}", ["@everyone", "**b**", "[x]("]),
    ],
)
def test_page_text_is_never_markup_or_a_mention(url, markup):
    text = "@everyone <@1> <!channel> <i>it</i> **b** [x](y)"
    escaped = "".join(each if each.isalnum() or each == " " else f"\\{each}" for each in text)
    body = sent(url, change(escaped, title=text, kind=ChangeKind.ADDED), with_title=True)
    assert "everyone" in body
    assert [each for each in markup if each in body] == []


def test_only_a_services_own_address_goes_to_apprise():
    assert is_native(f"https://hooks.slack.com/services/T1/B1/{'a' * 24}")
    assert not is_native("https://u.test/notify/abc")


@pytest.mark.parametrize("url", [DISCORD, f"{DISCORD}?format=markdown"])
def test_discord_gets_a_link_that_it_can_show(url):
    body = sent(url, change("Now 45", url=f"{PAGE}/a_(b)_c"))
    assert f"<{PAGE}/a_(b)_c>" in body
    assert "](" not in body


@pytest.mark.parametrize(
    ("url", "most_bytes"),
    [
        ("ntfy://n.test/topic", 4095),
        ("bark://b.test/key", 3500),
        ("signal://s.test/15551234567", 2048),
        (f"viber://{'a' * 16}-{'b' * 16}-{'c' * 16}/reader", 7000),
        (DISCORD, 1980),
    ],
)
def test_a_message_is_within_what_the_service_itself_takes(url, most_bytes):
    for length in range(1900, 7900, 150):
        assert len(sent(url, change("word " * (length // 5))).encode()) <= most_bytes
