import hashlib

from tests.support.commands import path_of
from tests.support.site import page


def fees(amount):
    return page("Fees", f"<h2>Tuition</h2><p>The fee is {amount} a term.</p>")


def told(done):
    return [(change["kind"], path_of(change["url"])) for change in done.json]


def test_versions_are_listed_printed_and_compared(site, watcher):
    site.fill("/fees", "/old", "/flip")
    site["/fees"], flip = fees(40), site["/flip"]
    watcher.baseline(site.url())
    watcher.query("UPDATE versions SET captured_at = '2020-01-01T00:00:00Z'")
    site["/fees"], site["/flip"] = fees(45), page("Flipped")
    del site["/old"]
    watcher.run()
    site["/fees"], site["/flip"], site["/new"] = fees(50), flip, page("New")
    site["/"] = page("Home", to=["/fees", "/new"])
    watcher.run()

    listed = watcher("history", "w", site.url("/fees/"), "--json").json
    assert [(each["number"], each["run"], each["proof"]) for each in listed] == [
        (number, number, "sealed") for number in (1, 2, 3)
    ]
    assert listed[1]["sha256"] == hashlib.sha256(fees(45).encode()).hexdigest()
    assert watcher("history", "w", "/fees", "2", "--raw").out == fees(45)
    assert watcher("history", "w", "/fees", "2020-06-01").out == (
        "# Fees\n\n## Tuition\n\nThe fee is 40 a term.\n"
    )
    assert watcher("history", "w", "/fees", "4").code == 2

    (last_two,) = watcher("diff", "w", "/fees", "--json").json
    assert last_two["sections"][0]["before"] == "The fee is 45 a term."
    assert "- The fee is 40" in watcher("diff", "w", "/fees", "--from", "1", "--to", "3").out

    whole = watcher("diff", "w", "--from", "2001-01-01", "--json", "--fail-on-change")
    assert (whole.code, told(whole)) == (
        1,
        [("changed", "/fees"), ("added", "/new"), ("removed", "/old")],
    )
    later = watcher("diff", "w", "--from", "2", "--to", "3", "--json")
    assert told(later) == [("changed", "/fees"), ("changed", "/flip"), ("added", "/new")]
    assert watcher("diff", "w", "--from", "3", "--fail-on-change").code == 0


def test_a_targets_history_is_of_its_value(site, watcher):
    site["/"] = fees(40)
    watcher.baseline(
        targets=[{"url": site.url(), "selector": r"is (\d+)", "selector_type": "regex"}]
    )
    site["/"] = fees(45)
    watcher.run()
    assert watcher("history", site.url(), "/", "1").out == "40\n"
    assert watcher("diff", "w", "--from", "1", "--json").json[0]["sections"][0]["after"] == "45"
