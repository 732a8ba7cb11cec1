import pytest

from tests.support.services import Calendar, Queue


@pytest.fixture
def calendar(make_site):
    return Calendar(make_site())


@pytest.fixture
def queue(watcher):
    return Queue(watcher)


@pytest.fixture
def archived(site, watcher):
    """Two sealed versions, from before any service was switched on."""
    site.fill("/a")
    watcher.baseline(site.url())
    assert watcher("proof-worker").code == 0
