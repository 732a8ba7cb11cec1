import json
import re

import feedparser
import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

from tests.support.site import page
from watcher import create_watch
from watcher.records import Change, ChangeKind
from watcher.store import changes
from watcher.store.database import Store

URL = "https://example.test/"


def add_changes(watcher, *texts):
    def change(text):
        section = {"heading": "", "path": [], "kind": "added", "before": "", "after": text}
        return Change(
            id=text,
            watch="w",
            run=1,
            detected_at="2026-01-04T06:00:00Z",
            kind=ChangeKind.CHANGED,
            url=URL,
            title=text,
            sections=[section],
        )

    with Store(watcher.db) as store, store.transaction():
        changes.add(store, map(change, texts))


def operations(document):
    for path, item in document["paths"].items():
        yield from ((method.upper(), path, item[method]) for method in item.keys() - {"parameters"})


def test_the_document_is_valid_and_names_exactly_the_routes(client):
    document = client.get("/api/openapi.json").json
    validate(document)
    routes = {
        (method, rule.rule.replace("<watch_id>", "{id}").replace("<name>", "{name}"))
        for rule in client.application.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint.startswith("api.") or rule.rule.startswith("/api/")
    }
    assert {(method, path) for method, path, _ in operations(document)} == routes


@pytest.fixture
def ask(client):
    """Asks about the watch "w", and holds the answer against the OpenAPI document."""
    document = client.get("/api/openapi.json").json
    unasked = {(method, path) for method, path, _ in operations(document)}

    def ask(method, address, status=200, **options):
        response = client.open(address.format(id="w", name="d"), method=method, **options)
        assert response.status_code == status, response.text
        path = address.partition("?")[0]
        unasked.discard((method, path))
        told = document["paths"][path][method.lower()]["responses"][str(status)]
        if "$ref" in told:
            told = document["components"]["responses"][told["$ref"].rpartition("/")[2]]
        if schema := response.data and told["content"][response.mimetype].get("schema"):
            Draft202012Validator({**document, **schema}).validate(response.json)
        return response

    ask.unasked = unasked
    return ask


