import pytest

from tests.support.comparing import ARTICLE, compare, held_by, links, told, vary
from tests.support.site import page

FOOTER = ARTICLE + "<footer><a href=/>Home</a><p>{}</p><p>Made in Leeds</p></footer>"
MENU = "<nav><ul><li><a href=/>Home</a><li><a href=/a>Art</a><li>{}</ul></nav>" + ARTICLE
ENTRY = MENU.replace("{}", "<a href=/b>{}</a>")
PAY = MENU.replace("{}", "<a href='{}'>Pay fees</a>")


@pytest.mark.parametrize(
    ("template", "before", "after"),
    [
        (FOOTER, "Call 0113 496 0001", "Call 0113 496 0777"),
        (FOOTER, "© 2026 Hill · Tel. +49 30 901820", "© 2027 Hill · Tel. +49 30 901877"),
        (FOOTER, "Phone: 9876543210", "Phone: 9123456780"),
        (FOOTER, "<a href=tel:112>Emergency</a>", "<a href=tel:999>Emergency</a>"),
        (FOOTER, "IBAN DE89 3704 0044 0532 0130 00", "IBAN GB29 NWBK 6016 1331 9268 19"),
        (FOOTER, "Sort code 40-47-84, account 70872490", "Sort code 40-47-84, account 31926819"),
        (FOOTER, "Write to fees@hill.example", "Write to pay@hill.example"),
        (FOOTER, "Tél. 01.23.45.67.89", "Tél. 01.23.45.67.00"),
        (FOOTER, "Tel:912 345 678", "Tel:912 345 999"),
        (FOOTER, "(212) 555-0142", "(312) 555-0142"),
        (
            FOOTER,
            "<a href=mailto:a@hill.example>Mail</a>",
            "<a href=mailto:b@hill.example>Mail</a>",
        ),
        (ENTRY, "Tickets left 12", "Tickets left 3"),
        (ENTRY, "Savings rate 4.1%", "Savings rate 3.6%"),
        (ENTRY, "Free places: 45", "Free places: 12"),
        (ENTRY, "Free places (45)", "Free places (12)"),
        (ENTRY, "45 places left", "12 places left"),
        (ENTRY, "Freie Plätze <b>45</b>", "Freie Plätze <b>12</b>"),
        (ENTRY, "Day pass £5", "Day pass £7"),
        (PAY, "/pay", "https://payments.example/hill"),
        (PAY, "https://bank.example/hill", "https://payments.example/hill"),
    ],
)
def test_news_in_the_frame_is_told_as_that_one_edit(template, before, after):
    [(was, now)] = told(vary(template, before, after))
    assert was and now and "Home" not in was + now


def test_a_number_that_joins_the_footer_is_told_and_one_that_only_moves_is_not():
    number = "Call (555) 010-4477"
    assert told(vary(FOOTER, "", number)) == [("", number)]
    assert held_by(vary(FOOTER, number, "Ring us on +1 555 010 4477")) == {"footer"}


@pytest.mark.parametrize(
    ("template", "before", "after"),
    [
        (FOOTER, "© 2019-2026 Hill", "© 2019-2027 Hill"),
        (FOOTER, "Látogatók: 1234567", "Látogatók: 1234980"),
        (FOOTER, "Látogatók: 1 234 567", "Látogatók: 1 234 980"),
        (FOOTER, "Release 4.12.1170", "Release 4.13.2001"),
        (FOOTER, "As of 2027-05-03", "As of 2027-05-04"),
        (FOOTER, "Served by 10.120.30.41", "Served by 10.120.30.77"),
        (FOOTER, "Memory 2097152 bytes", "Memory 4194304 bytes"),
        (FOOTER, "Ref 4417-2290-1181", "Ref 9051-7736-0042"),
        (ENTRY, "Posts: 45", "Posts: 46"),
        (ENTRY, "Members: 1,204", "Members: 1,209"),
        (ENTRY, "Your basket (0)", "Your basket (1)"),
        (ENTRY, "Windows 10", "Windows 11"),
        (MENU, "<a href=/l>Law school (3)</a><li><a href=/m>Music (4)</a>", None),
        (PAY, "https://pay.bank.example.com/", "https://secure.example.com/"),
        (PAY, "https://bank.example/hill", "/pay"),
    ],
)
def test_other_figures_and_links_in_the_frame_are_held_back(template, before, after):
    assert held_by(vary(template, before, after or before.replace("3", "5")))


def test_a_menu_whose_links_all_leave_for_a_new_domain_is_held_back():
    menu = links("Art", "Law", "Music")
    moved = menu.replace('"/', '"https://hill.example/')
    assert held_by(compare(*(f"<nav>{m}</nav>{ARTICLE}" for m in (menu, moved)))) == {"navigation"}


@pytest.mark.parametrize(
    ("pages", "template"),
    [
        ("ab", "<footer>Call 0113 496 00{}</footer>"),
        ("abcdef", links("Art", "Law", "Music", "Sport", "Free places: {}").replace("-{}", "")),
    ],
)
def test_on_a_whole_site_it_is_one_alert(pages, template, site, watcher):
    def publish(figure):
        paths = [f"/{letter}" for letter in pages]
        for path in ("/", *paths):
            shared = "</main>" + template.replace("{}", figure)
            site[path] = page(f"Page {path}", to=paths).replace("</main>", shared)

    publish("45")
    watcher.baseline(site.url())
    publish("12")
    assert watcher.run().told == [("sitewide", "/")]
