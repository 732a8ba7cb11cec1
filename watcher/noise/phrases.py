"""Wording, in the common languages, that speaks for or against a part of a page being chrome."""

from watcher.noise.patterns import Lazy

NOTICE_HEADING = Lazy(
    r"\b(?:news|notices?|noticeboard|announcements?|circulars?|alerts?|updates|notifications?"
    r"|tenders?|vacancies|results|downloads|documents|events|releases|what['’]s new|important"
    r"|aktuelles|neuigkeiten|meldungen|bekanntmachungen|actualités|annonces|avis|noticias|avisos"
    r"|anuncios|notícias|editais|avvisi|notizie|circolari|nieuws|mededelingen|aktualności"
    r"|ogłoszenia|nyheter|новости|объявления|pengumuman|latest$|openings|jobs|stellen\w*|termine"
    r"|ausschreibungen|veranstaltungen|speiseplan|offres d.emploi|appels d.offres|agenda"
    r"|convocatorias|licitaciones|novedades)\b"
    r"|お知らせ|新着|トピックス|ニュース|募集|通知|公告|공지|सूचना"
)
NOTICE_WORDS = Lazy(
    r"\b(?:closed|closures?|cancell?ed|postponed|suspended|emergency|warning|outage|evacuat\w+"
    r"|deadline|urgent|recall|disrupt\w+|geschlossen|abgesagt|warnung|fermée?s?|fermeture|annulée?"
    r"|cerrad[oa]s?|cancelad[oa]|fechad[oa]|chius[oa]|gesloten|zamknięt\w+|закрыт\w*)\b"
    r"|\b(?:degraded|operational$|sold out)|休[校館業止]|中止|緊急|紧急|停课"
)
OPENING = Lazy(
    r"\b(?:(?:re)?opens|closes|shut|(?<!now )open$|is (?:now )?(?:open|full)|geöffnet|ausgebucht"
    r"|ouverte?s?|abiert[oa]s?)\b"
)
RELATED_HEADING = Lazy(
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
FILLER_HEADING = Lazy(
    r"(?:(?:quote|thought|word|joke|fact) (?:of|for) the (?:day|week)|(?:latest|recent) tweets"
    r"|(?:recent|latest) comments|(?:zitat|spruch) des tages|citation du jour|frase del día)\s?:?"
)
_DAYS = r"d|days?|tage?|jours?|d[ií]as?|giorni|dagen"
_TIME_UNIT = (
    rf"(?:{_DAYS}|[hms]|h(?:ou)?rs?|min\w*|se[ck]\w*|stunden?|heures?|horas?|segundos?|ore|uren)"
    r"(?![^\W\d])"
)
DAYS = Lazy(rf"\d ?(?:{_DAYS})(?![^\W\d])")
DIAL = Lazy(rf"(?:(?:\d{{1,3}} ?{_TIME_UNIT}|\d\d?(?: ?: ?\d\d){{2}})[\s:,]*){{1,5}}")
COPYRIGHT = Lazy(r"©|\(c\) ?\d{4}|copyright|rights reserved|droits réservés|版权所有")
COOKIES = Lazy(r"cookie|ciasteczk|куки|クッキー|쿠키|traceurs|your privacy|tracking technolog")
USES_COOKIES = Lazy(
    r"\b(?:we use|(?:site|website) uses|verwende[nt]|nutz(?:en|t)|utilis(?:ons|e)|utiliza(?:mos)?"
    r"|usa(?:mos)?|utilizz(?:a|iamo)|gebruik(?:en|t))\b.{0,30}cookie|(?:cookie|クッキー)を[使利]用"
)
POLICY = Lazy(r"privacy|policy|terms|legal|datenschutz|confidentialit|privacidad|プライバシー")
HOME = Lazy(r"\W*(?:home(?: ?page)?|start(?:seite)?|accueil|in[ií]cio|ホーム|トップ|首页)(?!\w)")
CONSENT = Lazy(
    r"\b(?:accept|agree|allow|reject|decline|got it|ok\b|akzept|zustimm|ablehn|einverstanden"
    r"|refus|acept|aceit|accett|akkoord|akcept|godkänn|принять)|同意"
)
SHARING = Lazy(
    r"facebook|twitter|linkedin|whatsapp|instagram|pinterest|youtube|mastodon|reddit|telegram"
    r"|weibo|//x\.com|\b(?:tweet|share(?: this| on| via|:|$)|\d shares$|teilen|partage[rz]"
    r"|compartir|condividi|delen)|シェア|分享"
)
CONSULTATION = Lazy(
    r"public comment|comment period|comments? (?:are |is |must be )?(?:due|invited|accepted"
    r"|received|submitted|sought|close on)|(?:submit|send) (?:written )?comments|consultation"
    r"|written comments|deadline|stellungnahme|enquête publique|consulta pública"
)
WEATHER = Lazy(r"weather|forecast|wetter|m[ée]t[ée]o|tiempo|pogoda|погода|天気|天气")

# These are looked for in an element's attributes, and JOB in its text too.
BANNER_NAME = Lazy(
    r"banner|bar\b|notice|consent|pop-?up|modal|dialog|overlay|notif|message|warning|hinweis"
    r"|onetrust|didomi|cookiebot|cmplz|cky-|law-info|tarteaucitron"
)
ADVERT_NAME = Lazy(
    r"(?<![a-z])ads?(?![a-z])|advert|adsby|adslot|dfp|sponsored|werbung|publici|taboola|outbrain"
)
SHARE_NAME = Lazy(r'[" ](?:social-)?shar(?:e|ing)(?:[-_]?(?:bar|buttons|links|icons))?[" ]')
INDEX_NAME = Lazy(r"pager|pagina|toc|contents|skip|jump|prev|next|post-?nav|nav-links")
JOB = Lazy(r"\bjob|vacanc|salary|classified|stellen|emploi|empleo|求人")
TRAP_NAME = Lazy(r"captcha|honey.?pot|turnstile|validation.container")
