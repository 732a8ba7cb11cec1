"""A folder of built files, which answers requests as a static host does."""

import mimetypes
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit, urlunsplit

from scrapy.http import Response

from watcher.download.failures import BadAnswerError
from watcher.file_types import is_document

_PAGE_ENDINGS = (".html", ".htm", ".xhtml")
_INDEXES = ("index.html", "index.htm")


class Folder:
    def __init__(self, path: str) -> None:
        self._root = Path(path).resolve()

    def pages(self) -> Iterator[str]:
        """The relative address of each page and document, linked or not."""
        for folder, folders, names in os.walk(self._root):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(names):
                path = (Path(folder) / name).relative_to(self._root).as_posix()
                # A build's text and data files are mostly for its scripts, or its pages' sources.
                is_data = name.endswith((".txt", ".json", ".xml", ".gz"))
                is_page = name.lower().endswith(_PAGE_ENDINGS) or (
                    is_document(f"/{quote(os.fsencode(name))}") and not is_data
                )
                if is_page and self._file(path):
                    yield quote(os.fsencode(path.removesuffix(name) if name in _INDEXES else path))

    def answer(self, url: str, prefix: str, max_bytes: int) -> Response:
        """`prefix` is the path under which the folder is served."""
        parts = urlsplit(url)
        if not f"{parts.path}/".startswith(f"{prefix}/"):
            return Response(url, status=404)
        path = unquote(parts.path.removeprefix(prefix), errors="surrogateescape").strip("/")
        index = next(filter(None, (self._file(f"{path}/{name}") for name in _INDEXES)), None)
        page = self._file(path) or self._file(f"{path}.html")
        file = index if parts.path.endswith("/") else page
        if file is None and (index or page):
            # Relative links need the slash to be right.
            other = f"{parts.path}/" if index else parts.path.rstrip("/")
            location = urlunsplit((*parts[:2], other, *parts[3:]))
            return Response(url, status=301, headers={"Location": location})
        if file is None:
            return Response(url, status=404)
        try:
            if file.stat().st_size > max_bytes > 0:
                raise BadAnswerError(f"the file is too large (over {max_bytes / 2**20:g} MB)")
            body = file.read_bytes()
        except OSError as error:
            raise BadAnswerError(f"the file cannot be read ({error.strerror})") from error
        kind, encoding = mimetypes.guess_type(file.name)
        headers = {"Content-Type": kind} if kind and not encoding else {}
        return Response(url, headers=headers, body=body)

    def _file(self, path: str) -> Path | None:
        """None for a hidden file, and for one that `..` or a link puts outside the folder."""
        if any(name.startswith(".") and name != ".well-known" for name in path.split("/")):
            return None
        try:
            file = (self._root / path.lstrip("/")).resolve()
            return file if file.is_relative_to(self._root) and file.is_file() else None
        except (OSError, RuntimeError, ValueError):
            return None
