import pytest

from tests.support.commands import Watcher
from tests.support.mail import MailServer
from tests.support.site import Site

SLOW_TEST_SECONDS = 900
ALWAYS_RUN = ("tests/cli/test_run.py", "tests/verdicts/test_agreement.py", "tests/web/test_api.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """In a run of the whole suite, a test that drives the real command counts as slow."""
    is_whole_suite = config.args_source is not pytest.Config.ArgsSource.ARGS
    for item in items:
        if item.get_closest_marker("slow"):
            # The limit is there to end a hang, and must not fail a long test on a busy machine.
            item.add_marker(pytest.mark.timeout(SLOW_TEST_SECONDS))
        elif is_whole_suite and not item.nodeid.startswith(ALWAYS_RUN) and _runs_commands(item):
            item.add_marker(pytest.mark.slow)


def _runs_commands(item):
    return "watcher" in item.fixturenames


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
