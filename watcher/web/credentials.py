"""What is derived from the token. It survives a restart, and a new token revokes it all."""

from __future__ import annotations

import hashlib
import hmac
from functools import cache

from itsdangerous import TimestampSigner

SESSION_SECONDS = 30 * 86_400
# A token of this many characters is taken to be too long to guess.
LONG_TOKEN = 20


def same(given: str, expected: str) -> bool:
    """In a time that tells nothing of `expected`, not even its length."""
    return hmac.compare_digest(_digest(given), _digest(expected))


def feed_secret(token: str, watch_id: str | None, salt: str = "") -> str:
    """Feed readers hold these, so the way that they are derived must never change."""
    feed = "all feeds" if watch_id is None else f"feed {watch_id}"
    return hmac.new(_key(token), _digest(feed) + salt.encode(), "sha256").hexdigest()[:32]


def new_session(token: str) -> str:
    return _signer(token).sign("session").decode()


def is_session(token: str, cookie: str) -> bool:
    return _signer(token).validate(cookie, max_age=SESSION_SECONDS)


def _signer(token: str) -> TimestampSigner:
    return TimestampSigner(_key(token), salt="session", digest_method=hashlib.sha256)


@cache
def _key(token: str) -> bytes:
    """Slow on purpose: feed addresses are handed to others, who could try guesses against them."""
    return hashlib.pbkdf2_hmac("sha256", _digest(token), b"watcher web", 200_000)


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()
