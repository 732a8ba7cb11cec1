"""Finds walls: robot checks, login and maintenance pages that answer 200 instead of the page."""

import re
from collections.abc import Callable
from functools import partial

from watcher.content.patterns import deferred
from watcher.records import BlockKind, Cause, Document, Failure, Format
from watcher.urls import host_of, page_key

MAX_WALL_CHARACTERS = 1200
BARE_CHARACTERS = 300
MAX_WALL_LINKS = 4
QUOTED_CHARACTERS = 100
BLANK = Failure(Cause.EMPTY_PAGE, "the page is blank")
SHELL = Failure(Cause.EMPTY_PAGE, "the page is empty until its scripts run, and render is never")
_ROBOT = Failure(Cause.ROBOT_CHECK, "a robot check was served instead of the page")
_DOWN = Failure(Cause.ERROR_PAGE, "a maintenance or error page was served instead of the page")
_SIGN_IN = Failure(Cause.LOGIN_PAGE, "a login page was served instead of the page")

_in_lines = partial(deferred, flags=re.I | re.M)
_ROBOT_CHECK = _in_lines(
    r"checking (your browser|if the site connection is secure)|^just a moment\W*$"
    r"|(verify|verifying|confirm|prove|make sure)( that)? you(.re| are) "
    r"(an? )?(human|not a (ro)?bot)"
    r"|are you an? (ro)?bot|are you( a)? human|^(robot|bot|security|browser) check\W*$"
    r"|^human verification|^attention required|^access denied\W*$|you have been blocked"
    r"|complete the (security check|captcha)|solve the captcha|^captcha\W*$|press (&|and) hold"
    r"|enable (javascript|js) and (cookies|disable any ad ?blocker)|unusual traffic from your"
    r"|pardon our interruption|request unsuccessful\. incapsula|the requested url was rejected"
    r"|ddos protection by|^too many requests\W*$|^(403 )?forbidden\W*$"
    r"|dass sie (ein mensch|kein roboter) sind"
    r"|(que vous|si vous) (êtes (un )?humain|n.êtes pas un robot)"
    r"|que (eres|es) (un ser |un )?humano|que no eres un robot|(sei|essere) (un essere )?umano"
    r"|(você|que) não é um robô|dat (u|je) (een mens|geen robot) bent|nie jesteś robotem"
    r"|вы не робот|ロボットではない|人机验证"
)
_MAINTENANCE = _in_lines(
    r"\b(site|website|server|we are|we.re)\b[^.!]{0,50}\b(down for|under(going)?|offline for"
    r"|performing|unavailable due to|closed for)\b[^.!]{0,25}\bmaintenance"
    r"|^(down for|under|scheduled|site) maintenance\W*$|maintenance mode"
    r"|briefly unavailable for scheduled|we(.ll| will) be (right )?back( soon| shortly|\W*$)"
    r"|^(50[0-4] ?\W? ?)?(service (temporarily )?unavailable|bad gateway|internal server error)\W*$"
    r"|(site|website) is (temporarily|currently) (unavailable|offline)"
    r"|error establishing a database connection"
    r"|wartungsmodus|(seite|website)[^.!]{0,50}(gewartet|wartungsarbeiten)"
    r"|site[^.!]{0,30}en maintenance|(sitio|web)[^.!]{0,30}en mantenimiento"
    r"|sito[^.!]{0,30}in manutenzione|site[^.!]{0,30}em manutenção"
    r"|(site|website)[^.!]{0,30}in onderhoud|przerwa techniczna"
    r"|сайт[^.!]{0,40}(обслуживании|технические работы)"
    r"|(サイト|ただいま).{0,12}メンテナンス中|网站维护中"
)
_LATER = _in_lines(r"\b(will|tomorrow|tonight|on \w+day|on (the )?\d)")
_NOW = _in_lines(
    r"\b(currently|temporarily|briefly|now|back|again|until|mode|in progress|underway)\b"
    r"|\b(is|are|we.re) (down|under|offline|performing|closed|unavailable)"
)
_LOGIN = _in_lines(
    r"(log|sign) ?in (is required|required|to (continue|view|access|see))"
    r"|must (be (logged|signed) in|(log|sign) ?in)|(your )?session has (expired|timed out)"
)
_LOGIN_HEADLINE = _in_lines(r"\b(log|sign)[ -]?(in|on)\b")
_WALL_ADDRESS = _in_lines(
    r"//(login|sso|auth|idp|signin|accounts)\.|/(log-?in|sign-?in|sso|saml2?|oauth2?|captcha"
    r"|challenge|robot-?check|cdn-cgi)(\W|$)"
)


