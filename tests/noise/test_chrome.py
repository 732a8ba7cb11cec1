import pytest

from tests.support.comparing import ARTICLE, held_by, links, read, told, vary

MENU = links("Home", "About", "Staff", "{}")
LINK = "<a href=/a>{}</a>"
ASK = "<p>We use cookies for {}.</p><button>Accept</button>"
LONG = ARTICLE + "<p>The bursar may agree to a plan of payments in cases of hardship.</p>" * 20

PAGES = links("Art", "Staff", "Fees", "Map", "{} plan 2027")

PAGER = "<table><tr><td><a href=/{}>Zurück</a><th>Handbuch<td><a href=/z>Weiter</a>"
SITE_MENU = links(*["Art", "Law", "Music", "Maths", "Sport", "Staff", "Rooms", "Shop"])
DESCRIBED = "<div><a href=/a>Art</a><p>Draw and paint with us in the old mill.</p></div>" * 10

TEXT = f"<div>{LONG}</div>"

CHROME = [
    ("advert", f"{TEXT}<noscript><img src='https://count.example/p?who={{}}'></noscript>"),
    ("header", f"<div><p><img src=/{{}}.png></p>{SITE_MENU}</div>{TEXT}"),
    ("footer", f"{TEXT}<div><p>Study</p><p>{LINK}</p><p>v2.1 © Hill College</p></div>"),
    ("form-furniture", f"{TEXT}<footer>Hill</footer><div><p>Sign in, {{}}<form>Go</form></div>"),
    ("navigation", f"{PAGER}</table>{ARTICLE}"),
    ("navigation", f"{ARTICLE}{PAGER}<tr><td>5.1. {{}}<td><td>5.3. Fees</table>"),
    ("navigation", f"<table><tr><td><td><td><a href=/{{}}>Next</a></table>{ARTICLE}"),
    ("navigation", f"{ARTICLE}<p><a rel=next href=/n>How we came to teach {{}} at all</a>"),
    ("navigation", f"<select>{'<option>Peru' * 10}<option>{{}}</select>{ARTICLE}"),
    ("navigation", f"<div class=nav>{DESCRIBED}<p>Learn {{}} here.</p>{DESCRIBED}</div>{LONG}"),
    ("navigation", f"<div class=announcement-wrap><nav>{SITE_MENU}{LINK}</nav></div>{ARTICLE}"),
    ("navigation", f"<header>{SITE_MENU[:-5]}<li>Sponsored by {LINK}</ul></header>{ARTICLE}"),
    ("header", f"<div><a href=/><img src=/{{}}.png alt=Hill></a></div>{ARTICLE}"),
    ("footer", f"{ARTICLE}<footer>Made in Leeds</footer><div><p>About us</p>{MENU}</div>"),
    ("related", ARTICLE + "<div><h2>Customers also bought</h2><a href=/p>A {}</a><p>$12</p></div>"),
    ("related", ARTICLE + "<aside><h3>Quote of the day</h3><p>Know {}, said he.</p></aside>"),
    ("header", "<header><p>4°C in {}</p></header>" + ARTICLE),
    ("navigation", f"<nav><div class=news-menu>{PAGES}</div></nav>{ARTICLE}"),
    ("navigation", f"<ul class=menu><li>{LINK}<ul><li>{LINK}{PAGES}</ul></ul>{ARTICLE}"),
    ("navigation", f"<div><a href=/>Start</a> <a href=/b>Map</a> {LINK}</div>{ARTICLE}"),
    ("sidebar", f"{ARTICLE}<aside>{links('May 2027', 'June 2027', '{}')}</aside>"),
    ("cookie-banner", f"{ARTICLE}<div id=cookie>We use cookies for {{}}</div>"),
    ("share-bar", f"{ARTICLE}<div class=share>{links('Mail', '{}')}</div>"),
    ("tag-cloud", f"{ARTICLE}<div class=tags>{links('Exams', '{}')}</div>"),
    ("navigation", f"<nav>{MENU}</nav>{ARTICLE}"),
    ("navigation", f"{ARTICLE}<div class='mainMenu'>{MENU}</div>"),
    ("navigation", f"<div>{MENU}</div>{ARTICLE}"),
    ("navigation", f"<nav>{MENU}<main>{ARTICLE}"),
    ("navigation", f"<a href='#top'>{{}}</a><nav>{links('Home')}</nav>{ARTICLE}"),
    ("breadcrumb", f"<div class=breadcrumbs><a href=/>Home</a> › {{}}</div>{ARTICLE}"),
    ("header", f"<header><button>{{}}</button></header>{ARTICLE}"),
    ("footer", f"{ARTICLE}<footer><p>Made with {{}}</p></footer>"),
    ("footer", f"{ARTICLE}<div id=footer>Made with {{}}</div>"),
    ("footer", f"{LONG}<div>{MENU}<p>© Example College</p></div>"),
    ("sidebar", f"{ARTICLE}<aside>{MENU}</aside>"),
    ("cookie-banner", f"{ARTICLE}<div class=cookie-bar>{ASK}</div>"),
    ("cookie-banner", f"{ARTICLE}<div role=dialog>{ASK}</div>"),
    ("share-bar", f"{ARTICLE}<div class=share><a href='//facebook.com/s'>{{}}</a></div>"),
    ("advert", f"{ARTICLE}<div class=ad-slot>Buy {{}} today</div>"),
    ("comments", f"{ARTICLE}<section id=comments><h2>Comments</h2><p>I like {{}}</section>"),
    ("related", f"{ARTICLE}<div class=related-posts>{links('One', '{}')}</div>"),
    ("related", f"{ARTICLE}<h2>Most read</h2>{links('One', '{}')}"),
    ("tag-cloud", f"{ARTICLE}<div class=tagcloud>{LINK}</div>"),
    ("weather", f"<div class=weather>18°C {{}}</div>{ARTICLE}"),
    ("form-furniture", f"{ARTICLE}<div class=newsletter><p>Get {{}}<form><input></form></div>"),
    ("hidden", f"{ARTICLE}<div hidden>web-03-{{}}</div>"),
]

