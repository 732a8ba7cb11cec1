"""A rate limit on wrong guesses. It refuses at once, since a delay would hold a thread."""

import math
import threading
import time
from collections import Counter, deque
from ipaddress import ip_address, ip_network

from werkzeug.exceptions import TooManyRequests

MAX_WRONG_GUESSES = 10

WINDOW_SECONDS = 60


class GuessLimit:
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
