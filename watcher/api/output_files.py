"""Writing the files that users name, without harm to the store or to an earlier file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from watcher.errors import UsageError
from watcher.store.database import PRIVATE_MODE, Store


@contextmanager
def new_file(path: Path, store: Store, *, force: bool) -> Iterator[Path]:
    """A temporary file, which replaces `path` only if the block succeeds."""
    try:
        _check_replaceable(path, store, force)
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".watcher-") as folder:
            yield Path(folder) / path.name
            (Path(folder) / path.name).replace(path)
    except OSError as error:
        raise UsageError(
            f"{path} cannot be written ({error.strerror}); name another file."
        ) from error


def make_private(path: Path) -> None:
    """Create the file so that only its owner can read it, or restrict the one that is there."""
    path.touch(PRIVATE_MODE)
    path.chmod(PRIVATE_MODE)


def _check_replaceable(path: Path, store: Store, force: bool) -> None:
    if str(path.resolve()) in (f"{store.path}{ending}" for ending in ("", "-wal", "-shm")):
        raise UsageError(f"{path} is the store itself; name another file.")
    if Path(f"{path}-wal").exists():
        raise UsageError(f"{path} is a store that is in use; name another file.")
    if not path.exists():
        return
    if not path.is_file():
        raise UsageError(f"{path} is a folder or a device; name a file.")
    if path.stat().st_size and not force:
        raise UsageError(f"{path} exists; name another file, or add --force to replace it.")
