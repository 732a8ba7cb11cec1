"""What a run keeps of a target that it does not tell of."""

from tests.support.events import events, moves
from tests.support.site import Reply, in_turn, page


def offer(text):
    return page("Offer", f"<p id=offer>{text}</p><p id=other>Ask at the desk.</p>")


def target(site, selector="#offer", **fields):
    return {"url": site.url(), "selector": selector, **fields}


def test_noise_in_a_value_is_held_back_under_its_rule(site, watcher):
    site["/"] = offer("Fee 40. Views: 1041")
    watcher.baseline(targets=[target(site)])
    site["/"] = offer("Fee 40. Views: 1077")
    assert (watcher.run().told, watcher.statuses()) == ([], {"/": "suppressed"})
    assert "counter" in watcher("explain", "w").out

    site["/"] = offer("Fee 45. Views: 1090")
    (event,) = events(watcher.run())
    assert event["oldValue"] == "Fee 40. Views: 1077"
    assert event["meta"]["appliedIgnoreRules"] == ["counter"]


def test_a_failed_check_does_not_restart_the_count(site, watcher):
    site["/"] = offer("40")
    watcher.baseline(targets=[target(site)], stability_checks=2)
    site["/"] = offer("45")
    (report,) = watcher.run()["targets"]
    assert (report["candidate"], report["candidate_count"]) == ("45", 1)
    site["/"] = 500
    assert (watcher.run().code, watcher.statuses()) == (3, {"/": "failed"})
    site["/"] = offer("45")
    assert moves(watcher.run()) == [("40", "45")]


def test_a_value_that_moves_within_the_first_run_is_told_by_the_second(site, watcher):
    site["/"] = in_turn(offer("40"), offer("45"))
    watcher.baseline(targets=[target(site)], checks_per_run=2, check_interval_seconds=0)
    assert moves(watcher.run()) == [("40", "45")]


def test_a_target_that_is_taken_out_and_put_back_tells_what_it_missed(site, watcher):
    both = [target(site), target(site, "#other")]
    site["/"] = offer("40")
    watcher.baseline(targets=both)
    watcher.edit(targets=both[1:])
    site["/"] = offer("45")
    ran = watcher.run()
    assert (ran.told, len(ran["targets"])) == ([], 1)
    watcher.edit(targets=both)
    assert moves(watcher.run()) == [("40", "45")]


def test_a_selector_that_cannot_read_the_stored_page_takes_a_new_baseline(site, watcher):
    site["/"] = offer("40")
    watcher.baseline(targets=[target(site)])
    watcher.edit(targets=[target(site, "$.fee", selector_type="jsonpath")])
    told = []
    for fee in (45, 50):
        site["/"] = Reply(f'{{"fee": {fee}}}', content_type="application/json")
        told.append(moves(watcher.run()))
    assert told == [[], [("45", "50")]]
