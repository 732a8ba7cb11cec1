"""The token of a server that was given none. It is kept beside the store."""

from __future__ import annotations

import os
import secrets
import stat
from pathlib import Path

from watcher.errors import UsageError
from watcher.store.database import PRIVATE_MODE


def token_path(db: Path) -> Path:
    return Path(f"{db}-token")


def stored_token(db: Path) -> str:
    """Generated on first use. Servers that start together each append one, and the first counts."""
    path = token_path(db)
    try:
        with open(path, "a+", encoding="utf-8-sig", errors="replace", opener=_open) as file:
            if os.name == "posix":
                _refuse_shared(path, os.fstat(file.fileno()))
            file.seek(0)
            if not file.read().strip():
                os.write(file.fileno(), f"{secrets.token_hex(32)}\n".encode())
            file.seek(0)
            return file.read().strip().splitlines()[0].strip()
    except OSError as error:
        raise UsageError(
            f"The token cannot be kept in {path} ({error.strerror}); "
            "delete that file, or set WATCHER_TOKEN."
        ) from error


def _open(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), PRIVATE_MODE)


def _refuse_shared(path: Path, status: os.stat_result) -> None:
    """In a shared folder, another user could have put a token there first."""
    if status.st_uid != os.geteuid() or status.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise UsageError(
            f"Another user could know the token in {path}; "
            "delete that file to get a new token, or set WATCHER_TOKEN."
        )
