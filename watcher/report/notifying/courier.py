"""The courier's process: an errand on stdin, a receipt on stdout."""

from __future__ import annotations

import os
import sys
import threading

import msgspec

from watcher.config.receivers import is_http
from watcher.report.notifying import services, webhook
from watcher.report.notifying.errands import TOO_SLOW, Errand, Receipt
from watcher.report.notifying.guard import Guard

_PRIVATE = "is at a private address, which only the operator can let a watch reach"


def _attempt(errand: Errand, guard: Guard, reached: set[str]) -> str | None:
    if errand.letter is None:
        return services.fault_in(errand.url)
    if is_http(errand.url) and (errand.is_webhook or not services.is_native(errand.url)):
        with guard.http_request(errand.url):
            return webhook.post(errand.url, errand.letter, errand.secret, errand.seconds)
    return services.send(errand.url, errand.letter, guard, reached)


def main() -> None:
    errand = msgspec.json.decode(sys.stdin.buffer.read(), type=Errand)
    out, sys.stdout = sys.stdout.buffer, sys.stderr
    guard, reached = Guard(errand.trust), set(errand.reached)
    guard.install()
    problem: str | None = TOO_SLOW

    def attempt() -> None:
        nonlocal problem
        try:
            problem = _attempt(errand, guard, reached)
        except Exception as error:
            problem = f"could not be sent to ({type(error).__name__})"

    worker = threading.Thread(target=attempt, daemon=True)
    worker.start()
    worker.join(errand.seconds)
    told = _PRIVATE if problem and guard.has_refused else problem
    out.write(msgspec.json.encode(Receipt(told, tuple(reached))))
    out.flush()
    # A library's threads must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    main()