@pytest.mark.slow
def test_a_watchs_whole_life_as_the_document_and_the_command_line_tell_it(ask, site, watcher):
    site.fill("/fees")
    settings = {"id": "w", "url": site.url(), "headers": {"X-Key": "s3cret"}}
    made = ask("POST", "/api/watch", 201, json=settings)
    assert (made.location, "s3cret" in made.text) == ("/api/watch/w", False)
    ask("POST", "/api/watch", 409, json=settings)
    assert ask("PATCH", "/api/watch/{id}", json={"schedule": "2h"}).json["next_run"]
    assert ask("POST", "/api/watch/{id}/run").json["baseline"]

    site["/fees"] = page("Page /fees", "<p>The tuition is now forty euros.</p>")
    stream = ask("POST", "/api/watch/{id}/run", headers={"Accept": "text/event-stream"}).text
    events = re.findall(r"^event: (\w+)\ndata: (.*)\n\n", stream, re.M)
    assert list(dict(events)) == ["watch", "page", "change", "done"]
    assert json.loads(events[-1][1])["changed"] == 1

    for address, command in (
        ("/api/watch/{id}/changes", ("changes", "w")),
        ("/api/changes?unreviewed=true", ("changes", "--unreviewed")),
        ("/api/watch/{id}/diff?url=/fees", ("diff", "w", "/fees")),
        ("/api/watch/{id}/pages", ("pages", "w")),
        ("/api/watch/{id}/pages?only_changes=true", ("pages", "w", "--only-changes")),
        ("/api/search?q=tuition", ("search", "tuition")),
    ):
        answered = ask("GET", address)
        assert answered.json == watcher(*command, "--json").json
        assert site.url("/fees") in answered.text
    assert "<ins " in ask("GET", "/api/watch/{id}/diff?format=html").text
    assert ask("POST", "/api/review", json={"all": True}).json["entries"] == 1
    runs = ask("GET", "/api/watch/{id}/runs?limit=1")
    assert (runs.json[0]["run"], "offset=1" in runs.headers["Link"]) == (2, True)
    assert ask("GET", "/api/watch").json == [ask("GET", "/api/watch/{id}").json]
    for feed in ("/api/watch/{id}/feed.xml", "/api/feed.xml?format=rss"):
        assert len(feedparser.parse(ask("GET", feed).data).entries) == 1
    assert 'watcher_runs_total{outcome="ok",watch="w"} 2.0' in ask("GET", "/metrics").text
    [first, _] = ask("GET", "/api/watch/{id}/history?url=/fees").json
    assert "All about" in ask("GET", f"/api/watch/{{id}}/download?version={first['id']}").text
    digest = {"name": "d", "notify": site.url("/hook")}
    ask("POST", "/api/digests", 201, json=digest)
    ask("POST", "/api/digests", 409, json=digest)
    assert ask("PATCH", "/api/digests/{name}", json={"tags": ["none"]}).json["watches"] == 0
    assert ask("GET", "/api/digests").json == [ask("GET", "/api/digests/{name}").json]
    assert ask("POST", "/api/digests/{name}/send").json["messages"] == 0
    assert "HTTP 404" in ask("POST", "/api/digests/{name}/test", 502).json["error"]
    ask("DELETE", "/api/digests/{name}", 204)
    assert ask("POST", "/api/pick", json={"url": site.url("/fees"), "text": "forty euros"}).json
    listed = ask("GET", "/api/export?format=csv").data
    assert ask("POST", "/api/import", data=listed).json[0]["outcome"] == "already there"
    assert ask("GET", "/api/watch/{id}/values").json == []
    assert ask("GET", "/api/watch/{id}/failed-steps").json == []
    ask("GET", "/api/watch/{id}/failed-steps/screenshot", 404)
    ask("POST", "/api/watch/{id}/retry-login", 400)
    ask("GET", "/health")
    ask("GET", "/api/openapi.json")
    ask("GET", "/api/watch/{id}/run", 404)
    ask("DELETE", "/api/watch/{id}/run", 404)
    assert ask("PATCH", "/api/watch?id=w&add_tag=x", json={"paused": True}).json[0]["tags"] == ["x"]
    assert ask("POST", "/api/run?tag=x", 202).json == {"started": []}
    assert ask("POST", "/api/watch/{id}/rename", json={"id": "w"}).json["id"] == "w"
    ask("DELETE", "/api/watch?tag=y", 404)
    ask("DELETE", "/api/watch/{id}", 204)
    ask("GET", "/api/watch/{id}", 404)
    assert ask.unasked == set()


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("POST", "/api/watch", b"", 400),
        ("POST", "/api/watch", b"[1]", 400),
        ("POST", "/api/watch", b"{}", 400),
        ("POST", "/api/watch", b'{"url": "\xff"}', 400),
        ("POST", "/api/watch", b'{"url": "\\ud800"}', 400),
        ("POST", "/api/watch", b'{"url": "file:///tmp/a"}', 400),
        pytest.param("POST", "/api/watch", b'{"url":' + b"[" * 100_000, 400, id="deep"),
        ("POST", "/api/watch", None, 415),
        ("PATCH", "/api/watch/w", b'{"max_page": 1}', 400),
        ("PATCH", "/api/watch/w", b'{"id": "other"}', 400),
        ("PATCH", "/api/watch/w", b'{"feed_dir": "feeds"}', 400),
        ("PATCH", "/api/watch/none", b"{}", 404),
        ("POST", "/api/watch/none/run", None, 404),
        ("GET", "/api/watch/%00%ff/runs", None, 404),
        ("GET", "/api/watch/none/feed.xml", None, 404),
        ("POST", "/api/review", b"{}", 400),
        ("POST", "/api/review", b'{"ids": "abc"}', 400),
        ("POST", "/api/review", b'{"ids": ["abc"]}', 404),
        ("GET", "/api/watch/w/diff?format=pdf", None, 400),
        ("GET", "/api/nowhere", None, 404),
        ("GET", "/api/search", None, 400),
        ("PUT", "/api/watch", None, 405),
    ],
)
def test_a_mistake_gets_a_sentence_in_json(client, watcher, method, path, body, status):
    watcher.create(URL)
    kind = None if body is None else "application/json"
    response = client.open(path, method=method, data=body, content_type=kind)
    assert (response.status_code, list(response.json)) == (status, ["error"])
    assert str(watcher.folder) not in response.text
    assert ("Allow" in response.headers) == (status == 405)


