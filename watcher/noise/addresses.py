"""Masks the parts of links and picture addresses that do not say where they lead."""

import re
from functools import lru_cache
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from watcher import urls
from watcher.content.patterns import deferred
from watcher.noise.entries import Rule, RuleKind

ADDRESS_RULES = (
    Rule(
        name=urls.TRACKING,
        kind=RuleKind.ADDRESS,
        description="Campaign and click parameters in a link.",
        example='<a href="/apply?utm_source={x → y}">Apply</a>',
    ),
    Rule(
        name=urls.SESSION,
        kind=RuleKind.ADDRESS,
        description="A session id or a one-time token in a link.",
        example='<a href="/apply;jsessionid={A1 → B2}">Apply</a>',
    ),
    Rule(
        name=urls.CACHE_BUSTER,
        kind=RuleKind.ADDRESS,
        description="A parameter that only defeats caches.",
        example='<a href="/fees.pdf?v={7 → 8}">Fees</a>',
    ),
    Rule(
        name=urls.SIGNED,
        kind=RuleKind.ADDRESS,
        description="The signature and expiry of a link.",
        example='<a href="/fees.pdf?Signature={abc → def}">Fees</a>',
    ),
    Rule(
        name="link-spelling",
        kind=RuleKind.ADDRESS,
        description="Another spelling of the same address.",
        example='<a href="{/apply → /apply/index.html}">Apply</a>',
    ),
    Rule(
        name="image-address",
        kind=RuleKind.ADDRESS,
        description="The host, size, format and build hash in a picture's address.",
        example='<img src="/map-{300x200 → 600x400}.png">',
    ),
)

_PARAMETER_RULES = frozenset((urls.TRACKING, urls.SESSION, urls.CACHE_BUSTER, urls.SIGNED))
_OPAQUE = deferred(r"(?=.*\d)(?=.*[a-zA-Z])[\w%.=+\[\]-]{16,}")
_ESCAPED_ADDRESS = deferred(r"(?<==)https?(?::|%3[Aa])[^&]*")
_GENERATED_FRAGMENT = deferred(r"(?:id|index)-?\d+|.*[0-9a-f]{8}.*|(?:xtor|utm_\w+)=.*|\.\w{8,}.*")
_PICTURE_FILE = deferred(r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|bmp)\b", re.I)
_PICTURE_NOISE = deferred(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[-_.~]?(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,}(?![a-z])"
    r"|[-_/]\d{2,4}x\d{0,4}(?![a-z\d])|@\dx|-scaled|/v?\d{10,13}(?=/)|[-_.]1\d{9}(?!\d)"
    r"|(?<=\d)/\d{13,}$|/v?\d+\.\d+\.\d+(?=/)"
    r"|/(?:[a-z]{1,7}[_=][\w.:]+,)+[^/]+(?=/)|/[whq]_\d+(?=/)|/styles/[\w-]+(?=/)"
    r"|[-.](?=[\w]*[A-Z])(?=\w*[a-z])(?=\w*\d)\w{8}(?=\.)|/(?=\w*\d)(?=\w*[A-Z])\w{20,}(?=/)"
)
_PICTURE_OPTION = deferred(r"[whqsv]|width|height|size|quality|fit|format|fm|dpr?|dpl|auto|crop|t")


@lru_cache(maxsize=4096)
def masked_link(link: str, active: frozenset[str]) -> tuple[str, frozenset[str]]:
    """What is compared of a link, and the rules that took something out of it."""
    if link.startswith("mailto:") and "link-spelling" in active:
        return link.partition("?")[
            0
        ], frozenset()  # The rest is a draft, often with the time in it.
    if not link.startswith("http"):
        return link, frozenset()
    link, found = urls.without_noise(link, active & _PARAMETER_RULES)
    used = set(found)
    page, _, fragment = link.partition("#")
    if urls.SIGNED in active and (unsigned := urls.without_forwarding_signature(page)) != page:
        page = unsigned
        used.add(urls.SIGNED)
    # What is noise in a link is noise in a forwarder's destination too.
    for escaped in _ESCAPED_ADDRESS.findall(page):
        destination, found = urls.without_noise(unquote(escaped), active & _PARAMETER_RULES)
        page = page.replace(escaped, quote(destination, safe=""))
        used |= found
    if "link-spelling" in active:
        if _GENERATED_FRAGMENT.fullmatch(fragment) and not fragment.startswith(("/", "!")):
            fragment = ""
        if urls.without_noise(page, _PARAMETER_RULES)[0] == page:  # else a rule is switched off
            page = urls.page_key(page)
    return f"{page}#{fragment}" if fragment else page, frozenset(used)


@lru_cache(maxsize=4096)
def masked_picture(address: str) -> str:
    """What names the picture, whichever copy of it the address leads to.

    >>> masked_picture("https://cdn2.example.net/img/map-300x200.3fa9c1d2.webp?v=7")
    '/img/map'
    """
    parts = urlsplit(urls.without_noise(address, _PARAMETER_RULES)[0])
    path = unquote(parts.path)
    pairs = [] if "captcha" in path.lower() else parse_qsl(parts.query)
    wrapped = next((value for _, value in pairs if _PICTURE_FILE.search(value)), None)
    if wrapped and not _PICTURE_FILE.search(path):
        path = re.sub(r"^(?:https?:)?//[^/]*|\?.*", "", wrapped)
    if _PICTURE_FILE.search(path):
        return _PICTURE_FILE.sub("", _PICTURE_NOISE.sub("", path))
    naming = sorted(
        f"{name}={value}"
        for name, value in pairs
        if not _PICTURE_OPTION.fullmatch(name.lower()) and not _OPAQUE.fullmatch(value)
    )
    return "?".join((_PICTURE_NOISE.sub("", path), *naming))
