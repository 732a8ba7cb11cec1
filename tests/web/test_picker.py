"""Picking a value, or a part to ignore, without writing a selector."""

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from tests.support.site import page
from tests.support.web import TOKEN
from watcher.api.watches import fetch_settings, list_watches
from watcher.config.credentials import literal_secrets
from watcher.config.parse import parse_settings
from watcher.config.redaction import Redactor
from watcher.content.picking.choices import choices_for_text
from watcher.records import Source


def shop(quote="Tea is good", extra=""):
    return page(
        "Kitchen",
        "<p class=price><span>£</span><span>49</span><span>.99</span></p>"
        f"<dl><dt>Mug<dd>£5<dt>Spoon<dd>£5</dl><div class=quote><p>{quote}</p></div>{extra}",
    )


def submit(client, path, form):
    """As a browser follows a 307. The test client would not send a form again once it was read."""
    reply = client.post(path, data=form)
    assert reply.status_code == 307
    return client.post(reply.location, data=form)


def choices(reply):
    """What each choice shows, where it is posted, and its fields."""
    return [
        (
            " ".join(form.text().split()),
            form.attributes["action"],
            {x.attributes["name"]: x.attributes["value"] or "" for x in form.css("input")},
        )
        for form in LexborHTMLParser(reply.text).css(".choices form")
    ]


def test_a_typed_value_is_shown_before_its_watch_is_made(client, site):
    site["/"] = shop()
    form = {"url": site.url(), "selector": "£ 49.99", "id": "w", "schedule": "1d"}
    ((shown, action, fields),) = choices(submit(client, "/watch", form))
    assert "Kitchen £49.99 Mug" in shown and list_watches() == []
    assert client.post(action, data=fields).status_code == 303
    settings = fetch_settings("w")
    assert (settings["schedule"], settings["targets"][0]["selector"]) == ("1d", ".price")
    assert settings["targets"][0]["label"] == "Kitchen"

    form = {"url": site.url(), "selector": "£5", "label": "Spoon"}
    assert "Found in 2 places" in client.post("/watch/w/target/preview", data=form).text
    _, (_, action, fields) = choices(submit(client, "/watch/w/target", form))
    assert client.post(action, data=fields).status_code == 303
    added = fetch_settings("w")["targets"][1]
    assert added["label"] == "Spoon" and "Spoon" in added["selector"]


def test_a_selector_that_matches_nothing_is_saved_only_on_purpose(client, site):
    site["/"] = shop()
    reply = submit(client, "/watch", {"url": site.url(), "selector": ".fee"})
    assert "Nothing on the page matches" in reply.text and list_watches() == []
    ((shown, action, fields),) = choices(reply)
    assert shown == "Save this selector anyway"
    assert client.post(action, data=fields).status_code == 303


def test_the_rest_api_takes_a_text_in_place_of_a_selector(client, site):
    site["/"] = shop()
    found = client.post("/api/pick", json={"url": site.url(), "text": "£5"}).json
    assert [each["before"].split()[-1] for each in found] == ["Mug", "Spoon"]
    made = client.post(
        "/api/watch", json={"id": "w", "targets": [{"url": site.url(), "text": "49.99"}]}
    )
    assert made.json["settings"]["targets"][0]["selector"] == ".price"
    for text, error in (("£5", "several times"), ("£6", "not on the page"), (5, "give one")):
        refused = client.patch(
            "/api/watch/w", json={"targets": [{"url": site.url(), "text": text}]}
        )
        assert refused.status_code == 400 and error in refused.json["error"]


def test_the_picker_keeps_to_a_visitors_limits(make_client, site):
    client, target = make_client(), {"url": site.url(), "text": "£5"}
    for reply in (
        client.post("/pick", data={"url": site.url(), "pick_frame": ""}),
        client.post("/api/pick", json=target),
        client.post("/api/watch", json={"targets": [target]}),
    ):
        assert reply.status_code == 400 and "private address" in reply.text
    assert site.hits == []


def test_the_picker_shows_no_secret_that_a_page_repeats(client, site, watcher):
    site["/"] = lambda hit: shop(f"Your key is {hit.headers['x-api-key']}")
    target = {"url": site.url(), "selector": "h1", "id": "t"}
    watcher.create(targets=[target], headers={"X-Api-Key": "s3cret-key-1234"})
    for asked in ({"pick_frame": ""}, {"pick_text": "Your key"}):
        reply = client.post("/watch/w/target/pick?id=t", data={"url": site.url(), **asked})
        assert "Your key is" in reply.text and "s3cret" not in reply.text


@pytest.mark.slow
def test_a_value_is_clicked_and_a_part_is_reached_by_keyboard(
    serve, site, make_site, tab, watcher, check_accessibility
):
    other = make_site()
    site["/"] = shop(
        extra=f"<script>fetch('{other.url()}'); document.body.append('Scripts ran')</script>"
        f"<img src='{other.url()}'><link rel=stylesheet href='{other.url()}'>"
    )
    base = serve("--allow-private", "--no-scheduler")
    tab.goto(f"{base}/?token={TOKEN}")
    tab.get_by_label("Address to watch").fill(site.url())
    tab.get_by_text("One page, one value").click()
    tab.get_by_role("button", name="Pick the value on the page").click()
    frame = tab.frame_locator("iframe")
    expect(frame.locator("body")).to_have_attribute("tabindex", "0", timeout=60_000)
    frame.get_by_text("49", exact=True).click()
    expect(tab.locator(".choices mark").first).to_have_text("£49.99")
    expect(frame.locator("body")).not_to_contain_text("Scripts ran")
    check_accessibility()
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/targets")
    assert list_watches()[0].settings["targets"][0]["selector"] == ".price"
    assert other.hits == []

    site["/"] = shop()
    watcher.baseline(site.url())
    tab.goto(f"{base}/watch/w/settings")
    tab.get_by_role("link", name="Pick a part to ignore").click()
    expect(frame.locator("body")).to_have_attribute("tabindex", "0")
    tab.get_by_role("button", name="Find").focus()
    for key in ("Tab", "ArrowDown", "End", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator(".choices mark").first).to_have_text("Tea is good")
    tab.keyboard.press("Enter")
    expect(tab.locator("main")).to_contain_text("The rule is saved")
    site["/"] = shop("Coffee is better")
    assert watcher.run()["changes"] == []


