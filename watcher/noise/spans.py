"""The spans of text that each mask rule takes out."""

from __future__ import annotations

from dataclasses import dataclass

from watcher.noise.dates import DATE, MOMENT, MONTH_OF_YEAR, TIME, WEEKDAY, ZONE
from watcher.noise.patterns import Lazy


@dataclass(frozen=True)
class Mask:
    rule: str
    pattern: Lazy
    unless_after: Lazy | None = None
    """The words just before a span that show it to be news."""
    east_asian: Lazy | None = None
    """A wider and far slower pattern, for text in which a label may follow its date."""

    def pattern_for(self, text: str) -> Lazy:
        if self.east_asian and any(label in text for label in _LABELS_AFTER):
            return self.east_asian
        return self.pattern


_LABELS_AFTER = ("更新", "現在")
_UNIT = (
    r"(?:sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|months?|years?|mo|yrs?|[smhdwy]"
    r"|sekunden?|minuten?|minuut|stunden?|std\.?|tag(?:en)?|wochen?|monat(?:en)?|jahr(?:en)?"
    r"|second[eio]s?|heures?|jours?|semaines?|mois|ans?|segundos?|minut[oiy]s?|horas?|d[ií]as?"
    r"|semanas?|mes(?:es|[ei])?|mês|a[ñn]os?|or[ae]|giorn[oi]|settiman[ae]|ann[oi]|seconden|uur|uren"
    r"|dag(?:en|ar|e)?|we(?:ek|ken)|maand(?:en)?|jaar|minuter|timm(?:e|ar)|godzin[ęy]?|dni|dzień"
    r"|секунд[уы]?|минут[уы]?|час(?:а|ов)?|дн(?:я|ей)|день|недел[иью]|menit|jam|hari"
    r"|хвилин[уи]?|годин[уи]?|дні|днів|minut(?:ami|ou|ter)|hodin(?:ami|ou)|dny|timer|zile"
    r"|saniye|dakika|saat|gün|hafta|minuuttia|tuntia|päivää)\b"
)
_SOME = (
    r"(?:\d{1,3}\+?|an?|one|two|three|four|five|six|a few|several|eine[mr]|wenigen|un[eao]?|uma?"
    r"|quelques|een)"
)
_ABOUT = r"(?:(?:about|over|almost|less than|more than|etwa|environ|plus de|más de|circa) )?"
_SPAN = rf"{_ABOUT}{_SOME} ?{_UNIT}(?:,? (?:and )?\d\d? ?{_UNIT})?"
_AGO = (
    rf"(?:\b{_SPAN} (?:ago|fa|geleden|sedan|siden|temu|назад|тому|önce(?! [^\W\d])|sitten|atrás"
    r"|(?:yang )?lalu)\b"
    rf"|\b(?:vor|il y a|hace|há|před|acum) {_SPAN}(?! (?:de[rms]?|nach|vor)\b)"
    r"|\d{1,3} ?(?:秒|分钟?|分鐘|小[时時]|時間|天|日|週間|周|[个ヶか]月|초|분|시간|일) ?"
    r"[前전](?![\u3040-\u30ff\u3400-\u9fff])"
    r"|\b(?:just now|moments ago|gerade eben|à l'instant|ahora mismo|только что)\b|刚刚|たった今)"
)
_TODAY = r"(?:today|yesterday|heute|gestern|aujourd'hui|hier|hoy|ayer|oggi|ieri|hoje|ontem|vandaag)"
_WHEN = (
    rf"(?:{MOMENT}|{MONTH_OF_YEAR}|{_AGO}|(?:{_TODAY}|{WEEKDAY}|(?:this|last) (?:week|month))"
    rf"(?:,? (?:at |um |à )?{TIME})?)"
)
_UPDATED = (
    r"\b(?:(?:(?:this )?(?:page|site|document) (?:was )?|date )?(?:(?:last|latest)[ -])?"
    r"(?:updated?|modified|reviewed|revised|refreshed|generated|rendered|cached|retrieved)"
    r"|last[ -](?:edit(?:ed)?|changed?|published|checked|built|build|sync(?:ed)?|revision"
    r"|modification)|built(?= on| at)|timestamp"
    r"|(?:build|update|last[ -](?:updated?|modified)) (?:date|time)"
    r"|(?:data|current|accurate|correct) as (?:of|at)"
    r"|(?:zuletzt )?(?:aktualisiert|geändert|bearbeitet|generiert)|stand(?=:| vom| \d)"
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
)
_TO_VALUE = r"[\s:：|,(–-]*(?:(?:on|at|as of|am|um|vom|le|el|il|al|em|op|den|en date du)\b[\s:-]*)*"
_NOW = (
    r"\b(?:(?:current(?: local)?|^local|server) (?:date and time|time|date)(?: is)?"
    r"|^the time is|the time now is|^today(?=:.*:\d\d:\d\d)"
    r"|time now|it is (?:now|currently)|today is|today's date(?: is)?|aktuelle (?:uhr)?zeit"
    r"|serverzeit|heute ist|heure (?:actuelle|locale)|nous sommes le|hora (?:actual|local|atual)"
    r"|hoy es|ora (?:attuale|locale)|oggi è|huidige tijd|текущее время)|現在時刻|当前时间|今天是"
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
_YEARS = r"(?:19|20)\d\d(?: ?[-–,] ?(?:(?:19|20)?\d\d|present)){0,30}(?!\d)"
_OPAQUE = r"(?=[\w+/=.:-]{0,80}\d)[\w+/=-][\w+/=.:-]{4,}[\w+/=-]"
_STAMP = rf"(?:{_UPDATED}){_TO_VALUE}(?>{_WHEN}{ZONE}){_STOPS}"
_AS_OF = rf"\bas (?:of|at) {TIME}(?:,? (?:on )?(?:{DATE}))?(?=[\s.)]*$)"

SCHEDULED = (
    r"deadline|\bdue\b|closing|closes|expir|effective|until|\bexam|\bevent|meeting|hearing|starts"
    r"|begins|frist|termin|date limite|échéance|plazo|fecha límite|scadenza|prazo|締切|截止"
)

MASKS = (
    Mask(
        "update-stamp",
        Lazy(f"{_STAMP}|{_AS_OF}"),
        Lazy(
            rf"(?:\b(?:be|next|wird|sera|será|prochaine|próxima|nächste)|次回|(?:{SCHEDULED})\w*"
            r"(?: date)?(?: (?:is|was|has been))?)[\s:]*$"
        ),
        Lazy(f"{_STAMP}|(?:{MOMENT}) ?(?:{'|'.join(_LABELS_AFTER)})|{_AS_OF}"),
    ),
    Mask(
        "build-stamp",
        Lazy(
            r"\b(?:(?:page )?(?:generated|rendered|loaded|executed|processed|created) in"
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
            r"|\b(?:served by|server(?: id| name)?:(?! ?\S+\.[a-z]{2,}\b)|node:)"
            r" ?[a-z][\w.-]*\d[\w.-]*(?=\s*(?:$|[|·•]))"
            r"|\b\d+ queries(?: in|[.,]) \d+[.,]\d+ seconds"
            r"|\b(?:site|website) (?:version|build):? v?\d[\w.+-]*"
        ),
        Lazy(r"\b(?:latest|newest|stable|nightly) $"),
    ),
    Mask(
        "clock",
        Lazy(
            rf"(?:{_NOW})[\s:：|,]*{MOMENT}"
            rf"|^(?:time: (?=\d\d)|(?:{DATE})[\sT,|-]*(?:at )?)?{_TICKING}$"
        ),
        Lazy(rf"\d ?(?:[ap]\.?m\.?)? \(?$|(?:{SCHEDULED}).{{0,20}}$"),
    ),
    Mask(
        "relative-time",
        Lazy(
            rf"(?:\b(?:posted|published|added) )?{_AGO}|^{_TODAY},? at {TIME}$"
            r"|\bposted (?:today|yesterday)(?=\s*(?:$|[|·•)]|by\b))"
        ),
        Lazy(r"(?:の|締切|締め切り|期限|予約|開始|出発|提前)[\s:：]*$"),
    ),
    Mask(
        "copyright-year",
        Lazy(
            rf"(?:(?:©|\(c\)(?= ?{_YEARS} [A-Z])|\bcopyright\b)[\s:]*(?:\(c\) ?)?){{1,3}}{_YEARS}"
            rf"|{_YEARS} ?©|{_YEARS}(?=[^\d]{{0,50}}all rights reserved)"
            rf"|(?<=©)(?P<kept>[^\d]{{1,50}}){_YEARS}"
        ),
    ),
    Mask(
        "live-audience",
        Lazy(
            rf"(?:{_COUNT} {_PEOPLE}(?: and \d+ {_PEOPLE})? "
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
            r"|\d{1,9} ?人(?:が閲覧中|が見ています|正在浏览|在线))"
        ),
    ),
    Mask(
        "counter",
        Lazy(
            rf"\b{_OF_THE_PAGE}{_VIEWS}{_PERIOD}?(?: count)? ?[:：(] ?{_COUNT}"
            rf"(?: (?:kali|times))?\)?{_ENDS}"
            rf"|{_STARTS}{_VIEWS} {_COUNT}(?: kali)?{_ENDS}"
            rf"|{_COUNT} {_VIEWS}{_PERIOD}?{_BREAKS}|{_STARTS}{_COUNT} {_VIEWS}{_PERIOD}?{_ENDS}"
            rf"|\b(?:page|post|site|article) has (?:had )?{_COUNT} (?:{_VIEWS}|{_VISITORS})"
            rf"|{_STARTS}(?:(?:total|site|unique|online|number of|no\. of|today's"
            rf"|nombre de|n[úu]mero d[ei]|anzahl(?: der)?|aantal) )*{_VISITORS}"
            rf"{_PERIOD}?(?: (?:count(?:er)?|no\.?|number|since {DATE}|since \d{{4}}))?"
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
            r"|\d[\d,]{0,12} ?次(?:浏览|阅读)"
        ),
        Lazy(
            r"\b(?:max\w*|min\w*|limit\w*|up to|at (?:most|least)|received|of|than|public|be"
            r"|with|sea|ocean|lake|mountain|garden|city)[.: ]*$"
        ),
    ),
    Mask(
        "token",
        Lazy(
            r"\b(?:(?:session|request|trace|correlation|ray|visitor)[ _-]?id"
            r"|(?:[cx]srf|session|authenticity)[ _-]?token|csrf|nonce|jsessionid|phpsessid"
            rf"|(?:session|token)(?=[:=] ?[\w-]*?\d[a-z]+\d))"
            rf"[\s:=#]+(?=[\w+/=.:-]{{8}}|\d*[a-z]){_OPAQUE}"
            r"|\b(?:your|ihre|votre|tu|su) (?:adresse |dirección )?ip(?:[ -]ad+ress?e?)?"
            r"(?: is| ist| est| es)?[\s:]+(?:\d{1,3}(?:\.\d{1,3}){3}|[0-9a-f]{4}:[0-9a-f:]{4,34})"
        ),
    ),
    Mask("jwt", Lazy(r"\b(?-i:eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]*")),
    Mask(
        "uuid",
        Lazy(r"(?<![/=\w])[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b(?!\.\w)"),
    ),
    Mask(
        "hex-blob",
        Lazy(r"(?<![/\w.-])(?=[a-f]*\d)(?=(?:\d*[a-f]){3})[0-9a-f]{16,}\b(?!\.\w)"),
    ),
    Mask(
        "base64-blob",
        Lazy(
            r"(?<![\w+/.:-])(?-i:(?=(?:[A-Za-z+/]*+\d){2})(?=(?:[a-z\d+/]*+[A-Z]){5})"
            r"(?=(?:[A-Z\d+/]*+[a-z]){5})(?![A-Za-z\d+/]*[a-z]{10})[A-Za-z\d+/]{32,}+={0,2})(?![\w-]|\.\w)"
        ),
    ),
    Mask("epoch", Lazy(r"(?<![\w.,])1\d{9}(?:\d{3})?(?!\w)")),
)

RELATIVE = Lazy(
    rf"{_AGO}|{_SPAN}|now|(?:{_TODAY}|last (?:week|month))(?:,? (?:at |um |à )?{TIME})?"
)
"""What a `<time>` says while it is recent."""

TIMED = Lazy(rf"{SCHEDULED}|duration|record|winner|finish|length|best")
"""After these words, a time with seconds is no clock."""

HISTORY = Lazy(
    r"\b(?:found(?:ed)?|establish|built|born|began|opened|started|(?:ge)?gründ|erbaut|eröffnet|fond[éae]"
    r"|créée?|construi|fund[aó]|opgericht)|\b(?:[2-9]\d|\d{3})\b"
)
"""With these, so many years ago is a fact and not the age of a post."""

BLOBS = frozenset(("uuid", "hex-blob", "base64-blob"))
PUBLISHED = Lazy(
    r"\bsha|md5|blake|checksum|prüfsumme|somme de contrôle|digest|\bhash|fingerprint|signature"
    r"|\bkeys?\b|pgp|gpg|\bssh|commit|address|wallet|integrity|download|verify|校验"
    r"|\.(?:zip|[tgx]+z|bz2|iso|exe|msi|dmg|deb|rpm|whl|jar|apk|img|bin)\b"
)
"""Near these words, a blob is something that readers are meant to copy."""

INDEX_HEADING = Lazy(
    r"(?:(?:blog|post) )?(?:categories|archives?|tags|kategorien|archiv|catégories|categor[ií]as"
    r"|categorie(?:ën)?|archivos|archivi|カテゴリー?|アーカイブ):?"
)
POSTS_IN_A_CATEGORY = Lazy(r"(?<=\S) ?\((?!(?:19|20)\d\d)\d{1,5}\)$")
TALLY_HEADING = Lazy(rf"(?:{_VISITORS}|hit) (?:count(?:er)?|stats):?|besucherzähler:?")
TALLY = Lazy(
    r"(?<![^\W\d] )\b(?:today|yesterday|(?:this|last) (?:week|month)|all days|online)"
    rf" ?[:|] ?{_COUNT}{_ENDS}"
)
"""Beside a count of visitors, or under its heading, the same count for a period."""
COUNTER_COLUMN = Lazy(
    r"(?:page ?)?views|aufrufe|zugriffe|vues|vistas|просмотры|조회수?|点击量|浏览量"
)
LABELS_BY_CLASS = (
    (
        Lazy(r"(?<![a-z])(?:last.?(?:updated?|mod\w*)|updated|(?:date.?)?modified)(?![a-z])"),
        "Updated",
    ),
    (
        Lazy(
            r"(?<![a-z-])(?:clock|(?:current|server|live).?(?:time|date|clock))(?![a-z])"
            r"(?![^<>]*(?:icon|></i>))"
        ),
        "Current time",
    ),
    (
        Lazy(
            r"(?<![a-z])(?:(?:view|visit|visitor|hit|like)s?.?count(?:er)?|(?:post|page).?views|fa-eye)"
        ),
        "Views",
    ),
)
"""What an element's class says of a bare value in it, as a page would put it in words."""
CLASS_CUES = ("date", "mod", "clock", "time", "count", "views", "fa-eye")
"""Each of those classes has one of these in it."""
