"""The courier's process: an errand on stdin, a receipt on stdout."""

from __future__ import annotations

import os
import sys
import threading

import msgspec
from msgspec.structs import replace

from watcher.config.receivers import is_http
from watcher.notify import services, webhook
from watcher.notify.errands import TOO_SLOW, Detail, Errand, Failure, Letter, Receipt
from watcher.notify.guard import Guard

_PRIVATE = "is at a private address, which only the operator can let a watch reach"


def _attempt(errand: Errand, guard: Guard, reached: set[str]) -> Receipt:
    if errand.is_heartbeat:
        with guard.http_request(errand.url):
            failure = webhook.ping(errand.url, errand.seconds)
        return Receipt(failure.problem if failure else None)
    if errand.letter is None:
        return Receipt(services.fault_in(errand.url))
    is_webhook = is_http(errand.url) and (errand.is_webhook or not services.is_native(errand.url))
    witness = services.Witness(guard)

    def send(letter: Letter) -> Failure | None:
        if not is_webhook:
            return services.send(errand.url, letter, witness, reached)
        with guard.http_request(errand.url):
            return webhook.post(errand.url, letter, errand.secret, errand.seconds)

    for detail in list(Detail) if errand.letter.changes else [Detail.FULL]:
        failure = send(replace(errand.letter, detail=detail))
        if failure is None:
            return Receipt(detail=detail)
        receipt = Receipt(failure.problem, is_refusal=failure.is_refusal, detail=detail)
        if not failure.is_refusal:
            break
    return receipt


def main() -> None:
    errand = msgspec.json.decode(sys.stdin.buffer.read(), type=Errand)
    out, sys.stdout = sys.stdout.buffer, sys.stderr
    guard, reached = Guard(errand.trust), set(errand.reached)
    guard.install()
    receipt = Receipt(TOO_SLOW)

    def attempt() -> None:
        nonlocal receipt
        try:
            receipt = _attempt(errand, guard, reached)
        except Exception as error:
            receipt = Receipt(f"could not be sent to ({type(error).__name__})")

    worker = threading.Thread(target=attempt, daemon=True)
    worker.start()
    worker.join(errand.seconds)
    told = Receipt(_PRIVATE) if receipt.problem and guard.has_refused else receipt
    out.write(msgspec.json.encode(replace(told, reached=tuple(reached))))
    out.flush()
    # A library's threads must not keep the process alive.
    os._exit(0)


if __name__ == "__main__":
    main()
