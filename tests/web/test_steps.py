import re

import pytest

from watcher import UsageError
from watcher.store import failed_steps, watches
from watcher.store.database import Store

URL = "https://example.edu/"
FILL = {"fill": "input[name=q]", "value": "LS1 4AP"}


def stored(watcher):
    with Store(watcher.db) as store:
        return watches.get(store, "w").settings.steps


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"steps": [{"click": "a", "press": "Enter"}]}, "steps[1] must have exactly one"),
        ({"steps": [{"evaluate": "1"}]}, "no setting 'evaluate'"),
        ({"steps": [{"fill": "a"}]}, "has no value"),
        ({"steps": [{"press": "Return"}]}, "names no key"),
        ({"steps": [{"click": "a", "repeat": 101}]}, "at most 100"),
        ({"steps": [{"click": "a"}] * 51}, "more than 50"),
        ({"steps": [{"click": "a >> text=More"}]}, "is not CSS"),
        ({"steps": [{"click": "xpath=//a"}]}, "is not CSS"),
        ({"steps": [FILL], "render": "never"}, "need the browser"),
        ({"targets": [{"url": URL, "method": "POST", "steps": [FILL]}]}, "fetched with GET"),
    ],
)
def test_bad_steps_are_refused(watcher, settings, said):
    with pytest.raises(UsageError, match=re.escape(said)):
        watcher.create(URL, **settings)


def test_the_form_sets_steps_and_hides_what_is_filled_in(watcher, client):
    watcher.create(URL)
    typed = "fill input[name=q] = LS1 4AP\nclick a, b, up to 20 times\nwait for li"
    assert client.post("/watch/w/settings", data={"steps": typed}).status_code == 303
    shown = typed.replace("LS1 4AP", "(hidden)")
    assert shown in client.get("/watch/w/settings").text
    assert "LS1" not in client.get("/api/watch/w").text + watcher("show", "w").out

    for steps, status in ((shown, 303), (f"press a\n{shown}", 400), (f"press a\n{typed}", 303)):
        assert client.post("/watch/w/settings", data={"steps": steps}).status_code == status
    assert [step.value or step.repeat for step in stored(watcher)] == [None, "LS1 4AP", 20, None]


def test_a_visitor_cannot_use_steps_to_get_at_secrets(watcher, client):
    def refusal(**edit):
        return client.patch("/api/watch/w", json=edit).text

    watcher.create(URL, steps=[FILL])
    assert "no secret is stored" in refusal(steps=[{"fill": "#comment", "value": "(hidden)"}])
    assert "cannot be used through the web" in refusal(steps=[FILL | {"value": "${HOME}"}])
    assert "another address" in refusal(url="https://example.org/")
    assert "type its value again" in refusal(steps=[{"click": "a"}, FILL | {"value": "(hidden)"}])
    watcher.edit(headers={"Cookie": "session=abc123def"})
    assert "steps cannot be changed" in refusal(steps=[{"click": "#delete-account"}])
    assert [step.value for step in stored(watcher)] == ["LS1 4AP"]


def test_the_screenshot_is_served_until_the_watch_is_deleted(watcher, client, make_client):
    watcher.create(URL, steps=[FILL])
    with Store(watcher.db) as store, store.transaction():
        failed_steps.replace_all(store, "w", 1, [(URL, "step 1 (click '<b>') failed", b"PNG")])
    assert client.get("/api/watch/w/failed-steps").json[0]["has_screenshot"]
    assert "&lt;b&gt;" in client.get("/watch/w/failed-steps").text
    for path in ("/watch/w/failed-steps/1", "/api/watch/w/failed-steps/screenshot?number=1"):
        assert client.get(path).data == b"PNG"
        assert make_client(token="another-token").get(path).data != b"PNG"
    assert client.get("/watch/w/failed-steps/2").status_code == 404
    client.delete("/api/watch/w")
    assert watcher.query("SELECT * FROM failed_steps") == []
