"""The token, the secrets that are derived from it, and the limit on wrong guesses.

Derived secrets survive a restart, and a new token revokes them.
"""

import hashlib
import hmac
import math
import os
import secrets
import stat
import threading
import time
from collections import Counter, deque
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path

from itsdangerous import TimestampSigner
from werkzeug.exceptions import TooManyRequests

from watcher.errors import UsageError
from watcher.store.database import PRIVATE_MODE

SESSION_SECONDS = 30 * 86_400
# A token of this many characters is taken to be too long to guess.
LONG_TOKEN = 20
MAX_WRONG_GUESSES = 10
WINDOW_SECONDS = 60


def same(given: str, expected: str) -> bool:
    """Compares in constant time, which does not even reveal the length of `expected`."""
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


def token_path(db: Path) -> Path:
    """A server that was given no token keeps one beside the store."""
    return Path(f"{db}-token")


def stored_token(db: Path) -> str:
    """Generated on first use. Servers that start together each append one, and the first counts."""
    path = token_path(db)
    try:
        with open(path, "a+", encoding="utf-8-sig", errors="replace", opener=_open) as file:
            if os.name == "posix":
                _refuse_shared(path, os.fstat(file.fileno()))
            file.seek(0)
            if not file.read().strip():
                os.write(file.fileno(), f"{secrets.token_hex(32)}\n".encode())
            file.seek(0)
            return file.read().strip().splitlines()[0].strip()
    except OSError as error:
        raise UsageError(
            f"The token cannot be kept in {path} ({error.strerror}); "
            "delete that file, or set WATCHER_TOKEN."
        ) from error


def _open(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), PRIVATE_MODE)


def _refuse_shared(path: Path, status: os.stat_result) -> None:
    """In a shared folder, another user could have put a token there first."""
    if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise UsageError(
            f"Another user could know the token in {path}; "
            "delete that file to get a new token, or set WATCHER_TOKEN."
        )


class GuessLimit:
    """A rate limit on wrong guesses. It refuses at once, since a delay would hold a thread."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._wrong: deque[tuple[float, str]] = deque()
        self._counts: Counter[str] = Counter()

    def check(self, address: str, *, is_right: bool) -> None:
        """Past the limit it raises for a right guess too, so that a guesser learns nothing."""
        client = _client(address)
        with self._lock:
            now = time.monotonic()
            self._forget(now)
            if self._counts[client] >= MAX_WRONG_GUESSES:
                seconds = math.ceil(next(end for end, each in self._wrong if each == client) - now)
                raise TooManyRequests(
                    f"There have been too many wrong guesses; try again in {seconds} s.",
                    retry_after=seconds,
                )
            if not is_right:
                self._wrong.append((now + WINDOW_SECONDS, client))
                self._counts[client] += 1

    def _forget(self, now: float) -> None:
        while self._wrong and self._wrong[0][0] <= now:
            _, client = self._wrong.popleft()
            self._counts[client] -= 1
            if not self._counts[client]:
                del self._counts[client]


def _client(address: str) -> str:
    """One client can choose any loopback address, or any address in its IPv6 network."""
    ip = ip_address(address)
    if ip.is_loopback:
        return "loopback"
    return str(ip_network((ip, 64), strict=False) if ip.version == 6 else ip)
