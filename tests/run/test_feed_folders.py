"""Who can read a watch's feed folder, and when it is deleted."""

import lzma
import stat

import pytest

from tests.store.test_formats import FIXTURES
from watcher import delete_watch

UMASK = "import os; os.umask(0o022)"


def modes(folder):
    """The folder's mode, and the set of its files' modes."""
    files = {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}
    return stat.S_IMODE(folder.stat().st_mode), files


@pytest.fixture(autouse=True)
def _home_page(site):
    site.fill()


@pytest.mark.parametrize(("store", "folder"), [(0o600, 0o700), (0o640, 0o750)])
def test_the_default_folder_is_as_private_as_the_store(site, watcher, store, folder):
    watcher.create(site.url())
    watcher.db.chmod(store)
    watcher.run(prelude=UMASK)
    assert modes(watcher.feeds) == (folder, {store})


def test_a_quiet_run_closes_a_folder_that_anyone_could_read(site, watcher):
    watcher.baseline(site.url())
    watcher.feeds.chmod(0o755)
    for path in watcher.feeds.iterdir():
        path.chmod(0o644)
    assert watcher.run(prelude=UMASK).told == []
    assert modes(watcher.feeds) == (0o700, {0o600})


def test_the_upgrade_closes_the_folder_of_a_watch_that_is_not_run(watcher):
    watcher.feeds.mkdir(parents=True)
    watcher.feeds.chmod(0o755)
    watcher.db.touch(0o600)
    watcher.db.write_bytes(lzma.decompress((FIXTURES / "format1.db.xz").read_bytes()))
    assert watcher("list").code == 0
    assert modes(watcher.feeds) == (0o700, set())


@pytest.mark.parametrize("name", ["public", "store/feeds/w"])
def test_a_named_folder_follows_the_umask_and_outlives_its_watch(site, watcher, name):
    folder = watcher.folder / name
    watcher.create(site.url(), feed_dir=str(folder))
    watcher.run(prelude=UMASK)
    assert watcher("delete", "w", "--yes").code == 0
    assert modes(folder) == (0o755, {0o644})


def test_the_default_folder_goes_with_its_watch(site, watcher):
    watcher.baseline(site.url())
    watcher.edit(feed_dir=str(watcher.folder / "public"))
    assert watcher("delete", "w", "--yes").code == 0
    assert not watcher.feeds.exists()


def test_the_users_own_file_in_the_default_folder_stays(site, watcher):
    watcher.baseline(site.url())
    (watcher.feeds / "notes.txt").write_text("mine")
    delete_watch("w", db=watcher.db)
    assert [path.name for path in watcher.feeds.iterdir()] == ["notes.txt"]
