"""How each watch's last login ended, so that a wrong password is not sent twice."""

from typing import Literal, NamedTuple

from watcher.store.database import Store


class Attempt(NamedTuple):
    state: Literal["accepted", "unanswered", "failed", "refused"]
    """One that failed, as with HTTP 500, may or may not have had the right password."""
    fingerprint: str = ""
    """Tells whether the login has changed since. None is kept of one that was accepted."""
    failures: int = 0
    """In a row."""
    sent_at: str = ""
    offered_logout: bool = False
    """The site did so after the last login that it accepted."""


_COLUMNS = ", ".join(Attempt._fields)


def last(store: Store, watch_id: str) -> Attempt | None:
    rows = store.execute(f"SELECT {_COLUMNS} FROM logins WHERE watch = ?", [watch_id])
    return next((Attempt(*row) for row in rows), None)


def last_alike(store: Store, fingerprint: str) -> Attempt | None:
    """Of any watch, since several may share an account."""
    rows = store.execute(f"SELECT {_COLUMNS} FROM logins WHERE fingerprint = ?", [fingerprint])
    return next((Attempt(*row) for row in rows), None)


def save(store: Store, watch_id: str, attempt: Attempt | None, fingerprint: str = "") -> None:
    """Also for the watches whose last login had the fingerprint."""
    with store.transaction():
        sql = "SELECT watch FROM logins WHERE fingerprint = ? AND fingerprint != ''"
        for each in {watch_id, *(row[0] for row in store.execute(sql, [fingerprint]))}:
            store.execute("DELETE FROM logins WHERE watch = ?", [each])
            if attempt:
                store.execute("INSERT INTO logins VALUES (?, ?, ?, ?, ?, ?)", [each, *attempt])


def allow_retry(store: Store, watch_id: str) -> None:
    """Also for the watches that have the same login."""
    with store.transaction():
        store.execute(
            "DELETE FROM logins WHERE state != 'accepted' "
            "AND fingerprint IN (SELECT fingerprint FROM logins WHERE watch = ?)",
            [watch_id],
        )