def test_a_part_to_ignore_says_what_it_hides_on_other_pages(client, site, watcher):
    site["/"] = shop(extra="<a href=/terms>Terms</a>")
    site["/terms"] = shop("No refunds")
    watcher.baseline(site.url())
    ((shown, action, fields),) = choices(client.post("/watch/w/ignore", data={"pick_text": "tea"}))
    assert "On other pages it also hides “No refunds”" in shown
    assert client.post(action, data=fields).status_code == 303
    assert fetch_settings("w")["ignore_selectors"] == [".quote > p"]


@pytest.mark.parametrize("secret", ["sunflower", "87654321"])
def test_the_picker_hides_a_password_that_is_a_word_or_a_number(client, site, watcher, secret):
    site["/"] = shop(f"Signed in with {secret}", "<a href=/terms>Terms</a>")
    site["/terms"] = shop(f"Your password is {secret}")
    watcher.baseline(site.url(), headers={"X-Password": secret})
    for path in ("/watch/w/target/pick", "/watch/w/ignore"):
        for asked in ({"pick_frame": ""}, {"pick_text": "Signed in"}, {"pick_text": ".quote"}):
            shown = client.post(path, data={"url": site.url(), **asked}).text
            assert "Signed in with (hidden)" in shown and secret not in shown
    form = {"url": site.url(), "selector": "Signed in"}
    shown = client.post("/watch/w/target/preview", data=form).text
    assert "Signed in with (hidden)" in shown and secret not in shown


@pytest.mark.parametrize("secret", ["s3cret-key_1234", "swordfish"])
@pytest.mark.slow
def test_a_secret_is_hidden_though_markup_splits_it(client, site, watcher, secret):
    start, end = secret[:4], secret[4:]
    coded = f"{start}&#{ord(end[0])};{end[1:]}".replace("_", "&lowbar;")
    gaps = ("<wbr>", "<!-- -->", "&shy;", "\u200b", "<i title='a>b'></i>", "<script>f()</script>")
    echoes = [f"<b>{start}</b>{end}", coded, *(start + gap + end for gap in gaps)]
    terms = "".join(f"<dt>Due from {echo}<dd>£{n}7" for n, echo in enumerate([*echoes, secret], 1))
    site["/"] = shop(extra=f"<dl>{terms}</dl><input value='{coded}'>")
    watcher.baseline(site.url(), headers={"X-Password": secret})
    shown = [client.get(f"/watch/w/version/1/{view}").text for view in ("page", "original")]
    for path in ("/watch/w/target/pick", "/watch/w/ignore"):
        for asked in ({"pick_frame": ""}, {"pick_text": "£17"}, {"pick_text": "£97"}):
            shown.append(client.post(path, data={"url": site.url(), **asked}).text)
    for text in shown:
        assert "(hidden)" in text and start not in text and end not in text


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("text/html", "<dl><dt>Due from swordfish<dd>17.50<dt>Paid<dd>3</dl>"),
        ("text/html", "<p id=swordfish>17.50<p>3"),
        ("text/plain", "swordfish has to pay 17.50"),
        ("application/json", '[{"name": "swordfish", "due": 17.50}, {"name": "b", "due": 3}]'),
    ],
)
def test_no_proposed_selector_quotes_a_secret(kind, body):
    source = Source(body.encode(), "https://example.edu/", kind)
    redactor = Redactor(literal_secrets(parse_settings({"headers": {"X-Password": "swordfish"}})))
    (choice,) = choices_for_text(source, "17.50", redactor=redactor)
    assert choice.value.startswith("17.5") and "swordfish" not in f"{choice.selector}{choice.label}"


@pytest.mark.parametrize(
    ("body", "label"),
    [
        ("<h1>Shop</h1><dl><dt>Mug<dd>£5<dt>Spoon<dd>£17</dl>", "Spoon"),
        ("<h1>Fees</h1><table><tr><td>Law<td><b>New</b><td>£17</table>", "Law"),
        ("<h1>Fees</h1><p>Exam fee: £17", "Exam fee"),
        ("<h1>Fees</h1><p>Exam fee: <b>£17</b>", "Exam fee"),
        ("<div><h2>Basic</h2><p>£5</div><div><h2>Pro</h2><p>For teams<p>£17</div>", "Pro"),
        ("<h1>Kettle</h1><p>Get <b>free delivery</b> today<p>£17", "Kettle"),
        ("<title>Kettle</title><p>£17", "Kettle"),
        ("<title>Kettle, £17</title><p>£17", None),
    ],
)
def test_a_picked_value_is_named_as_its_page_names_it(body, label):
    source = Source(body.encode(), "https://example.edu/", "text/html; charset=utf-8")
    assert [each.label for each in choices_for_text(source, "£17")] == [label]
