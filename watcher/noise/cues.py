"""Which masks a text could possibly need.

The masks' patterns are slow to compile and to run, and most text has no noise in it. Each cue is
found, in lower case, in any text that its rule's pattern is.
"""

from __future__ import annotations

import re
from functools import cache, lru_cache

_CUES = {
    "update-stamp": "updat|modif|revi[es]|refresh|gener|génér|render|cached|retriev|buil"
    "|last[ -](?:edit|change|publ|check|sync)|timestamp|as of|as at|tuali|änder|bearbeitet"
    r"|stand(?::| vom| \d)| jour|aggiorn|bijgew|wijzig|dater|päivit"
    "|printed|accessed|güncel|friss|módos|ενημ|оновл"
    "|diperb|modyf|обновл|измен|更新|修改|現在|수정|업데이트",
    "build-stamp": r"[dte] [ie]n \d|(?:load|render|tion) time|build|rev(?:ision)?[:.# ]|commit"
    "|deploy|serve[dr]|node:|site version|queries| took |results \\(",
    "clock": r":\d\d:|(?:current|local|server|the) (?:time|date)|time now|today|it is [nc]|zeit"
    "|heute|heure|sommes|ora |hoy|oggi|tijd|время|現在|当前|今天",
    "relative-time": r" ago| fa\b|geleden|sedan|siden|temu|назад"
    "|тому|önce|sitten|před|acum|atrás|lalu|vor |il y a|hace |há "
    r"|前|전|just now|eben|instant|mismo|только|刚刚|たった今| at \d|posted",
    "copyright-year": r"©|\(c\)|copyright|reserved",
    "live-audience": "view(?:ing|ed)|looking|watching|browsing|online|sehen|schauen|regardent"
    "|consultent|ligne|endo|línea|guardando|bekijk|人|in the [lp]ast|baskets|carts",
    "counter": "view|hits|hit count|reads|like|omment|comentario|replies|followers|ruf|zugriff"
    "|vues|clics|affichages|thought|response|目の|visit|vist[ao]|visuali|weergav"
    "|wyśw|odsłon|odwiedz|просмотр|посетит|dilihat|dibaca|pengunj|besuch|bezoek|times|mal |keer"
    "|downloads|found this|[👍👎❤♥]"
    "|fois|阅读|浏览|点击|访|閲覧|アクセス|瀏覽|字数|조회",
    "token": "(?:request|trace|correlation|ray|visitor)[ _-]?id|sessi|token|srf|nonce| ip",
    "jwt": "eyj",
    "uuid": "-[0-9a-f]{4}-",
    "hex-blob": "[0-9a-f][0-9a-f]{15}",
    "base64-blob": r"[a-z\d+/]{32}",
    "epoch": r"1\d{9}",
}
_MAY_LACK_FIGURES = ("update-stamp", "relative-time", "counter", "jwt", "uuid")
_FIGURE = re.compile(r"\d")
_FIGURES_ALIKE = bytes.maketrans(b"023456789", b"111111111")
_LONGEST_REMEMBERED = 300


def cued_rules(text: str) -> tuple[str, ...]:
    if len(text) > _LONGEST_REMEMBERED or not text.isascii():
        return _cued(text.lower())
    # A table's rows, and the two sides of an edit, often differ in their figures alone.
    return _remembered(text.encode().lower().translate(_FIGURES_ALIKE).decode())


def _cued(lowered: str) -> tuple[str, ...]:
    has_figures = _FIGURE.search(lowered) is not None
    return tuple([rule for rule, cue in _cues(has_figures) if cue.search(lowered)])


_remembered = lru_cache(maxsize=2048)(_cued)


@cache
def _cues(has_figures: bool) -> list[tuple[str, re.Pattern[str]]]:
    rules = _CUES if has_figures else _MAY_LACK_FIGURES
    return [(rule, re.compile(_CUES[rule])) for rule in rules]
