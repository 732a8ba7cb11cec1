"""`--text` names a value as the page shows it."""

import shlex

import pytest

from tests.support.site import page


def shop(kettle, toaster="£20"):
    return page(
        "Shop",
        "<aside>Basket: <b>£49.99</b></aside>"
        f"<dl><dt>Kettle<dd>{kettle}<dt>Toaster<dd>{toaster}</dl>",
    )


def values(watcher):
    return [each["value"] for each in watcher("show", "w", "--json").json["targets"]]


def test_the_same_command_goes_on_working_after_the_value_has_changed(site, watcher):
    site["/"] = shop("£49.99")
    first = watcher("run", site.url(), "--text", "£49.99")
    assert first.code == 0 and "Kettle [£49.99] Toaster" in first.err
    site["/"] = shop("£45", toaster="£49.99")
    (change,) = watcher("run", site.url(), "--text", "£49.99", "--json").json["changes"]
    assert (change["event"]["oldValue"], change["event"]["newValue"]) == ("£49.99", "£45")


def test_no_watch_is_made_for_a_value_that_is_missing_or_in_several_places(site, watcher):
    site["/"] = shop("£49.99", toaster="£49.99")
    missing = watcher("create", site.url(), "--id", "w", "--text", "£7")
    assert missing.code == 2 and "not on the page" in missing.err
    several = watcher("create", site.url(), "--id", "w", "--text", "£49.99")
    assert several.code == 2 and "Toaster [£49.99]" in several.err
    flags = shlex.split(several.err.splitlines()[4])
    assert watcher("create", site.url(), "--id", "w", *flags).code == 0
    site["/"] = shop("£49.99", toaster="£20")
    watcher.run()
    assert values(watcher) == ["£20"]


def test_a_selector_that_matches_nothing_is_degraded_from_its_first_run(site, watcher):
    site["/"] = shop("£49.99")
    watcher("run", site.url(), "--id", "w", "--css", ".price")
    status = watcher("status", "--check")
    assert status.code == 3 and "degraded" in status.out and "never matched" in status.out


@pytest.mark.slow
@pytest.mark.parametrize("served", ["", "<b id=price>Loading</b>"])
def test_a_value_that_scripts_add_is_read_with_a_browser(site, watcher, served):
    script = "<script>box.innerHTML = `<b id=price>£${40 + 9}</b>`</script>"
    site["/"] = page("Kettle", f"<p>{'It boils water. ' * 60}</p><p id=box>{served}</p>{script}")
    assert watcher("create", site.url(), "--id", "w", "--text", "£49").code == 0
    watcher.run()
    assert values(watcher) == ["£49"]
