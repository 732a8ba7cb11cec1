"""Make text and addresses that came from a page safe to show."""

import re
from urllib.parse import quote, unquote

from watcher.text import encodable as encodable
from watcher.text import one_line as one_line
from watcher.text import printable as printable
from watcher.text import shortened as shortened

_MAX_URL = 2000
_LINKABLE = re.compile(r"https?://|mailto:", re.IGNORECASE | re.ASCII)
_CREDENTIALS = re.compile(r"^(https?://)[^/?#\\]*@", re.IGNORECASE)
_NOT_IN_URLS = re.compile(r'[\s<>"`\\|]')


def short_url(url: str) -> str:
    """Without its scheme and its escapes, as in "example.edu/über"."""
    return one_line(unquote(shown_url(url).split("://", 1)[-1])).removesuffix("/")


def shown_url(url: str) -> str:
    """An address as it is shown: on one line, and without a user name or password."""
    return one_line(_CREDENTIALS.sub(r"\1", one_line(url)), _MAX_URL)


def link_target(url: str) -> str:
    """The address to link to, or "" unless it is http, https or mailto and of a sane length."""
    address = _CREDENTIALS.sub(r"\1", one_line(url))
    if len(address) > _MAX_URL or not _LINKABLE.match(address):
        return ""
    return _NOT_IN_URLS.sub(lambda match: quote(match[0]), address)