CONTENT = [
    f"<div><p>{{}} exams are on Friday</p>{SITE_MENU}</div>{TEXT}",
    f"{TEXT}<div>{MENU}</div><div><p>© Hill College</p>{'<p>Registered in Leeds.' * 9}</div>",
    f"{TEXT}<footer>Hill</footer><div><p>{{}} hall is closed<form>Go</form></div>",
    f"<noscript><iframe src=/tag /></noscript>{ARTICLE}<p>{{}}</p>",
    f"{ARTICLE}<table><tr><td><a href=/a>Pottery</a><td>{{}}<td><a href=/b>Book</a></table>",
    f"{ARTICLE}<footer>Made in Leeds</footer><div><p>Tickets</p><p>{{}}</p></div>",
    f"<div><a href=https://new.example/><img src=/{{}}.png alt=Moved></a></div>{ARTICLE}",
    f"{ARTICLE}<table><tr><td>Ann Lee<td><a href=/{{}}>Profile</a><td><a href=/m>Mail</a></table>",
    f"{ARTICLE}<table><tr><td><a href=/{{}}.pdf>Form</a><td><a href=/b>Help</a></table>",
    f"{ARTICLE}<select>{'<option>Peru' * 10}<option>{{}}</select>",
    f"{ARTICLE}<footer>Made in Leeds</footer><div><p>{{}} hall closed</p></div>",
    f"{ARTICLE}<footer>Made in Leeds</footer><div><p>We now teach {{}} on Fridays.</p></div>",
    f"{ARTICLE}<footer>Made in Leeds</footer><div><img src=/{{}}-poster.jpg></div>",
    ARTICLE + f"<div><h2>Most read</h2>{links('Parking', 'Housing')}<h3>Desk</h3><p>Ask {{}}</div>",
    ARTICLE + "<div><h3>Thought for the day</h3><p>Be kind.</p><h4>Desk</h4><p>Ask {}.</p></div>",
    "<header><p>45° Congresso {}</p></header>" + ARTICLE,
    ARTICLE + "<div class=countdown><p>12 days</p><p>until the {} exam</p></div>",
    ARTICLE + "<div><h2>Related products</h2><p>We no longer make any {} of this kind.</p></div>",
    ARTICLE + "<div><h2>Quote of the day</h2><p>Be kind.</p><h2>Fees</h2><p>Pay {}.</p></div>",
    f"<div><a href=/c>Fees</a> <a href=/b>Map</a> {LINK}</div>{ARTICLE}",
    f"<nav>{links('Home', 'Staff', '{} library closed today')}</nav>{ARTICLE}",
    f"<nav>{links('Home', 'Our staff', 'About the college')}<p>{{}} 9am-5pm</nav>{ARTICLE}",
    f"<header><a href=/status>{{}} service degraded</a></header>{ARTICLE}",
    f"<header>{links('Login', '{} 0113 496 0001')}</header>{ARTICLE}",
    f"{ARTICLE}<footer>{{}}: Mo–Fr 8–16 Uhr</footer>",
    ARTICLE + "<div class=plan><p>Pro</p><footer>{}</footer></div>" * 2,
    f"{ARTICLE}<aside><h3>Stellenangebote</h3>{MENU}</aside>",
    f"{ARTICLE}<div class=menu><b>What's new</b>{MENU}</div>",
    f"{ARTICLE}<div class=item-menu>{LINK}</div>",
    f"{ARTICLE}<div class=job-ad>Lecturer in {{}}</div>",
    f"<div class=promo-bar>{{}} library opens at nine</div>{ARTICLE}",
    f"{ARTICLE}<div class=related>{links('One', '{} tender')}</div>",
    f"{ARTICLE}<div class=signup><p>{{}}: 4 places left<form><input></form></div>",
    f"{ARTICLE}<div class=weather>{{}} pitches shut</div>",
    f"{ARTICLE}<div class=tags>{links('v1.0', 'v1.1-{}')}</div>",
    f"{ARTICLE}<div class=share>{links('{} rules.pdf', 'Map.pdf')}</div>",
    f"{ARTICLE}<h2>Cookies</h2><div id=cookies>We use cookies for {{}}.</div>",
    f"{ARTICLE}<input type=submit value={{}}>",
    f"{ARTICLE}<table><tr><td>Status<td><i class=icon aria-label={{}}></i></table>",
    f"<header><div class=banner><a href=/a>{{}} exams moved</a></div></header>{ARTICLE}",
    f"<main><h1>Lunch</h1><div class=menu>{MENU}</div></main>",
    f"{ARTICLE}<aside>{links('Exam timetable out', 'Hostel fee notice', '{} prize list')}</aside>",
    f"{ARTICLE}<div class=cookie-recipe><p>Bake with {{}}<p><button>Print</button></div>",
    f"<body class='has-sidebar menu-open footer'>{ARTICLE}{MENU}",
    f"<div class='sidebar-left'>{ARTICLE}{MENU}</div>",
    f"<form class=search-form>{ARTICLE}<p>{{}}</p></form>",
    f"<nav>{links('Home')}{ARTICLE}<p>{{}}</p>",
    f"<nav>{links('Home')}<main>{ARTICLE}{MENU}",
    f"<header>{links('Home')}{ARTICLE}<p>{{}}</p>",
    f"<div class=footer>{ARTICLE}<p>{{}}</p>",
    f"{ARTICLE}<div class=menu><p>Soup of {{}} £4<p>Bread £2</div>",
    f"{ARTICLE}{MENU}",
    f"{ARTICLE}<nav>{links('Home', '{} results, 3 May 2027')}</nav>",
    f"<header><p>Campus shut for {{}}</p></header>{ARTICLE}",
    f"<header><a href=/a>Admissions in {{}} 2027</a></header>{ARTICLE}",
    f"<header><div class=alert-bar>{LINK}</div></header>{ARTICLE}",
    f"<header><marquee>{MENU}</marquee></header>{ARTICLE}",
    f"{ARTICLE}<aside><h2>Student notices</h2>{MENU}</aside>",
    f"{ARTICLE}<aside>{MENU.replace('{}', 'Map')}<p>Open on {{}}</p></aside>",
    f"{ARTICLE}<aside>{links('A', 'B', 'C', '{}.pdf')}</aside>",
    f"<table><tr><td><b>Notices</b>{MENU}<td>{ARTICLE}</table>",
    f"<article><header>{LINK}</header>{ARTICLE}</article>",
    f"<article>{ARTICLE}<footer>Contact {{}}</footer></article>",
    f"{ARTICLE}<div class=card-footer>Sold by {{}}</div>",
    "<h1>Cookie policy</h1><div class=cookie-policy><p>We use cookies for {}.</div><p>End",
    f"<main>{ARTICLE}<section id=cookies><p>We use cookies for {{}}.</section></main>",
    f"{ARTICLE}<div class=share-price>Up on {{}}</div>",
    f"{ARTICLE}<div class=social-care>{LINK}</div>",
    f"<main>{ARTICLE}<div class=promo>Half price on {{}}</div></main>",
    f"{ARTICLE}<div id=x3ad41f>{{}}</div>",
    ARTICLE + "<div class=ad>Bike for sale</div>" * 4 + "<div class=ad>{} for sale</div>",
    f"{ARTICLE}<div class=public-comments>Hearing on {{}}</div>",
    f"{ARTICLE}<div id=comments><h2>Public comments</h2><p>Hearing on {{}}</div>",
    f"{ARTICLE}<section id=comments><h2>Comments</h2><p>Use {{}}</section><h2>Strings</h2>",
    f"{ARTICLE}<div class=related>{links('One', '{}.pdf')}</div>",
    f"{ARTICLE}<div class='plan popular'><p>{{}} $10<p><a href=/buy>Buy this plan</a></div>",
    f"{ARTICLE}<div class=tags>{LINK}</div>",
    f"<div class=weather>Storm warning: {{}}</div>{ARTICLE}",
    f"{ARTICLE}<div class=newsletter><p>This month: {{}}</div>",
    f"{ARTICLE}<div class=accordion><div hidden>Room-4-{{}}</div></div>",
    f"{ARTICLE}<div style='display:none'>Taught by {{}}</div>",
    f"{ARTICLE}<details><summary>More</summary>{{}}</details>",
]


