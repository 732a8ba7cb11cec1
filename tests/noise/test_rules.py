import pytest

from tests.support.comparing import ARTICLE, compare, held_by, rules, told, vary
from watcher.errors import UnreadableError, UsageError
from watcher.noise import masks


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"disabled_rules": ("countr",)}, "did you mean 'counter'"),
        ({"enabled_rules": ("epoch",), "disabled_rules": ("epoch",)}, "in both"),
        ({"ignore_selectors": ("div[",)}, "not a CSS selector"),
        ({"content_selectors": ("",)}, "not a CSS selector"),
        ({"noise_patterns": ("(",)}, "not a regular expression"),
    ],
)
def test_bad_settings_are_refused(settings, words):
    with pytest.raises(UsageError, match=words):
        rules(**settings)


def test_the_reading_key_follows_only_what_affects_reading():
    default = rules().reading_key
    assert rules(disabled_rules=("counter",), noise_patterns=("x",)).reading_key == default
    others = [
        rules(disabled_rules=("footer",)),
        rules(ignore_selectors=("p",)),
        rules(content_selectors=("p",)),
    ]
    assert len({default, *(other.reading_key for other in others)}) == 4


@pytest.mark.parametrize(
    "template",
    [
        "<div class=x><p>{}</p><p>b</p></div>",
        "<p>Lot <span class=x>{}</span> is open</p>",
        "<p>Lot <a class=x href='/{}'>a</a></p>",
        "<table><tr><td>Lot<td class=x>{}<td>open</table>",
        "<table><tr><td>Lot<td>open<tr class=x><td>a<td>{}</table>",
    ],
)
def test_ignore_selectors_take_any_element(template):
    result = vary(ARTICLE + template, "1", "2", ignore_selectors=(".x",))
    assert held_by(result) == {"ignore-selector"}


def test_the_rest_of_a_sentence_is_still_compared():
    result = vary("<p>Lot <i>7</i> is {}</p>", "open", "shut", ignore_selectors=("i",))
    assert told(result) == [("Lot is open", "Lot is shut")]


@pytest.mark.parametrize("selector", ["footer", "footer b", "body"])
def test_content_selectors_overrule_chrome(selector):
    template = ARTICLE + "<footer><p>Company no. <b>{}</b></p></footer>"
    assert vary(template, "1", "2", content_selectors=(selector,)).changed


def test_a_noise_pattern_is_case_blind_and_takes_only_its_span():
    settings = {"noise_patterns": (r"ticket \d+",)}
    assert held_by(vary("<p>Open, Ticket {}", "1", "2", **settings)) == {"noise-pattern"}
    assert compare("<p>Open, Ticket 1", "<p>Shut, Ticket 2", **settings).changed


@pytest.mark.parametrize(
    ("row", "patterns"),
    [("<td>Art<td>Seats left: 12", (r"seats left: \d+",)), ("<td>Art<td>Posted 2 days ago", ())],
)
def test_a_masked_cell_does_not_hide_its_rows_deletion(row, patterns):
    table = "<table>{}<tr><td>Law<td>Full</table>"
    result = vary(table, f"<tr>{row}", "", noise_patterns=patterns)
    assert "Art" in result.sections[0]["before"]


def test_a_pattern_hides_a_line_that_goes_only_if_it_covers_all_of_it():
    template = "<ul>{}<li>Law is full</ul>"
    assert vary(template, "<li>Art: 12 seats", "", noise_patterns=(r"\d+ seats",)).changed
    assert not vary(template, "<li>Art: 12 seats", "", noise_patterns=(r"Art: .*",)).changed


def test_an_edit_out_of_a_pattern_keeps_its_before():
    patterns = (r"^Art, \d+ seats, fee 40$",)
    (section,) = vary("<p>Art, 9 seats, fee {}", "40", "90", noise_patterns=patterns).sections
    assert (section["before"], section["after"]) == ("Art, 9 seats, fee 40", "Art, 9 seats, fee 90")


def test_a_pattern_that_runs_away_is_stopped(monkeypatch):
    monkeypatch.setattr(masks, "PATTERN_SECONDS", 0.01)
    with pytest.raises(UnreadableError, match="took too long"):
        vary("<p>" + "a" * 60 + "{}", "!", "?", noise_patterns=("(a|aa)+$",))
