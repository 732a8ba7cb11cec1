import pytest

from watcher import compare

SENTENCE = "The college keeps a record of each student's marks, and shows it to nobody else. "
TEXT = "<h1>Privacy</h1>" + f"<p>{SENTENCE * 2}</p>" * 6
LONG_TEXT = TEXT + f"<p>{SENTENCE * 2}</p>" * 14
STORIES = ("A day in the print room", "The choir is home again", "{} with our oldest student")
PAGE, HOME = "https://hill.example/privacy", "https://hill.example/"

CARD = '<div><a href="{to}"><img src="{to}.jpg">{words}</a> <span>{more}</span></div>'
SHAPES = [
    CARD,
    '<article><img src="{to}.jpg"><h3><a href="{to}">{words}</a></h3><p>{more}</p></article>',
    '<a href="{to}"><div><img src="{to}.jpg"></div><p>{words}</p></a>',
    '<li><img src="{to}.jpg"><p>{words}</p><p><a href="{to}">More</a></p></li>',
]


def cards(shape=CARD, to="/stories/{}", more="By Ann Lee", stories=STORIES):
    return "".join(
        shape.format(to=to.format(words.replace(" ", "-")), words=words, more=more)
        for words in stories
    )


def vary(template, url=PAGE):
    return compare(*(template.replace("{}", word) for word in ("Tea", "Lunch")), url)


def held_by(comparison):
    assert not comparison.changed, comparison.sections
    return {held.rule for held in comparison.suppressed}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "layout", ["<div>TEXT</div><div>BOX</div>", "<div>BOX</div><div>TEXT</div>"]
)
def test_cards_beside_a_text_are_teasers(shape, layout):
    page = layout.replace("TEXT", TEXT).replace("BOX", cards(shape))
    assert held_by(vary(page)) <= {"teaser", "navigation"}


def test_a_box_may_come_with_its_heading():
    page, box = f"<div>{TEXT}</div>", f"<div><h2>From the hill</h2>{cards()}</div>"
    assert held_by(compare(page, page + box, PAGE)) == {"teaser"}


def test_an_edit_to_the_text_is_told_without_the_teasers():
    found = vary(f"<div>{TEXT}<p>Ask us at {{}}.</p></div><div>{cards()}</div>")
    assert [section["after"] for section in found.sections] == ["Ask us at Lunch."]


MAY_BE_THE_SUBJECT = [
    f"<div><h2>Notices</h2>{cards()}</div>",
    f"<div>{cards(more='3 May 2027')}</div>",
]


@pytest.mark.parametrize("box", MAY_BE_THE_SUBJECT)
def test_notices_are_teasers_only_beside_a_long_text_on_an_inner_page(box):
    assert vary(f"<div>{TEXT}</div>{box}").changed
    assert vary(f"<div>{LONG_TEXT}</div>{box}", HOME).changed
    assert held_by(vary(f"<div>{LONG_TEXT}</div>{box}")) == {"teaser"}


@pytest.mark.parametrize(
    "page",
    [
        f"<h1>Stories</h1><p>{SENTENCE}</p><div>{cards()}</div>",
        f"<h1>Shop</h1><div>{cards()}</div><div>{LONG_TEXT.replace('h1', 'h2')}</div>",
        f"<h1>Courses</h1><div>{TEXT.replace('h1', 'h2')}</div><div>{cards()}</div>",
        f"<div>{LONG_TEXT}<div>{cards()}</div></div>",
        f"<div>{TEXT}</div><div>{cards(stories=STORIES * 20)}</div>",
        f"<div>{LONG_TEXT}</div><div>{cards(more='£12')}</div>",
        f"<div>{LONG_TEXT}</div><div>{cards(stories=('Welder', 'Driver', '{} cook'))}</div>",
        f"<div>{LONG_TEXT}</div><div>{cards(to='/privacy/{}')}</div>",
        f"<div>{LONG_TEXT}</div><div>{cards(to='/{}.pdf')}</div>",
        f"<div>{LONG_TEXT}</div><div>{cards(stories=(*STORIES[:2], '{} hall is closed'))}</div>",
        f"<div>{LONG_TEXT}</div><div>{cards('<p><a href={to}>{words}</a></p>')}</div>",
        f"<div>{LONG_TEXT}</div><ul>{cards('<li><a href={to}>{words}</a><img src=/new.png>')}</ul>",
        f"<div>{cards(stories=STORIES[2:])}</div><div>{LONG_TEXT}</div>",
    ],
)
def test_cards_that_may_be_news_are_told(page):
    assert vary(page).changed


def test_cards_above_the_home_pages_title_are_told():
    assert vary(f"<div>{cards()}</div><div>{TEXT}</div>", HOME).changed


def test_a_lone_card_after_the_footer_is_a_teaser_except_on_the_home_page():
    page = f"<div>{TEXT}</div><footer>© Hill College</footer>{cards(stories=STORIES[2:])}"
    assert held_by(vary(page)) == {"teaser"}
    assert vary(page, HOME).changed
