import pytest
import regex
from selectolax.lexbor import LexborHTMLParser

from tests.support.site import page
from watcher import compare, list_changes
from watcher.api.auditing import replay_watch
from watcher.api.ignoring import propose_rules
from watcher.api.watches import fetch_settings
from watcher.history.proposals import family_pattern, selectors, text_patterns


def proposed(change):
    return {
        trial.rule.values[0]: [(alert.run, alert.effect) for alert in trial.alerts]
        for trial in propose_rules(change)[0]
    }


@pytest.mark.parametrize(
    ("before", "after", "covered", "alike", "unlike"),
    [
        ("Seats left: 12", "Seats left: 9", "9", "Seats left: 1,200", "Seats left: none"),
        ("On duty: Ana (A)", "On duty: Bo (A)", "Bo", "On duty: Cy (A)", "On duty: Cy (B)"),
        ("As of 2027-01-04.", "As of 2027-01-05.", "2027-01-05", "As of 2028-02-01.", "As of 4."),
        ("残り3席です", "残り4席です", "4", "残り12席です", "満席です"),
        ("Chef: Ana", "Chef: Bo", "Bo", "Chef: Cy", "Cook: Bo"),
        ("本日の担当は 山田", "本日の担当は 佐藤", "佐藤", "本日の担当は 鈴木", "本日は休み"),
        ("Queue is long", "Queue is very long", "very ", "Queue is not so long", "Queue is short"),
        ("Fee 40, 3 left", "Fee 40, 2 left", "2", "Fee 40, 1 left", "Fee 90, 2 left"),
        ("Art | 40 | 12", "Art | 40 | 9", "9", "Art | 40 | 7", "Art | 90 | 9"),
        ("Art | Ana | 40", "Art | Bo Li | 40", "Bo Li ", "Art | Cy | 40", "Art | Bo Li | Free"),
        ("Art | 12 left | 40", "Art | 9 left | 40", "9", "Art | 7 left | 40", "Law | 9 left | 40"),
        ("Art | 1 / 9 | 4", "Art | 2 / 8 | 4", "28", "Art | 3 / 7 | 4", "Art | 2 / 8 | 5"),
        ("Wait 5, queue 2", "Wait 7, queue 3", "73", "Wait 1, queue 9", "Wait 7, no queue"),
    ],
)
def test_a_pattern_covers_only_what_varied(before, after, covered, alike, unlike):
    patterns = text_patterns(before, after)
    assert "".join(x for pattern in patterns for x in regex.findall(pattern, after)) == covered

    def is_told(text):
        return compare(f"<p>{after}", f"<p>{text}", settings={"noise_patterns": patterns}).changed

    assert [is_told(text) for text in (before, alike, unlike)] == [False, False, True]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("40", "45"),
        ("Open", "Closed"),
        ("$4", "$5"),
        ("Middlemarch, by George Eliot", "Emma, by Jane Austen"),
        ("The early bird wins", "The pen beats swords"),
        ("Seize the day", "Mind the gap"),
    ],
)
def test_no_pattern_is_proposed_that_would_match_anything(before, after):
    assert text_patterns(before, after) == []


def courses(*rows, label=""):
    cells = "".join(
        f"<tr class='{name.lower()}'><td>{name}<td class='num'>{label}{seats}<td class='num'>{fee}"
        for name, seats, fee in rows
    )
    return page("Courses", f"<table><tr><th>Course<th>Seats left<th>Fee{cells}</table>")


