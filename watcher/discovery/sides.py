"""The two sides of a comparison are read under one set of addresses, so that their pages pair."""

import re
from collections.abc import Callable
from functools import cached_property
from urllib.parse import urlsplit

from watcher.discovery.scope import folder_url
from watcher.urls import origin_of, page_key, site_of

# As HTML, JSON and a query write an address.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda text: text.replace("/", r"\/"),
    lambda text: text.replace(":", "%3A").replace("/", "%2F"),
)
_END = r"(?![\w-]|\.\w|:\d|%3A\d)"


class Alias:
    """The site that starts at `own`, under the addresses of the one that starts at `shared`.

    >>> alias = Alias("http://preview.example/pr-12/", "https://example.com/")
    >>> alias.own_url("https://example.com/fees?year=2")
    'http://preview.example/pr-12/fees?year=2'
    >>> alias.shared_text('<a href="/pr-12/fees">preview.example</a>')
    '<a href="/fees">example.com</a>'
    """

    def __init__(self, own: str, shared: str) -> None:
        self.own, self.shared = own, shared
        self._own_prefix, self._shared_prefix = prefix_of(own), prefix_of(shared)
        self._starts_at_folder = all(folder_url(url) in (url, f"{url}/") for url in (own, shared))
        self.is_same = (site_of(own), self._own_prefix) == (site_of(shared), self._shared_prefix)

    def own_url(self, url: str) -> str:
        if site_of(url) != site_of(self.shared):
            return url
        if page_key(url) == page_key(self.shared) and not self._starts_at_folder:
            return self.own
        if self.is_same:
            return url
        path = url.removeprefix(origin_of(url))
        if re.match(rf"{re.escape(self._shared_prefix)}(/|\?|$)", path):
            path = self._own_prefix + path.removeprefix(self._shared_prefix)
        return f"{origin_of(self.own)}/{path.removeprefix('/')}"

    def shared_text(self, text: str, *, is_own: bool = True) -> str:
        """With `is_own` the text came from this site's host, so its paths are this site's too."""
        if self.is_same:
            return text
        for pattern, replacement in self._rewrites:
            text = pattern.sub(replacement, text)
        if is_own and self._own_prefix != self._shared_prefix and self._own_prefix:
            text = self._paths.sub(lambda found: self._shared_prefix + (found[1] or "/"), text)
        return text

    @cached_property
    def _paths(self) -> re.Pattern[str]:
        return re.compile(rf"""(?<![^"'=(\s]){re.escape(self._own_prefix)}(?:(/)|{_END})""")

    @cached_property
    def _rewrites(self) -> list[tuple[re.Pattern[str], Callable[[re.Match[str]], str]]]:
        return [self._rewrite(spelt) for spelt in _SPELLINGS]

    def _rewrite(
        self, spelt: Callable[[str], str]
    ) -> tuple[re.Pattern[str], Callable[[re.Match[str]], str]]:
        slashes, colon, host, prefix = (
            re.escape(spelt(part)) for part in ("//", ":", site_of(self.own), self._own_prefix)
        )
        start = rf"(?P<scheme>(?:https?{colon})?{slashes})"
        if spelt is str:
            start = rf"(?:{start}|(?<![\w./%-]))"
        shared = urlsplit(self.shared)

        def replacement(found: re.Match[str]) -> str:
            scheme = f"{shared.scheme}://" if found["scheme"] else ""
            host = shared.netloc if scheme else site_of(self.shared)
            return spelt(scheme + host + self._shared_prefix * (found["prefix"] is not None))

        return re.compile(rf"{start}(?:www\.)?{host}(?P<prefix>{prefix})?{_END}"), replacement


def prefix_of(start_url: str) -> str:
    """The path of the folder in which a site lives, without its last slash."""
    return urlsplit(folder_url(start_url)).path.rstrip("/")