@pytest.mark.parametrize(("rule", "template"), CHROME)
def test_chrome_is_held_back_by_name(rule, template):
    assert held_by(vary(template, "Art", "Law")) == {rule}
    assert vary(template, "Art", "Law", noise=False).changed


@pytest.mark.parametrize("template", CONTENT)
def test_what_resembles_chrome_is_content(template):
    assert vary(template, "Art", "Law").changed


def test_the_date_above_the_menu_is_chrome_but_one_above_the_title_is_not():
    days = ("Monday, 3 May 2027", "Tuesday, 4 May 2027")
    assert held_by(vary(f"<p>{{}}</p><nav>{links('Home')}</nav>{ARTICLE}", *days)) == {"header"}
    assert vary(f"<nav>{links('Home')}</nav><p>{{}}</p>{ARTICLE}", *days).changed


def test_a_token_on_links_to_many_pages_is_a_visitors_id_whatever_it_is_called():
    link = "<p>Read about <a href='/{0}?who={{}}'>{0}</a> before you apply.</p>"
    tokens = "a81Kq0zPa81Kq0zP7", "Zt5m11xQZt5m11xQ3"
    page = ARTICLE + "".join(map(link.format, ("art", "law", "music")))
    assert held_by(vary(page, *tokens)) == {"session-id"}
    assert vary(ARTICLE + link.format("art"), *tokens).changed