def test_no_odd_query_value_is_a_fault_of_the_server(client, watcher):
    watcher.create(URL)
    add_changes(watcher, "fees")
    odd = ("", "-1", "²", "\0", '"', "*", "[(", "1e9", "9" * 19, "9" * 5000, "36000d", "0001-01-01")
    names = {
        "/api/watch/w/changes": ("since", "after", "limit", "topic"),
        "/api/watch/w/runs": ("limit", "offset"),
        "/api/watch/w/pages": ("only_changes",),
        "/api/feed.xml": ("format", "match"),
        "/api/search": ("q", "watch", "since", "until", "limit", "offset"),
    }
    faults = [
        (path, name, value[:20])
        for path in names
        for name in names[path]
        for value in odd
        if client.get(path, query_string={"q": "a", name: value}).status_code >= 500
    ]
    assert faults == []


@pytest.mark.slow
def test_no_odd_setting_is_a_fault_of_the_server(client, watcher):
    watcher.create(URL, headers={"X-Key": "s3cret"}, notify=["json://hooks.test/"])
    odd = (None, 10**30, "\0", "http://[", [[]], [{"url": 5}], [{"url": "a://["}], {"a": None})
    faults = [
        (name, value)
        for name in ("url", "targets", "notify", "headers", "proxy", "allowed_hosts", "delay", "")
        for value in odd
        if client.patch("/api/watch/w", json={name: value}).status_code >= 500
    ]
    assert faults == []


def test_a_fault_of_the_server_shows_no_detail(client, watcher, monkeypatch):
    monkeypatch.setattr("watcher.api.watches.list_runs", lambda *_, **__: {}["detail"])
    failed = client.get("/api/watch/w/runs")
    assert (failed.status_code, "detail" in failed.json["error"]) == (500, False)

    watcher.db.write_bytes(b"not a store" * 100)
    broken = client.get("/api/watch")
    assert (broken.status_code, str(watcher.folder) in broken.json["error"]) == (500, False)
    assert client.get("/health").status_code == 503


def test_the_servers_paths_are_in_no_answer(client, watcher, tmp_path):
    (tmp_path / "a file").touch()
    watcher.create("http://127.0.0.1:1/", feed_dir=str(tmp_path / "a file" / "feeds"))
    refused = client.post("/api/watch/w/run")
    assert "feed folder" in refused.json["error"]
    shown = client.get("/api/watch/w")
    assert shown.json["problem"].startswith(refused.json["error"])
    for answer in (refused, shown, client.get("/api/watch/w/runs")):
        assert (str(tmp_path) in answer.text, "feed_dir" in answer.text) == (False, False)
    assert client.patch("/api/watch/w", json=shown.json["settings"]).status_code == 200


def test_changes_come_in_parts_oldest_first(client, watcher):
    watcher.create(URL)
    titles = [f"n{number}" for number in range(1001)]
    add_changes(watcher, *titles)
    assert len(client.get("/api/watch/w/changes").json) == 100
    first = client.get("/api/watch/w/changes?limit=5000&since=2026-01-01")
    last = client.get(re.fullmatch(r'<(.*since=.*)>; rel="next"', first.headers["Link"])[1])
    assert [change["title"] for change in first.json + last.json] == titles
    assert (len(last.json), "Link" in last.headers) == (1, False)


def test_a_feed_holds_recent_changes_and_seeks_words_further_back(client, watcher):
    watcher.create(URL)
    add_changes(watcher, "exam dates", *(f"n{number}" for number in range(300)))

    def titles(query):
        feed = client.get(f"/api/watch/w/feed.xml?format=jsonfeed&{query}")
        return [item["title"] for item in feed.json["items"]]

    recent = titles("")
    assert ("n299" in recent[0], len(recent)) == (True, 301)
    assert len(titles("match=EXAM")) == 1
    assert len(titles("match=exam dates,n299")) == 2
    assert titles("match=absent") == []


def test_a_feed_that_has_not_changed_is_not_rendered(client, watcher, monkeypatch):
    watcher.create(URL)
    create_watch(URL, {"id": "other"}, db=watcher.db)
    paths = ("/api/watch/w/feed.xml", "/api/feed.xml", "/api/watch/other/feed.xml")
    tags = {path: client.get(path).headers["ETag"] for path in paths}

    def statuses():
        return [client.get(p, headers={"If-None-Match": f"W/{tags[p]}"}).status_code for p in paths]

    with monkeypatch.context() as patch:
        patch.delattr("watcher.api.feeds.render_feed")
        assert statuses() == [304, 304, 304]
    assert client.get("/api/feed.xml?format=rss").headers["ETag"] != tags["/api/feed.xml"]
    add_changes(watcher, "fees")
    assert statuses() == [200, 200, 304]
