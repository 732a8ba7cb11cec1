"""What a site's watch covers, given where its start URL leads."""

from watcher.config.credentials import address_of
from watcher.config.schema import Settings
from watcher.discovery.scope import Scope, is_document, is_download, scope_after_redirect
from watcher.records import Fetch, FetchResult
from watcher.urls import is_signed, page_key


class SiteScope:
    def __init__(self, settings: Settings, home: str | None, led_to: str | None) -> None:
        assert settings.url
        self.start_url = address_of(settings.url)
        self.home = home
        """Where the start URL led when it was first read."""
        self.led_to = self.leads_to = led_to if home else None
        """Where it has come to redirect out of scope, before this run and in it."""
        self.rules = Scope(scope_after_redirect(self.start_url, home or self.start_url), settings)
        self.has_started = False
        self._named = Scope(self.start_url, settings)
        self._settings = settings

    @property
    def first_url(self) -> str:
        """A start URL that redirects is asked each time, as it may come to lead elsewhere."""
        is_respelt = self.home and page_key(self.home) == page_key(self.start_url)
        return self.home if self.home and is_respelt else self.start_url

    def covers(self, url: str) -> bool:
        """Whether a page that a fetch ended at belongs to the watch."""
        return url == self.home or self.rules.contains(url) or self.rules.holds_document(url)

    def wants(self, url: str) -> bool:
        return self.covers(url) and not is_download(url)

    def headers_for(self, url: str) -> dict[str, str]:
        """Only hosts that the user named get the headers, not one that a redirect led to."""
        headers = self._settings.headers
        return headers if headers and self._named.on_site(url) else {}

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
            is_lone = live_keys == [page_key(self.home or self.start_url)] and not start.is_detour
            if self.home is None or (is_lone and self._may_move(start.url, rules)):
                self.home, self.rules = start.url, rules
            self.leads_to = None if self.covers(start.url) else start.url

    def _may_move(self, to: str, rules: Scope) -> bool:
        """A watch of one page goes with it within its site, unless that would take in more."""
        if self.covers(to) or not self.rules.on_site(to) or self.rules.excluded(to):
            return False
        return self._settings.max_depth == 0 or not rules.contains(self.home or self.start_url)
