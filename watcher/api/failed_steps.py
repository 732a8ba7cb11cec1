"""The steps that failed in a watch's last run."""

from pathlib import Path

from watcher.api.output_files import make_private
from watcher.errors import NotFoundError, UsageError
from watcher.records.steps import FailedStep
from watcher.store import failed_steps, secrets, watches
from watcher.store.database import Store, StorePath


def list_failed_steps(watch_id: str, *, db: StorePath = None) -> list[FailedStep]:
    with Store(db) as store:
        watches.get(store, watch_id)
        return secrets.redactor(store, watch_id).record(failed_steps.load(store, watch_id))


def step_screenshot(watch_id: str, number: int, *, db: StorePath = None) -> bytes:
    """A PNG of the page as it was when the step failed."""
    with Store(db) as store:
        watches.get(store, watch_id)
        if png := failed_steps.screenshot(store, watch_id, number):
            return png
    raise NotFoundError(f"The last run of {watch_id} has no screenshot {number}.")


def save_screenshot(watch_id: str, number: int, folder: Path, *, db: StorePath = None) -> Path:
    """Only its owner can read the file, since the page may be private."""
    png, path = step_screenshot(watch_id, number, db=db), folder / f"{watch_id}-{number}.png"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        make_private(path)
        path.write_bytes(png)
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}); check the folder."
        ) from None
    return path
