"""Words, in the common languages, that help to tell chrome from content."""

import re
from functools import lru_cache

from watcher.content.patterns import caseless, deferred
from watcher.noise.cldr import WEEKDAYS, key_of
from watcher.noise.dates import MONTH_OF_YEAR, has_date, with_months_marked
from watcher.records import Block

NOTICE_HEADING = caseless(
    r"\b(?:news|notices?|noticeboard|announcements?|circulars?|alerts?|updates|notifications?"
    r"|tenders?|vacancies|results|downloads|documents|events|releases|what['’]s new|important"
    r"|aktuelles|neuigkeiten|meldungen|bekanntmachungen|actualités|annonces|avis|noticias|avisos"
    r"|anuncios|notícias|editais|avvisi|notizie|circolari|nieuws|mededelingen|aktualności"
    r"|ogłoszenia|nyheter|новости|объявления|pengumuman|latest$|openings|jobs|stellen\w*|termine"
    r"|ausschreibungen|veranstaltungen|speiseplan|offres d.emploi|appels d.offres|agenda"
    r"|convocatorias|licitaciones|novedades)\b"
    r"|お知らせ|新着|トピックス|ニュース|募集|通知|公告|공지|सूचना"
)
NOTICE_WORDS = caseless(
    r"\b(?:closed|closures?|cancell?ed|postponed|suspended|emergency|warning|outage|evacuat\w+"
    r"|deadline|urgent|recall|disrupt\w+|geschlossen|abgesagt|warnung|fermée?s?|fermeture|annulée?"
    r"|cerrad[oa]s?|cancelad[oa]|fechad[oa]|chius[oa]|gesloten|zamknięt\w+|закрыт\w*)\b"
    r"|\b(?:degraded|operational$|sold out)|休[校館業止]|中止|緊急|紧急|停课"
)
OPENING = caseless(
    r"\b(?:(?:re)?opens|closes|shut|(?<!now )open$|is (?:now )?(?:open|full)|geöffnet|ausgebucht"
    r"|ouverte?s?|abiert[oa]s?)\b"
)
RELATED_HEADING = caseless(
    r"(?:(?:related|similar|popular|trending|recommended) (?:articles?|posts?|stories|topics|reads)"
    r"|recent (?:posts|comments)|most (?:read|popular|viewed)|trending(?: now)?|read (?:next|also)"
    r"|(?:customers|people) (?:who \w+ this(?: item)? )?also (?:bought|viewed)"
    r"|recently viewed(?: \w+)?"
    r"|(?:related|similar) products|recommended for you"
    r"|frequently bought together|kunden kauften auch|ähnliche produkte|zuletzt angesehen"
    r"|produits similaires|vous aimerez aussi|productos relacionados|prodotti correlati"
    r"|you (?:may|might) also (?:like|enjoy)|(?:ähnliche|verwandte) (?:artikel|beiträge)"
    r"|meistgelesen|articles (?:connexes|similaires|liés|associés)|[àa] lire aussi|les plus lus"
    r"|(?:artículos|artigos) relacionados|lo más leído|articoli correlati|leggi anche"
    r"|gerelateerde (?:artikelen|berichten)|похожие статьи|читайте также|関連記事|人気記事"
    r"|相关文章|热门文章)\s?:?"
)
FILLER_HEADING = caseless(
    r"(?:(?:quote|thought|word|joke|fact) (?:of|for) the (?:day|week)|(?:latest|recent) tweets"
    r"|(?:recent|latest) comments|(?:zitat|spruch) des tages|citation du jour|frase del día)\s?:?"
)
COPYRIGHT = caseless(r"©|\(c\) ?\d{4}|copyright|rights reserved|droits réservés|版权所有")
COOKIES = caseless(r"cookie|ciasteczk|куки|クッキー|쿠키|traceurs|your privacy|tracking technolog")
USES_COOKIES = caseless(
    r"\b(?:we use|(?:site|website) uses|verwende[nt]|nutz(?:en|t)|utilis(?:ons|e)|utiliza(?:mos)?"
    r"|usa(?:mos)?|utilizz(?:a|iamo)|gebruik(?:en|t))\b.{0,30}cookie|(?:cookie|クッキー)を[使利]用"
)
POLICY = caseless(r"privacy|policy|terms|legal|datenschutz|confidentialit|privacidad|プライバシー")
HOME = caseless(
    r"\W*(?:home(?: ?page)?|start(?:seite)?|accueil|in[ií]cio|ホーム|トップ|首页)(?!\w)"
)
CONSENT = caseless(
    r"\b(?:accept|agree|allow|reject|decline|got it|ok\b|akzept|zustimm|ablehn|einverstanden"
    r"|refus|acept|aceit|accett|akkoord|akcept|godkänn|принять)|同意"
)
SHARING = caseless(
    r"facebook|twitter|linkedin|whatsapp|instagram|pinterest|youtube|mastodon|reddit|telegram"
    r"|weibo|//x\.com|\b(?:tweet|share(?: this| on| via|:|$)|\d shares$|teilen|partage[rz]"
    r"|compartir|condividi|delen)|シェア|分享"
)
CONSULTATION = caseless(
    r"public comment|comment period|comments? (?:are |is |must be )?(?:due|invited|accepted"
    r"|received|submitted|sought|close on)|(?:submit|send) (?:written )?comments|consultation"
    r"|written comments|deadline|stellungnahme|enquête publique|consulta pública"
)
WEATHER = caseless(r"weather|forecast|wetter|m[ée]t[ée]o|tiempo|pogoda|погода|天気|天气")

