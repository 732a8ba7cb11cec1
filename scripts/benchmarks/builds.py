"""A real site in two builds, read from an archive or a folder."""

import re
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from benchmarks import BenchError
from benchmarks.server import Asked, file_at, sitemap

BUILDS = ("before", "after")


class TwoBuilds:
    """Serves `before` as edition 0 and `after` as edition 1, with a sitemap of the HTML files."""

    def __init__(self, source: Path, size: int | None) -> None:
        if not source.exists():
            raise BenchError(
                f"There is no site at {source}; give --site an archive or a folder that holds two "
                "builds of one site, in before/ and after/."
            )
        self._builds: list[dict[str, bytes]] = [{} for _ in BUILDS]
        for name, body in _files(source):
            parts = PurePosixPath(name).parts
            at = next((at for at, part in enumerate(parts) if part in BUILDS), None)
            if at is not None:
                self._builds[BUILDS.index(parts[at])]["/" + "/".join(parts[at + 1 :])] = body
        if not all("/index.html" in build for build in self._builds):
            raise BenchError(f"{source} must hold before/index.html and after/index.html.")
        pages = [path for path in self._builds[0] if path.endswith(".html")]
        self.paths = sorted(pages, key=lambda path: (path != "/index.html", path))[:size]
        for build in self._builds:
            for path in set(pages) - set(self.paths):
                build.pop(path, None)

    def word(self) -> str:
        """One that a search must find: the longest in the home page's title."""
        title = re.search(rb"<title>([^<]*)", self._builds[0]["/index.html"])
        words = re.findall(r"\w+", title[1].decode(errors="replace")) if title else []
        return max(words, key=len, default="the")

    def urls(self, origin: str) -> list[str]:
        return [origin + quote(path) for path in self.paths]

    def __call__(self, asked: Asked) -> bytes | None:
        if asked.path == "/sitemap.xml":
            return sitemap(self.urls(asked.origin))
        return self._builds[asked.edition].get(file_at(asked.path))


def _files(source: Path) -> Iterator[tuple[str, bytes]]:
    if source.is_dir():
        for path in filter(Path.is_file, source.rglob("*")):
            yield path.relative_to(source).as_posix(), path.read_bytes()
        return
    try:
        with tarfile.open(source) as archive:
            for member in archive:
                if member.isfile() and (file := archive.extractfile(member)):
                    yield member.name, file.read()
    except (tarfile.TarError, EOFError) as error:
        raise BenchError(f"{source} cannot be read; give a tar archive or a folder.") from error
