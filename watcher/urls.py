"""Addresses: which are the same page, and which parts of one are noise."""

import re
from collections.abc import Container
from functools import lru_cache
from urllib.parse import quote, unquote_plus, unquote_to_bytes, urljoin, urlsplit, urlunsplit

from w3lib.url import parse_qsl_to_bytes, safe_url_string

from watcher.errors import UsageError

MAX_URL_LENGTH = 4000

TRACKING = "tracking-parameter"
SESSION = "session-id"
CACHE_BUSTER = "cache-buster"
SIGNED = "signed-url"

_HOME_PATH = re.compile(
    r"(?:/[a-z]{2}(?:-[a-z]{2})?)?/?(?:(?:index|default|home)(?:\.\w+)?)?", re.I
)
_TRACKING_NAME = re.compile(
    r"(utm|pk|mtm|hsa|matomo|piwik|itm)_\w+|ref|ref_(src|url)?|referr?er|[fgdy]b?clid|[gw]braid"
    r"|gclsrc|gad_\w+|msclkid|ttclid|twclid|igshid|srsltid|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi"
    r"|__hs(tc|sc|fp)|hsctatracking|vero_id|oly_\w+_id|s_cid|icid|wt[._]mc_id|xtor|trk"
)
# As in vacancy.aspx?ref=0123-27: it names the page, and not who sent the visitor.
_REFERENCE = re.compile(r"(?=.*\d{3})(?!.*\d{10})(?:[A-Z\d/._-]|%2[Ff]){3,20}")
_SHOWS_A_RECORD = re.compile(
    r"[^/]/(?:[^/]*[_.-])?(?:job|vacancy|details?|view|show|tender|notice)(?:\.\w+)?/?$", re.I
)
_SESSION_NAME = re.compile(
    r"(j|asp)sessionid\w*|phpsessid|session_?(id|token)|sessid|cfid|cftoken|oscsid|zenid"
)
_ONE_TIME_NAME = re.compile(
    r"sesskey|p_auth|_*(?:wp)?nonce|[\w-]*[cx]srf[\w-]*|_token|authenticity_token|form_key"
)
_ONE_TIME_PATH = re.compile(r"(?<!/)/form_key/\w{16}(?=/|$)")
_SIGNED_NAME = re.compile(r"x-(amz|goog)-[\w-]+|signature|key-pair-id|awsaccesskeyid|hmac")
_BUSTER_NAME = re.compile(r"_|_dc|cache_?bust(er)?|no_?cache|bust")
_STAMP_NAMES = frozenset(
    ("v", "ver", "version", "rev", "t", "ts", "_t", "time", "timestamp", "cb", "rand", "rnd", "r")
)
_EPOCH = re.compile(r"1\d{9}(\d{3})?(\.\d+)?")
_STAMP = re.compile(r"\d{8,}|0\.\d{6,}|(?=.*\d)(?=.*[a-f])[0-9a-f]{6,}")
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])[\w%.=+-]{16,}")
_SID = re.compile(rf"{_TOKEN.pattern}|(?=(?:\d*[a-f]){{2}})(?=(?:[a-f]*\d){{2}})[0-9a-f]{{10,}}")
_LONG_WORD = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}|[a-z\d]{16,}", re.I)
_HEX = re.compile(r"(?=.*\d)(?=.*[a-f])[\da-f-]+", re.I)
# Also as mail filters escape it, and in base64.
_ADDRESS = re.compile(r"https?(://|%3[Aa]|-3A__)|/|www\.\w|\w{0,2}aHR0c[DH]")
_WAY_BACK = re.compile(r"[^=]*(return|back|continue|origin|refer|from|next|_uri)", re.I)
_SIGNATURE = re.compile(r"([^=]*(sig|signature|hash|token|mac)|[hs])=(?![^&]*(\+|%20))", re.I)
_READABLE = re.compile(r"(?:[a-z]+|[A-Z]+|[A-Z][a-z]+|[a-z]*(?:[A-Z][a-z]{2,})+)?\d{0,8}")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")
_ROUTE = re.compile(r"#(?:!/?|/)[^/\s].*")
_STATIC_FILE = re.compile(
    r"\.(pdf|docx?|xlsx?|pptx?|css|js|png|jpe?g|gif|svg|webp|avif|ico)$", re.I
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/;]*|/\([SAF]\(\w{20,}\)\)", re.I)
_INDEX_FILE = re.compile(
    r"/(?:index\.(?:s?html?|php|aspx?|jsp|cfm)|default\.(?:aspx?|html?))$", re.I
)
_DEFAULT_PORTS = {"http": 80, "https": 443}
_HOST = re.compile(r"[\w-]+(\.[\w-]+)*\.?|[0-9a-f:.]*:[0-9a-f:.]*")
# Most addresses are plain: nothing in them needs escaping. Passing those to urljoin and w3lib too
# makes real pages a sixth slower to read.
_SEGMENT = r"[\w~-][\w.~-]*+"
_TAIL = rf"(?:{_SEGMENT}/)*+(?:{_SEGMENT})?"
_QUERY = r"\?[\w.~=&+,:/@%-]++"
_PLAIN_ORIGIN = re.compile(r"https?://[a-z0-9.-]++(?::\d++)?(?=/)", re.A)
_PLAIN_URL = re.compile(rf"({_PLAIN_ORIGIN.pattern})(/{_TAIL})({_QUERY})?", re.A)
_PLAIN_HREF = re.compile(rf"(\.?/|(?:\.\./)++|(?=[\w~-]))({_TAIL}(?:{_QUERY})?)", re.A)
_ALL_NOISE = frozenset((TRACKING, SESSION, CACHE_BUSTER, SIGNED))
_NEEDLESS_TO_FETCH = frozenset((TRACKING, SESSION))


