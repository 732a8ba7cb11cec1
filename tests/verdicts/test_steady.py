"""A page's history overrules a mask, and replay and diff agree with the run."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest

from tests.support.commands import path_of
from tests.support.site import page
from watcher import create_watch, run_watch

IDS = ("5f2c9d1e7a4b8c3f6e0d", "b81a6e4d09c7f2a35d1e", "0c3e7fa91b5d2e8c64af")


def check_agreement(watcher, ran):
    span = ("--from", ran["run"] - 1, "--to", ran["run"])
    diffed = watcher("diff", "w", *span, "--json").json
    assert sorted(str(c["sections"]) for c in diffed) == sorted(
        str(c["sections"]) for c in ran["changes"]
    )
    assert watcher("replay", "w", "--json").json["alerts"] == []


@pytest.mark.slow
def test_an_identifier_that_held_for_three_runs_is_told(site, watcher):
    def show(held, young):
        site["/"] = lambda hit: page(
            "Fault", f"<p id=a>Mended in {held}.</p><p>Ref {young}</p><p>Trace {uuid4()}</p>"
        )

    show(IDS[0], uuid4())
    target = {"url": site.url(), "selector": "main p"}
    watcher.baseline(site.url(), targets=[target])
    show(IDS[0], IDS[2])
    assert watcher.run().told == watcher.run().told == []
    show(IDS[1], IDS[2][::-1])
    ran = watcher.run()
    on_page, in_target = sorted(ran["changes"], key=lambda change: bool(change["event"]))
    assert [(each["before"], each["after"]) for each in on_page["sections"]] == [
        (f"Mended in {IDS[0]}.", f"Mended in {IDS[1]}.")
    ]
    assert IDS[1] in in_target["sections"][0]["after"]
    check_agreement(watcher, ran)
    show(IDS[2], IDS[0])
    assert watcher.run().told == []


@pytest.mark.slow
def test_a_date_that_stood_for_five_runs_is_told_if_it_changed_on_one_page(site, watcher):
    days = dict.fromkeys(("/terms", "/built", "/footer", "/daily", "/early"), 1)

    def show(**changed):
        days.update({f"/{name}": day for name, day in changed.items()})
        days["/daily"] += 1
        site["/"] = page("Home", to=list(days))
        for path, day in days.items():
            tag = "footer" if path == "/footer" else "p"
            stamp = f"<{tag}>Last updated: {day} May 2026</{tag}>"
            html = page(f"About {path}", f"<p>The words of {path}.</p>")
            site[path] = html.replace("</main>", f"</main>{stamp}")

    show()
    watcher.baseline(site.url())
    for changed in ({}, {}, {}, {"early": 28}):
        show(**changed)
        assert watcher.run().told == []
    show(terms=20, built=21, footer=21)
    ran = watcher.run()
    [change] = ran["changes"]
    assert path_of(change["url"]) == "/terms"
    assert change["sections"][0]["after"] == "Last updated: 20 May 2026"
    check_agreement(watcher, ran)


@pytest.mark.slow
def test_the_time_of_the_request_in_a_target(site, tmp_path):
    state = {"status": "up", "ticks": 0}

    def status(hit):
        state["ticks"] += 1
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S")
        return f'{{"state": {{"status": "{state["status"]}", "t": "{now}.{state["ticks"]:03}Z"}}}}'

    site["/"] = status
    targets = [{"url": site.url(), "selector": path} for path in ("$.state", "$.state.t")]
    db = tmp_path / "watch.sqlite3"
    watch = create_watch(None, {"targets": targets}, db=db)
    run_watch(watch.id, db=db)
    [picked] = run_watch(watch.id, db=db).changes
    assert picked.event["meta"]["selector"] == "$.state.t"
    state["status"] = "down"
    [change] = [c for c in run_watch(watch.id, db=db).changes if "down" in c.event["newValue"]]
    assert [each["after"] for each in change.sections] == ['"status": "down",']
