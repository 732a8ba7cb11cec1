"""A login's values: where they may be sent, and whether they may be sent again."""

import hashlib
import json
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import datetime, timedelta
from functools import cached_property

from watcher import clock
from watcher.config.credentials import address_of, is_password_field
from watcher.config.redaction import spellings
from watcher.config.schema import Settings
from watcher.config.secrets import Secrets
from watcher.discovery.scope import Scope
from watcher.domains import share_a_domain
from watcher.download.context import Refused
from watcher.errors import AlreadyRunningError
from watcher.records import Cause, Failure
from watcher.store import logins
from watcher.store.database import Store
from watcher.store.logins import Attempt
from watcher.store.runs import locked
from watcher.urls import host_of, origin_of, site_of
from watcher.utils import digest

FINGERPRINT_BYTES = 2
"""So few that countless passwords share each fingerprint."""
HOURS_AFTER_FAILURES = (0, 1, 24)
"""Some sites answer a wrong password as if they were down."""
LOCK_TICK_SECONDS = 0.1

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
        self._sent: Attempt | None = None
        self._failures = 0
        self.offered_logout = False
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

    @asynccontextmanager
    async def attempt(self, sleep: Callable[[float], Awaitable[None]]) -> AsyncIterator[None]:
        """Raises Refused if these values must not be sent now. A site gets one login at a time."""
        with ExitStack() as held:
            while not self._lock(held):
                await sleep(LOCK_TICK_SECONDS)
            self._check()
            try:
                yield
            except Refused as error:
                if self._sent and error.failure and error.failure.cause is Cause.LOGIN_FORM:
                    self._save(self._before)
                elif self._sent:
                    self._save(self._sent._replace(state="failed"))
                raise

    def _lock(self, held: ExitStack) -> bool:
        with suppress(AlreadyRunningError):
            held.enter_context(locked(self._store, f"+login-{digest(site_of(self.url))}", wait=0))
            return True
        return False

    def _check(self) -> None:
        own = logins.last(self._store, self._watch_id)
        alike = logins.last_alike(self._store, self._fingerprint)
        self._before, self._sent = alike or own, None
        self.offered_logout = bool(self._before and self._before.offered_logout)
        self._failures = alike.failures if alike else 0
        if alike and (failure := _why_not_again(alike)):
            self._save(alike)
            raise Refused.of(failure)

    def sending(self) -> None:
        """Noted first, in case the run is killed."""
        self._sent = Attempt(
            "unanswered", self._fingerprint, self._failures + 1, clock.stamp(), self.offered_logout
        )
        self._save(self._sent)

    def accepted(self, *, offers_logout: bool) -> None:
        self.offered_logout = offers_logout
        self._save(Attempt("accepted", offered_logout=offers_logout))

    def refused(self, failure: Failure = _REFUSED) -> Refused:
        self._sent = None
        self._save(Attempt("refused", self._fingerprint, offered_logout=self.offered_logout))
        return Refused.of(failure)

    def _save(self, attempt: Attempt | None) -> None:
        logins.save(self._store, self._watch_id, attempt, self._fingerprint)


def _why_not_again(last: Attempt) -> Failure | None:
    if last.state != "failed":
        return _REFUSED if last.state == "refused" else _UNANSWERED
    said = f"the login failed {last.failures} times, perhaps for a wrong password"
    if last.failures > len(HOURS_AFTER_FAILURES):
        return Failure(Cause.LOGIN_REFUSED, f"{said}, so it is not tried again")
    wait = timedelta(hours=HOURS_AFTER_FAILURES[last.failures - 1])
    due = datetime.fromisoformat(last.sent_at) + wait
    if wait and clock.now() < due:
        return Failure(Cause.LOGIN_REFUSED, f"{said}, so it waits until {due:%Y-%m-%d %H:%M} UTC")
    return None
