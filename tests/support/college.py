"""A college's site of any size, in several themes, schemes of addresses and languages."""

from dataclasses import dataclass, field, replace
from itertools import product

from tests.support.site import redirect

WORDS = {
    "en": {
        "home": "Home",
        "sections": ("Study", "Research", "Campus"),
        "subjects": ("Physics", "History", "Law", "Music", "Biology", "Drawing", "Medicine"),
        "topics": ("courses", "staff", "rooms", "library", "projects", "prizes", "trips"),
        "fees": "Fees",
        "heading": "What we offer",
        "about": "This is the page about {name}, and it is for all of our {n} students.",
        "ask": "Questions about {name} go to the office in room {n}.",
        "fee": "The tuition fee is {fee:,} crowns for each term.",
        "row": ("Item", "Amount", "Locker"),
        "footer": "All rights belong to the college.",
    },
    "de": {
        "home": "Startseite",
        "sections": ("Studium", "Forschung", "Gelände"),
        "subjects": ("Physik", "Geschichte", "Recht", "Musik", "Biologie", "Zeichnen", "Medizin"),
        "topics": ("Kurse", "Personal", "Räume", "Bücherei", "Projekte", "Preise", "Reisen"),
        "fees": "Gebühren",
        "heading": "Unser Angebot",
        "about": "Auf dieser Seite geht es um {name}, und sie gilt für alle {n} Studierenden.",
        "ask": "Fragen zu {name} beantwortet das Büro in Raum {n}.",
        "fee": "Die Studiengebühr beträgt {fee:_} Kronen pro Semester.",
        "row": ("Posten", "Betrag", "Schließfach"),
        "footer": "Alle Rechte liegen bei der Hochschule.",
    },
    "zh": {
        "home": "首页",
        "sections": ("学习", "研究", "校园"),
        "subjects": ("物理", "历史", "法律", "音乐", "生物", "绘画", "医学"),
        "topics": ("课程", "教师", "教室", "图书", "项目", "奖项", "考察"),
        "fees": "费用",
        "heading": "我们的服务",
        "about": "本页介绍{name}，适用于全部{n}名学生。",
        "ask": "有关{name}的问题，请到{n}号办公室。",
        "fee": "每学期学费为{fee}克朗。",
        "row": ("项目名称", "金额", "储物柜"),
        "footer": "版权归学院所有。",
    },
}
SCHEMES = {
    "files": "/{section}/page-{n}.html",
    "folders": "/en/{section}/{n}/about/",
    "query": "/index.php?id={n}",
}


@dataclass(frozen=True)
class College:
    size: int = 8
    theme: str = "landmarks"
    scheme: str = "files"
    language: str = "en"
    declares_language: bool = True
    fee: int = 1200
    locker: int = 15
    origin: str = ""
    extra: dict = field(default_factory=dict)
    """More content, by the number of the page. The home page is 0, and the fees are 1."""
    banner: str = ""

    def but(self, **edits):
        return replace(self, **edits)

    def path(self, n):
        section = WORDS["en"]["sections"][n % 3].lower()
        return SCHEMES[self.scheme].format(section=section, n=n) if n else "/"

    def serve(self, site, moved_from=None):
        for n in range(1, self.size) if moved_from else ():
            site[moved_from.path(n)] = redirect(self.origin + self.path(n), 301)
        for n in range(self.size):
            site[self.path(n)] = self.page(n)

    def _name(self, n):
        words = WORDS[self.language]
        if n < 2:
            return words["fees" if n else "home"]
        names = list(product(words["topics"], words["subjects"]))
        topic, subject = names[n % len(names)]
        return f"{subject} {topic}" + (f" {n}" if n >= len(names) else "")

    def _link(self, n):
        return f'<a href="{self.origin}{self.path(n)}">{self._name(n)}</a>'

    def _content(self, n):
        words, name = WORDS[self.language], self._name(n)
        text = f"<p>{words['about'].format(name=name, n=100 + n)}</p><h2>{words['heading']}</h2>"
        if n == 0:
            text += "<ul>" + "".join(f"<li>{self._link(k)}" for k in range(1, self.size)) + "</ul>"
        if n == 1:
            text += f"<p>{words['fee'].format(fee=self.fee).replace('_', '.')} {self._link(2)}</p>"
        item, amount, locker = words["row"]
        rows = (item, amount), (f"{locker} {name}", self.locker + n - 1)
        if self.theme == "grid":
            text += "".join(f"<div class=r><div>{a}</div><div>{b}</div></div>" for a, b in rows)
        else:
            text += f"<table>{''.join(f'<tr><td>{a}<td>{b}' for a, b in rows)}</table>"
        ask = words["ask"].format(name=self._link(1 + n % (self.size - 1)), n=n + 1)
        return f"{text}<p>{ask}</p>{self.extra.get(n, '')}"

    def page(self, n):
        words, name, body = WORDS[self.language], self._name(n), self._content(n)
        section, home, footer = words["sections"][n % 3], self._link(0), words["footer"]
        menu = [self._link(k) for k in range(4)]
        items = "".join(f"<li>{link}</li>" for link in menu)
        title, description, h1 = f"{name} | North College", "", f"<h1>{name}</h1>"
        match self.theme:
            case "landmarks":
                body = f"<nav><ul>{items}</ul></nav><main>{self.banner}{h1}{body}</main>"
                body += f"<footer>{footer}</footer>"
            case "tables":
                title = f"North College: {name}"
                body = (
                    f"<div id=t><b>North College</b></div><p>{' | '.join(menu)}</p>"
                    f"<p>{home} &gt; {name}</p>{self.banner}{h1}{body}<hr><p>{footer}</p>"
                )
            case "divs":
                title, description = f"{name} – North College, est. 1901", f"Read about {name}."
                body = (
                    f"<div class=a1><ul>{items}</ul></div>{self.banner}"
                    f"<div class=a2>{home} › <a href='/#{n % 3}'>{section}</a> › {name}</div>"
                    f"<div class=a3>{h1}{body}</div><div class=a4>{footer} Made with Sparrow.</div>"
                )
            case "lists":
                title = f"North College / {section} / {name}"
                description = words["about"].format(name=name, n=100 + n)
                pager = [self._link((n + step) % self.size) for step in (-1, 1)]
                body = (
                    f"<div class=x>{''.join(f'<div>{link}</div>' for link in menu)}</div>"
                    f"<ol><li>{home}<li><a href='/#{n % 3}'>{section}</a><li>{name}</ol>"
                    f"{self.banner}{h1}<div class=y><a href='#a'>{words['heading']}</a></div>{body}"
                    f"<div class=z>{' '.join(pager)}</div><div class=w>Keep in touch</div>"
                )
            case "grid":
                title, description = name, f"{section}: {name} at North College"
                body = body.replace("<h2>", "<div class=h>").replace("</h2>", "</div>")
                body = body.replace("<p>", "<div>").replace("</p>", "</div>")
                body = (
                    f"<div class=m><h1>North College</h1>{' '.join(menu)}</div>{self.banner}"
                    f"<div class=c>You are here: <span>{home}</span> / <span>{name}</span></div>"
                    f"<div class=t>{name}</div>{body}"
                )
        lang = f" lang={self.language}" if self.declares_language else ""
        meta = f'<meta name=description content="{description}">' if description else ""
        return f"<!doctype html><html{lang}><head><title>{title}</title>{meta}</head>{body}</html>"
