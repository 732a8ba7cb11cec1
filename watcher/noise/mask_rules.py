"""The rules that take a span out of a block's text. Each is one entry of MASKS."""

from collections.abc import Callable
from dataclasses import dataclass

from watcher.content.patterns import caseless
from watcher.noise import mask_guards as guards
from watcher.noise.ages import find_ages
from watcher.noise.dates import (
    AGO,
    AT,
    DATE,
    MOMENT,
    MONTH_OF_YEAR,
    PERIOD,
    SCHEDULED,
    TIME,
    TODAY,
    WEEKDAY,
    ZONE,
)
from watcher.noise.entries import Rule, RuleKind
from watcher.noise.mask_guards import Span
from watcher.noise.masked import Surroundings
from watcher.noise.request_time import Times


@dataclass(frozen=True, kw_only=True, eq=False)
class Mask(Rule):
    kind: RuleKind = RuleKind.MASK
    pattern: str
    """Matches the span, whatever its case. A group named `kept` stays in the text.

    A pattern that has a mark of dates.py in it is given marked text.
    """
    rare_pattern: str = ""
    """More alternatives, which are slow. They are compiled only for text that may need them."""
    may_match: Callable[[str], bool] = lambda text: True
    """A quick test, for a pattern in which the prefilter finds no rare keyword."""
    unless_after: str = ""
    """Matches the words just before a span that show it to be news."""
    is_content: Callable[[Surroundings, Span], bool] = lambda around, span: False
    """Whether what surrounds a span shows it to be content after all."""
    is_edit: Callable[[Span, Span, Times | None], bool] | None = None
    """Whether an old and a new span together, with the captures' times, show the same."""
    steady_runs: int = 0
    """A span that stood for so many runs is content, and its edit is told."""
    class_label: tuple[str, str] | None = None
    """A pattern for the class of an element with a bare value, and the label that it stands for."""