@pytest.mark.parametrize("label", ["", "Seats left: "])
@pytest.mark.slow
def test_a_rule_for_a_cell_hides_neither_a_fee_nor_the_rows_deletion(client, site, watcher, label):
    def run(*rows):
        site["/courses"] = courses(*rows, ("Law", 5, "£70"), label=label)
        return [part for change in watcher.run()["changes"] for part in change["sections"]]

    site.fill("/courses")
    site["/courses"] = courses(("Art", 12, "£40"), ("Law", 5, "£70"), label=label)
    watcher.baseline(site.url())
    run(("Art", 9, "£40"))
    address = f"/watch/w/change/{list_changes('w')[0].cursor}/ignore"
    (form,) = LexborHTMLParser(client.get(address).text).css("form.rule")
    assert [mark.text() for mark in form.css("mark")] == ["12", "9"]
    assert [x.text() for x in form.css("details[open] del, details[open] ins")] == ["12", "9"]
    rule = form.css_first("textarea").text()
    client.post(
        address, data={"setting": "noise_patterns", "rule": rule, "tried": rule, "save": ""}
    )

    assert run(("Art", 7, "£40")) == []
    (fee,) = run(("Art", 6, "£90"))
    assert f"Art | {label}7 | £40" in fee["before"]
    assert f"Art | {label}6 | £90" in fee["after"]
    assert run(("Art", 5, "£90")) == []
    (deletion,) = run()
    assert (f"Art | {label}5 | £90" in deletion["before"], deletion["after"]) == (True, "")


def test_an_address_is_proposed_when_nothing_narrower_would_do(site, watcher):
    site.fill("/queue")
    site["/queue"] = page("Queue", "<p>40</p>")
    watcher.baseline(site.url())
    site["/queue"] = page("Queue", "<p>45</p>")
    watcher.run()
    (trial,) = propose_rules(list_changes("w")[0])[0]
    assert (trial.rule.setting, trial.own) == ("url_exclude_patterns", "goes")


def test_a_row_that_went_beside_an_edit_gets_no_rule(site, watcher):
    site["/"] = courses(("History", 3, "£10"), ("Art", 12, "£40"), label="Seats left: ")
    watcher.baseline(site.url())
    site["/"] = courses(("Art", 9, "£40"), label="Seats left: ")
    watcher.run()
    (trial,) = propose_rules(list_changes("w")[0])[0]
    assert (trial.rule.values, trial.own) == ([r"(?<=Seats left: )\d[\d.,]*"], "shrinks")


def test_no_rule_is_proposed_that_mutes_a_target(client, site, watcher):
    def publish(n):
        site["/"] = page(
            "Shop",
            f"<p id='a'>Price: £1{n}.00</p><p id='b'>Only <b class='sum'>£2{n}</b> a month</p>"
            f"<p id='c'>Fee £40, with {n} seats left</p>",
        )

    publish(1)
    targets = [{"url": site.url(), "selector": f"#{x}", "label": x} for x in "abc"]
    watcher.baseline(site.url(), targets=targets)
    publish(2)
    watcher.run()
    changes = {change.title if change.event else "page": change for change in list_changes("w")}
    assert {name: len(proposed(change)) for name, change in changes.items()} == {
        "a": 0,
        "b": 0,
        "c": 1,
        "page": 0,
    }
    typed = {"setting": "noise_patterns", "rule": r"£\d+"}
    tried = client.post(f"/watch/w/change/{changes['b'].cursor}/ignore", data=typed)
    assert "only fixed words of the target “b”" in tried.text


def test_a_family_of_addresses_keeps_its_host_and_escapes():
    pattern = family_pattern("http://a1.example:81/caf%C3%A9/2027")
    assert pattern == r"^http://a1\.example:81/caf%C3%A9/\d+$"
    assert family_pattern("http://a1.example/fees") is None


def test_a_selector_is_the_smallest_with_a_name_of_its_own():
    html = (
        "<div class='content'><p>#1: <i class='mt-2 queue'>5</i></p><p>Fee 5</p>"
        "<p>Fee 40, <i class='seats'>3 seats</i></p><p class='plan'>Fee 70, 3 seats</p></div>"
    )
    assert selectors(html, [("#1: 5", "#1: 9")]) == [".queue"]
    assert selectors(html, [(f"Fee {n}, 3 seats", f"Fee {n}, 2 seats") for n in (40, 70)]) == []
    assert selectors(html, [("Fee 5", "Fee 9")]) == []


