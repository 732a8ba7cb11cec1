"""Which addresses belong to a watch, and which are not worth downloading."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit, urlunsplit

from watcher.config.checks import HostRule
from watcher.config.credentials import address_of
from watcher.config.schema import Settings
from watcher.discovery.logout import has_session, is_login_address, is_logout_address
from watcher.domains import share_a_domain
from watcher.file_types import is_document, is_download
from watcher.records import Fetch, FetchResult
from watcher.urls import host_of, is_signed, origin_of, page_key, site_of

if TYPE_CHECKING:
    import regex

PATTERN_SECONDS = 0.25

_WEB = ("http://", "https://")
# A dot alone does not make a file: /3.11 and /~jane.doe are folders.
_PAGE_ENDING = re.compile(
    r"\.([sxpdj]?html?|php\d?|as[hm]x|aspx?|jspx?|jsf|cfml?|cgi|pl|py|do|action|faces|nsf|page"
    r"|txt|md|rst|[ct]sv|xml|rss|atom|rdf|json|ya?ml|ics|pdf|rtf|docx?|xlsx?|pptx?|od[tsp]|gz)$",
    re.I,
)
_LANDING_NAME = re.compile(r"home(page)?|index|default|welcome|start(seite)?|accueil|inicio", re.I)


class Scope:
    """The start URL's site and folder, as the settings widen or narrow them.

    An address on which a pattern runs out of time is left out, and the pattern is put in
    `slow_patterns` for the run to warn about.
    """

    def __init__(self, start_url: str, settings: Settings) -> None:
        self._site = site_of(start_url)
        self._host = _host_of(start_url)
        self._last_labels = ".".join(self._host.removeprefix("www.").split(".")[-2:])
        self._folder = _folder_of(start_url)
        self._hosts = [HostRule.parse(entry) for entry in settings.allowed_hosts]
        self._includes = list(map(_compiled, settings.url_include_patterns))
        self._excludes = list(map(_compiled, settings.url_exclude_patterns))
        self._has_session = has_session(settings)
        self.slow_patterns: set[str] = set()

    def contains(self, url: str) -> bool:
        site = _site_or_none(url)
        if site != self._site and not self.on_site(url):
            return False
        if self._includes:
            is_inside = self._search(self._includes, url, if_slow=False)
        else:
            is_inside = (
                site != self._site or self._folder == "/" or _path_of(url).startswith(self._folder)
            )
        return is_inside and not self.excluded(url)

    def holds_document(self, url: str) -> bool:
        """Whether a link looks like a document, anywhere on the start URL's registrable domain."""
        site = _site_or_none(url)
        # The labels rule out most links to other sites, without taking them apart.
        if site is None or self._last_labels not in f"www.{site}" or not is_document(url):
            return False
        return share_a_domain(_host_of(url), self._host) and not self.excluded(url)

    def on_site(self, url: str) -> bool:
        """Whether it is on the start URL's site, or on one of `allowed_hosts`."""
        site = _site_or_none(url)
        if site is None:
            return False
        if site == self._site or not self._hosts:
            return site == self._site
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        return any(rule.matches(_host_of(url), port) for rule in self._hosts)

    def excluded(self, url: str) -> bool:
        if self._has_session and is_logout_address(url):
            return True
        return self._search(self._excludes, url, if_slow=True)

    def _search(self, patterns: list[regex.Pattern[str]], url: str, *, if_slow: bool) -> bool:
        for pattern in patterns:
            try:
                # People write /café/, and the address has /caf%C3%A9/.
                if pattern.search(url, timeout=PATTERN_SECONDS) or (
                    "%" in url and pattern.search(unquote(url), timeout=PATTERN_SECONDS)
                ):
                    return True
            except TimeoutError:
                self.slow_patterns.add(pattern.pattern)
                if if_slow:
                    return True
        return False


def scope_after_redirect(start_url: str, final_url: str) -> str:
    """The address to build the scope from. It follows a move, but not into a landing page.

    >>> scope_after_redirect("https://example.edu/", "https://example.edu/home")
    'https://example.edu/'
    """
    start_folder, final_folder = _folder_of(start_url), _folder_of(final_url)
    final = urlsplit(final_url)
    if final_folder in (start_folder, "/") or final_folder != _path_of(final_url):
        return final_url
    parent, _, name = final.path.rstrip("/").rpartition("/")
    went_deeper = site_of(start_url) == site_of(final_url) and final_folder.startswith(start_folder)
    if _LANDING_NAME.fullmatch(name) or (went_deeper and not final.path.endswith("/")):
        return urlunsplit((final.scheme, final.netloc, f"{parent}/", "", ""))
    return final_url


