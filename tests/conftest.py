import pytest

from tests.support.commands import Watcher
from tests.support.mail import MailServer
from tests.support.site import Site

SLOW_TEST_SECONDS = 900


def pytest_collection_modifyitems(items):
    """The limit is there to end a hang, and must not fail a long test on a busy machine."""
    for item in items:
        if item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.timeout(SLOW_TEST_SECONDS))


@pytest.fixture
def make_site():
    sites = []

    def make(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield make
    for each in sites:
        each.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture
def watcher(tmp_path):
    commands = Watcher(tmp_path)
    yield commands
    commands.close()


@pytest.fixture(autouse=True)
def _never_the_users_store(tmp_path, monkeypatch):
    monkeypatch.setenv("WATCHER_DB", str(tmp_path / "store" / "watcher.db"))


@pytest.fixture
def mail():
    server = MailServer()
    yield server
    server.stop()


@pytest.fixture
def hook(make_site):
    """A receiver that accepts whatever it is sent."""
    server = make_site()
    server.fallback = 200
    return server