def test_a_frame_that_is_hidden_from_readers_is_no_content():
    assert not vary(ARTICLE + '<iframe aria-hidden="true" src="/{}"></iframe>', "a", "b").changed


def test_a_block_that_is_only_labelled_differently_is_no_change():
    assert not vary(f"{ARTICLE}<div class={{}}><p>Made here</p></div>", "footer", "end").changed


def test_a_run_of_short_internal_links_is_left_for_the_site_to_judge():
    page = read(ARTICLE + links("Art", "Law", "Music", "Maths", "Exams on 3 May"))
    assert [block.menu_like for block in page.blocks[2:]] == [True, True, True, True, False]
    assert not any(block.chrome for block in page.blocks)


@pytest.mark.parametrize("length", [1, 3, 6])
@pytest.mark.parametrize(
    "item", ["Circular {}", "Ref 2{}/2027", "v1.{}", "Hall {}x booking rules changed", "第{}回入試"]
)
@pytest.mark.parametrize(
    "template",
    [
        ARTICLE + "<aside><h3>Exams</h3>{}</aside>",
        ARTICLE + "<div class=sidebar>{}</div>",
        ARTICLE + "<div id=notice-menu>{}</div>",
        ARTICLE + "<div id=left-menu>{}</div>",
        "<header>{}</header>" + ARTICLE,
        "{}" + ARTICLE,
    ],
)
def test_a_list_of_notices_is_content_wherever_it_sits(template, item, length):
    items = [item.format(number) for number in range(length + 1)]
    [(before, after)] = told(vary(template, links(*items[:-1]), links(*items)))
    assert not before and items[-1] in after


def test_a_plain_label_that_joins_notices_is_one():
    notices = links("{}", "Circular 2", "Circular 1")
    assert vary(f"<header>{notices}</header>{ARTICLE}", "Holiday", "Sports").changed


def test_an_edit_that_flips_a_label_is_told_as_that_edit():
    row = f"<div><a href=/a>Art</a> <a href=/b>Law</a> <a href=/c>Map</a> {{}}</div>{ARTICLE}"
    longer = "<a href=/d>Jobs</a>"
    for sides in (("", longer), (longer, "")):
        [(before, after)] = told(vary(row, *sides))
        assert "Art" in before and "Art" in after