def resolve(base: str, href: str) -> str | None:
    """The absolute http(s) address that `href` leads to, without its fragment, or None.

    >>> resolve("https://example.edu/a/", "b c#top")
    'https://example.edu/a/b%20c'
    """
    href = href.strip().partition("#")[0]
    plain = _PLAIN_URL.fullmatch(href)
    try:
        url = href if plain else _joined(base, href)
    except ValueError:
        return None
    if len(url) <= MAX_URL_LENGTH and (plain := plain or _PLAIN_URL.fullmatch(url)):
        root = _checked(f"{plain[1]}/")
        return root and root[:-1] + url[plain.end(1) :]
    return _checked(url)


def _joined(base: str, href: str) -> str:
    """As `urljoin`, which is slow."""
    if (start := _PLAIN_URL.fullmatch(base)) and (relative := _PLAIN_HREF.fullmatch(href)):
        lead, rest = relative.groups()
        folder = "" if lead == "/" else start[2].rsplit("/", lead.count("..") + 1)[0]
        return f"{start[1]}{folder}/{rest}"
    return urljoin(base, href)


@lru_cache(maxsize=5000)
def _checked(url: str) -> str | None:
    if len(url) > MAX_URL_LENGTH:
        return None
    try:
        parts = urlsplit(safe_url_string(url))
        parts.port  # noqa: B018 - raises when the port is no number
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not _HOST.fullmatch(parts.hostname or ""):
        return None
    return urlunsplit(parts._replace(path=parts.path or "/", fragment=""))