_WHEN = rf"(?:{MOMENT}|{MONTH_OF_YEAR}|{AGO}|(?:{TODAY}|{WEEKDAY}|{PERIOD})(?:{AT}{TIME})?)"
_UPDATED = (
    r"\b(?:(?:(?:this )?(?:page|site|document) (?:was )?|date )?(?:(?:last|latest)[ -])?"
    r"(?:updated?|modified|reviewed|revised|refreshed|generated|rendered|cached|retrieved)"
    r"|last[ -](?:edit(?:ed)?|changed?|published|checked|built|build|sync(?:ed)?|revision"
    r"|modification)|built(?= on| at)|timestamp"
    r"|(?:build|update|last[ -](?:updated?|modified)) (?:date|time)"
    r"|(?:data|current|accurate|correct)(?: as of| as at)"
    r"|(?:zuletzt )?(?:aktualisiert|geändert|bearbeitet|generiert|erzeugt)|stand(?=:| vom| \d)"
    r"|letzte[sr]? (?:änderung|aktualisierung|update)"
    r"|(?:dernière )?mise? [àa] jour|dernière modification|modifiée?|générée?"
    r"|(?:[úu]ltima )?(?:actualizaci[óo]n|modificaci[óo]n|atualização|modifica)"
    r"|ac?tualizad[oa]|(?:ultimo )?aggiornamento|aggiornat[oa]"
    r"|(?:laatst )?(?:bijgewerkt|gewijzigd)|laatste (?:update|wijziging)"
    r"|(?:senast |sidst |sist )?(?:uppdaterad|opdateret|oppdatert)|päivitetty|diperbarui"
    r"|(?:ostatnia |poslední )?(?:aktualizac[je]a?|modyfikacja)|zaktualizowano"
    r"|aktualizováno|(?:ultima )?actualizare|actualizat|(?:son )?güncelleme(?: tarihi)?"
    r"|(?:utolsó )?(?:frissítés|módosítás)|frissítve|(?:τελευταία )?ενημέρωση|оновлено"
    r"|printed(?= on| at)|accessed"
    r"|обновлено|(?:последнее |дата )(?:обновлени|изменени)[ея])"
    r"|(?:最終|最后|最後)?(?:更新|修改)(?:日時|日期|时间|時間|日|于|於)?"
    r"|(?:최종 ?)?(?:수정일|업데이트)"
    r"|آخر تحديث|अंतिम (?:अद्यतन|अपडेट)|עודכן(?: לאחרונה)?|cập nhật(?: lần cuối)?|ปรับปรุงล่าสุด"
)
_TO_VALUE = r"[\s:：|,(–-]*(?:(?:on|at|as of|am|um|vom|le|el|il|al|em|op|den|en date du)\b[\s:-]*)*"
_TO_VALUE += f"(?:{AT})"
_NOW = (
    r"\b(?:(?:current(?: local)?|^local|server) (?:date and time|time|date)(?: is)?"
    r"|^the time is|the time now is"
    r"|time now|it is (?:now|currently)|aktuelle (?:uhr)?zeit"
    r"|serverzeit|heure (?:actuelle|locale)|nous sommes le|hora (?:actual|local|atual)"
    r"|ora (?:attuale|locale)|huidige tijd|текущее время)|現在の?(?:時刻|日時)|当前时间"
    r"|今天是|\b(?:today is|today's date(?: is)?|heute ist|hoy es|oggi è|^today(?=:.*:\d\d:\d\d))"
)
# A time that was set, such as 09:30:00 or 23:59:59, is no clock.
_TICKING = rf"(?!\d\d:(?:[0-5][05]:00|59:59))[0-2]?\d:[0-5]\d:[0-5]\d(?:\.\d+)?(?: ?[ap]m)?{ZONE}"
_COUNT = r"(?<![\w.,])\d{1,12}(?:[.,' ]\d{3}){0,4}(?:[.,]\d)?(?: ?[km万])?\+?"
_VIEWS = (
    r"(?:(?:page ?)?views?|hits|reads|likes?|comments?|replies|followers|aufrufe|zugriffe"
    r"|kommentare?|vues|clics|affichages|commentaires?|visto|vistas|visualizaciones|comentarios?|visualizações"
    r"|visualizzazioni|commenti|weergaven|wyświetle\w+|odsłon\w*|просмотр\w*|dilihat|dibaca)"
)
# After other words, "views" are a room's and "comments" an inspector's.
_OF_THE_PAGE = (
    r"(?:(?:total|page|post|article|site|video|profile|topic|thread|unique|daily|all|user|reader"
    r"|number of|no\. of|nombre de|n[úu]mero d[ei]|total de|aantal|liczba|количество) "
    r"|(?<![^\W\d] )|(?<=[ap]m )|(?<=ago )|(?=(?-i:[A-ZА-Я])))"
)
_VISITORS = (
    r"(?:visitors?|visits|besucher(?:zähler)?|besuche|visiteurs?|visites|visitas|visitantes?"
    r"|visitatori|visite|bezoekers?|odwiedzin|посетител\w+|pengunjung)"
)
_PERIOD = r"(?: (?:today|yesterday|this (?:week|month|year)|so far|online|heute|gesamt|total))"
_BREAKS = r"(?=\s*(?:$|[,;/-]\s|[|·•)\[]|\w+:|(?-i:[A-Z])))"
_ENDS = rf"(?:{_BREAKS}|(?=\.(?:\s|$)))"
# "Update: 9 May is a holiday" and "Hours updated: 9:00-17:00" state something.
_STOPS = r"(?! ?- ?\d\d?[:.apm]| (?!(?:by|and|at|with|using|von|par|por|da|door)\b)(?-i:[a-z]))"
_STARTS = r"(?:^|(?<=[|·•(])|(?<=[|·•,;.–\d-] ))"
_PEOPLE = (
    r"(?:other )?(?:people|persons?|others|users?|visitors?|guests?|members?|customers|shoppers"
    r"|personen|besucher|nutzer|personnes|visiteurs|personas|usuarios|persone|utenti|pessoas|mensen)"
)
_AT_MOST = r"max\w*|min\w*|limit\w*|up to|at (?:most|least)"
_YEARS = r"(?:19|20)\d\d(?: ?[-–,] ?(?:(?:19|20)?\d\d|present)){0,30}(?!\d)"
_OPAQUE = r"(?=[\w+/=.:-]{0,80}\d)[\w+/=-][\w+/=.:-]{4,}[\w+/=-]"
_STAMP = rf"(?:{_UPDATED}){_TO_VALUE}(?>{_WHEN}{ZONE}){_STOPS}"
_AS_OF = rf"\b(?:as of|as at) {TIME}(?:,? (?:on )?(?:{DATE}))?(?=[\s.)]*$)"

