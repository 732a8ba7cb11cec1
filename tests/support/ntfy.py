"""A real ntfy server on loopback."""

import json
import socket
import subprocess
from contextlib import suppress
from urllib.request import urlopen

from tests.support.commands import wait_until
from tests.support.tools import program


class NtfyServer:
    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.url = f"ntfy://{self._address}/news"
        settings = folder / "ntfy.yml"
        settings.write_text(f'listen-http: "{self._address}"\nlog-level: error\n')
        self._process = subprocess.Popen([program("ntfy"), "serve", "--config", settings])

    def __enter__(self):
        wait_until(self._answers)
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    def _answers(self):
        with suppress(OSError):
            return self.messages() == []

    def messages(self):
        with urlopen(f"http://{self._address}/news/json?poll=1") as reply:
            return [json.loads(line) for line in reply]
