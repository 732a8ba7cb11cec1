"""Scrapy's settings either work or are refused by name."""

import json
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.site import Reply, in_turn, page
from watcher.scrapy_settings import FROM_THE_WATCH, REFUSED


def crawl(watcher, *arguments, **settings):
    options = (part for name, value in settings.items() for part in ("-s", f"{name}={value}"))
    return watcher.crawl("-a", "id=w", *arguments, *options)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            {"JOBDIR": "job", "HTTPCACHE_ENABLED": 1, "DEPTH_LIMIT": 2},
            ["JOBDIR", "HTTPCACHE_ENABLED", "DEPTH_LIMIT", "max_depth"],
        ),
        (
            {
                "ITEM_PIPELINES": json.dumps({"watcher.pipelines.store.StorePipeline": None}),
                "DOWNLOADER_MIDDLEWARES_BASE": "{}",
                "DOWNLOAD_HANDLERS": json.dumps({"https": None}),
            },
            ["StorePipeline", "RobotsMiddleware", "address guard"],
        ),
        ({"ITEM_PIPELINES": json.dumps({"watcher.pipelines.store.StorePipeline": 1})}, ["order"]),
        ({"CONCURRENT_REQUESTS_PER_DOMAIN": 0}, ["CONCURRENT_REQUESTS_PER_DOMAIN", "above 0"]),
        ({"DOWNLOAD_DELAY": "soon"}, ["DOWNLOAD_DELAY", "soon"]),
    ],
)
def test_a_setting_that_cannot_work_is_refused_before_a_run(site, watcher, settings, words):
    watcher.create(site.url())
    done = crawl(watcher, **settings)
    assert (done.code, [word for word in words if word not in done.err]) == (2, []), done.err
    assert (site.hits, watcher.query("SELECT * FROM runs")) == ([], [])


def test_the_jobdir_that_scrapyd_gives_a_job_is_accepted(site, watcher):
    site.fill("/a")
    watcher.create(site.url())
    assert crawl(watcher, "-a", "_job=7f", JOBDIR="jobs/watcher/watch/7f").code == 0
    assert not (watcher.folder / "jobs").exists()


@pytest.mark.parametrize(
    "settings",
    [
        {"DOWNLOAD_DELAY": 0.4},
        {"AUTOTHROTTLE_ENABLED": True, "AUTOTHROTTLE_TARGET_CONCURRENCY": 0.05},
    ],
)
def test_requests_are_spaced_out(site, watcher, settings):
    site.fill("/a", "/b", "/c")
    for path, text in list(site.routes.items()):
        site[path] = lambda hit, text=text: site.closing.wait(0.02) or text
    watcher.create(site.url(), crawl_mode="links")
    done = crawl(watcher, DOWNLOAD_DELAY_JITTER=0, AUTOTHROTTLE_START_DELAY=0.4, **settings)
    assert (done.code, len(site.page_hits())) == (0, 4)
    assert min(later.at - hit.at for hit, later in pairwise(site.hits[2:])) > 0.2


@pytest.mark.slow
def test_max_seconds_does_not_wait_for_the_delay(site, watcher):
    site.fill("/a")
    watcher.create(site.url(), max_seconds=2)
    assert crawl(watcher, DOWNLOAD_DELAY=3600).code == 3
    assert site.page_hits() == []


@pytest.mark.parametrize("name", ["CONCURRENT_REQUESTS_PER_DOMAIN", "CONCURRENT_REQUESTS"])
def test_concurrency_can_be_lowered(site, watcher, name):
    under_way, counts = set(), []

    def answer(hit):
        under_way.add(hit.path)
        site.closing.wait(0.1)
        counts.append(len(under_way))
        under_way.remove(hit.path)
        return page(hit.path)

    paths = [f"/{letter}" for letter in "abcd"]
    site.fill(*paths)
    site.routes |= dict.fromkeys(paths, answer)
    watcher.create(site.url())
    assert (crawl(watcher, **{name: 1}).code, counts) == (0, [1] * 4)


def test_settings_for_requests_work(site, watcher):
    site.fill("/busy", "/large")
    site["/"] = Reply(site["/"], headers={"Set-Cookie": "sid=1"})
    site["/robots.txt"] = "User-agent: *\nDisallow: /"
    site["/busy"], site["/large"] = in_turn(418, page("Busy")), page("Large", " " * 2**20)
    watcher.create(site.url())
    crawl(
        watcher,
        COOKIES_ENABLED=False,
        DOWNLOAD_BIND_ADDRESS="127.0.0.1",
        DOWNLOAD_MAXSIZE=2**20,
        HTTPCACHE_ENABLED=False,
        RETRY_HTTP_CODES=418,
        RETRY_TIMES=1,
        ROBOTSTXT_OBEY=False,
    )
    errors = {path: row["error"] for path, row in watcher.pages().items()}
    assert errors == {"/": None, "/busy": None, "/large": "the body is too large (over 1 MB)"}
    assert not [hit for hit in site.hits if "cookie" in hit.headers]


def test_a_users_middleware_is_added_to_ours(site, watcher):
    site.fill("/a")
    site["/robots.txt"] = "User-agent: *\nDisallow: /a"
    watcher.create(site.url())
    prelude = """
import sys, types
class Sign:
    def process_request(self, request):
        request.headers["X-Signed"] = "yes"
sys.modules["mine"] = types.SimpleNamespace(Sign=Sign, __spec__=None)
"""
    added = 'DOWNLOADER_MIDDLEWARES={"mine.Sign": 543}'
    assert watcher.crawl("-a", "id=w", "-s", added, prelude=prelude).code == 0
    assert (site.page_hits(), {hit.headers["x-signed"] for hit in site.hits}) == (["/"], {"yes"})


def test_the_manual_names_the_right_settings():
    manual = (Path(__file__).parents[1] / "docs" / "scrapy.md").read_text()
    assert [name for name in FROM_THE_WATCH if f"`{name}`" not in manual] == []
    examples = manual.split("## Refused settings")[1].split("`")[1::2]
    assert examples
    assert set(examples) <= set(" ".join(REFUSED).split())
