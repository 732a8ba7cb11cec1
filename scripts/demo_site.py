"""Serves a small made-up site on loopback, and watches it before and after an edit."""

import functools
import subprocess
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

LAYOUT = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{title}</title></head><body>
<nav><a href="/">Home</a> <a href="/circulars.html">Circulars</a>
<a href="/contact.html">Contact</a></nav>
<main><h1>{title}</h1>{body}<p>Visitors: {visitors:,}</p></main>
<footer>Example University</footer>
</body></html>
"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def write_site(folder: Path, *, edited: bool) -> None:
    circulars = {"13": ("Library hours", "The library is open until 22:00 during term.")}
    if edited:
        circulars["14"] = ("Revised exam timetable", "Written exams now begin on 3 May, in Hall B.")
    listed = "".join(
        f'<li><a href="/circular-{number}.html">{title}</a></li>'
        for number, (title, _) in reversed(circulars.items())
    )
    phone = "555 0199" if edited else "555 0142"
    pages = {
        "index": ("Example University", "<p>Teaching and research since 1927.</p>"),
        "circulars": ("Circulars", f"<h2>This term</h2><ul>{listed}</ul>"),
        "contact": ("Contact", f"<h2>Admissions</h2><p>Call {phone} on weekdays.</p>"),
        **{f"circular-{n}": (title, f"<p>{text}</p>") for n, (title, text) in circulars.items()},
    }
    for name, (title, body) in pages.items():
        html = LAYOUT.format(title=title, body=body, visitors=10_587 if edited else 10_412)
        (folder / f"{name}.html").write_text(html, encoding="utf-8")


def watcher(db: Path, *arguments: str) -> None:
    print(f"\n$ watcher {' '.join(arguments)}", flush=True)
    subprocess.run([sys.executable, "-m", "watcher", *arguments, "--db", db], check=True)


def main() -> None:
    folder = Path(tempfile.mkdtemp(prefix="watcher-demo-"))
    site, db = folder / "site", folder / "watcher.db"
    site.mkdir()
    handler = functools.partial(QuietHandler, directory=str(site))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_site(site, edited=False)
        watcher(db, "run", f"http://127.0.0.1:{server.server_port}/", "--id", "uni")
        print("\nThe site posts a circular and changes a phone number. Its counter ticks on.")
        write_site(site, edited=True)
        watcher(db, "run", "uni")
        watcher(db, "explain", "uni")
        server.shutdown()
    print(f"\nThe feed is {folder / 'feeds' / 'uni' / 'atom.xml'}")


if __name__ == "__main__":
    main()
