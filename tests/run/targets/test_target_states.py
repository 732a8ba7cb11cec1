"""A target sees all that a page does."""

from tests.support.events import moves
from tests.support.site import page

CASES = {
    "<p>Stock: <img src=/a.png alt='{}'></p>": (
        ("No", "Yes"),
        ("Stock: (picture: No)", "Stock: (picture: Yes)"),
    ),
    "<button {}>Buy</button>": (("disabled", ""), ("Buy (disabled)", "Buy")),
    "<input type=checkbox {}>": (("", "checked"), ("", "(checked)")),
    "<span class={}></span>": (("up", "down"), ("(icon: up)", "(icon: down)")),
    "<p>Fee {}</p>": (("40", "<s>40</s>"), ("Fee 40", "Fee 40 (struck through: 40)")),
    "<p {}>Sold out</p>": (("hidden", ""), ("Sold out", "Sold out (shown)")),
    "<pre>a:\n{}b: 1</pre>": (("  ", ""), ("a:\n··b: 1", "a:\nb: 1")),
    "<div><template shadowrootmode=open>{}</template></div>": (("32", "27"), ("32", "27")),
    "<img src='http://pictures.example/{}.png'>": (
        ("red", "green"),
        ("<http://pictures.example/red.png>", "<http://pictures.example/green.png>"),
    ),
    "<p>Map <img src='/map-{}.png'></p>": (("300x200", "600x400"), None),
    "<p><i class='dot css-{}'></i>Lift</p>": (("1x2y3z", "9a8b7c"), None),
}


def test_what_the_text_does_not_show_is_spelled_out(site, watcher):
    def show(side):
        parts = (html.format(values[side]) for html, (values, _) in CASES.items())
        site["/"] = page("Shop", "".join(f"<div id=t{n}>{x}</div>" for n, x in enumerate(parts)))

    show(0)
    watcher.baseline(
        targets=[{"url": site.url(), "selector": f"#t{n} > *"} for n in range(len(CASES))]
    )
    show(1)
    assert sorted(moves(watcher.run())) == sorted(told for _, told in CASES.values() if told)
    assert watcher.run().told == []


def test_values_stay_plain_when_the_text_differs(site, watcher):
    site["/"] = page("Shop", "<div id=a><p>Fee 40</p><button disabled>Buy</button></div>")
    watcher.baseline(targets=[{"url": site.url(), "selector": "#a"}])
    site["/"] = page("Shop", "<div id=a><p>Fee 45</p><button>Buy</button></div>")
    ran = watcher.run()
    assert moves(ran) == [("Fee 40\nBuy", "Fee 45\nBuy")]
    assert ran["changes"][0]["sections"][0]["before"] == "Fee 40\n\nBuy (disabled)"

    site["/"] = page("Shop", "<div id=a><p>Fee 45</p><button>Buy</button><p>Fee 45</p></div>")
    assert watcher.run()["changes"][0]["sections"][0]["after"] == "Fee 45"
