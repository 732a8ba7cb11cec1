"""Errands for the courier, a process that lives for one message.

There a dead receiver can be cut off, every connection can be checked, and nothing that apprise
or its libraries log can reach our logs.
"""

from __future__ import annotations

import os
import re
import subprocess
import sys
from enum import Enum
from typing import NamedTuple

import msgspec

from watcher.config.trust import Trust
from watcher.records import Change

SECONDS_PER_MESSAGE = 20.0
TOO_SLOW = "did not answer in time"

_SECONDS_TO_START = 10
_HARMLESS_VARIABLE = re.compile(
    r"PATH|SYSTEMROOT|TZ|LANG|LC_\w+|PYTHON\w+|LD_LIBRARY_PATH|SSL_CERT_\w+|\w+_CA_BUNDLE|\w+_PROXY",
    re.I,
)


class Detail(Enum):
    """How much a message says. When a receiver refuses one, the next is tried."""

    FULL = "full"
    SHORT = "short"
    """Points to each change, with no text of the pages."""
    MINIMAL = "minimal"
    """Points to the run."""


class SendFailure(NamedTuple):
    problem: str
    is_refusal: bool = False
    """Whether it was the message's size or content that the receiver would not take."""

    @classmethod
    def of_status(cls, status: int) -> SendFailure:
        redirect = ", a redirect, which is not followed" if 300 <= status < 400 else ""
        return cls(f"answered HTTP {status}{redirect}", status in (400, 413, 422))


class Notification(msgspec.Struct, frozen=True, kw_only=True):
    """A run's changes. One without any is a trial."""

    id: str
    watch: str
    run: int = 0
    changes: list[Change] = []
    detail: Detail = Detail.FULL


class Message(msgspec.Struct, frozen=True, kw_only=True):
    url: str
    notification: Notification | None = None
    """None only asks whether apprise can use the address, unless it is a heartbeat."""
    is_heartbeat: bool = False
    trust: Trust = Trust()
    secret: str = ""
    is_webhook: bool = False
    """Even if the address looks like a service's own."""
    reached: tuple[str, ...] = ()
    seconds: float = SECONDS_PER_MESSAGE


class DeliveryResult(msgspec.Struct, frozen=True):
    problem: str | None = None
    """What the receiver did, in words that quote neither it nor its address."""
    reached: tuple[str, ...] = ()
    is_refusal: bool = False
    """Whether even the shortest form was refused."""
    detail: Detail = Detail.FULL
    """The last that was tried."""


def send_message(message: Message) -> DeliveryResult:
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", "watcher.notify.sender"],
            input=msgspec.json.encode(message),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_environment(message.trust),
            timeout=message.seconds + _SECONDS_TO_START,
            check=False,
        )
        return msgspec.json.decode(done.stdout, type=DeliveryResult)
    except subprocess.TimeoutExpired:
        return DeliveryResult(TOO_SLOW)
    except (OSError, msgspec.DecodeError):
        return DeliveryResult("could not be tried, as the process that sends did not run")


def _environment(trust: Trust) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if trust.environment or _HARMLESS_VARIABLE.fullmatch(name)
    }
    # Without NETRC, requests would add the passwords in the server's ~/.netrc.
    return kept | {"NETRC": os.devnull, "PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
