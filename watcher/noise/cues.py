"""Which masks a text could possibly need.

The masks' patterns are slow to compile and to run, and most text has no noise in it. Each cue is
found, in lower case, in any text that its rule's pattern is.
"""

from __future__ import annotations

import re

_LONG_WORD = r"[a-z0-9+/-]{16}"
_CUES = {
    "update-stamp": "updat|modif|revi[es]|refresh|gener|génér|render|cached|retriev|last|buil"
    "|timestamp|as of|as at|tuali|änder|bearbeitet|stand| jour|aggiorn|bijgew|wijzig|dater|päivit"
    "|diperb|modyf|обновл|измен|更新|修改|現在|수정|업데이트",
    "build-stamp": r"[dte] [ie]n \d|time|build|rev|commit|deploy|serve|node:|version",
    "clock": r":\d\d:|time|date|today|it is|zeit|heute|heure|sommes|ora |hoy|oggi|tijd|время"
    "|現在|当前|今天",
    "relative-time": r" ago| fa\b|geleden|sedan|siden|temu|назад|atrás|lalu|vor |il y a|hace |há "
    r"|前|전|just now|eben|instant|mismo|только|刚刚|たった今| at \d",
    "copyright-year": r"©|\(c\)|copyright|reserved",
    "live-audience": "view|look|watch|brows|online|sehen|schauen|regard|consult|ligne|endo|línea"
    "|guard|bekijk|人",
    "counter": "view|hit|read|like|omment|comentario|replies|follow|ruf|zugriff|vu|vis|weergav"
    "|wyśw|odsłon|odwiedz|просмотр|посетит|dilihat|dibaca|pengunj|besuch|bezoek|times|mal |keer"
    "|fois|阅读|浏览|点击|访|閲覧|アクセス|瀏覽|字数|조회",
    "token": r"id\b|session|token|srf|nonce",
    "jwt": "eyj",
    "uuid": _LONG_WORD,
    "hex-blob": _LONG_WORD,
    "base64-blob": _LONG_WORD,
    "epoch": r"1\d{9}",
}
_PATTERNS = {rule: re.compile(cue) for rule, cue in _CUES.items()}


def cued_rules(text: str) -> list[str]:
    lowered = text.lower()
    return [rule for rule, cue in _PATTERNS.items() if cue.search(lowered)]
