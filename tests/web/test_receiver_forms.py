"""The form for each service gives an address that apprise reads as it was meant."""

import pytest
from apprise import Apprise
from selectolax.lexbor import LexborHTMLParser

from tests.support.mail import MailServer
from tests.support.ntfy import NtfyServer
from watcher.api.watches import fetch_settings
from watcher.config.receiver_names import receiver_name
from watcher.config.schema import Receiver
from watcher.errors import SettingError
from watcher.web.pages.receiver_forms import read_receiver

ALERTS = "/watch/w/alerts"
MAIL = {"mail_to": "ann+terms@example.test; bo@example.test", "mail_server": "smtp.example.test"}


def form(service, **fields):
    return {"service": service, **fields}


@pytest.mark.parametrize(
    ("typed", "name", "read"),
    [
        (
            form("mail", **MAIL, mail_user="me+x@example.test", mail_password="p@ss/w:%41 +#?&é"),
            "Mail to ann+terms@example.test, bo@example.test",
            {
                "user": "me+x@example.test",
                "password": "p@ss/w:%41 +#?&é",
                "smtp_host": "smtp.example.test",
                "port": 587,
                "secure_mode": "starttls",
                "from_addr": (False, "me+x@example.test"),
                "targets": [(False, "ann+terms@example.test"), (False, "bo@example.test")],
            },
        ),
        (
            form("ntfy", ntfy_topic=" S3CRET ", ntfy_token="tk_abc"),
            "ntfy",
            {"host": "ntfy.sh", "secure": True, "topics": ["S3CRET"], "token": "tk_abc"},
        ),
        (
            form("slack", slack_url="https://hooks.slack.com/services/T01/B02/S3CRET"),
            "Slack",
            {"token_a": "T01", "token_b": "B02", "token_c": "S3CRET"},
        ),
        (
            form("discord", discord_url="https://ptb.discord.com/api/webhooks/1/a-B_c?thread_id=7"),
            "Discord",
            {"webhook_id": "1", "webhook_token": "a-B_c", "thread_id": "7"},
        ),
        (
            form("telegram", telegram_token="123456:ABC-def_1", telegram_chat="-100123"),
            "Telegram chat -100123",
            {"bot_token": "123456:ABC-def_1", "targets": [(-100123, None)]},
        ),
        (
            form("telegram", telegram_token="123456:ABC", telegram_chat="@news", name="Desk"),
            "Desk",
            {"bot_token": "123456:ABC", "targets": [("@news", None)]},
        ),
    ],
)
def test_apprise_reads_what_was_typed(typed, name, read):
    receiver = Receiver(**read_receiver(typed))
    service = Apprise.instantiate(receiver.url)
    assert {key: getattr(service, key) for key in read} == read
    assert receiver_name(receiver) == name


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        (form("mail", **MAIL | {"mail_to": "ann"}), "mail_to"),
        (form("mail", **MAIL | {"mail_server": "a.test?cc=x@b.test"}), "mail_server"),
        (form("mail", **MAIL, mail_user="me"), "mail_password"),
        (form("ntfy", ntfy_topic="two words"), "ntfy_topic"),
        (form("slack", slack_url="https://example.slack.com/archives/C01"), "slack_url"),
        (form("discord", discord_url="https://discord.com/channels/1/2"), "discord_url"),
        (form("telegram", telegram_token="1:a"), "telegram_chat"),
        (form("webhook", webhook_url="example.test/hook"), "webhook_url"),
        (form("other"), "url"),
    ],
)
def test_a_fault_names_its_field(typed, field):
    with pytest.raises(SettingError) as raised:
        read_receiver(typed)
    assert raised.value.setting == field


def test_a_duplicate_is_refused_and_the_form_keeps_its_secret(client, hook, watcher):
    watcher.create(hook.url())
    typed = form("webhook", webhook_url=hook.url("/S3CRET"), secret="sign me")
    added = client.post(ALERTS, data=typed, follow_redirects=True)
    assert ("Webhook at 127.0.0.1" in added.text, "S3CRET" in added.text) == (True, False)

    page = LexborHTMLParser(client.post(ALERTS, data=typed).text)
    assert "in the list already" in page.css_first("#webhook_url[aria-invalid] + .wrong").text()
    assert page.css_first("#secret").attributes["value"] == "sign me"
    assert page.css_first("[name=service][checked]").attributes["value"] == "webhook"
    assert fetch_settings("w")["notify"] == [{"url": hook.url("/S3CRET"), "secret": "sign me"}]


@pytest.mark.slow
def test_mail_and_ntfy_arrive(client, hook, watcher, tmp_path, request):
    watcher.create(hook.url())
    mail = MailServer()
    mail.start()
    request.addfinalizer(mail.stop)
    server = {"mail_server": f"127.0.0.1:{mail.port}", "mail_encryption": "insecure"}
    with NtfyServer(tmp_path) as ntfy:
        client.post(ALERTS, data=form("mail", **MAIL | server))
        client.post(ALERTS, data=form("ntfy", ntfy_topic=ntfy.url.replace("ntfy:", "http:")))
        client.post(f"{ALERTS}/test")
        assert len(ntfy.messages()) == 1
    assert [each["To"] for each in mail.messages] == ["ann+terms@example.test", "bo@example.test"]
