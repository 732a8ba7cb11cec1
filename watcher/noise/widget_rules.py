"""The chrome rules for the boxes that sites add to a page: banners, adverts, comments and more."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from watcher.content.html.layout import Region
from watcher.noise import phrases
from watcher.noise.ages import find_durations
from watcher.noise.cldr import DAY
from watcher.noise.entries import ChromeRule, chrome_rule
from watcher.noise.phrases import (
    PRICE,
    links_a_document,
    looks_like_notice,
    names_an_official_document,
    word_count,
)
from watcher.noise.structure import FOLDED, NOTICE, Hints, Markup, PageStructure, ancestors
from watcher.noise.time_rules import COUNTDOWN_DAYS

WIDGET_RULES: list[ChromeRule] = []

_IDENTIFIER = re.compile(r"(?=.*[a-zA-Z])(?=.*[\d_])[\w.:+/=-]{5,}")


@chrome_rule(
    WIDGET_RULES,
    name="cookie-banner",
    description="A box that asks for consent to cookies.",
    example='<div class="cookie-bar">We use {some → a few} cookies</div>',
    markup=Markup(
        r"cookie|\b(?:consent|gdpr|onetrust|didomi|cmplz|cky|tarteaucitron\w*|cc "
        r"(?:window|banner)|privacy (?:banner|bar|popup|modal|dialog))\b",
        roles=("dialog", "alertdialog"),
    ),
    edits_are_versioned=True,
)
def cookie_banner(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """A banner asks for consent. A cookie policy, or a recipe, does not."""
    if page.is_the_page(region) or region.tag in ("table", "tr", "tbody"):
        return ()
    text = page.text(region)
    if not phrases.COOKIES.search(f"{text} {region.attributes}"):
        return ()
    is_named_a_box = phrases.BANNER_NAME.search(region.attributes) is not None
    asks = any(
        page.is_link[index] and phrases.CONSENT.search(page.blocks[index].text)
        for index in region.indices
    )
    if page.in_main(region) or phrases.COOKIES.search(page.title_text()):
        return region.indices if is_named_a_box and asks else ()
    is_banner = is_named_a_box or asks or page.outside_main(region) or _is_cookie_note(page, region)
    return region.indices if is_banner else ()


def _is_cookie_note(page: PageStructure, region: Region) -> bool:
    """A line on the site's use of cookies, at the edge of a page that is about something else."""
    blocks = page.blocks
    if page.length(region) > 400 or phrases.POLICY.search(page.title_text()):
        return False
    if any(block.level for block in blocks[max(region.start - 1, 0) : region.end]):
        return False
    is_at_edge = min(page.prose(0, region.start), page.prose(region.end, len(blocks))) < 100
    return is_at_edge and phrases.USES_COOKIES.search(page.text(region)) is not None


