"""A name by which a person can recognise a receiver, made only of parts that are no secret."""

import re
from urllib.parse import parse_qs, unquote, urlsplit

from watcher.config.checks import PLACEHOLDER
from watcher.config.receivers import is_http, scheme_of
from watcher.config.schema import Receiver

_SERVICES = {
    "Mail": r"mailtos?://",
    "ntfy": r"ntfys?://|https?://ntfy\.sh/",
    "Slack": r"slack://|https?://hooks\.slack(-gov)?\.com/",
    "Discord": r"discord://|https?://discord(app)?\.com/api/webhooks/",
    "Telegram": r"tgram://",
    "Webhook": r"(http|json|form|xml)s?://",
}


def receiver_name(receiver: Receiver) -> str:
    """Its own `name`, or else one from its address.

    >>> receiver_name(Receiver(url="mailtos://me:pw@smtp.example.edu?to=ann@example.edu"))
    'Mail to ann@example.edu'
    >>> receiver_name(Receiver(url="https://k3y.hooks.example.edu/t0ken"))
    'Webhook at example.edu'
    """
    url = receiver.url
    if receiver.name or PLACEHOLDER.fullmatch(url):
        return receiver.name or url
    known = (name for name, start in _SERVICES.items() if re.match(start, url, re.I))
    service = next(known, scheme_of(url).capitalize() or "Receiver")
    if service == "Mail" and (recipients := _recipients(url)):
        return f"Mail to {', '.join(recipients)}"
    if service == "Telegram" and (chat := re.search(r"//[^/?]+/(-?\d+|@\w+)/?(\?|$)", url)):
        return f"Telegram chat {chat[1]}"
    if service == "Webhook" and is_http(url) and not PLACEHOLDER.search(url):
        return f"Webhook at {_domain(urlsplit(url).hostname or '')}"
    return service


def _recipients(url: str) -> list[str]:
    rest, _, query = url.partition("//")[2].partition("?")
    login, _, path = rest.partition("/")
    # A password with a slash in it looks like the start of the path.
    in_path = unquote(path) if "@" in login or ":" not in login else ""
    given = ",".join([in_path, *parse_qs(query.replace("+", "%2B")).get("to", ())])
    return re.findall(r"[\w.+'-]+@[\w.-]+", given)


def _domain(host: str) -> str:
    """Some services put a webhook's key in a subdomain, so that is left out."""
    found = re.search(r"[^.]+\.((ac|com?|edu|gov|net|org)\.[a-z]{2}|[a-z][^.]*)$", host)
    return found[0] if found else host
