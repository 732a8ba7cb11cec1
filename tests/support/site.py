"""A real web server on loopback whose pages a test can edit."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str | None = "text/html; charset=utf-8"


@dataclass
class Hit:
    method: str
    path: str
    headers: dict
    """Names are in lower case."""
    body: bytes
    at: float
    handler: BaseHTTPRequestHandler


def redirect(to, status=302, **headers):
    return Reply(status=status, headers={"Location": to, **headers})


def in_turn(*replies):
    """Gives each reply once, and then the last for good."""
    waiting = list(replies)
    return lambda hit: waiting.pop(0) if len(waiting) > 1 else waiting[0]


def links(*paths):
    return "<ul>" + "".join(f'<li><a href="{p}">Go to {p}</a></li>' for p in paths) + "</ul>"


def page(title, body="", *, to=(), head=""):
    """A page with its own title and H1. The links in `to` are in a menu, so they make no news."""
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body>"
        f"<nav>{links(*to)}</nav><main><h1>{title}</h1>"
        f"{body or f'<p>All about {title}.</p>'}</main></body></html>"
    )


class Site:
    """`site[path]` is text, bytes, a status, a Reply, or a function from a Hit to one of those.

    A function that returns None has written to `hit.handler` itself. `fallback` answers the rest.
    """

    def __init__(self, host="127.0.0.1", tls=None):
        self.routes = {}
        self.fallback = 404
        self.etags = False
        self.hits = []
        self.closing = threading.Event()
        """Wait on this to stall: it is set when the test ends."""
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path, reply):
        self.routes[path] = reply

    def __getitem__(self, path):
        return self.routes[path]

    def __delitem__(self, path):
        del self.routes[path]

    def url(self, path="/"):
        return self.origin + path

    def fill(self, *paths):
        """A home page that links to a plain page at each path."""
        self["/"] = page("Home", to=paths)
        for path in paths:
            self[path] = page(f"Page {path}")

    def asked_for(self, path):
        return [hit for hit in self.hits if hit.path == path]

    def page_hits(self):
        """The paths asked for, in order, less robots.txt and the guessed sitemaps."""
        others = ("/robots.txt", "/sitemap.xml", "/sitemap_index.xml")
        return [hit.path for hit in self.hits if hit.path not in others]

    def close(self):
        if not self.closing.is_set():
            self.closing.set()
            self._server.shutdown()
            self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, client_address):
        with suppress(OSError):
            raise


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        body = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        headers = {name.lower(): value for name, value in self.headers.items()}
        hit = Hit(self.command, self.path, headers, body, monotonic(), self)
        site.hits.append(hit)
        reply = site.routes.get(self.path, site.fallback)
        if callable(reply):
            reply = reply(hit)
        if reply is None:
            self.close_connection = True
        elif isinstance(reply, int):
            self._send(Reply(f"Status {reply}", reply))
        else:
            self._send(reply if isinstance(reply, Reply) else Reply(reply))

    do_POST = do_PUT = do_GET

    def _send(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        status, headers = reply.status, dict(reply.headers)
        if self.server.site.etags and status == 200:
            headers.setdefault("ETag", f'"{hashlib.sha256(body).hexdigest()[:16]}"')
            if self.headers.get("If-None-Match") == headers["ETag"]:
                status = 304
        self.send_response(status)
        if reply.content_type:
            headers.setdefault("Content-Type", reply.content_type)
        if status != 304:
            headers.setdefault("Content-Length", str(len(body)))
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if status != 304:
            self.wfile.write(body)

    def log_message(self, *args):
        pass
