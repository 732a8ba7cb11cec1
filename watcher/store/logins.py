"""How each watch's last login ended, so that a wrong password is not sent twice."""

from typing import Literal, NamedTuple

from watcher.store.database import Store


class Attempt(NamedTuple):
    state: Literal["accepted", "unanswered", "refused"]
    fingerprint: str = ""
    """Tells whether the login has changed since. None is kept of one that was accepted."""


def last(store: Store, watch_id: str) -> Attempt | None:
    rows = store.execute("SELECT state, fingerprint FROM logins WHERE watch = ?", [watch_id])
    return next((Attempt(*row) for row in rows), None)


def save(store: Store, watch_id: str, attempt: Attempt | None) -> None:
    with store.transaction():
        store.execute("DELETE FROM logins WHERE watch = ?", [watch_id])
        if attempt:
            store.execute("INSERT INTO logins VALUES (?, ?, ?)", [watch_id, *attempt])


def is_refused(store: Store, fingerprint: str) -> bool:
    """For any watch, since several may share an account."""
    sql = "SELECT 1 FROM logins WHERE state = 'refused' AND fingerprint = ?"
    return bool(store.value(sql, [fingerprint]))


def allow_retry(store: Store, watch_id: str) -> None:
    """Also for the watches that have the same login."""
    with store.transaction():
        store.execute(
            "DELETE FROM logins WHERE state != 'accepted' "
            "AND fingerprint IN (SELECT fingerprint FROM logins WHERE watch = ?)",
            [watch_id],
        )
