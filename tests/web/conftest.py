import re

import pytest

from tests.support.commands import wait_until
from tests.support.web import BEARER, TOKEN
from watcher.api.watches import open_store_at
from watcher.download.browser import browsers_on_path
from watcher.web.app import create_app
from watcher.web.context import Server
from watcher.web.runner import Runner


@pytest.fixture
def make_client(watcher):
    """Takes the fields of Server. Unless it is given a `token`, the client sends the right one."""
    runner = Runner(open_store_at(watcher.db), at_once=2)

    def make(**options):
        made = create_app(Server(watcher.db, runner, **{"token": TOKEN, **options})).test_client()
        if "token" not in options:
            made.environ_base["HTTP_AUTHORIZATION"] = BEARER["Authorization"]
        return made

    yield make
    runner.stop()


@pytest.fixture
def client(make_client):
    return make_client(allow_private=True)


@pytest.fixture
def serve(watcher):
    """Starts a real server with the given options, and gives its base URL.

    `serve.started` holds the processes. Their token is TOKEN, unless `watcher.env` is altered.
    """
    watcher.env["WATCHER_TOKEN"] = TOKEN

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


@pytest.fixture
def tab(request):
    """A tab of a real Chromium. Fails the test if the console showed an unexpected error.

    With the parameter "cache", it keeps whole pages for Back, as people's browsers do.
    """
    from playwright.sync_api import sync_playwright

    errors = []

    def note(said):
        line = f"{said.text} {said.location['url']}"
        # A run may end before the page asks for its progress. The page then reloads.
        is_expected = re.search(r"status of (400|401|409)|status of 404.*/run$|/favicon\.ico", line)
        if said.type == "error" and not is_expected:
            errors.append(line)

    keeps_pages = getattr(request, "param", None) == "cache"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=next(iter(browsers_on_path()), None),
            args=["--disable-gpu", "--disable-quic"],
            ignore_default_args=["--disable-back-forward-cache"] if keeps_pages else [],
        )
        tab = browser.new_context().new_page()
        tab.on("console", note)
        tab.on("pageerror", lambda error: errors.append(error.message))
        yield tab
        browser.close()
    assert errors == []


@pytest.fixture
def check_accessibility(tab):
    """Checks the page in `tab` with axe, and that it fits the width: on a desktop and a phone."""
    from axe_playwright_python.sync_playwright import Axe

    def check():
        tab.wait_for_load_state()
        size = tab.viewport_size
        for width in (1280, 375):
            tab.set_viewport_size({"width": width, "height": size["height"]})
            # A frame shows a stored page, whose faults are not ours.
            found = Axe().run(tab, options={"resultTypes": ["violations"], "iframes": False})
            assert not found.violations_count, found.generate_report()
            assert tab.evaluate("document.documentElement.scrollWidth") <= width
        tab.set_viewport_size(size)

    return check
