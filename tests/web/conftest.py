import re

import pytest

from tests.support.commands import wait_until
from watcher.api.watches import open_store_at
from watcher.web.app import create_app
from watcher.web.context import Server
from watcher.web.runner import Runner


@pytest.fixture
def make_client(watcher):
    """Takes the fields of Server."""
    runner = Runner(open_store_at(watcher.db), at_once=2)
    yield lambda **options: create_app(Server(watcher.db, runner, **options)).test_client()
    runner.stop()


@pytest.fixture
def client(make_client):
    return make_client(allow_private=True)


@pytest.fixture
def serve(watcher):
    """Starts a real server with the given options, and gives its base URL.

    `serve.started` holds the processes.
    """

    def start(*options, prelude=""):
        started = watcher.start("web", "--port", 0, *options, prelude=prelude)
        start.started.append(started)

        def address():
            is_alive = started.process.is_alive()
            said = started._err.read_text() if started._err.exists() else ""
            assert is_alive, said
            return re.search(r"(http://\S+)/watch\n", said)

        return wait_until(address)[1]

    start.started = []
    yield start
    for started in start.started:
        started.process.terminate()
        started.wait()
