"""A login's values: where they may be sent, and whether they may be sent again."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from watcher.config.credentials import address_of, is_password_field
from watcher.config.redaction import spellings
from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.discovery.scope import Scope
from watcher.domains import share_a_domain
from watcher.download.context import Refused
from watcher.records import Cause, Failure, Outcome
from watcher.store import logins
from watcher.store.database import Store
from watcher.store.logins import Attempt
from watcher.urls import host_of, origin_of, site_of

FINGERPRINT_BYTES = 2
"""So few that countless passwords share each fingerprint."""

_REFUSED = Failure(Cause.LOGIN_REFUSED, "the site refused the login, so it is not tried again")
_UNANSWERED = Failure(
    Cause.LOGIN_REFUSED, "a run ended before the site answered the login, so it is not tried again"
)


def unusable(reason: str) -> Refused:
    """The form could not be sent."""
    return Refused.of(Failure(Cause.LOGIN_FORM, reason))


class Credentials:
    def __init__(self, settings: Settings, secrets: Secrets, store: Store, watch_id: str) -> None:
        assert settings.login
        self.url = address_of(settings.login.url)
        self.fields = {name: secrets.fill(text) for name, text in settings.login.fields.items()}
        self.is_secure = self.url.startswith("https:")
        """The login page is served over https, so the password must be sent that way."""
        self._scope = Scope(self.url, settings)
        self._store, self._watch_id = store, watch_id
        self._before: Attempt | None = None
        passwords = (v for name, v in self.fields.items() if v and is_password_field(name))
        self._passwords = re.compile("|".join(map(spellings, passwords)) or "(?!)")

    def may_go_to(self, url: str) -> bool:
        """The login's site, and those of `allowed_hosts` that are on its domain."""
        is_own = self._scope.on_site(url) and share_a_domain(host_of(url), host_of(self.url))
        return is_own and (url.startswith("https:") or not self.is_secure)

    def kept_from(self, url: str) -> Refused:
        place = origin_of(url) if url.startswith("http") else "another program"
        why = "is not encrypted" if site_of(self.url) in place else "is not the login's own site"
        return unusable(f"the login would send the password to {place}, which {why}")

    def are_in(self, text: str) -> bool:
        return self._passwords.search(text) is not None

    @cached_property
    def _fingerprint(self) -> str:
        site, values = site_of(self.url), json.dumps(sorted(self.fields.items())).encode()
        slow = hashlib.scrypt(values, salt=self.url.encode(), n=2**14, r=8, p=1)
        return f"{site} {slow[:FINGERPRINT_BYTES].hex()}"

    def check(self) -> None:
        """Raises Refused if these values must not be sent again."""
        self._before = logins.last(self._store, self._watch_id)
        if logins.is_refused(self._store, self._fingerprint):
            raise self.refused()
        if self._before == Attempt("unanswered", self._fingerprint):
            raise Refused.of(_UNANSWERED)

    def sending(self) -> None:
        """Noted first, in case the run is killed. A login that has worked is excused once."""
        has_worked = self._before == Attempt("accepted")
        self._save(None if has_worked else Attempt("unanswered", self._fingerprint))

    def accepted(self) -> None:
        self._save(Attempt("accepted"))

    def refused(self) -> Refused:
        self._save(Attempt("refused", self._fingerprint))
        return Refused.of(_REFUSED)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """A failure that says nothing of the password, such as an outage, is forgotten."""
        self.check()
        try:
            yield
        except Refused as error:
            if error.outcome is not Outcome.NOT_REACHED and error.failure != _REFUSED:
                self._save(self._before)
            raise

    def _save(self, attempt: Attempt | None) -> None:
        logins.save(self._store, self._watch_id, attempt)