def is_wall_address(url: str) -> bool:
    """For a redirect to another site, which is not fetched."""
    return _WALL_ADDRESS.search(url.partition("?")[0]) is not None


def wall(
    document: Document,
    earlier: Callable[[], Document] | None,
    url: str = "",
    *,
    redirected: bool = False,
) -> Failure | None:
    """Why the document is not the page, or None.

    A wall is short and replaces the page: a notice that joins the page's own words is news. Its
    words or its structure show what it is. `earlier` gives the page as it was last accepted.
    """
    is_never_a_wall = document.has_entries or document.format in (
        Format.PDF,
        Format.OFFICE,
        Format.BINARY,
    )
    texts = None if is_never_a_wall else _short_content(document)
    if texts is None:
        return None
    before = earlier() if earlier else None
    if not texts:
        return BLANK if _is_blank(document, before) else None
    if document.format is not Format.HTML and len("".join(texts)) > BARE_CHARACTERS:
        return None
    kind = (
        _wall_on_first_fetch(document, texts, redirected)
        if before is None
        else _kind(document, texts)
    )
    if kind is None:
        return _wall_by_structure(document, before, url) if before else None
    if redirected:
        return kind
    if kind == _DOWN and _is_planned(texts):
        return None
    return None if before is not None and _is_same_page(document, before, kind) else kind


def suspected_wall(document: Document, url: str) -> Failure | None:
    """What the page looks like by itself. Someone may really mean to watch such a page."""
    texts = _short_content(document) if document.format is Format.HTML else None
    if not texts:
        return None
    headings = [b.text for b in document.blocks if b.kind is BlockKind.HEADING and not b.chrome]
    is_short = len("".join(texts)) <= BARE_CHARACTERS
    said = texts if is_short else headings[:1]
    kind = _kind(document, said)
    if kind == _SIGN_IN:
        # A short page may also have a login box beside its own words.
        headline = "\n".join([document.title, *said])
        is_bare = is_short and len(document.links) <= MAX_WALL_LINKS
        says_so = _LOGIN_HEADLINE.search("\n".join([document.title, *headings[:1]]))
        is_login = is_bare or says_so or _LOGIN.search(headline) or is_wall_address(url)
        return kind if is_login else None
    return None if kind == _DOWN and _is_planned(texts) else kind


def _wall_by_structure(document: Document, before: Document, url: str) -> Failure | None:
    """A notice is meant to be read. A wall gives the browser work, or is not the type asked for."""
    if not is_unrelated(document, before, url):
        return None
    formats = {before.format, document.format}
    if before.format is Format.HTML is document.format:
        was_alike = before.needs_browser and _is_bare(before, url)
        is_wall = document.needs_browser and not (
            was_alike or _shares_a_subject(document, before, url)
        )
    else:
        # Plain text and data are told apart by a guess, and unread bytes may have been either.
        is_sure = formats.isdisjoint((Format.TEXT, Format.BINARY))
        swaps_data = before.is_data != document.is_data and is_sure
        is_wall = document.needs_browser or swaps_data
    cause = Cause.ROBOT_CHECK if document.needs_browser else Cause.ERROR_PAGE
    reason = f"{quoted(document)} was served instead of the page"
    return Failure(cause, reason) if is_wall else None


