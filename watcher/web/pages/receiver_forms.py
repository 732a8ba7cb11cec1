"""A form for each common service, so that nobody has to write an apprise URL.

Show them with the macro `receiver_address` of parts/receiver.html, and read them with
`read_receiver`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from watcher.config.receivers import is_http_address
from watcher.errors import SettingError
from watcher.web.pages.forms import Field

Form = Mapping[str, str]

_MAILBOX = r"[\w.+'-]+@[\w-]+(?:\.[\w-]+)+"
_HOST = r"(?P<host>[\w.-]+|\[[0-9a-f:]+\])(?P<port>:[0-9]{1,5})?"
_ENCRYPTION = (
    ("", "STARTTLS (port 587)"),
    ("ssl", "SSL/TLS (port 465)"),
    ("insecure", "None (port 25)"),
)


@dataclass(frozen=True)
class Service:
    label: str
    address: Callable[[Form], str]
    fields: tuple[Field, ...]
    is_signed: bool = False


def read_receiver(form: Form) -> dict[str, str]:
    """The form as an entry of `notify`. Raises SettingError, which names the field at fault."""
    service = chosen_service(form)
    entry = {
        "url": service.address(form),
        "name": form.get("name", "").strip(),
        "secret": form.get("secret", "") if service.is_signed else "",
    }
    return {key: value for key, value in entry.items() if value}


def chosen_service(form: Form) -> Service:
    return SERVICES.get(form.get("service", ""), SERVICES["other"])


def _read(form: Form, name: str, pattern: str, wanted: str, default: str = "") -> re.Match[str]:
    if found := re.fullmatch(pattern, form.get(name, "").strip() or default, re.I):
        return found
    raise SettingError(f"Give {wanted}.", name)


def _query(**values: str) -> str:
    return urlencode({name: value for name, value in values.items() if value}, quote_via=quote)


def _mail(form: Form) -> str:
    several = rf"{_MAILBOX}(?:[\s,;]+{_MAILBOX})*[,;]?"
    to = re.findall(_MAILBOX, _read(form, "mail_to", several, "an address like ann@example.edu")[0])
    server = _read(form, "mail_server", _HOST, "the server's name, like smtp.example.edu")
    # Port 465 never takes STARTTLS.
    usual = "ssl" if server["port"] == ":465" else "starttls"
    mode = _read(form, "mail_encryption", "starttls|ssl|insecure", "one of the choices", usual)[0]
    user, password = form.get("mail_user", "").strip(), form.get("mail_password", "")
    if bool(user) != bool(password):
        missing = "mail_password" if user else "mail_user"
        raise SettingError("Give both the user name and the password, or neither.", missing)
    own = user if re.fullmatch(_MAILBOX, user) else to[0]
    sender = _read(form, "mail_from", _MAILBOX, "an address like watcher@example.edu", own)[0]
    login = f"{quote(user, safe='')}:{quote(password, safe='')}@" if user else ""
    # Without `smtp`, apprise would guess the server from a provider's name.
    query = _query(to=",".join(to), smtp=server["host"], mode=mode, **{"from": sender})
    return f"{'mailto' if mode == 'insecure' else 'mailtos'}://{login}{server[0]}?{query}"


def _ntfy(form: Form) -> str:
    found = _read(
        form,
        "ntfy_topic",
        rf"(?:(?P<scheme>https?://)?(?P<server>{_HOST})/)?(?P<topic>[a-z0-9_-]{{1,64}})/?",
        "a topic of letters, digits and dashes, or its address, like https://ntfy.sh/my-topic",
    )
    scheme = "ntfy" if (found["scheme"] or "").lower() == "http://" else "ntfys"
    query = _query(mode="private", token=form.get("ntfy_token", "").strip())
    return f"{scheme}://{found['server'] or 'ntfy.sh'}/{found['topic']}?{query}"


def _slack(form: Form) -> str:
    pattern = (
        r"https://hooks\.slack(?:(?:-gov)?\.com/services(?:/[a-z0-9]+){3}"
        r"|\.com/(?:workflows|triggers)(?:/[\w-]+){3,4})/?"
    )
    wanted = "the whole address, which starts with https://hooks.slack.com/"
    return _read(form, "slack_url", pattern, wanted)[0]


def _discord(form: Form) -> str:
    pattern = (
        r"https://(?:\w+\.)?discord(?:app)?\.com/api/(?:v\d+/)?webhooks/(\d+/[\w-]+)/?"
        r"(?:\?thread_id=(\d+))?"
    )
    wanted = "the whole address, which starts with https://discord.com/api/webhooks/"
    found = _read(form, "discord_url", pattern, wanted)
    return f"discord://{found[1]}" + (f"?thread={found[2]}" if found[2] else "")


def _telegram(form: Form) -> str:
    token = _read(form, "telegram_token", r"(?:bot)?(\d+:[\w-]+)", "a token like 123456:ABC-def")
    chat = _read(form, "telegram_chat", r"-?\d{1,32}|@[a-z]\w+", "a number, or a channel's @name")
    return f"tgram://{token[1]}/{chat[0]}"


def _webhook(form: Form) -> str:
    if not is_http_address(url := form.get("webhook_url", "").strip()):
        raise SettingError("Give an address like https://example.edu/hook.", "webhook_url")
    return url


def _other(form: Form) -> str:
    return _read(form, "url", r".+", "an address like pover://user@token")[0]


SERVICES = {
    "mail": Service(
        "Mail",
        _mail,
        (
            Field("mail_to", "To", "One address, or several with commas between them."),
            Field(
                "mail_server",
                "Mail server (SMTP)",
                "Your mail provider names it. Add a port if it is unusual, as in :2525.",
                placeholder="smtp.example.edu",
            ),
            Field("mail_encryption", "Encryption", kind="choice", choices=_ENCRYPTION),
            Field("mail_user", "User name"),
            Field("mail_password", "Password", "Many providers want an app password.", "password"),
            Field("mail_from", "From", "If empty, the user name or else the first recipient."),
        ),
    ),
    "ntfy": Service(
        "ntfy",
        _ntfy,
        (
            Field("ntfy_topic", "Topic", "A topic on ntfy.sh, or its address on your own server."),
            Field("ntfy_token", "Access token", "Only for a protected topic.", "password"),
        ),
    ),
    "slack": Service(
        "Slack",
        _slack,
        (Field("slack_url", "Slack webhook URL", "From Incoming Webhooks in your app.", "code"),),
    ),
    "discord": Service(
        "Discord",
        _discord,
        (Field("discord_url", "Discord webhook URL", "From the channel's Integrations.", "code"),),
    ),
    "telegram": Service(
        "Telegram",
        _telegram,
        (
            Field("telegram_token", "Bot token", "@BotFather gives you one.", "password"),
            Field("telegram_chat", "Chat", "The chat's id, or a channel's @name."),
        ),
    ),
    "webhook": Service(
        "Webhook",
        _webhook,
        (Field("webhook_url", "Webhook address", "It gets the changes as signed JSON.", "code"),),
        is_signed=True,
    ),
    "other": Service(
        "Other",
        _other,
        (Field("url", "Apprise URL", "For any other service that Apprise knows.", "code"),),
        is_signed=True,
    ),
}
