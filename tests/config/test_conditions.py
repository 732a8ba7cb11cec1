import pytest

from watcher.config.conditions import amount_text
from watcher.config.parse import parse_settings, settings_to_dict
from watcher.errors import UsageError

HOOK = "https://hooks.example/a"


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        (200, 200),
        (1.299, 1.299),
        ("199,99", 199.99),
        ("€200", "200 EUR"),
        ("200 eur", "200 EUR"),
        ("$1,299", "1299 $"),
        ("200 руб", "200 RUB"),
        ("99 kr.", "99 kr"),
        ("US$ 1,299.50", "1299.5 USD"),
        ("1.299,00 €", "1299 EUR"),
        ("1\u202f299 kr", "1299 kr"),
        ("₹1,29,900", "129900 INR"),
        ("199,-", 199),
        ("0.125", 0.125),
        (".5", 0.5),
        ("10 %", "10%"),
        ("2,5%", "2.5%"),
    ],
)
def test_numbers_are_read_as_people_type_them(typed, stored):
    settings = parse_settings({"when": {"dropsBy": typed}})
    assert settings_to_dict(settings) == {"when": [{"drops_by": stored}]}
    assert parse_settings({"when": [{"drops_by": amount_text(stored)}]}) == settings


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ({"below": 100, "above": 200}, "no number is below 100 and above 200"),
        ({"below": 100, "above": 100}, "could never hold"),
        ({"below": "€200", "above": "£1"}, "in both EUR and GBP"),
        ({"drops_by": 1, "rises_by": 1}, "a list of two tables"),
        ({"drops_by": "120%"}, "over 100%"),
        ({"drops_by": "-10%"}, "more than 0"),
        ({"rises_by": 0}, "more than 0"),
        ({"back_in_stock": False}, "can only be true"),
        ({"contains": "Sale", "lacks": ["sale"]}, "both contains and lacks"),
        ({}, "empty table"),
        ({"contains": " "}, "empty table"),
        ({"bellow": 1}, "did you mean 'below'"),
        ({"below": float("nan")}, "must be a number"),
        ('{"below": NaN}', "must be a number"),
        ({"below": True}, "must be a number"),
        ({"below": "10%"}, "must be a number"),
        ({"below": "2k"}, "must be a number"),
        ({"below": "1.2.3"}, "must be a number"),
        ({"below": "1,299"}, "write 1299 or 1.2990"),
        ("below 200", '{"below": 200}'),
    ],
)
def test_a_condition_that_could_never_hold_is_refused(when, message):
    for settings in ({"when": when}, {"notify": {"url": HOOK, "when": when}}):
        with pytest.raises(UsageError) as refused:
            parse_settings(settings)
        assert message in str(refused.value)


def test_levels_that_contradict_each_other_are_refused():
    receiver = {"url": HOOK, "when": {"above": 300}}
    target = {"url": "https://shop.example/", "when": {"below": 200}}
    with pytest.raises(UsageError, match=r"notify\[1\].when and the watch's when"):
        parse_settings({"when": {"below": 200}}, parse_settings({"notify": receiver}))
    with pytest.raises(UsageError, match="and the targets' when"):
        parse_settings({"notify": receiver, "targets": target})
    either = parse_settings({"notify": receiver, "when": [{"below": 200}, {"above": 250}]})
    assert len(either.when) == 2
