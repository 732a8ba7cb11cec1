import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.importing.samples import DATASTORE, JOBS, TEXTS, URLS, read, zipped
from watcher.config.secrets import placeholder_uses
from watcher.errors import UsageError
from watcher.importing import formats
from watcher.importing.naming import name_jobs
from watcher.watches.editing import checked

REAL = Path(__file__).parents[3] / "shared/yardstick/imports/changedetection-backup.zip"
URL = "url: https://example.edu/\n"


def settings_in(content):
    return [job.settings for job in read(content)]


def one_watch(**keys):
    return read({"watching": {"a": {"url": "https://example.edu/", **keys}}})[0]


def test_a_job_file():
    price, search, app = settings_in(JOBS)
    assert (price.url, price.targets[0].selector) == (None, ".price")
    assert (price.ignore_selectors, price.alert_after) == ((".was",), 5)
    assert price.headers == {"Accept-Language": "en", "Cookie": "lang=en"}
    assert (search.targets[0].method, search.targets[0].body) == ("POST", "q=fees+2027")
    assert search.paused
    assert (app.render, app.max_depth, app.max_pages, app.targets) == ("always", 0, 1, ())


@pytest.mark.parametrize(
    ("filters", "selector"),
    [
        ("'css:h1, h2 > b,html2text,strip'", "h1, h2 > b"),
        ("'css:body,html2text'", "body"),
        ("[{element-by-id: 'a.b'}]", '[id="a.b"]'),
        ("[{element-by-tag: main}, {css: p}]", ":is(main) :is(p)"),
        ("[{XPATH: {PATH: //ul}}, {xpath: //li}]", "(//ul)//li"),
        ("[{jq: {query: '.[0].\"a b\"[]'}}]", '$[0]["a b"][*]'),
        ("[{css: 'p:contains(\"x\")'}]", 'p:contains("x")'),
    ],
)
def test_selectors(filters, selector):
    (job,) = read(f"{URL}filters: {filters}")
    assert job.settings.targets[0].selector == selector
    assert job.not_carried == []


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        ("filter: [{shellpipe: 'echo hunter2'}]", "never run"),
        ("filter: [{jq: 'map(.a)'}]", "plain jq path"),
        ("filter: [{re.sub: {pattern: a, repl: b}}]", "does not rewrite"),
        ("filter: [{re.sub: '<script>.*'}]", "no markup"),
        ("filter: [{grepi: '('}]", "not a regular expression"),
        ("filter: [html2text, {grep: a}]", "keep only some lines"),
        ("diff_tool: hunter2", "never run"),
        ("headers: {X-Key: 'hunter2${HOME}'}", "environment"),
        ("headers: {'X-Key hunter2': a}", "header X-Key"),
        ("https_proxy: 'socks5://a:hunter2@example.edu'", "paused"),
    ],
)
def test_what_is_left_behind_is_named_without_its_secrets(lines, named):
    (job,) = read(URL + lines)
    assert named in " ".join(job.not_carried)
    assert "hunter2" not in repr((job.not_carried, job.settings))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("command: echo hunter2", "line 3: a command"),
        ("url: ftp://a:hunter2@example.edu", "line 3: its url"),
        (URL + "data: hunter2${HOME}", "environment"),
        (URL + "method: DELETE", "method"),
        (URL + "filter:\n  - css: #id", "line 5: # starts a comment"),
        (URL + "data: &a [*a]", "values"),
        (URL + "data: !!int x", "odd"),
        (URL + "data: !!python/name:os.system", "line 4"),
    ],
)
def test_a_bad_job_costs_no_other(bad, cause):
    first, job, last = read(f"{URL}---\n{bad}\n---\n{URL}")
    assert first.settings and last.settings and job.settings is None
    assert cause in job.not_carried[0]
    assert "hunter2" not in job.not_carried[0]


def test_a_password_in_the_url_becomes_a_header():
    (job,) = read("https://a:b@example.edu/")
    assert job.url == job.settings.url == "https://example.edu/"
    assert job.settings.headers == {"Authorization": "Basic YTpi"}


def test_a_list():
    urls = ["https://example.edu/a", "https://example.org/b?x=1,2", "http://localhost:8000/"]
    assert [each.url for each in settings_in(URLS)] == urls
    jobs = read('- "EXAMPLE.edu",\nMy pages\na.org b.org\na.org/my page.html\n|ls\nme@a.org')
    assert jobs[0].url == "https://example.edu/"
    assert [job.not_carried[0][:6] for job in jobs[1:]] == [f"line {n}" for n in range(2, 7)]


