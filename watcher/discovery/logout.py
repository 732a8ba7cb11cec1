"""Tells the links that end a session. They cannot be tried first, so their words must do."""

import re
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from watcher.config.credentials import without_login
from watcher.config.schema import Settings
from watcher.content.base_url import base_url
from watcher.content.patterns import deferred
from watcher.urls import is_home_page, page_key, resolve

# Without spaces and signs, so that log-out, logOut and "Log out" are one.
_WORDS = (
    "(log|sign)(me)?(out|off)|(end|destroy|close|kill)session|session(end|destroy)"
    "|abmeld(en|ung)|ausloggen|(se|me)?d[eé]connex?(ion|cter)|cerrar(la)?sesi[oó]n|salir"
    "|desconectar(se)?|sair|(terminar|encerrar)sess[aã]o|esci|disconnetti(ti)?|uitloggen"
    "|afmelden|loggaut|loggut|logud|kirjauduulos|wyloguj(si[eę])?|odhl[aá]sit(se)?"
    "|kijelentkez[eé]s|deconectare|[cç][ıi]k[ıi][sş](yap)?|выйти|выход|вийти|вихід|αποσύνδεση"
    "|ログアウト|サインアウト|退出(登录)?|登出|注销|로그아웃|تسجيلالخروج|התנתק(ות)?|đăngxuất|keluar"
)
_IN_ADDRESS = deferred(
    rf"(do|user|account|auth|customer|member|wp|sso|saml|ajax|app)?({_WORDS})"
    r"(user|all|now|action|servlet|handler|page|confirm)?"
)
_AS_LABEL = deferred(rf"({_WORDS})(now|here|everywhere|of(your|my|this|all)\w+)?")
_MOST_WORDS = 6
"""A longer label is a headline."""
_ENDING = deferred(r"\.[a-z]{2,6}$")
# These name where to go afterwards, or what to look for.
_NO_COMMAND = deferred(r"(?<=[?&])(q|s|query|search|tag|next|return\w*|redirect\w*)=[^&]*")


def has_session(settings: Settings) -> bool:
    """Whether the watch logs in, or sends a cookie that may be a session's."""
    return settings.login is not None or "cookie" in map(str.lower, settings.headers)


def is_login_address(login_url: str, url: str) -> bool:
    """Whatever its query adds. A home page with a login box is more than a login page."""
    given = urlsplit(without_login(login_url))
    return (
        bool(given.query or not is_home_page(login_url))
        and page_key(url.partition("?")[0]) == page_key(given._replace(query="").geturl())
        and set(parse_qsl(given.query)) <= set(parse_qsl(urlsplit(url).query))
    )


def _letters(text: str) -> str:
    return re.sub(r"[\W_\d]+", "", text)


def is_logout_address(url: str) -> bool:
    """A whole part of the path or the query must say so: /help/how-to-log-out is a page."""
    rest = _NO_COMMAND.sub("", url.lower().split("/", 3)[-1])
    parts = re.split(r"[/?&=;:#]", unquote_plus(rest))
    names = (name for part in parts for name in _ENDING.sub("", part).split("."))
    return any(_IN_ADDRESS.fullmatch(_letters(name)) for name in names)


def _is_logout_label(label: str) -> bool:
    """The user's name may follow, as in "Log out (ann)"."""
    if len(label.split()) > _MOST_WORDS:
        return False
    parts = re.split(r"[(),:|\n]| - ", label.lower())
    return any(_AS_LABEL.fullmatch(_letters(part)) for part in parts)


def logout_links(html: str, base: str) -> list[str]:
    """Where each control that logs out leads. It is "" for a button, or a script's link."""
    from selectolax.lexbor import LexborHTMLParser

    tree, found = LexborHTMLParser(html), []
    base = base_url(tree.css("base"), base)
    for node in tree.css("a, area, button, input[type=submit]"):
        href = (node.attributes.get("href") or "").strip()
        url = "" if href[:1] in ("", "#") else resolve(base, href) or ""
        labels = [node.text(), node.text(separator="\n")]
        for each in (node, *node.css("img")):
            labels += (
                each.attributes.get(n) or "" for n in ("title", "aria-label", "alt", "value")
            )
        if any(map(_is_logout_label, labels)) or (url and is_logout_address(url)):
            found.append(url)
    return found
