from tests.support.shop import product_page
from tests.support.site import page


def notices(visitors, stock, note="Bring a pen."):
    return page(
        "Notices",
        f"<p>Visitors: {visitors}</p><h2>Shop</h2><p class='stock'>{stock} mugs left</p>"
        f"<p>{note}</p>",
        to=["/"],
    )


def test_explain_lists_what_was_held_back_with_its_rule(site, watcher):
    site["/"] = notices(1041, 7)
    watcher.baseline(site.url())
    site["/"] = notices(1058, 7)
    assert watcher.run()["suppressed"] == 1

    (held,) = watcher("explain", "w", site.url(), "--json").json
    assert (held["rule"], held["before"], held["after"]) == (
        "counter",
        "Visitors: 1041",
        "Visitors: 1058",
    )
    assert watcher("explain", "w", "/elsewhere").code == 2
    watcher.run()
    assert "--run 2" in watcher("explain", "w").out
    assert "+ Visitors: 1058" in watcher("explain", "w", "--run", "2").out


def test_preview_shows_sections_chrome_and_masks_and_stores_nothing(site, watcher):
    site["/"] = notices(1041, 7)
    shown = watcher("preview", site.url(), "--ignore-selector", ".stock").out
    assert "## Shop" in shown
    assert "[chrome: navigation]" in shown
    assert "[mask: counter]" in shown
    assert "7 mugs left" in next(line for line in shown.splitlines() if "ignore" in line)
    site["/kettle"] = product_page("Kettle", 249, shown=False)
    assert "price of Kettle: 249.00 EUR" in watcher("preview", site.url("/kettle")).out
    assert not watcher.db.exists()


def test_preview_takes_the_id_of_a_watch(site, watcher):
    site["/"] = notices(1041, 7)
    watcher.create(site.url(), ignore_selectors=[".stock"])
    assert "[chrome: ignore-selector] 7 mugs left" in watcher("preview", "w").out
    watcher.create(id="one", targets=[{"url": site.url(), "selector": ".stock"}])
    assert "## Shop" in watcher("preview", "one").out


def test_replay_shows_which_alerts_would_come_or_go_and_changes_nothing(site, watcher):
    site["/"] = notices(1041, 7)
    watcher.baseline(site.url())
    for version in (notices(1041, 6), notices(1041, 5, "Bring ID."), notices(1058, 5, "Bring ID.")):
        site["/"] = version
        watcher.run()
    hits, stored = len(site.hits), watcher.db.read_bytes()

    def effects(*flags):
        replayed = watcher("replay", "w", "--json", *flags).json
        assert replayed["first_run"] == 1
        return [(alert["run"], alert["effect"]) for alert in replayed["alerts"]]

    assert effects() == []
    assert effects("--ignore-selector", ".stock") == [(2, "goes"), (3, "shrinks")]
    assert effects("--set", "disabled_rules=counter") == [(4, "comes")]
    assert "Looked back to run 1" in watcher("replay", "w", "--no-noise").out
    assert (len(site.hits), watcher.db.read_bytes()) == (hits, stored)

    watcher.edit(ignore_selectors=[".stock"], noise_patterns=[r"Queue \d+"])
    assert watcher("replay", "w").out.startswith("1 alert would go")
    mistyped = watcher("replay", "w", "--noise-pattern", "Stok")
    assert mistyped.out.startswith("0 alerts would go")
    assert "already account for 1 other alert" in mistyped.out
    assert r"Tried without these noise_patterns: 'Queue \d+'." in mistyped.err