def start_address(typed: str) -> str:
    """What a person typed, as an address. With no scheme it is https, or http for this machine."""
    text = typed.strip()
    if not re.match(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", text, re.I):
        local = re.match(r"(localhost|127(\.\d+){3}|\[::1\])(:|/|$)", text, re.I)
        text = ("http://" if local else "https://") + text.removeprefix("//")
        authority = text.split("/")[2]
        if not local and not re.search(r"\w[.:]\w", authority):
            text = ""
    url = resolve("", text)
    if url is None:
        raise UsageError(f"{typed!r} is not a web address; give one like https://example.edu/.")
    return url


def route_of(typed: str) -> str:
    """The fragment by which a page's script chooses its view, as in `#/fees`, or nothing."""
    route = _ROUTE.fullmatch("#" + typed.strip().partition("#")[2])
    return quote(route[0], safe="#%/?:@!$&'()*+,;=[]", errors="replace") if route else ""


def site_of(url: str) -> str:
    """The host and port, spelt alike for the `www` and http/https twins of a site."""
    plain = _PLAIN_ORIGIN.match(url)
    return _site_of_origin(plain[0] if plain else url)


@lru_cache(maxsize=256)
def _site_of_origin(url: str) -> str:
    parts = urlsplit(url)
    host = (parts.hostname or "").rstrip(".").removeprefix("www.")
    if ":" in host:
        host = f"[{host}]"
    return host if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{host}:{parts.port}"


def is_home_page(url: str) -> bool:
    """Of a site, or of one of its languages."""
    return _HOME_PATH.fullmatch(urlsplit(url).path) is not None


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def origin_of(url: str) -> str:
    if plain := _PLAIN_ORIGIN.match(url):
        return plain[0]
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


@lru_cache(maxsize=5000)
def page_key(url: str) -> str:
    """The identity of the page at a resolved address: every spelling of it gives the same key.

    >>> page_key("http://www.example.edu:80/fees/index.html?b=2&utm_source=x&a=1#top")
    'example.edu/fees?a=1&b=2'
    """
    if (plain := _PLAIN_URL.fullmatch(url)) and not plain[3] and "/form_key/" not in url:
        return _site_of_origin(plain[1]) + (_INDEX_FILE.sub("/", plain[2]).rstrip("/") or "/")
    if "#" in url and (route := route_of(url)):
        view = without_noise(route[1:], _ALL_NOISE)[0].rstrip("/")
        return f"{key_without_route(url)}#{view}"
    # Keys are stored, so w3lib's canonicalize_url cannot spell them: it writes a space in a query
    # as "+", and takes "/a,b" and "/a%2Cb" for two pages.
    parts = urlsplit(without_noise(url, _ALL_NOISE)[0])
    path = "/".join(_quoted(unquote_to_bytes(segment)) for segment in parts.path.split("/"))
    page = site_of(url) + (_INDEX_FILE.sub("/", path).rstrip("/") or "/")
    query = _sorted_query(parts.query)
    return f"{page}?{query}" if query else page


def key_without_route(url: str) -> str:
    """The key of the page that is served. A target has it, whichever view it names."""
    return page_key(url.partition("#")[0])


def possible_keys(url: str) -> tuple[str, ...]:
    """Its page key, then that with its `ref`, then with its version too.

    Those parameters mostly are noise. A longer key is used once the content has shown otherwise.

    >>> possible_keys("https://example.edu/c?v=1798500000&ref=7&utm_source=x")
    ('example.edu/c', 'example.edu/c?ref=7', 'example.edu/c?ref=7&v=1798500000')
    """
    return _longer_keys(url) if "?" in url and "#" not in url else (page_key(url),)


@lru_cache(maxsize=4096)
def _longer_keys(url: str) -> tuple[str, ...]:
    keys = [page_key(url)]
    for pairs in filter(None, doubtful_parameters(url)):
        page, _, query = keys[-1].partition("?")
        keys.append(f"{page}?{_sorted_query('&'.join([query, *pairs]))}")
    return tuple(keys)


def doubtful_parameters(url: str) -> tuple[list[str], list[str]]:
    """The pairs that a key leaves out, though they may name a record or an edition."""
    path, _, query = url.partition("?")
    references, versions = [], []
    for pair in filter(None, query.split("&")):
        name, rule = pair.partition("=")[0].lower(), _parameter_rule(pair, path, query)
        if rule == TRACKING and name == "ref":
            references.append(pair)
        elif rule == CACHE_BUSTER and not _BUSTER_NAME.fullmatch(name):
            versions.append(pair)
    return references, versions


def key_among(url: str, known: Container[str]) -> str:
    """The key of the page at this address, given the keys that are in use."""
    keys = possible_keys(url)
    return next((key for key in reversed(keys) if key in known), keys[0])


def _sorted_query(query: str) -> str:
    pairs = parse_qsl_to_bytes(query, keep_blank_values=True)
    return "&".join(sorted(f"{_quoted(name)}={_quoted(value)}" for name, value in pairs))


def _quoted(part: bytes) -> str:
    return quote(part, safe="")


def fetch_address(url: str) -> str:
    """The address without what only identifies a visitor. Tokens stay: they may be needed."""
    return without_noise(url, _NEEDLESS_TO_FETCH, keeps_tokens=True)[0]


def is_signed(url: str) -> bool:
    return bool(without_noise(url, frozenset((SIGNED,)))[1])


def adds_token(url: str, link: str) -> bool:
    """Whether the address holds a token that the link which redirected to it does not."""
    words = _LONG_WORD.findall(url.split("/", 3)[-1])
    return any(word not in link and (_HEX.fullmatch(word) or _looks_random(word)) for word in words)


def _looks_random(word: str) -> bool:
    """Random letters and digits change case and kind far more often than a name does."""
    return len(re.findall(r"[a-z]+|[A-Z]+|\d+", word)) > 0.45 * len(word)


def without_forwarding_signature(url: str) -> str:
    """A link that carries its destination is signed, so that it cannot be misused.

    >>> without_forwarding_signature("https://example.net/out?to=/fees&at=1798500000&s=k3Jq&n=2")
    'https://example.net/out?to=/fees&n=2'
    """
    path, _, query = url.partition("?")
    if not query:
        return url
    pairs = {pair: unquote_plus(pair.partition("=")[2]) for pair in query.split("&")}
    addresses = [pair for pair, value in pairs.items() if _is_address(value)]
    if not addresses:
        return url
    # A page that only notes where to go afterwards has short ids of its own.
    forwards = not all(map(_WAY_BACK.match, addresses))
    kept = (
        pair
        for pair, value in pairs.items()
        if pair in addresses
        or not (forwards or _TOKEN.fullmatch(value))
        or (_is_readable(value) and not _SIGNATURE.match(pair))
    )
    return f"{path}?{'&'.join(kept)}"


def _is_address(value: str) -> bool:
    """Base64 has slashes too, but mixes its cases."""
    if value.startswith("/") and _TOKEN.fullmatch(value.replace("/", "")):
        return "." in value or not _looks_random(value)
    return _ADDRESS.match(value) is not None


def _is_readable(value: str) -> bool:
    return not _MOMENT.match(value) and all(
        not part.isascii() or _READABLE.fullmatch(part) for part in re.findall(r"[^\W_]+", value)
    )


def has_token(url: str) -> bool:
    """Whether a signature or a one-time token in it may expire."""
    return without_noise(url, frozenset((SIGNED, SESSION)))[0] != url


def without_noise(
    url: str, rules: frozenset[str], *, keeps_tokens: bool = False
) -> tuple[str, frozenset[str]]:
    """The address without the parts that the rules name, and the rules that removed a part."""
    if "?" not in url and ";" not in url and "/(" not in url and "/form_key/" not in url:
        return url, frozenset()
    rest, hash_sign, fragment = url.partition("#")
    path, _, query = rest.partition("?")
    used: set[str] = set()
    if SESSION in rules:
        bare = _PATH_SESSION.sub("", path if keeps_tokens else _ONE_TIME_PATH.sub("", path))
        if bare != path:
            path, used = bare, {SESSION}
    kept = []
    for pair in filter(None, query.split("&")):
        is_token = not keeps_tokens and _ONE_TIME_NAME.fullmatch(pair.partition("=")[0].lower())
        rule = SESSION if is_token else _parameter_rule(pair, path, query)
        if rule is not None and rule in rules:
            used.add(rule)
        else:
            kept.append(pair)
    if not used:
        return url, frozenset()
    return f"{path}{'?' if kept else ''}{'&'.join(kept)}{hash_sign}{fragment}", frozenset(used)


def _parameter_rule(pair: str, path: str, query: str) -> str | None:
    name, equals, value = pair.partition("=")
    name = name.lower()
    is_reference = name == "ref" and _REFERENCE.fullmatch(value) and _SHOWS_A_RECORD.search(path)
    if _TRACKING_NAME.fullmatch(name) and not is_reference:
        return TRACKING
    if _SESSION_NAME.fullmatch(name) or (name in ("sid", "session") and _SID.fullmatch(value)):
        return SESSION
    if _SIGNED_NAME.fullmatch(name) or (name in ("sig", "token") and _TOKEN.fullmatch(value)):
        return SIGNED
    if name in ("expires", "exp", "policy", "se", "st") and re.search(
        r"(^|&)(signature|sig|token|hmac)=", query, re.I
    ):
        return SIGNED
    is_file = _STATIC_FILE.search(path) is not None
    if not equals:
        return CACHE_BUSTER if _EPOCH.fullmatch(name) or (is_file and _STAMP.match(name)) else None
    return CACHE_BUSTER if _busts_cache(name, value, is_file) else None


def _busts_cache(name: str, value: str, is_file: bool) -> bool:
    """`?t=1234` may be a forum's topic and `?v=2` a page, so a short name needs more evidence."""
    if _BUSTER_NAME.fullmatch(name):
        return True
    if name == "refresh":
        return len(value) > 12 and bool(_STAMP.fullmatch(value))
    if name not in _STAMP_NAMES:
        return False
    if is_file and name not in ("version", "rev"):
        return True
    if name in ("cb", "rand", "rnd"):
        return any(character.isdigit() for character in value)
    return bool(_EPOCH.fullmatch(value) or (name in ("v", "ver") and _STAMP.fullmatch(value)))