DATE_RUNS, _IDENTIFIER_RUNS = 5, 3


def _has_long_word(text: str) -> bool:
    return max(map(len, text.split()), default=0) >= 16


# They are applied in this order.
MASKS = (
    Mask(
        name="update-stamp",
        description="A date or time labelled as when the page was updated.",
        example="Last updated: {3 → 9} May 2027",
        pattern=f"{_STAMP}|{_AS_OF}",
        rare_pattern=f"(?:{MOMENT}) ?(?:更新(?!予定)|現在|업데이트(?! ?예정))",
        unless_after=rf"(?:\b(?:be|next|wird|sera|será|prochaine|próxima|nächste)|次回|[^\d\W終毎本]日"
        rf"|(?:{SCHEDULED})\w*(?: date)?(?: (?:is|was|has been))?)[\s:]*$",
        is_content=guards.is_a_moved_date,
        is_edit=guards.is_after_the_capture,
        steady_runs=DATE_RUNS,
        class_label=(
            r"(?<![a-z])(?:last.?(?:updated?|mod\w*)|updated|(?:date.?)?modified)(?![a-z])",
            "Updated",
        ),
    ),
    Mask(
        name="build-stamp",
        description="The site's own build number, server name or rendering time.",
        example="Generated in {0.03 → 0.12} seconds",
        pattern=r"\b(?:(?:page )?(?:generated|rendered|loaded|executed|processed|created) in"
        r"|(?:load|render|execution|generation) time:?|generiert in|générée? en"
        r"|^(?:query|search) took)"
        r" \d+(?:[.,]\d+)? ?(?:ms|s|(?:milli)?se[ck]\w*)\b(?:,? (?:with )?\d+ queries)?"
        r"(?:[.,| ]+(?:peak )?memory(?: us\w+)?:? \d+(?:[.,]\d+)? ?[km]i?b)?"
        r"|(?<=results )\(\d[.,]\d+ seconds\)"
        r"|\b(?:build|revision|rev|commit|deploy(?:ment)?)(?: id)?[:.# ]+"
        r"(?=\w*\d)(?=\d*[a-f])[0-9a-f]{7,40}\b(?=[\s.)]*(?:$|[|·•(]))"
        rf"|{_STARTS}build(?: id)?[:# ]+20\d\d[.-]?[01]\d[.-]?[0-3]\d(?:[.T-]\d{{1,6}})?"
        r"[-+._]g?[0-9a-f]{7,40}\b(?=[\s.)]*(?:$|[|·•(]))"
        rf"|{_STARTS}build(?: id)?[:# ]+20\d\d[01]\d[0-3]\d[._-]?\d{{1,6}}"
        r"(?=[\s.)]*(?:$|[|·•(]))"
        r"|\b(?:served by|server(?: id| name)?:(?! ?\S+\.[a-z]{2,}\b)|node:(?! ?v\d))"
        r" ?[a-z][\w.-]*\d[\w.-]*(?=\s*(?:$|[|·•]))"
        r"|\b\d+ queries(?: in|[.,]) \d+[.,]\d+ seconds"
        r"|\b(?:site|website) (?:version|build):? v?\d[\w.+-]*",
        unless_after=r"\b(?:latest|newest|stable|nightly) $",
        is_content=guards.is_about_a_product,
    ),
    Mask(
        name="clock",
        description="The current date or time.",
        example="Current time: {14:02 → 14:07}",
        pattern=rf"(?:{_NOW})[\s:：|,]*{MOMENT}"
        rf"|^[ |]*(?:time: (?=\d\d)|(?:{DATE})[\sT,|-]*(?:at )?)?{_TICKING}$",
        unless_after=rf"\d ?(?:[ap]\.?m\.?)? \(?$|(?:{SCHEDULED}).{{0,20}}$",
        is_content=guards.is_timed,
        steady_runs=DATE_RUNS,
        class_label=(
            r"(?<![a-z-])(?:clock|(?:current|server|live).?(?:time|date|clock))(?![a-z])"
            r"(?![^<>]*(?:icon|></i>))",
            "Current time",
        ),
    ),
    Mask(
        name="greeting",
        description="A greeting that follows the hour.",
        example="Good {morning → evening}, and welcome",
        pattern=r"^[¡ ]*(?:good (?:morning|afternoon|evening)|guten (?:morgen|tag|abend)"
        r"|bonjour|bonsoir|buenos días|buenas (?:tardes|noches)|buongiorno|buon pomeriggio"
        r"|buonasera|bom dia|boa (?:tarde|noite)|goede(?:morgen|middag|navond))"
        r"(?= ?[,!.]|$| and welcome)",
    ),
    Mask(
        name="relative-time",
        description="How long ago something happened.",
        example="Posted {5 minutes → 2 hours} ago",
        pattern=rf"(?:\b(?:posted|published|added) )?{AGO}"
        rf"|\bposted {TODAY}(?=\s*(?:$|[|·•)]|by\b))",
        unless_after=r"(?:の|締切|締め切り|期限|予約|開始|出発|提前)[\s:：]*$",
        may_match=lambda text: "posted" in text.lower() or bool(find_ages(text)),
        is_content=guards.is_no_age,
    ),
    Mask(
        name="copyright-year",
        description="The years in a copyright notice.",
        example="© {2026 → 2027} Example College",
        pattern=rf"(?:(?:©|\(c\)(?= ?{_YEARS} [A-Z])|\bcopyright\b)[\s:]*(?:\(c\) ?)?){{1,3}}"
        rf"{_YEARS}"
        rf"|{_YEARS} ?©|{_YEARS}(?=[^\d]{{0,50}}all rights reserved)"
        rf"|(?<=©)(?P<kept>[^\d]{{1,50}}){_YEARS}",
        is_content=guards.is_year_of_a_statement,
    ),
    Mask(
        name="live-audience",
        description="How many people are looking at the page, or have just bought from it.",
        example="{12 → 7} people are viewing this",
        pattern=rf"(?:{_COUNT} {_PEOPLE}(?: and \d+ {_PEOPLE})? "
        r"(?:(?:are|is|sont|están|stanno|estão) )?"
        r"(?:currently )?(?:viewing|looking at|watching|browsing|online|viewed|sehen|schauen"
        r"|regardent|consultent|en ligne|viendo|en línea|guardando|vendo|bekijken)"
        r"(?: this(?: \w+)?)?(?: right)?(?: now)?"
        rf"|\b(?:{_PEOPLE} online|online(?: now| {_PEOPLE})|currently online): ?{_COUNT}"
        r"|\b\d{1,6} (?:guests?|gäste|invités?|invitados?) (?:and|und|et|y) \w+ \w+"
        r" (?:online|en ligne|en línea)"
        rf"|{_COUNT}(?: {_PEOPLE})? (?:sold|bought|purchased|booked)(?: this(?: item)?)?"
        r" in the (?:last|past) (?:\d\d? )?(?:hours?|minutes)"
        rf"|\bin {_COUNT} (?:people's )?(?:baskets|carts)"
        r"|\d{1,9} ?人(?:が閲覧中|が見ています|正在浏览|在线))",
        unless_after=rf"\b(?:{_AT_MOST})[.: ]*$",
        is_edit=guards.are_round,
    ),
    Mask(
        name="counter",
        description="Counts of views, visitors, likes, comments, downloads and posts"
        " in a category.",
        example="Visitors: {10,482 → 10,519}",
        pattern=rf"\b{_OF_THE_PAGE}{_VIEWS}{_PERIOD}?(?: count)? ?[:：(] ?{_COUNT}"
        rf"(?: (?:kali|times))?\)?{_ENDS}"
        rf"|{_STARTS}{_VIEWS} {_COUNT}(?: kali)?{_ENDS}"
        rf"|{_COUNT} {_VIEWS}{_PERIOD}?{_BREAKS}|{_STARTS}{_COUNT} {_VIEWS}{_PERIOD}?{_ENDS}"
        rf"|\b(?:page|post|site|article) has (?:had )?{_COUNT} (?:{_VIEWS}|{_VISITORS})"
        rf"|{_STARTS}(?:(?:total|site|unique|online|number of|no\. of|today's"
        rf"|nombre de|n[úu]mero d[ei]|anzahl(?: der)?|aantal) )*{_VISITORS}"
        rf"{_PERIOD}?(?: (?:count(?:er)?|no\.?|number|since [^:]{{4,24}}(?=:)|since \d{{4}}))?"
        rf" ?[:：#]? ?{_COUNT}{_ENDS}"
        rf"|\b(?:visitor (?:count(?:er)?|number|no\.?)|hit count(?:er)?)[:# ]*{_COUNT}"
        rf"|{_STARTS}{_COUNT} {_VISITORS}(?:{_PERIOD}|(?= since| seit| depuis)|$)"
        rf"|\b(?:you are|sie sind|vous êtes|eres|sei)(?: (?:the|our|der|le|el|il))?"
        rf" (?:{_VISITORS} (?:n\w*[.°º]? ?|#)?{_COUNT}"
        rf"|{_COUNT}(?:st|nd|rd|th|\.|e|ème)? {_VISITORS})"
        rf"|\b(?:viewed|read|visited|accessed|seen|shared|downloaded) {_COUNT} times"
        rf"|{_STARTS}{_COUNT} downloads(?=\s*(?:$|[|·•)]))"
        rf"|{_STARTS}downloads ?: ?{_COUNT}(?=\s*(?:$|[|·•)]))"
        rf"|{_COUNT} (?:(?:out )?of {_COUNT} )?(?:{_PEOPLE} )?found this"
        r"(?: \w+)? (?:helpful|useful)"
        rf"|[👍👎❤♥] ?{_COUNT}(?=\s*(?:$|[|·•👍👎]))"
        rf"|{_COUNT}[ -]?(?:mal (?:gelesen|aufgerufen|angesehen)|keer bekeken)"
        rf"|\b(?:vu|lu) {_COUNT} fois"
        r"|(?:(?:阅读|浏览|点击|访问|閲覧|アクセス|瀏覽)(?:次数|次數|人数|量|数|數)?"
        r"|访客数|总字数|조회수?)"
        r"[\s:：(]*\d[\d,.]*+(?![分時番号]| ?km)[km万]?次?"
        r"|\d[\d,]{0,12} ?[人番]目の(?:訪問者|お客様)"
        r"|^no comments(?: yet)?$|^(?:\d{1,5}|one) (?:thoughts?|responses?) (?:on|to)(?= \")"
        r"|\d[\d,]{0,12} ?次(?:浏览|阅读)",
        unless_after=rf"\b(?:{_AT_MOST}|received|of|than"
        r"|public|be|with|sea|ocean|lake|mountain|garden|city)[.: ]*$",
        is_content=guards.is_allowance,
        is_edit=guards.are_round,
        class_label=(
            r"(?<![a-z])(?:(?:view|visit|visitor|hit|like)s?.?count(?:er)?|(?:post|page).?views"
            r"|fa-eye)",
            "Views",
        ),
    ),
    Mask(
        name="token",
        description="A labelled session id, CSRF token, nonce or request id,"
        " or your own IP address.",
        example="Request ID: {a81Kq0zP → Zt5m11xQ}",
        pattern=r"\b(?:(?:session|request|trace|correlation|ray|visitor)[ _-]?id"
        r"|(?:[cx]srf|session|authenticity)[ _-]?token|csrf|nonce|jsessionid|phpsessid"
        rf"|(?:session|token)(?=[:=] ?[\w-]*?\d[a-z]+\d))"
        rf"[\s:=#]+(?=[\w+/=.:-]{{8}}|\d*[a-z]){_OPAQUE}"
        r"|\b(?:your|ihre|votre|tu|su) (?:adresse |dirección )?ip(?:[ -]ad+ress?e?)?"
        r"(?: is| ist| est| es)?[\s:]+(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]{4}:[0-9a-f:]{4,34})",
        is_content=guards.is_in_code,
    ),
    Mask(
        name="jwt",
        description="A JSON Web Token.",
        example="eyJhbGciOiJIUzI1NiJ9.{eyJzdWIiOiIxIn0 → eyJzdWIiOiIyIn0}.c2ln",
        pattern=r"\b(?-i:eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        is_content=guards.is_in_code,
        steady_runs=_IDENTIFIER_RUNS,
    ),
    Mask(
        name="uuid",
        description="A UUID in the text.",
        example="{123e4567 → 9b2f1c3a}-e89b-12d3-a456-426614174000",
        pattern=r"(?<![/=\w])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b(?!\.\w)",
        is_content=guards.is_published,
        steady_runs=_IDENTIFIER_RUNS,
    ),
    Mask(
        name="hex-blob",
        description="A long hexadecimal string that is not a published checksum.",
        example="Ref {9f86d081884c7d65 → 60303ae22b998861}",
        may_match=_has_long_word,
        pattern=r"(?<![/\w.-])(?=[a-f]*\d)(?=(?:\d*[a-f]){3})[0-9a-f]{16,}\b(?!\.\w)",
        is_content=guards.is_checksum,
        steady_runs=_IDENTIFIER_RUNS,
    ),
    Mask(
        name="base64-blob",
        description="A long base64 string that is not a published key.",
        example="dGhpcyBpcyBhIHRva2VuIDEy{MzQ1Njc4 → OTg3NjU0}",
        may_match=_has_long_word,
        pattern=r"(?<![\w+/.:-])(?-i:(?=(?:[A-Za-z+/]*+\d){2})(?=(?:[a-z\d+/]*+[A-Z]){5})"
        r"(?=(?:[A-Z\d+/]*+[a-z]){5})(?![A-Za-z\d+/]*[a-z]{10})[A-Za-z\d+/]{32,}+={0,2})(?![\w-]|\.\w)",
        is_content=guards.is_published,
        steady_runs=_IDENTIFIER_RUNS,
    ),
    Mask(
        name="epoch",
        description="A number that could be a Unix time.",
        example="{1714000000 → 1715000000}",
        pattern=r"(?<![\w.,])1\d{9}(?:\d{3})?(?!\w)",
        default=False,
    ),
)

# The rule `counter` also takes the numbers under certain headings.
INDEX_HEADING = caseless(
    r"(?:(?:blog|post) )?(?:categories|archives?|tags|kategorien|archiv|catégories|categor[ií]as"
    r"|categorie(?:ën)?|archivos|archivi|カテゴリー?|アーカイブ):?"
)
POSTS_IN_A_CATEGORY = caseless(r"(?<=\S) ?\((?!(?:19|20)\d\d)\d{1,5}\)$")
TALLY_HEADING = caseless(rf"(?:{_VISITORS}|hit) (?:count(?:er)?|stats):?|besucherzähler:?")
TALLY = caseless(
    r"(?<![^\W\d] )\b(?:today|yesterday|(?:this|last) (?:week|month)|all days|online)"
    rf" ?[:|] ?{_COUNT}{_ENDS}"
)
"""Beside a count of visitors, or under its heading, the same count for a period."""
COUNTER_COLUMN = caseless(
    r"(?:page ?)?views|aufrufe|zugriffe|vues|vistas|просмотры|조회수?|点击量|浏览量"
)
