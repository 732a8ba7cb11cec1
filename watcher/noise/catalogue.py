"""Every rule that can hold a difference back, by name."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

from watcher import urls
from watcher.content.html.layout import IGNORE_SELECTOR


class RuleKind(StrEnum):
    CHROME = "chrome"
    MASK = "mask"
    ADDRESS = "address"
    ARRANGEMENT = "arrangement"
    SITE = "site"
    USER = "user"


@dataclass(frozen=True)
class Rule:
    name: str
    kind: RuleKind
    description: str
    default: bool = True


NOISE_PATTERN = "noise-pattern"

_DESCRIPTIONS = {
    RuleKind.CHROME: {
        "navigation": "Menus, tables of contents, pagers and skip links.",
        "breadcrumb": "The trail of links to the page.",
        "header": "Logos, buttons, short links, the date and the temperature in the site's header.",
        "footer": "The site's footer.",
        "sidebar": "Lists of short links in a sidebar.",
        "cookie-banner": "A box that asks for consent to cookies.",
        "share-bar": "Buttons to share or follow.",
        "advert": "Advertisements and promotions.",
        "comments": "Readers' comments, and the form for adding one.",
        "related": "Boxes of related or popular posts and products, and the quote of the day.",
        "tag-cloud": "Clouds of tags.",
        "weather": "A small weather widget.",
        "timer": "The hours, minutes and seconds of a countdown widget.",
        "form-furniture": "Search, sign-up and newsletter boxes, captchas and spam traps.",
        "hidden": "A hidden identifier, and which tab, slide or accordion panel is open.",
    },
    RuleKind.MASK: {
        "unicode-variant": "Other spellings of the same characters, quotes, dashes and spaces.",
        "update-stamp": "A date or time labelled as when the page was updated.",
        "build-stamp": "The site's own build number, server name or rendering time.",
        "clock": "The current date or time.",
        "relative-time": "How long ago something happened.",
        "copyright-year": "The years in a copyright notice.",
        "counter": "Counts of views, visitors, likes, comments, downloads and posts in a category.",
        "live-audience": "How many people are looking at the page, or have just bought from it.",
        "token": "A labelled session id, CSRF token, nonce or request id, or your own IP address.",
        "jwt": "A JSON Web Token.",
        "uuid": "A UUID in the text.",
        "hex-blob": "A long hexadecimal string that is not a published checksum.",
        "base64-blob": "A long base64 string that is not a published key.",
        "epoch": "A number that could be a Unix time.",
        "own-date": "A date that is the day of the capture, both times.",
        "countdown": "A time that is left, as it runs down.",
        "stamp-date": "A date that goes from and to the same days as the page's update stamp.",
    },
    RuleKind.ADDRESS: {
        urls.TRACKING: "Campaign and click parameters in a link.",
        urls.SESSION: "A session id or a one-time token in a link.",
        urls.CACHE_BUSTER: "A parameter that only defeats caches.",
        urls.SIGNED: "The signature and expiry of a link.",
        "link-spelling": "Another spelling of the same address.",
        "image-address": "The host, size, format and build hash in a picture's address.",
    },
    RuleKind.ARRANGEMENT: {
        "moved": "Blocks that only changed places.",
        "rewrapped": "The same words, cut into blocks differently.",
    },
    RuleKind.SITE: {
        "template-menu": "A run of short links that is repeated across the site.",
        "volatile": "A block that differs between two fetches in one run.",
        "pushed-to-next-page": "Items that went from one page of a listing to another.",
        "already-told": "A site-wide edit that an earlier run reported.",
    },
    RuleKind.USER: {
        IGNORE_SELECTOR: "Whatever `ignore_selectors` matches.",
        NOISE_PATTERN: "Whatever `noise_patterns` matches.",
    },
}
_OFF_BY_DEFAULT = frozenset(("epoch",))

CATALOGUE: dict[str, Rule] = {
    name: Rule(name, kind, description, name not in _OFF_BY_DEFAULT)
    for kind, descriptions in _DESCRIPTIONS.items()
    for name, description in descriptions.items()
}