# These are looked for in an element's attributes, and JOB in its text too.
BANNER_NAME = caseless(
    r"banner|bar\b|notice|consent|pop-?up|modal|dialog|overlay|notif|message|warning|hinweis"
    r"|onetrust|didomi|cookiebot|cmplz|cky-|law-info|tarteaucitron"
)
ADVERT_NAME = caseless(
    r"(?<![a-z])ads?(?![a-z])|advert|adsby|adslot|dfp|sponsored|werbung|publici|taboola|outbrain"
)
SHARE_NAME = caseless(r'[" ](?:social-)?shar(?:e|ing)(?:[-_]?(?:bar|buttons|links|icons))?[" ]')
INDEX_NAME = caseless(r"pager|pagina|toc|contents|skip|jump|prev|next|post-?nav|nav-links")
JOB = caseless(r"\bjob|vacanc|salary|classified|stellen|emploi|empleo|求人")
TRAP_NAME = caseless(r"captcha|honey.?pot|turnstile|validation.container")

_DOCUMENT = deferred(r"\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|csv|zip)(?:$|[?#])", re.I)
PRICE = deferred(r"[$€£¥₹]\s?\d|\d\s?(?:[$€£円元]|(?:EUR|USD|GBP|CHF|zł|kr)\b)")
_IDEOGRAPH = deferred(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_FIGURE = re.compile(r"\d")
_NUMBER = re.compile(r"(?<![\w(\[.-])#?\d[\d/.-]*|(?<=[A-Z]{2}[/-])\d{3,}|(?<=[^\x00-\u2fff])\d+")
_PAGER_OR_ARCHIVE = caseless(
    rf"(?:\W|\d{{1,4}}\b|page|seite|página|next|prev(?:ious)?|first|last|{MONTH_OF_YEAR}"
    r"|\d{4}年\d\d?月)*+"
)
_VERSION = caseless(r"v?\d+(?:\.\d+)+\S*")
_PHONE = re.compile(r"\d(?:[ ().-]{0,2}\d){6}")
_HOURS = caseless(
    r"(?<![\d:.])[0-2]?\d(?:[:.h][0-5]\d(?: ?[ap]\.?m\.?)?| ?[ap]\.?m\.?|h|時(?:\d\d分)?)"
    r" ?(?:[-–~〜～]|to|bis|[àa]) ?[0-2]?\d(?:[:.h][0-5]\d| ?[ap]\.?m|h|時| uhr)"
    r"|\b[0-2]?\d ?(?:[-–]|bis) ?[0-2]?\d ?(?:uhr|pm)\b"
)
_WORD_AND_HOURS = deferred(r"(?<![^\s–-])([^\s\d:–-]+):? [0-2]?\d ?[-–] ?[0-2]?\d(?![\d-])")
_CALLED_OFF = (
    "closed cancelled canceled postponed suspended rescheduled geschlossen abgesagt verschoben"
    " fermé fermée fermés annulé annulée reporté reportée cerrado cerrada cancelado cancelada"
    " aplazado suspendido chiuso chiusa fechado gesloten"
)
_PAPERS = (
    "circular tender vacancy corrigendum notification ausschreibung bekanntmachung arrêté"
    " communiqué convocatoria resolución licitación edital avviso bando"
)
_DONE = (
    "announced extended declared released published revised awarded opens closes begins starts"
    " due verlängert"
)
_CLOSURES = frozenset(_CALLED_OFF.split())
_OFFICIAL_DOCUMENTS = frozenset(_PAPERS.split())
_ANNOUNCING = _CLOSURES.union(_OFFICIAL_DOCUMENTS, _DONE.split())
_ANNOUNCING_UNSPACED = caseless(
    "のお知らせ|について|ました|します|の募集|休[校館業]|中止|关于|的通知"
)
_NOTICE_OF = caseless(r"^(?:notice|avis|aviso)(?: (?:of|to|for|on|de|sobre)\b(?! priva)|:)")


@lru_cache(maxsize=8192)
def announces(text: str, links: int) -> bool:
    """Whether a link has a number, a year or a notice word. Of several, most need a number."""
    if _FIGURE.search(text):
        if _VERSION.fullmatch(text):
            return True
        if _PAGER_OR_ARCHIVE.fullmatch(with_months_marked(text)):
            return "-" in text and _PHONE.search(text) is not None
        if 2 * len(_NUMBER.findall(text)) > max(links, 1) or has_hours_or_phone(text):
            return True
    if links > 1:
        return False
    if not text.isascii() and _ANNOUNCING_UNSPACED.search(text):
        return True
    if " " not in text:
        return False
    return not _ANNOUNCING.isdisjoint(text.lower().split()) or bool(_NOTICE_OF.search(text))


@lru_cache(maxsize=8192)
def mentions_closure(text: str) -> bool:
    """Whether it says that something is closed or will not happen."""
    words = text.lower().rstrip(".!").split()
    return len(words) > 2 and not _CLOSURES.isdisjoint(words[1:])


def names_an_official_document(text: str) -> bool:
    return not _OFFICIAL_DOCUMENTS.isdisjoint(text.lower().split())


def has_hours(text: str) -> bool:
    if not _FIGURE.search(text):
        return False
    words = _WORD_AND_HOURS.findall(text)
    return bool(_HOURS.search(text)) or any(key_of(word) in WEEKDAYS.values for word in words)


def has_hours_or_phone(text: str) -> bool:
    return _PHONE.search(text) is not None or has_hours(text)


def word_count(text: str) -> int:
    """Scripts without spaces count a word for every two characters."""
    if text.isascii():
        return len(text.split())
    rest, ideographs = _IDEOGRAPH.subn(" ", text)
    return len(rest.split()) + (ideographs + 1) // 2


def looks_like_notice(block: Block) -> bool:
    return has_date(block.text) or links_a_document(block)


def is_notice_heading(block: Block) -> bool:
    return word_count(block.text) <= 4 and _has_notice_heading(block.text)


@lru_cache(maxsize=4096)
def _has_notice_heading(text: str) -> bool:
    return NOTICE_HEADING.search(text) is not None


def links_a_document(block: Block) -> bool:
    links = block.links
    return _is_document(links[0]) if len(links) == 1 else any(map(_is_document, links))


@lru_cache(maxsize=4096)
def _is_document(link: str) -> bool:
    return _DOCUMENT.search(link) is not None