def _host_of(url: str) -> str:
    return host_of(url).rstrip(".")


def _compiled(pattern: str) -> regex.Pattern[str]:
    import regex

    return regex.compile(pattern)


def _site_or_none(url: str) -> str | None:
    try:
        is_web = url.startswith(_WEB) or urlsplit(url).scheme in ("http", "https")
        return site_of(url) if is_web else None
    except ValueError:
        return None


def _path_of(url: str) -> str:
    """The path in one spelling, with a slash at its end so that /dept is within /dept/."""
    path = urlsplit(url).path
    if ";" in path:
        path = re.sub(r";[^/]*", "", path)
    if "/(" in path:
        path = re.sub(r"/\([SAF]\(\w+\)\)", "", path)
    return posixpath.normpath("/" + unquote(path, "latin-1").lstrip("/")).rstrip("/") + "/"


def _folder_of(url: str) -> str:
    path = _path_of(url)
    parent, _, name = path[:-1].rpartition("/")
    is_file = _PAGE_ENDING.search(name) and not urlsplit(url).path.endswith("/")
    return f"{parent}/" if is_file else path


def folder_url(start_url: str) -> str:
    """The address of the folder that a start URL covers."""
    path = urlsplit(start_url).path.rstrip("/")
    is_file = _folder_of(start_url) != _path_of(start_url)
    return f"{origin_of(start_url)}{path.rpartition('/')[0] if is_file else path}/"


class SiteScope:
    """What a site's watch covers, given where its start URL redirects."""

    def __init__(self, settings: Settings, home: str | None, led_to: str | None) -> None:
        assert settings.url
        self.start_url = address_of(settings.url)
        self.home = home
        """Where the start URL led when it was first read."""
        self.led_to = self.leads_to = led_to if home else None
        """Where it redirects out of scope: as of the last run, and as of this one."""
        self.rules = Scope(scope_after_redirect(self.start_url, home or self.start_url), settings)
        self.has_started = False
        self.logout_links: Collection[str] = ()
        """The keys of the links whose text says that they log out."""
        self._start_scope = Scope(self.start_url, settings)
        self._settings = settings

    @property
    def first_url(self) -> str:
        """A start URL that redirects is requested in each run, as its destination may change."""
        if self.home and page_key(self.home) == page_key(self.start_url):
            return self.home
        return self.start_url

    def covers(self, url: str) -> bool:
        """Whether a page that a fetch ended at belongs to the watch."""
        return url == self.home or self.rules.contains(url) or self.rules.holds_document(url)

    def wants(self, url: str) -> bool:
        if self.logout_links and page_key(url) in self.logout_links:
            return False
        if self._settings.login and is_login_address(self._settings.login.url, url):
            return url == self.first_url
        return self.covers(url) and not is_download(url)

    def headers_for(self, url: str) -> dict[str, str]:
        """Only hosts that the user named get the headers, not one that a redirect led to."""
        headers = self._settings.headers
        return headers if headers and self._start_scope.on_site(url) else {}

    def may_follow(self, fetch: Fetch, url: str) -> bool:
        """Whether a redirect is followed. One that leaves the folder is, to see what is there."""
        if not self.has_started and (self.home is None or fetch.key != page_key(self.home)):
            return True
        if page_key(url) == fetch.key or self.rules.holds_document(url):
            return True
        # A site's own files are often kept by a storage service, behind a signature.
        is_ours = self.rules.on_site(url) or (is_signed(url) and is_document(url))
        return is_ours and not self.rules.excluded(url)

    def follow_start(self, start: FetchResult, live_keys: list[str]) -> None:
        self.has_started = True
        if start.capture:
            rules = Scope(scope_after_redirect(self.start_url, start.url), self._settings)
            is_only_page = (
                live_keys == [page_key(self.home or self.start_url)] and not start.is_detour
            )
            if self.home is None or (is_only_page and self._may_move(start.url, rules)):
                self.home, self.rules = start.url, rules
            self.leads_to = None if self.covers(start.url) else start.url

    def _may_move(self, to: str, rules: Scope) -> bool:
        """A watch of one page follows its move within the site, unless that widens the scope."""
        if self.covers(to) or not self.rules.on_site(to) or self.rules.excluded(to):
            return False
        return self._settings.max_depth == 0 or not rules.contains(self.home or self.start_url)