def test_tags_and_global_rules_are_merged_in():
    shop, news = settings_in(DATASTORE)
    selectors = [target.selector for target in shop.targets]
    assert selectors == ["//h2", "$.a.b", "$.items[*].name", ".price"]
    assert (shop.schedule, shop.paused, shop.render) == ("1h30m", True, "always")
    assert (shop.match, shop.notify) == ((), ("json://example.edu/shop",))
    assert (news.schedule, news.notify) == ("2h", ("json://example.edu/all",))
    assert (news.ignore_selectors, news.headers) == (("div[id='ad']",), {"X-All": "1"})
    assert re.sub(news.noise_patterns[0], "", "an advert here\nnews") == "\nnews"


def test_muted_and_templated_receivers_are_left():
    assert one_watch(notification_urls=["json://a"], notification_muted=True).settings.notify == ()
    job = one_watch(notification_urls=["json://a/${HOME}", "json://a/{{x}}", "post://a"])
    assert (job.settings.notify, len(job.not_carried)) == ((), 3)


def test_a_zip_in_a_folder_with_one_broken_watch():
    good, broken = read(
        zipped(
            {
                "x/changedetection.json": {"settings": {}},
                "x/t/tag.json": {"title": "My tag", "subtractive_selectors": ["nav"]},
                "x/headers-mytag.txt": "# mine\r\nX-Key: 1\r\n",
                "x/a/watch.json": {"url": "example.edu", "tags": ["t"]},
                "x/b/watch.json": "{",
            }
        )
    )
    assert (good.settings.ignore_selectors, good.settings.headers) == (("nav",), {"X-Key": "1"})
    assert "watch b: watch.json is not valid JSON" in broken.not_carried[0]
    assert settings_in(zipped({"url-watches.json": DATASTORE})) == settings_in(DATASTORE)


def test_a_zip_is_read_within_bounds(monkeypatch):
    monkeypatch.setattr(formats, "MAX_TEXT_BYTES", 1000)
    with pytest.raises(UsageError, match="too large"):
        read(zipped({"a/watch.json": " " * 600, "b/watch.json": " " * 600}))


@pytest.mark.skipif(not REAL.exists(), reason="needs a real backup")
def test_a_real_backup():
    *plain, configured = settings_in(REAL.read_bytes())
    assert [each.schedule for each in (*plain, configured)] == ["3h", "3h", "6h"]
    assert [target.selector for target in configured.targets] == ["div.refentry", "//h2"]
    assert (configured.match, configured.headers) == ((), {"Cookie": "a=b"})


@pytest.mark.parametrize("content", ["", "# none", "Dear all", "{}", '{"a', b"PK\x03\x04", b"\0"])
def test_other_files_are_refused(content):
    with pytest.raises(UsageError):
        read(content)


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_however_it_was_saved(text, encoding):
    saved = ("\n" + text).replace("\n", "  \r\n\r\n").encode(encoding)
    assert settings_in(saved) == settings_in(text)


@pytest.mark.parametrize("text", TEXTS)
def test_pasted_from_a_web_page(text):
    assert settings_in(f"```yaml\n{text}\n```\n".replace(" ", "\xa0")) == settings_in(text)


def test_comment_lines_in_json():
    assert settings_in("// mine\n" + TEXTS[2].replace("\n", "\n# a\n")) == settings_in(DATASTORE)


WORDS = sorted({word for text in TEXTS for word in re.findall(r"[\w.]+|\S", text)})
ODD = [
    "${HOME}",
    "\\ud800",
    "\n",
    "\n---\n",
    ": ",
    "- ",
    "[]",
    "{}",
    "null",
    "1e999",
    "!!set ",
    "\0",
]


@st.composite
def damaged_files(draw):
    pieces = re.findall(r"[\w.]+|\s+|.", draw(st.sampled_from(TEXTS)))
    for _ in range(draw(st.integers(1, 4))):
        new = draw(st.sampled_from(ODD) | st.sampled_from(WORDS) | st.text(max_size=3))
        pieces[draw(st.integers(0, len(pieces) - 1))] = new
    return "".join(pieces)


def check_any_file(content):
    try:
        named = name_jobs(read(content), {})
    except UsageError:
        return
    for each in named:
        assert placeholder_uses(checked({"id": each.id}, each.settings)) == set()
        json.dumps([each.job.not_carried, each.job.url], ensure_ascii=False).encode()
    again = name_jobs(read(content), {each.id: each.settings for each in named})
    assert [(each.id, each.is_present) for each in again] == [(each.id, True) for each in named]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(damaged_files())
def test_any_file_gives_sound_watches_or_a_plain_error(content):
    check_any_file(content)
