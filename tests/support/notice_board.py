"""A college that posts each notice in several places."""

from dataclasses import dataclass, field

from tests.support.pdfs import pdf
from tests.support.site import Reply

NAME = "Hill College of Arts"
EVERYWHERE = ("page", "row", "ticker", "box", "pdf")
PAGES = {
    "about": "The college was founded in 1901, and stands on a hill.",
    "fees": "The tuition fee is 40 crowns for each term.",
    "library": "The library lends ten books at a time to each reader.",
    "sports": "The pool and the track are open to all students.",
    "hostel": "Rooms are given out in the order of application.",
}


@dataclass
class Notice:
    number: int
    title: str
    places: tuple = EVERYWHERE
    text: str = "All students are asked to take note of it, and to tell their classes."
    elsewhere: str = ""
    """An address on another site."""

    @property
    def page(self):
        return f"/notice/{self.number}"

    @property
    def file(self):
        return f"/files/Scan_{self.number:04}.pdf"

    def link(self):
        to = self.page if "page" in self.places or "link" in self.places else self.elsewhere
        return f'<a href="{to}">{self.title}</a>' if to else self.title

    def download(self):
        return f'<a href="{self.file}">Download</a>' if "pdf" in self.places else ""


def older_notices():
    titles = (
        "Parking during the winter fair",
        "Lost property may be fetched",
        "Exam results of the last term",
        "Bus passes are renewed online",
    )
    return [Notice(n, title, EVERYWHERE[:4]) for n, title in enumerate(titles, 1)]


@dataclass
class NoticeBoard:
    site: object
    ticker: str = "line"
    """Or "list", or "text" for a line with no links."""
    pages: dict = field(default_factory=lambda: dict(PAGES))
    notices: list = field(default_factory=older_notices)
    office: str = "The office is open until 4 pm."
    titles_pages: bool = True

    def post(self, title, places=EVERYWHERE, **more):
        self.notices.append(Notice(self.notices[-1].number + 1, title, places, **more))
        return self.notices[-1]

    def _latest(self, place, most=None):
        return [each for each in self.notices[::-1] if place in each.places][:most]

    def _page(self, title, body):
        menu = "".join(f'<li><a href="/{x}">{x.title()}</a>' for x in ("notices", *self.pages))
        latest = self._latest("ticker", 3)
        ticker = {
            "line": " | ".join(each.link() for each in latest),
            "text": " | ".join(each.title for each in latest),
            "list": "<ul>" + "".join(f"<li>{each.link()}" for each in latest) + "</ul>",
        }[self.ticker]
        name = f"{title} | {NAME}" if self.titles_pages and title != NAME else NAME
        return (
            f"<!doctype html><html lang=en><title>{name}</title><body>"
            f'<nav><ul><li><a href="/">Home</a>{menu}</ul></nav><marquee>{ticker}</marquee>'
            f"<main><h1>{title}</h1>{body}</main><footer>{NAME}, Hill Road</footer>"
        )

    def serve(self):
        site = self.site
        site.routes.clear()
        box = "".join(
            f"<div class=card><h3>{each.link()}</h3><p>{each.number} May 2027</p></div>"
            for each in self._latest("box", 2)
        )
        site["/"] = self._page(NAME, f"<p>Welcome to our college.</p><h2>Latest</h2>{box}")
        rows = "".join(
            f"<tr><td>{serial}<td>{each.link()}<td>{each.number} May 2027<td>{each.download()}"
            for serial, each in enumerate(self._latest("row"), 1)
        )
        table = f"<table><tr><th>No.<th>Subject<th>Date<th>File{rows}</table>"
        site["/notices"] = self._page("Notices", f"<p>{self.office}</p>{table}")
        for name, text in self.pages.items():
            site[f"/{name}"] = self._page(name.title(), f"<p>{text}</p>")
        for each in self._latest("page"):
            body = f"<p>Notice {each.number}. {each.text}</p><p>{each.download()}</p>"
            site[each.page] = self._page(each.title, body)
        for each in self._latest("pdf"):
            lines = [NAME.upper(), "Hill Road", f"Ref. {each.number}", each.text]
            site[each.file] = Reply(pdf(lines), content_type="application/pdf")
