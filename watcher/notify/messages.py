"""Messages, and sending each one in a child process of its own.

There a dead receiver can be cut off, every connection can be checked, and nothing that apprise
or its libraries log can reach our logs.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from enum import Enum

import msgspec

from watcher.config.trust import Trust
from watcher.records import Change, Reason
from watcher.store.digests import Overview
from watcher.subprocesses import WorkerDiedError, WorkerProcess

SECONDS_PER_MESSAGE = 20.0
TOO_SLOW = "did not answer in time"

_SECONDS_TO_IMPORT = 10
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


class Notification(msgspec.Struct, frozen=True, kw_only=True):
    """A run's changes, or a digest's. One with no changes and no overview is a trial."""

    id: str
    digest: str = ""
    overview: Overview | None = None
    is_draft: bool = False
    """Only asks how a digest must be split for its receiver."""
    watch: str = ""
    run: int = 0
    changes: list[Change] = []
    related: list[Change] = []
    """Their parents and parts that the receiver's filters left out. Only people are shown them."""
    reasons: Sequence[Reason] = ()
    detail: Detail = Detail.FULL


class Message(msgspec.Struct, frozen=True, kw_only=True):
    url: str
    notification: Notification | None = None
    """None only asks whether apprise can use the address, unless it is a heartbeat."""
    is_heartbeat: bool = False
    trust: Trust = Trust()
    secret: str = ""
    is_webhook: bool = False
    """Post JSON, even if the URL looks like that of a service that apprise knows."""
    reached: tuple[str, ...] = ()
    """Hashes of the recipients that have the message already."""


class DeliveryResult(msgspec.Struct, frozen=True):
    problem: str | None = None
    """What the receiver did, in words that quote neither it nor its address."""
    reached: tuple[str, ...] = ()
    is_refusal: bool = False
    """Whether it was the message's size or content that the receiver would not take."""
    detail: Detail = Detail.FULL
    """The level of detail that was tried last."""
    sizes: Sequence[int] = ()
    """For a draft, how many entries each message takes."""

    @classmethod
    def of_status(cls, status: int) -> DeliveryResult:
        """For an HTTP status that is no success."""
        redirect = ", a redirect, which is not followed" if 300 <= status < 400 else ""
        return cls(f"answered HTTP {status}{redirect}", is_refusal=status in (400, 413, 422))


def send_message(message: Message) -> DeliveryResult:
    try:
        with WorkerProcess(background=False, environment=_environment(message.trust)) as worker:
            limit = SECONDS_PER_MESSAGE + _SECONDS_TO_IMPORT
            return worker.call(_send, message, SECONDS_PER_MESSAGE, seconds=limit)
    except TimeoutError:
        return DeliveryResult(TOO_SLOW)
    except (OSError, ImportError, WorkerDiedError):
        return DeliveryResult("could not be tried, as the process that sends did not run")


def _send(message: Message, seconds: float) -> DeliveryResult:
    # Only the child imports apprise, which is slow to load.
    from watcher.notify import sender

    return sender.send(message, seconds)


def _environment(trust: Trust) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if trust.environment or _HARMLESS_VARIABLE.fullmatch(name)
    }
    # Without NETRC, requests would add the passwords in the server's ~/.netrc.
    return kept | {"NETRC": os.devnull}
