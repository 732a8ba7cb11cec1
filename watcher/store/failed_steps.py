"""The steps that failed in a watch's last run, with their screenshots."""

from collections.abc import Iterable

from watcher.records.steps import FailedStep
from watcher.store.database import Store


def replace_all(
    store: Store, watch_id: str, run: int, failures: Iterable[tuple[str, str, bytes | None]]
) -> None:
    """Each failure is an address, a reason and a screenshot."""
    store.execute("DELETE FROM failed_steps WHERE watch = ?", [watch_id])
    for number, failure in enumerate(failures, 1):
        store.execute(
            "INSERT INTO failed_steps VALUES (?, ?, ?, ?, ?, ?)", [watch_id, number, run, *failure]
        )


def load(store: Store, watch_id: str) -> list[FailedStep]:
    rows = store.execute(
        "SELECT number, run, url, reason, screenshot NOT NULL FROM failed_steps"
        " WHERE watch = ? ORDER BY number",
        [watch_id],
    )
    return [
        FailedStep(number=number, run=run, url=url, reason=reason, has_screenshot=bool(has))
        for number, run, url, reason, has in rows
    ]


def screenshot(store: Store, watch_id: str, number: int) -> bytes | None:
    rows = store.execute("SELECT number, screenshot FROM failed_steps WHERE watch = ?", [watch_id])
    return next((png for each, png in rows if each == number), None)
