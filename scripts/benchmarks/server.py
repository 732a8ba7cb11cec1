"""A loopback server in a process of its own. It sends no validators, and logs each request."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path
from urllib.parse import unquote, urlsplit
from xml.sax.saxutils import escape

_FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Asked:
    origin: str
    path: str
    edition: int


@dataclass(frozen=True)
class Served:
    path: str
    began: float
    ended: float


Site = Callable[[Asked], bytes | None]


class Server:
    def __init__(self, origin: str, log: Path) -> None:
        self.origin = origin
        self.log = log
        self.edition = _FORK.Value("i", 0, lock=False)

    def publish(self, edition: int) -> None:
        """Serves this edition of the site from now on, and forgets earlier requests."""
        self.edition.value = edition
        self.log.write_bytes(b"")

    def served(self) -> list[Served]:
        rows = (line.split(" ", 2) for line in self.log.read_text().splitlines())
        return [Served(path, float(began), float(ended)) for began, ended, path in rows]


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256
    site: Site
    state: Server

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def do_GET(self) -> None:
        began, state = time.time(), self.server.state
        path = unquote(urlsplit(self.path).path)
        body = self.server.site(Asked(state.origin, path, state.edition.value))
        with state.log.open("a") as log:
            log.write(f"{began} {time.time()} {path}\n")
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", f"{guess_type(path)[0] or 'text/html'}; charset=utf-8")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve(site: Site, folder: Path, host: str = "127.0.0.1") -> Iterator[Server]:
    with _Listener((host, 0), _Handler) as listener:
        port = listener.server_port
        listener.site = site
        listener.state = Server(f"http://{host}:{port}", folder / f"{host}-{port}.log")
        listener.state.publish(0)
        process = _FORK.Process(target=listener.serve_forever, daemon=True)
        process.start()
    try:
        yield listener.state
    finally:
        process.kill()
        process.join()


def sitemap(urls: Iterable[str]) -> bytes:
    entries = "".join(f"<url><loc>{escape(url)}</loc></url>" for url in urls)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    ).encode()
