"""A loopback server in a process of its own. It sends no validators, and logs each request."""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from mimetypes import guess_type
from pathlib import Path
from socketserver import TCPServer
from urllib.parse import unquote, urlsplit
from xml.sax.saxutils import escape

from benchmarks import BenchError

_FORK = multiprocessing.get_context("fork")


@dataclass(frozen=True)
class Asked:
    origin: str
    path: str
    edition: int


Site = Callable[[Asked], bytes | None]


class Server:
    def __init__(self, origins: list[str], log: Path) -> None:
        self.origins = origins
        self.origin = origins[0]
        self.log = log
        self.edition = _FORK.Value("i", 0, lock=False)

    def publish(self, edition: int) -> None:
        """Serves this edition of the site from now on, and forgets earlier requests."""
        self.edition.value = edition
        self.log.write_bytes(b"")

    def expect(self, paths: Iterable[str], tool: str) -> None:
        """A tool that skipped pages must not pass for a quick one."""
        asked = set(map(file_at, self.log.read_text().splitlines()))
        if missed := set(paths) - asked:
            raise BenchError(
                f"{tool} left out {len(missed)} pages, such as {min(missed)}, "
                "so its figures would mislead."
            )


def file_at(path: str) -> str:
    return f"{path}index.html" if path.endswith("/") else path


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256
    origin: str
    site: Site
    state: Server

    def server_bind(self) -> None:
        # HTTPServer would look up the host's name.
        TCPServer.server_bind(self)
        self.origin = "http://{}:{}".format(*self.socket.getsockname())

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Listener

    def do_GET(self) -> None:
        state = self.server.state
        path = unquote(urlsplit(self.path).path)
        body = self.server.site(Asked(self.server.origin, path, state.edition.value))
        with state.log.open("a") as log:
            log.write(f"{path}\n")
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", f"{guess_type(path)[0] or 'text/html'}; charset=utf-8")
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, format: str, *args: object) -> None:
        pass


def _serve_all(listeners: list[_Listener]) -> None:
    for listener in listeners[1:]:
        threading.Thread(target=listener.serve_forever, args=(None,)).start()
    listeners[0].serve_forever()


@contextmanager
def serve(site: Site, folder: Path, hosts: int = 1) -> Iterator[Server]:
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(_Listener((f"127.0.0.{number + 1}", 0), _Handler))
            for number in range(hosts)
        ]
        origins = [listener.origin for listener in listeners]
        server = Server(origins, folder / f"{urlsplit(origins[0]).port}.log")
        server.publish(0)
        for listener in listeners:
            listener.site, listener.state = site, server
        process = _FORK.Process(target=_serve_all, args=(listeners,), daemon=True)
        process.start()
    try:
        yield server
    finally:
        process.kill()
        process.join()


def sitemap(urls: Iterable[str]) -> bytes:
    entries = "".join(f"<url><loc>{escape(url)}</loc></url>" for url in urls)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    ).encode()