@chrome_rule(
    WIDGET_RULES,
    name="breadcrumb",
    description="The trail of links to the page.",
    example='<div class="breadcrumb">Home › {Fees → Costs}</div>',
    markup=Markup(r"bread ?crumb|\b(?:crumbs?|ariane|brotkr\w+|topic ?path)\b"),
    edits_are_versioned=True,
)
def breadcrumb(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    if page.length(region) > 400 or page.holds_main(region):
        return ()
    return [index for index in region.indices if not page.blocks[index].level]


@chrome_rule(
    WIDGET_RULES,
    name="share-bar",
    description="Buttons to share or follow.",
    example='<div class="share">Share on {Twitter → Mastodon}</div>',
    markup=Markup(r"\b(?:share|sharing|sharedaddy|sharethis|addthis|addtoany|social|follow us)\b"),
    edits_are_versioned=True,
)
def share_bar(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """Share prices and social care are content; a share bar names or links to a network."""
    if page.length(region) > 400 or page.is_the_page(region):
        return ()
    blocks = page.blocks_in(region)
    if not any(phrases.SHARING.search(" ".join((b.text, *b.links))) for b in blocks):
        return _plain_labels(page, region) if phrases.SHARE_NAME.search(region.attributes) else ()
    return [i for i in region.indices if page.is_link[i] or word_count(page.blocks[i].text) <= 3]


@chrome_rule(
    WIDGET_RULES,
    name="tag-cloud",
    description="Clouds of tags.",
    example='<div class="tagcloud"><a href="/t">{exams → sport}</a></div>',
    markup=Markup(r"\btags? ?cloud|\b(?:card|widget) tags\b|^(?:(?:post|entry) )?tags(?: links)?$"),
)
def tag_cloud(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    if page.link_density(region) <= 0.5 or not page.prose_outside(region):
        return ()
    is_a_cloud = re.search("cloud|card|widget", region.tag + region.attributes, re.I)
    return region.indices if is_a_cloud else _plain_labels(page, region)


def _plain_labels(page: PageStructure, region: Region) -> Iterable[int]:
    """Several short links. A release's tags have figures, and a product's may say "sold out"."""
    items = page.menu_items(region)
    if sum(len(page.blocks[index].links) for index in items) < 2 or page.has_many_like(region):
        return ()
    return [i for i in items if not re.search(r"\d|sold out|stock", page.blocks[i].text, re.I)]


@chrome_rule(
    WIDGET_RULES,
    name="weather",
    description="A small weather widget.",
    example='<div class="weather">{18 → 21}°C</div>',
    markup=Markup(r"weather|\b(?:wetter|meteo|clima)\b"),
    spares_notices=True,
)
def weather(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """Not a weather warning, nor the forecast on a page about the weather."""
    text = page.text(region)
    if len(text) > 200 or NOTICE in hints or page.is_the_page(region):
        return ()
    if _has_status_words(text) or phrases.WEATHER.search(page.title_text()):
        return ()
    return region.indices if word_count(text) <= 4 or re.search(r"\d\s?[°º℃℉]", text) else ()


@chrome_rule(
    WIDGET_RULES,
    name="timer",
    description="The hours, minutes and seconds of a countdown widget.",
    example='<div class="countdown"><p>{12 → 40}</p><p>minutes</p></div>',
    markup=Markup(r"\b(?:count ?down|flip ?clock)"),
)
def timer(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """The days are left to the rule `countdown`, because a deadline may be moved."""
    for index in region.indices if page.length(region) <= 200 else ():
        block = page.blocks[index]
        dial = block.text
        if dial.isdigit() and index + 1 < region.end:
            dial += page.blocks[index + 1].text
        dial = re.sub(r" ?: ?", ":", dial)
        found = find_durations(dial)
        if not found or found[0].start or re.search(r"\w", dial[found[0].end :]):
            continue
        if found[0].largest >= DAY:
            page.blocks[index] = replace(block, slot=COUNTDOWN_DAYS)
        else:
            yield index


@chrome_rule(
    WIDGET_RULES,
    name="comments",
    description="Readers' comments, and the form for adding one.",
    example='<div class="comments">{Nice → Great} post</div>',
    markup=Markup(
        r"^(?:(?:post|article|blog|user|reader|wp block|fb) )?(?:comments?|kommentare?"
        r"|commentaires?|comentarios?)(?: ?(?:list|area|section|thread|wrap|wrapper|container"
        r"|respond|form|body|block|template))?$|^disqus|^respond$|\brecent ?comments\b"
    ),
    edits_are_versioned=True,
)
def comments(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    if page.is_the_subject(region) or region.tag in ("p", "td", "tr", "dd", "pre"):
        return ()
    ends = page.blocks[region.start : region.start + 1] + page.blocks[region.end : region.end + 1]
    is_a_chapter = len(ends) == 2 and ends[0].level >= ends[1].level > 0
    if is_a_chapter and "class=" not in region.attributes and not page.has_form(region):
        return ()  # of a manual, with its heading for an id
    opening = " ".join(b.text for b in page.blocks_in(region)[:2])
    return () if phrases.CONSULTATION.search(opening) else region.indices


@chrome_rule(
    WIDGET_RULES,
    name="related",
    description="Boxes of related or popular posts and products, and the quote of the day.",
    example='<h2>Most read</h2><a href="/a">{Parking → Housing}</a>',
    markup=Markup(
        r"\b(?:related|popular|trending|recommended|recommendations|most (?:read|viewed)"
        r"|read (?:next|also)|recent (?:posts?|entries)|yarpp|relatedposts"
        r"|similar (?:posts|articles|products)|also like|upsells?|cross sells?)\b"
    ),
    spares_notices=True,
    has_notice_lists=True,
)
def related(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """Related documents are news, and so is the plan marked "popular"."""
    if page.is_the_subject(region) or page.follows_title(region):
        return ()
    blocks = page.blocks_in(region)
    links = sum(bool(block.links) for block in blocks)
    is_a_plan = links < 2 and PRICE.search(page.text(region))
    least_density = 0.3 if links < 2 else 0.15
    if not links or is_a_plan or page.link_density(region) < least_density:
        return ()
    return [
        index
        for index, block in enumerate(blocks, region.start)
        if not links_a_document(block) and not names_an_official_document(block.text)
    ]


@chrome_rule(
    WIDGET_RULES,
    name="advert",
    description="Advertisements and promotions.",
    example='<div class="ad">Buy {shoes → hats}</div>',
    markup=Markup(
        r"\b(?:ads?|advert|adverts|advertis\w+|adsbygoogle|adslot|dfp|sponsored|promo"
        r"|promotion|promo ?bar|werbung|publicidad|publicite|taboola|outbrain)\b"
    ),
    spares_notices=True,
)
def advert(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    if page.length(region) > 400 or page.is_the_subject(region):
        return ()
    text = page.text(region)
    if _has_status_words(text) or phrases.JOB.search(f"{text} {region.attributes}"):
        return ()
    is_own_offer = not phrases.ADVERT_NAME.search(region.attributes)
    is_above_content = page.precedes_title(region.indices) and not page.in_main(region)
    if is_own_offer and not (page.outside_main(region) or is_above_content):
        return ()
    # On a page of classified ads, the ads are the content.
    return () if page.has_many_like(region) else region.indices


def _has_status_words(text: str) -> bool:
    return bool(phrases.NOTICE_WORDS.search(text) or phrases.OPENING.search(text))


@chrome_rule(
    WIDGET_RULES,
    name="form-furniture",
    description="Search, sign-up and newsletter boxes, captchas and spam traps.",
    example='<div class="captcha">What is {2 → 5} plus 3?</div>',
    markup=Markup(
        r"captcha|honey ?pot|\b(?:turnstile|validation container|search ?(?:form|box)"
        r"|newsletter|mailchimp|mc embed|(?:sign ?up|subscribe|login) ?(?:form|box))\b"
        r"|^(?:sign ?up|subscribe)$",
        tags=("search",),
        roles=("search",),
    ),
)
def form_furniture(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    if page.length(region) > 500 or page.is_the_subject(region):
        return ()
    is_a_trap = phrases.TRAP_NAME.search(region.attributes) is not None
    if not page.has_form(region) and not is_a_trap:
        return ()
    allows_digits = is_a_trap or page.outside_main(region)
    return [
        index
        for index, block in enumerate(page.blocks_in(region), region.start)
        if not (looks_like_notice(block) or _has_status_words(block.text))
        and not PRICE.search(block.text)
        and (allows_digits or not re.search(r"\d", block.text))
    ]


@chrome_rule(
    WIDGET_RULES,
    name="hidden",
    description="A hidden identifier, and which tab, slide or accordion panel is open.",
    example="<div hidden>{web-03 → web-07}</div>",
    markup=Markup(),  # The hint HIDDEN has this rule's name.
    spares_notices=True,
)
def hidden(page: PageStructure, region: Region, hints: Hints) -> Iterable[int]:
    """What a tab or an accordion hides is content, so this takes only a lone identifier."""
    if region.end - region.start > 1 or FOLDED in hints:
        return ()
    if any(FOLDED in page.hints_of(a) for a in ancestors(region, 2)):
        return ()
    text = page.blocks[region.start].text
    return region.indices if _IDENTIFIER.fullmatch(text) else ()