def test_a_box_whose_words_all_change_is_ignored_and_a_like_sentence_is_not(site, watcher):
    def publish(pick, day):
        box = f"<div class='pick'><h2>Staff pick</h2><p>{pick}</p></div>"
        site["/"] = page("Library", f"<p>Return your books, by {day}</p>{box}")

    publish("Middlemarch, by George Eliot", "Friday")
    watcher.baseline(site.url())
    publish("Emma, by Jane Austen", "Friday")
    (change,) = watcher.run()["changes"]
    assert "  .pick\n" in watcher("ignore", change["id"]).out
    publish("The Waves, by Virginia Woolf", "Monday")
    (change,) = watcher.run()["changes"]
    assert ("Monday" in str(change), "Woolf" in str(change)) == (True, False)


def test_rules_are_proposed_tried_and_saved(client, site, watcher, monkeypatch):
    def hall(seats, notice="Bring a pen."):
        return page("Hall", f"<p class='seats'>Seats left: {seats}</p><p>{notice}</p>")

    site.fill("/hall")
    site["/hall"] = hall(12)
    target = {"url": site.url("/hall"), "selector": ".seats"}
    watcher.baseline(site.url(), targets=[target])
    for version in (hall(9), hall(7, "Bring your card.")):
        site["/hall"] = version
        watcher.run()
    of_page, of_target = sorted(list_changes("w")[:2], key=lambda change: bool(change.event))
    pattern = r"(?<=^Seats left: )\d[\d.,]*$"

    rules = proposed(of_page)
    assert rules.pop(pattern) == [(3, "shrinks"), (2, "goes")]
    assert rules.pop(".seats") == [(3, "shrinks"), (2, "goes")]
    assert rules == {}
    assert proposed(of_target) == {}
    with monkeypatch.context() as patch:
        patch.setattr("watcher.api.ignoring.MOST_COMPARISONS", 1)
        assert proposed(of_page)[".seats"] == [(2, "goes")]

    def save(rule, tried):
        form = {"setting": "noise_patterns", "rule": rule, "tried": tried, "save": ""}
        return client.post(f"/watch/w/change/{of_page.cursor}/ignore", data=form)

    refused = save("Seats (", "Seats (")
    assert refused.status_code == 400
    assert LexborHTMLParser(refused.text).css_first("#rule").text() == "Seats ("
    assert "Does not hide this change" in save("Tables", pattern).text
    assert "noise_patterns" not in fetch_settings("w")
    assert save(pattern, pattern).status_code == 303
    site["/hall"] = hall(3, "Bring your card.")
    assert [bool(change["event"]) for change in watcher.run()["changes"]] == [True]


def test_a_sitewide_alert_is_replayed_as_one(site, watcher):
    def publish(minutes, fee):
        for path in ("/", "/a", "/b", "/c", "/d"):
            own = f"<p>The fee is {fee if path == '/a' else 1} at {path}.</p>"
            wait = f"<p class='queue'>The help desk answers in {minutes} minutes.</p>"
            site[path] = page(f"Page {path}", own + wait, to=("/a", "/b", "/c", "/d"))

    publish(5, 40)
    watcher.baseline(site.url())
    publish(9, 45)
    assert sorted(kind for kind, _ in watcher.run().told) == ["changed", "sitewide"]

    assert replay_watch("w", []).alerts == []
    replayed = replay_watch("w", [{"ignore_selectors": [".queue"]}])
    assert [(alert.effect, len(alert.pages)) for alert in replayed.alerts] == [("goes", 5)]
    assert replayed.unaffected == 1
    (sitewide,) = (change for change in list_changes("w") if change.pages)
    assert proposed(sitewide)[".queue"] == [(2, "goes")]
