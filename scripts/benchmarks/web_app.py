"""`watcher web`, under the meter."""

import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection

from benchmarks import BenchError
from benchmarks.measuring import Running
from benchmarks.product import Watcher

PATIENCE_SECONDS = 120
_TOKEN = secrets.token_hex()


class WebApp(Running):
    def port(self) -> int | None:
        address = re.search(r"127\.0\.0\.1:(\d+)/", self.errors.read_text())
        return int(address[1]) if address else None

    def wait_until(self, is_done: Callable[[], object], what: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_done():
            if self.meter.poll() is not None or time.monotonic() > deadline:
                raise BenchError(f"The web app did not {what}. {self.errors.read_text()[-2000:]}")
            time.sleep(0.1)

    def get(self, path: str) -> float:
        """The CPU seconds that the app spends on the reply."""
        before = self.cpu_so_far()
        with closing(HTTPConnection("127.0.0.1", self.port(), PATIENCE_SECONDS)) as connection:
            connection.request("GET", path, headers={"Authorization": f"Bearer {_TOKEN}"})
            reply = connection.getresponse()
            reply.read()
        if reply.status != 200:
            raise BenchError(f"The web app answered {path} with {reply.status}.")
        return self.cpu_so_far() - before


@contextmanager
def web_app(watcher: Watcher, *flags: str) -> Iterator[WebApp]:
    command = watcher.command("web", "--port", "0", *flags)
    app = WebApp(command, watcher.folder, {"WATCHER_TOKEN": _TOKEN})
    try:
        app.wait_until(app.port, "start")
        yield app
    finally:
        app.meter.terminate()
        app.meter.wait()