def is_unrelated(document: Document, before: Document, url: str) -> bool:
    """Whether a few lines have replaced all of the page, and do not link to its site."""
    if not before.blocks or not _is_bare(document, url):
        return False
    # A page that was one short line has no content to lose.
    if document.format is before.format and len(before.blocks) == 1 and _is_bare(before, url):
        return _size(before) > BARE_CHARACTERS and _size(before) > 2 * _size(document)
    return not {b.text for b in before.blocks} & {b.text for b in document.blocks if b.text}


def _is_bare(document: Document, url: str) -> bool:
    """A wall may link to its maker, or to the address that was asked for."""
    if len(document.links) > MAX_WALL_LINKS or _size(document) > MAX_WALL_CHARACTERS:
        return False
    own = (link for link in document.links if host_of(link) == host_of(url))
    return all(page_key(link).partition("?")[0] == page_key(url).partition("?")[0] for link in own)


def _size(document: Document) -> int:
    return sum(len(block.text) for block in document.blocks)


def _shares_a_subject(document: Document, before: Document, url: str) -> bool:
    """Whether it has a word of the page's title or H1. Any server knows the host's name."""
    said = " ".join([document.title, *(block.text for block in document.blocks)]).casefold()
    said = said.replace(host_of(url).removeprefix("www."), "")
    words = re.findall(r"[^\W\d]+", f"{before.title} {before.h1}".casefold())
    is_same_title = before.title == document.title
    return is_same_title or any(word in said for word in words if len(word.encode()) > 3)


def quoted(document: Document) -> str:
    """The opening words, so that a notice which is taken for a wall still reaches its reader."""
    text = " ".join(" ".join(b.text for b in document.blocks if not b.chrome).split())
    return f'"{text[:QUOTED_CHARACTERS]}{"…" * (len(text) > QUOTED_CHARACTERS)}"'


def _is_planned(texts: list[str]) -> bool:
    """Maintenance that is yet to come is news."""
    said = "\n".join(texts)
    return bool(_LATER.search(said)) and not _NOW.search(said)


def _short_content(document: Document) -> list[str] | None:
    texts: list[str] = []
    length = 0
    for block in document.blocks:
        if not block.chrome:
            texts.append(block.text)
            length += len(block.text)
            if length > MAX_WALL_CHARACTERS:
                return None
    return texts


def _is_blank(document: Document, before: Document | None) -> bool:
    if before is None:
        return not document.blocks and not document.links
    return _short_content(before) != [] or (bool(before.blocks) and not document.blocks)


def _kind(document: Document, texts: list[str]) -> Failure | None:
    said = "\n".join([document.title, *texts])
    if _ROBOT_CHECK.search(said):
        return _ROBOT
    if _MAINTENANCE.search(said):
        return _DOWN
    if document.has_password_field or _LOGIN.search(said):
        return _SIGN_IN
    return None


def _wall_on_first_fetch(document: Document, texts: list[str], redirected: bool) -> Failure | None:
    """With no earlier version to compare, only the headline or a nearly empty page counts."""
    if len(document.links) > MAX_WALL_LINKS and not redirected:
        return None
    bare = len("".join(texts)) <= BARE_CHARACTERS and not document.links
    headings = [block.text for block in document.blocks if block.kind is BlockKind.HEADING]
    kind = _kind(document, texts if bare and len(texts) <= 2 else headings[:1])
    # A site's own login page is a page like any other.
    return None if kind == _SIGN_IN and not redirected else kind


def _is_same_page(document: Document, before: Document, kind: Failure) -> bool:
    old = [block.text for block in before.blocks if not block.chrome]
    new = {block.text for block in document.blocks}
    if len("".join(old)) <= MAX_WALL_CHARACTERS and _kind(before, old) == kind:
        return True
    kept = sum(len(text) for text in old if text in new)
    if 2 * kept >= len("".join(old)):
        return True
    # A status page may say that something is down; it does not ask for proof of being human.
    return kind == _DOWN and (document.title, document.h1) == (before.title, before.h1)
