from datetime import UTC, datetime

from watcher.utils import timestamp


def now() -> datetime:
    return datetime.now(UTC)


def stamp() -> str:
    return timestamp(now())
